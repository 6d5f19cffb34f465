// Of git's private layer, only the user's branch outlasts the turn. This finds where that is, and what else would be lost
// or be mistaken for the model's work.

import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { projectStateDir } from '../../config/paths.ts';
import { hint, operation, word } from '../../errors.ts';
import type { ProjectHead } from '../../git/head.ts';
import { OPERATION_MARKERS, type OperationKind, operationIn } from '../../git/operation.ts';
import type { Repository } from '../../git/repository.ts';
import { runGit, splitRecords } from '../../git/run.ts';
import { lstat, makeDirectory } from '../files.ts';
import { quote } from '../process/command-line.ts';

const REFLOG_ENTRIES = 1000;
const OBJECT_ID = /^[\da-f]{40,64}$/;
const PLAIN_PATCH =
  '--patch --binary --no-color --no-ext-diff --no-textconv --no-relative --src-prefix=a/ --dst-prefix=b/'.split(' ');

/** Runs git in a repository's work tree, and gives its output, which is empty if it fails. */
export type Git = (args: readonly string[], input?: Buffer) => Promise<Buffer>;

/** A stash, or the new commits of a `branch`, with the command that restores its changes. */
interface SavedPatch {
  patch: string;
  restore: string;
  branch?: string;
}

export interface GitState {
  /** The work that commands left in git alone. */
  left: SavedPatch[];
  /** The commit whose files the workspace holds, if that is not where the user's branch is in the sandbox. */
  elsewhere?: string;
  /** A merge, a rebase or the like that commands have left half done. */
  unfinished?: OperationKind;
  /** Where the user's branch is in the sandbox. It is absent while the user's own operation is still under way there. */
  tip?: string;
  /** The id of the user's operation, if commands have ended it. */
  concludes?: string;
}

export interface Viewpoint {
  /** The user's branch, with the commit that the sandbox was last known to have for it. */
  shown: ProjectHead;
  /** Whether this repository's commits become pending. Those of a repository inside the project do not. */
  keepsCommits: boolean;
  /** What the sandbox's git is in the middle of. */
  operation: OperationKind | undefined;
}

/** Changes when HEAD moves, or a stash, a branch or a worktree is made or dropped. `outside` names a path of the sandbox for Plank. */
export function gitStamp(
  { gitDir, commonDir }: Repository,
  branch: string | undefined,
  outside: (path: string) => string,
): string {
  const files = [
    `${gitDir}/HEAD`,
    `${gitDir}/logs/HEAD`,
    `${commonDir}/logs/refs/stash`,
    `${commonDir}/refs/heads`,
    `${commonDir}/refs/heads/${branch ?? ''}`,
    `${commonDir}/worktrees`,
    ...Object.keys(OPERATION_MARKERS).map((marker) => `${gitDir}/${marker}`),
    `${gitDir}/reftable/tables.list`,
  ];
  return files
    .map((file) => lstat(outside(file)))
    .map((stat) => `${stat?.size}:${stat?.mtimeMs}`)
    .join();
}

/** Compares a sandbox's version of a repository with the user's. Only the sandbox's own git may read the former. */
export async function readGitState(
  root: string,
  repository: Repository,
  inside: Git,
  viewpoint: Viewpoint,
): Promise<GitState> {
  const { workTree } = repository;
  const outside: Git = async (args) => (await runGit(workTree, args).catch(() => undefined))?.stdout ?? Buffer.alloc(0);
  const both = (...args: string[]): Promise<string[][]> =>
    Promise.all([inside, outside].map((git) => lines(git, ...args)));
  const log = ['log', '--walk-reflogs', '--no-show-signature', `--max-count=${REFLOG_ENTRIES}`];

  const [stashed = [], usersStashed = []] = await both(...log, '--format=%H', 'refs/stash', '--');
  const save = (id: string, bytes: Buffer): SavedPatch => {
    const patch = join(makeDirectory(join(projectStateDir(root), 'stashes')), `${id.slice(0, 12)}.patch`);
    writeFileSync(patch, bytes);
    const within = relative(root, workTree);
    const apply = within === '' || within.startsWith('..') ? 'git apply' : `git -C ${quote(within)} apply`;
    return { patch, restore: word(hint`${operation('exec', 'keep')} -- ${apply} < ${quote(patch)}`) };
  };
  const left: SavedPatch[] = [];
  for (const id of stashed.filter((one) => OBJECT_ID.test(one) && !usersStashed.includes(one)))
    left.push(save(id, await inside(['stash', 'show', '--include-untracked', ...PLAIN_PATCH, id])));
  for (const { branch, id, bytes } of await findSideBranches(inside, outside))
    left.push({ ...save(id, bytes), branch });

  return { left, ...(await findBranch(repository, inside, outside, viewpoint)) };
}

