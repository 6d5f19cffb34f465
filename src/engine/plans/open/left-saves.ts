// Saves that were made in a branch's folder after `open` had ended. They are not pending, so an apply would leave them out.
import { join } from 'node:path';
import { hint, operation, PlankError } from '../../../errors.ts';
import { lstat } from '../../../sandbox/files.ts';
import { tryLock } from '../../../store/locks.ts';
import { Outline } from '../../../store/outline.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { type Place, type Project, readTip } from '../place.ts';
import { namePaths } from '../record.ts';

export const foldersDir = ({ store }: Project): string => join(store.stateDir, 'open');

/** A plan is known by its first turn, so that its folder outlasts a rename and is never taken for a namesake's. */
export async function folderDir(place: Place): Promise<string> {
  const log = await new Outline(place.store, place.plan).path((await readTip(place)).id);
  return join(foldersDir(place), `${log.at(-1)?.id.slice(0, 8)}-${place.branch}`);
}

/** Names such saves, and asks before all of the branch's work is written without them. */
export async function confirmLeftSaves(place: Place, pending: Changeset, writesAll: boolean): Promise<void> {
  const paths = lstat(foldersDir(place)) ? await findLeftSaves(place, pending) : [];
  if (paths.length === 0) return;
  const name = `${place.plan}/${place.branch}`;
  const next = hint`Run ${operation('open')} ${name} to add them.`;
  place.user.notice([`Your saves of ${namePaths(paths, 10)} in the folder of ${name} are not pending.`, next]);
  if (writesAll && !(await place.user.confirm(`Apply ${name} without those saves?`)))
    throw new PlankError('failed', 'Nothing was applied, since your saves are not pending.', { next });
}

async function findLeftSaves(place: Place, pending: Changeset): Promise<string[]> {
  const dir = await folderDir(place);
  const lock = lstat(dir) && (await tryLock(place.store.stateDir, dir, 'an apply'));
  // While `open` runs, it adds each save itself.
  if (!lock || 'holder' in lock) return [];
  try {
    const folder = new (await import('./folder.ts')).Folder(place, dir);
    const isHidden = hiddenRules(place.root);
    return ((await folder.load()) ? await folder.findSaves() : [])
      .filter(
        ({ path, version, isIgnored }) => version !== 'other' && !isHidden(path) && (!isIgnored || pending.has(path)),
      )
      .map(({ path }) => path)
      .sort();
  } finally {
    lock.release();
  }
}
