// What is pending in the files, beyond what the pending commits hold.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inTemporaryDir } from '../../../config/paths.ts';
import type { Hint } from '../../../errors.ts';
import { ignoredPaths, treeWith } from '../../../git/commit.ts';
import { treeEntries } from '../../../git/objects.ts';
import type { BranchMove } from '../../../git/pending.ts';
import { runGit } from '../../../git/run.ts';
import { type Blobs, type Changeset, filterChanges, type Version } from '../../../vfs/changeset.ts';
import { mergeVersions, sameVersion } from '../../../vfs/merge.ts';
import { mergeOnto, requireOwnRepository, writeEntries } from './commit.ts';
import { type GitChange, inGitForm } from './git-form.ts';

export interface Remainder {
  /** The last pending commit's tree, with these changes. */
  tree: string;
  changes: Changeset;
}

/** Leaves out the user's own uncommitted edits, as `--commit` does when no commit is pending. */
export async function remainderOf(
  move: BranchMove,
  blobs: Blobs,
  changes: Changeset,
  orElse: Hint,
): Promise<Remainder | undefined> {
  const { repository, tip, concludes } = move;
  const { top, prefix, env } = repository;
  const [head, committed] = await Promise.all([treeEntries(top, repository.head), treeEntries(top, tip, env)]);
  const untracked = [...changes.keys()].map((path) => prefix + path).filter((path) => !committed.has(path));
  const ignored = await ignoredPaths(repository, untracked);
  const versions = new Map<string, Version | undefined>();
  for (const change of await inGitForm(repository, blobs, changes, { head, index: committed })) {
    const { path, file, staged: inTip } = change;
    if (ignored.has(path) || sameVersion(file, inTip)) continue;
    requireOwnRepository(top, path, committed, orElse);
    // In the middle of a merge, the user's files differ from HEAD by the merge itself.
    const base = concludes ? inTip : await withUsersEdits(top, change);
    const version = await mergeOnto(inTip, { ...change, base, inHead: inTip }, orElse);
    if (!sameVersion(version, inTip)) versions.set(path, version);
  }
  if (versions.size === 0) return undefined;
  const tree = await treeWith(repository, tip, await writeEntries(repository, versions));
  return { tree, changes: filterChanges(changes, (path) => versions.has(prefix + path)) };
}

/** The commits' version of a file, with the user's uncommitted edits. Where both changed a line, the commits have taken it in. */
async function withUsersEdits(top: string, { base, inHead, staged: inTip }: GitChange): Promise<Version | undefined> {
  if (sameVersion(inTip, inHead)) return base;
  const { version, conflicted } = mergeVersions({ base: inHead, ours: inTip, theirs: base });
  if (!conflicted) return version;
  if (!inTip || !base) return inTip;
  return inTemporaryDir(async (dir) => {
    const files = [inTip, inHead, base].map((side, at) => {
      writeFileSync(join(dir, String(at)), side?.bytes ?? '');
      return join(dir, String(at));
    });
    const { code, stdout } = await runGit(top, ['merge-file', '--stdout', '--ours', ...files]);
    return code === 0 ? { ...inTip, bytes: stdout } : inTip;
  });
}