async function findBranch(
  { gitDir }: Repository,
  inside: Git,
  outside: Git,
  { shown, keepsCommits, operation }: Viewpoint,
): Promise<Omit<GitState, 'left'>> {
  const idOf = async (git: Git, name: string): Promise<string | undefined> =>
    (await lines(git, 'rev-parse', '--verify', '--quiet', `${name}^{commit}`)).find((id) => OBJECT_ID.test(id));
  const [head, [ref]] = await Promise.all([idOf(inside, 'HEAD'), lines(inside, 'symbolic-ref', '--quiet', 'HEAD')]);
  const users = operationIn(gitDir);
  if (users && operation) return { unfinished: head === (await idOf(outside, 'HEAD')) ? undefined : operation };

  const branch = users?.branch ?? shown.branch;
  const own = branch && `refs/heads/${branch}`;
  const concludes = users?.id;
  if (keepsCommits && !operation && ref === own) return { tip: head, concludes };
  const tip = (keepsCommits && own && (await idOf(inside, own))) || shown.commit;
  if (operation || !head || head === tip) return { tip, unfinished: operation };
  // New commits on a new branch count as the user's branch's, if they start from it.
  const isNew =
    !(await idOf(outside, head)) &&
    (ref === undefined ||
      ref === own ||
      !(await lines(outside, 'for-each-ref', '--format=%(refname)', 'refs/heads')).includes(ref));
  if (!tip || (isNew && (await lines(inside, 'merge-base', head, tip))[0] === tip)) return { tip: head, concludes };
  // After `reset --soft`, HEAD is elsewhere and the files are not.
  const differing = async (...commits: string[]): Promise<string[]> =>
    splitRecords(await inside(['diff', '--name-only', '--no-renames', '--no-relative', '-z', ...commits, '--']));
  const changed = new Set(await differing(tip));
  const isElsewhere = (await differing(tip, head)).some((path) => changed.has(path));
  return { tip, elsewhere: isElsewhere ? head.slice(0, 7) : undefined };
}

/** The branches with new commits whose changes are neither in HEAD's history nor in the files, each with its patch. */
async function findSideBranches(inside: Git, outside: Git): Promise<{ branch: string; id: string; bytes: Buffer }[]> {
  const list = ['for-each-ref', '--format=%(objectname) %(refname:lstrip=2)', 'refs/heads'];
  const [all, users] = await Promise.all([lines(inside, ...list), lines(outside, ...list)]);
  const known = new Set(users);
  const found = new Map<string, { branch: string; id: string; bytes: Buffer }>();
  for (const line of all.filter((one) => !known.has(one))) {
    const [id = '', branch = ''] = line.split(' ');
    if (!OBJECT_ID.test(id)) continue;
    const newest = ['rev-list', `--max-count=${REFLOG_ENTRIES}`];
    const listed = await lines(inside, ...newest, '--first-parent', id, '--not', 'HEAD', '--remotes', '--');
    const apart = listed.filter((one) => OBJECT_ID.test(one));
    if (apart.length === 0) continue;
    const old = await lines(outside, 'rev-list', '--no-walk', '--ignore-missing', ...apart, '--');
    const first = apart.findLast((one) => !old.includes(one));
    if (!first) continue;
    const [parent] = await lines(inside, 'rev-parse', '--verify', '--quiet', `${first}^`);
    const [base = ''] = parent ? [parent] : await lines(inside, 'hash-object', '-t', 'tree', '/dev/null');
    const bytes = await inside(['diff', ...PLAIN_PATCH, base, id, '--']);
    const picks = parent ? await lines(inside, 'cherry', 'HEAD', id, parent) : [];
    const [tree = ''] = await lines(inside, 'rev-parse', `${id}^{tree}`);
    const isInResult =
      bytes.length === 0 ||
      (picks.length > 0 && picks.every((pick) => pick.startsWith('-'))) ||
      (await lines(inside, ...newest, '--format=%T', 'HEAD', `^${id}`, '--')).includes(tree) ||
      (await inside(['apply', '--reverse', '--check', '--numstat'], bytes)).length > 0;
    if (!isInResult) found.set(id, { branch, id, bytes });
  }
  return [...found.values()];
}

export async function lines(git: Git, ...args: string[]): Promise<string[]> {
  return String(await git(args))
    .split('\n')
    .filter(Boolean);
}
