// All of this reads its progress from the disk, so it can be cut short and run again. Putting a file back needs no space.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { ifExists } from '../../errors.ts';
import { type Change, type Entry, loadVersion, type Version } from '../changeset.ts';
import { lstatIfAny, removeFile } from '../disk.ts';
import { mergeVersions } from '../merge.ts';
import {
  dropOrKeep,
  findTemporaries,
  look,
  makeDirectories,
  matches,
  moveIfFree,
  removeIfEmpty,
  syncDirectories,
  type Temporaries,
  temporaryPaths,
  type Writes,
  writeStaged,
} from './files.ts';
import { clearTemporaries } from './write.ts';

/**
 * Takes back whatever was placed, and keeps what the user has saved since. Gives the paths that the user had already
 * taken back or deleted. `afterKill` also restores the deleted files that are no longer aside, from the store.
 */
export async function rollBackWrites(writes: Writes, { afterKill = false } = {}): Promise<string[]> {
  const { root, changes } = writes;
  const found = findTemporaries(writes);
  const reverted: string[] = [];
  // New files go first, since they may lie where an old one belongs.
  for (const [path, { base, file }] of changes) {
    if (base) continue;
    resume(writes, path, found.get(path) ?? {});
    if (matches(look(root, path), file)) swap(writes, path, file, undefined);
  }
  removeIfEmpty(root, writes.newDirectories);
  for (const [path, change] of changes) {
    if (!change.base) continue;
    const temporaries = found.get(path) ?? {};
    resume(writes, path, temporaries);
    if (temporaries.old) {
      if (await restoreOld(writes, path, change, { ...temporaries, old: temporaries.old })) reverted.push(path);
    } else if ((change.file || afterKill) && matches(look(root, path), change.file)) {
      await restoreVersion(writes, path, change.file, await loadVersion(writes.blobs, change.base));
    }
  }
  clearTemporaries(writes, { placed: false });
  await syncDirectories(writes);
  return reverted;
}

/** Leaves every file as it is, but for putting back one that a kill caught while it was aside. */
export function abandonWrites(writes: Writes): void {
  for (const [path, temporaries] of findTemporaries(writes)) {
    resume(writes, path, temporaries);
    if (temporaries.old && temporaries.staged) putBack(writes, path, temporaries.old);
  }
  clearTemporaries(writes, { placed: false });
}

/** Undoes the half step of a rollback that was cut short. */
function resume(writes: Writes, path: string, { undone, restored }: Temporaries): void {
  if (restored) removeFile(join(writes.root, restored));
  if (undone && !putBack(writes, path, undone)) {
    const now = look(writes.root, path);
    dropOrKeep(writes, path, undone, [writes.changes.get(path)?.file, now === 'other' ? undefined : now]);
  }
}

/** Brings back the file that is aside. Gives whether the user had got there first. */
async function restoreOld(
  writes: Writes,
  path: string,
  { base, file }: Change,
  { old, staged }: Temporaries & { old: string },
): Promise<boolean> {
  const { root } = writes;
  const [before, now] = [look(root, old), look(root, path)];
  const wasPlaced = file !== undefined && (!staged || matches(now, file));
  if (!now && !wasPlaced && putBack(writes, path, old)) return false;
  if (wasPlaced && matches(now, file) && swap(writes, path, file, old)) return false;
  if (now === 'other' || before === 'other') dropOrKeep(writes, path, old, []);
  else if (now ? matches(before, now) : wasPlaced) {
    dropOrKeep(writes, path, old, [now ?? base]);
    return true;
  } else {
    // The user has saved over the new version, so the change is merged out of theirs.
    const versions = { base: await loadVersion(writes.blobs, file), ours: now, theirs: before };
    const { version, conflicted } = mergeVersions(versions);
    const isMerged =
      wasPlaced && !conflicted && (matches(now, version) || (await restoreVersion(writes, path, now, version)));
    dropOrKeep(writes, path, old, isMerged ? [before] : []);
  }
  return false;
}

async function restoreVersion(
  writes: Writes,
  path: string,
  expected: Entry | Version | undefined,
  version: Version | undefined,
): Promise<boolean> {
  if (!version) return false;
  const restored = temporaryPaths(writes)(path, 'restored');
  await writeStaged(join(writes.root, restored), version, lstatIfAny(join(writes.root, path)));
  return swap(writes, path, expected, restored);
}

/** Puts `source`, or nothing, in the place of a file, if that proves to be `expected` once it is aside. */
function swap(
  writes: Writes,
  path: string,
  expected: Entry | Version | undefined,
  source: string | undefined,
): boolean {
  const { root } = writes;
  const undone = temporaryPaths(writes)(path, 'undone');
  if (expected) ifExists(() => fs.renameSync(join(root, path), join(root, undone)));
  const isExpected = matches(look(root, undone), expected);
  const isSwapped = isExpected && (!source || putBack(writes, path, source));
  // `expected` may be a save of the user's, which lives on only in `source`.
  const known = isSwapped ? expected : writes.changes.get(path)?.file;
  if (isExpected || !putBack(writes, path, undone)) dropOrKeep(writes, path, undone, [known]);
  return isSwapped;
}

function putBack({ root, changes }: Writes, path: string, aside: string): boolean {
  return ifExists(() => makeDirectories(root, path, changes.get(path)?.base) && moveIfFree(root, aside, path)) ?? false;
}
