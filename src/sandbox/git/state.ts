// Git's private layer ends with the turn. This finds what would be lost with it, or be mistaken for the model's work.

import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { projectStateDir } from '../../config/paths.ts';
import { hint, operation, word } from '../../errors.ts';
import type { Repository } from '../../git/repository.ts';
import { runGit, splitRecords } from '../../git/run.ts';
import { lstat, makeDirectory } from '../files.ts';
import { quote } from '../process/command-line.ts';

const REFLOG_ENTRIES = 1000;
/** The reflog's message for a move that follows the user's. */
export const FOLLOWED = 'plank: follow the project';
const OBJECT_ID = /^[\da-f]+$/;
const PLAIN_PATCH =
  '--patch --binary --no-color --no-ext-diff --no-textconv --no-relative --src-prefix=a/ --dst-prefix=b/'.split(' ');
/** What builds on the commit before it. Any other move, such as a checkout or a reset, goes to an existing one. */
const BUILDS_ON = /^(commit|merge|cherry-pick|revert|am|pull)\b(?!.*\((start|pick)\))/;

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
  /** The commit whose files the workspace holds, if that is not where the user stands or a commit made on top. */
  elsewhere?: string;
  /** The messages of the commits that commands made, oldest first. */
  messages: string[];
}

/** Changes when HEAD moves, or a stash, a branch or a worktree is made or dropped. `outside` names a path of the sandbox for Plank. */
export function gitStamp({ gitDir, commonDir }: Repository, outside: (path: string) => string): string {
  const files = [
    `${gitDir}/HEAD`,
    `${gitDir}/logs/HEAD`,
    `${commonDir}/logs/refs/stash`,
    `${commonDir}/refs/heads`,
    `${commonDir}/worktrees`,
    `${gitDir}/reftable/tables.list`,
  ];
  return files
    .map((file) => lstat(outside(file)))
    .map((stat) => `${stat?.size}:${stat?.mtimeMs}`)
    .join();
}

/** Compares a sandbox's version of a repository with the user's. Only the sandbox's own git may read the former. */
export async function readGitState(root: string, { workTree }: Repository, inside: Git): Promise<GitState> {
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

  const [moves = [], usersMoves = []] = await both(...log, '--date=unix', '--format=%H %gd %gs', 'HEAD', '--');
  const [[head] = [], [usersHead] = []] = await both('rev-parse', '--verify', '--quiet', 'HEAD');
  const shared = moves.findIndex((move) => usersMoves.includes(move) || move.endsWith(FOLLOWED));
  const start = moves[shared]?.split(' ')[0] ?? usersHead;
  const own = new Set([start]);
  const made: string[] = [];
  let [at, last, rebased] = [start, start, start];
  for (const move of moves.slice(0, shared === -1 ? undefined : shared).reverse()) {
    const [, id = '', action = ''] = /^(\S+) \S+ ([^:]*)/.exec(move) ?? [];
    if (action.endsWith('(start)')) rebased = at;
    if (action.endsWith('(finish)') ? own.has(rebased) : BUILDS_ON.test(action) && own.has(at)) own.add(id);
    if (action.startsWith('commit')) made.push(id);
    if (own.has(id)) last = id;
    at = id;
  }

  const kept =
    made.length > 0 ? await lines(inside, 'rev-list', '--reverse', 'HEAD', ...(start ? [`^${start}`] : [])) : [];
  const messages: string[] = [];
  for (const id of kept.filter((one) => made.includes(one))) {
    messages.push(String(await inside(['log', '-1', '--no-show-signature', '--format=%B', id])).trim());
  }
  if (!head || !last || own.has(head)) return { left, messages };
  // After `reset --soft`, HEAD is elsewhere and the files are not.
  const differing = async (...commits: string[]): Promise<string[]> =>
    splitRecords(await inside(['diff', '--name-only', '--no-renames', '--no-relative', '-z', ...commits, '--']));
  const changed = new Set(await differing(last));
  const isElsewhere = (await differing(last, head)).some((path) => changed.has(path));
  return { left, messages, elsewhere: isElsewhere ? head.slice(0, 7) : undefined };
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
