// Holds pending commits to the rules for pending files, since a commit can hold what the workspace never showed.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { either, hint, operation, PlankError } from '../../../errors.ts';
import { diffTrees, gitIn, type TreeChange } from '../../../git/history.ts';
import type { GitEntry } from '../../../git/objects.ts';
import {
  type BranchMove,
  DROP_COMMITS,
  needsCommits,
  originsOf,
  summarize,
  withPendingCommits,
} from '../../../git/pending.ts';
import { findRepository, type OpenRepository } from '../../../git/repository.ts';
import { runGit } from '../../../git/run.ts';
import { type Blobs, type Change, type Changeset, type Entry, FILE, type Mode } from '../../../vfs/changeset.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { isSafePath } from '../../../vfs/paths.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import type { Place } from '../place.ts';
import { namePaths } from '../record.ts';
import { readVersions, SUBMODULE } from './git-form.ts';
import { refusePlaceholder } from './placeholders.ts';

const LFS_POINTER = /^version https:\/\/git-lfs\S+\n(?:.*\n)*?oid sha256:(\w\w)(\w\w)(\w{60})\n/;

const sidesOf = ({ before, after }: TreeChange): (GitEntry | undefined)[] => [before, after];

/** Git's changes as a changeset, by their paths from the project's root. Their contents are written to `blobs`. */
export async function asChangeset(
  repository: OpenRepository,
  changes: readonly TreeChange[],
  blobs: Pick<Blobs, 'write'>,
): Promise<Changeset> {
  const { prefix } = repository;
  const versionOf = await readVersions(repository, changes.flatMap(sidesOf));
  const entryOf = async (entry: GitEntry | undefined): Promise<Entry | undefined> =>
    entry && {
      mode: entry.mode === SUBMODULE ? FILE : (entry.mode as Mode),
      oid: await blobs.write(versionOf(entry)?.bytes ?? Buffer.from(`Subproject commit ${entry.oid}\n`)),
    };
  const changeset = new Map<string, Change>();
  for (const { path, before, after } of changes) {
    const inProject = path.startsWith(prefix) ? path.slice(prefix.length) : prefix.replace(/[^/]+/g, '..') + path;
    changeset.set(inProject, { base: await entryOf(before), file: await entryOf(after) });
  }
  return changeset;
}

/** What the new commits change, apart from what a rebase or a merge only carries along. */
async function decidedChanges(move: BranchMove): Promise<TreeChange[]> {
  const all: TreeChange[] = [];
  for (const { commit, start } of await originsOf(move))
    all.push(...(await diffTrees(move.repository, start, commit.id)));
  return all;
}

/** Refuses commits that hold what `apply` would not write. Gives the paths that they change, for the rules on edits. */
export async function guardCommits({ root }: Place, move: BranchMove): Promise<string[]> {
  const { repository, own } = move;
  const { prefix } = repository;
  const decided = await decidedChanges(move);
  const paths = [...new Set(decided.map(({ path }) => path))];
  refuseUnwritable(root, prefix, paths);
  await refuseLostSubmoduleCommits(repository, decided);

  const versionOf = await readVersions(repository, decided.flatMap(sidesOf));
  const guard = (name: string, bytes?: Buffer, before?: Buffer): Promise<void> =>
    refusePlaceholder(root, name, bytes, async () => before, DROP_COMMITS);
  for (const { path, before, after } of decided)
    await guard(path.slice(prefix.length), versionOf(after)?.bytes, versionOf(before)?.bytes);
  for (const { id, message } of own) await guard(`The message of ${id.slice(0, 8)}`, Buffer.from(message));
  return paths.map((path) => path.slice(prefix.length));
}

/** Whether the pending commits change any of these paths, and so would land what is rejected. A merge or a rewrite is refused. */
export async function commitsHoldAny({ user }: Place, workspace: Workspace, paths: string[]): Promise<boolean> {
  const { root, blobs, commits } = workspace;
  if (!commits) return false;
  return withPendingCommits(root, blobs, commits, async (move) => {
    if (!move) return false;
    const { repository, from, tip, dropped } = move;
    const changes = [...(await diffTrees(repository, from, tip)), ...(await decidedChanges(move))];
    const changed = new Set(changes.map(({ path }) => path));
    const held = paths.filter((path) => changed.has(repository.prefix + path));
    if (held.length === 0) return false;
    if (needsCommits(move) || dropped.length > 0) {
      const problem = `The plan ${summarize(move)}. That changes ${namePaths(held)}, so nothing was rejected.`;
      throw new PlankError('usage', problem, {
        next: either('Ask the model for the change that you want', hint`run ${operation('reject', 'all')}`),
      });
    }
    user.notice(`The pending commits change ${namePaths(held)}, so they are dropped. Their other files stay pending.`);
    return true;
  });
}

/** Plank writes only the project's visible files, so any other would be left behind its commit. */
export function refuseUnwritable(root: string, prefix: string, paths: readonly string[]): void {
  const isHidden = hiddenRules(root);
  const inProject = (path: string): string => path.slice(prefix.length);
  const problems: [string, (path: string) => boolean][] = [
    ['outside the project', (path) => !path.startsWith(prefix)],
    ['hidden from plans', (path) => isHidden(inProject(path))],
    ['that Plank cannot write', (path) => !isSafePath(inProject(path)) || path.includes('\uFFFD')],
  ];
  for (const [what, has] of problems) {
    const found = paths.filter(has);
    if (found.length === 0) continue;
    const problem = `The pending commits change files ${what}: ${namePaths(found, 10)}.`;
    throw new PlankError('failed', `Nothing was written. ${problem}`, { next: DROP_COMMITS });
  }
}

/** A commit that was made inside a submodule ended with the sandbox, so nothing may point to it. */
async function refuseLostSubmoduleCommits({ top }: OpenRepository, changes: readonly TreeChange[]): Promise<void> {
  for (const { path, after } of changes) {
    if (after?.mode !== SUBMODULE || !existsSync(join(top, path, '.git'))) continue;
    if ((await runGit(join(top, path), ['cat-file', '-e', after.oid])).code === 0) continue;
    const problem = `A pending commit points the submodule ${path} to ${after.oid.slice(0, 8)}, which it lacks.`;
    throw new PlankError('failed', `Nothing was written. ${problem}`, {
      next: ['If its remote has that commit, fetch it.', DROP_COMMITS],
    });
  }
}

/** Git LFS keeps a file's content beside the objects, where the sandbox's copy is lost. Call this once the files are cleaned. */
export async function refuseLostLfsFiles(move: BranchMove): Promise<void> {
  const { repository } = move;
  const { top, gitDir } = repository;
  const dir = join(findRepository(top)?.commonDir ?? gitDir, 'lfs');
  if (!existsSync(dir) || (await gitIn(repository, ['config', '--default=', 'lfs.storage']))) return;
  const changes = await decidedChanges(move);
  const results = changes.map(({ after }) => after);
  const versionOf = await readVersions(repository, results);
  for (const { path, after } of changes) {
    const [, a = '', b = '', rest] = LFS_POINTER.exec(versionOf(after)?.bytes.toString('latin1', 0, 1024) ?? '') ?? [];
    if (!rest || existsSync(join(dir, 'objects', a, b, a + b + rest))) continue;
    const problem = `A pending commit holds a version of ${path} whose content stayed in the sandbox's Git LFS store.`;
    throw new PlankError('failed', `Nothing was written. ${problem}`, { next: DROP_COMMITS });
  }
}
