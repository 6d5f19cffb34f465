// The one answer to "has the user committed what this apply wrote?"
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { openRepository } from '../../../git/commit.ts';
import { projectHead } from '../../../git/head.ts';
import { treeEntries } from '../../../git/objects.ts';
import { git } from '../../../git/run.ts';
import type { StoredTurn, TurnRecord } from '../../../store/format.ts';
import { type Blobs, type Change, type Changeset, changesIn, type Version } from '../../../vfs/changeset.ts';
import { diffLines, splitLines } from '../../../vfs/lines.ts';
import { ancestors } from '../../../vfs/paths.ts';
import { type GitChange, inGitForm } from './git-form.ts';

/** Changes by the directory of the repository that holds them, '' for the project's, with their paths from there. */
export function byRepository(root: string, changes: Changeset): Map<string, Changeset> {
  const directories = new Set([...changes.keys()].flatMap(ancestors));
  const inner = new Set([...directories].filter((directory) => existsSync(join(root, directory, '.git'))));
  const groups = new Map<string, Map<string, Change>>();
  for (const [path, change] of changes) {
    const directory = ancestors(path).findLast((at) => inner.has(at)) ?? '';
    groups.set(
      directory,
      (groups.get(directory) ?? new Map()).set(directory ? path.slice(directory.length + 1) : path, change),
    );
  }
  return groups;
}

/** What an apply records of the repositories inside the project that it writes to. */
export async function innerHeads(root: string, changes: Changeset): Promise<TurnRecord['innerHeads']> {
  const heads: [string, string][] = [];
  for (const directory of byRepository(root, changes).keys()) {
    if (directory) heads.push([directory, (await projectHead(join(root, directory)))?.commit ?? '']);
  }
  return heads.length > 0 ? Object.fromEntries(heads) : undefined;
}

/**
 * The paths where `written` takes out some part of an apply that is in its repository's HEAD now, and was not when it was
 * applied.
 */
export async function undoneCommits(
  root: string,
  blobs: Blobs,
  applies: readonly Pick<StoredTurn, 'record' | 'applied'>[],
  written: Changeset,
): Promise<string[]> {
  const found = new Set<string>();
  for (const [directory, undoing] of byRepository(root, written)) {
    const now = (await projectHead(join(root, directory)))?.commit;
    for (const { record, applied = new Map() } of now ? applies : []) {
      const own = byRepository(root, changesIn(applied, written)).get(directory);
      const then = directory ? record.innerHeads?.[directory] : (record.head?.commit ?? '');
      if (!own || then === now) continue;
      const repository = await openRepository(join(root, directory));
      const { top, prefix } = repository;
      const head = await treeEntries(top, now);
      // An apply that was pulled may not name a commit of this repository.
      const byTime = async (): Promise<typeof head> =>
        treeEntries(top, await git(top, ['rev-list', '-1', '--first-parent', `--before=${record.time}`, 'HEAD', '--']));
      const earlier = await (then === undefined ? byTime() : treeEntries(top, then).catch(byTime));
      const trees = { head, index: earlier };
      const [changes, results] = await Promise.all([
        inGitForm(repository, blobs, own, trees),
        inGitForm(repository, blobs, changesIn(undoing, own), trees),
      ]);
      for (const [at, change] of changes.entries()) {
        const parts = (version: Version | undefined): Set<string> => partsHeld(change, version);
        const [before, present, result] = [parts(change.staged), parts(results[at]?.base), parts(results[at]?.file)];
        const isUndone = (part: string): boolean => !before.has(part) && present.has(part) && !result.has(part);
        if ([...parts(change.inHead)].some(isUndone)) found.add(join(directory, change.path.slice(prefix.length)));
      }
    }
  }
  return [...found].sort();
}

/** The parts of a change that a version has: that the file exists or not, its mode, and each added or removed line. */
function partsHeld({ base, file }: GitChange, version: Version | undefined): Set<string> {
  const held = new Set<string>();
  if (!version || !file) return version || file ? held : held.add('deleted');
  if (!base) held.add('added');
  else if (base.mode !== file.mode && version.mode === file.mode) held.add('mode');
  const [before, after, actual] = [splitLines(base?.bytes ?? ''), splitLines(file.bytes), splitLines(version.bytes)];
  const missing = (from: string[], to: string[]): Set<number> =>
    new Set(
      diffLines(from, to).flatMap(({ start, end }) => Array.from({ length: end - start }, (_, at) => start + at)),
    );
  const [lacked, gone] = [missing(after, actual), missing(before, actual)];
  for (const line of missing(after, before)) if (!lacked.has(line)) held.add(`+${line}`);
  for (const line of missing(before, after)) if (gone.has(line)) held.add(`-${line}`);
  return held;
}
