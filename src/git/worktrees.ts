import { existsSync, realpathSync } from 'node:fs';
import { PlankError } from '../errors.ts';
import { indexEntries } from './objects.ts';
import { commitNamed, git, splitRecords } from './run.ts';

/** A checkout may be of someone else's code, and a relative `core.hooksPath` would run hooks from it. */
const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];

export interface Checkout {
  path: string;
  /** Absent on a detached HEAD. */
  branch?: string;
}

/** Every worktree that the repository around `dir` knows, also one whose folder is gone. */
export async function listCheckouts(dir: string): Promise<Checkout[]> {
  const blocks = (await git(dir, ['worktree', 'list', '--porcelain'])).split('\n\n');
  return blocks.flatMap((block) => {
    const path = block.match(/^worktree (.+)/)?.[1];
    return path ? [{ path, branch: block.match(/^branch refs\/heads\/(.+)/m)?.[1] }] : [];
  });
}

/** Checks `branch` out at `path`. With a `start`, the branch is made there. */
export async function addCheckout(dir: string, path: string, branch: string, start?: string): Promise<void> {
  const what = start ? ['--no-track', '-b', branch, path, start] : [path, branch];
  await git(dir, [...NO_HOOKS, 'worktree', 'add', '--quiet', ...what]);
}

/** Fetches a pull request from `origin` into `ref`, by the name that GitHub and Gitea give it, or else GitLab's. */
export async function fetchPullRequest(dir: string, number: number, ref: string): Promise<void> {
  const names = [`refs/pull/${number}/head`, `refs/merge-requests/${number}/head`];
  const offered = await git(dir, ['ls-remote', 'origin', ...names]);
  const name = names.find((one) => offered.includes(`\t${one}`));
  if (!name) throw new PlankError('failed', `The remote origin has no pull request ${number}.`);
  await git(dir, [...NO_HOOKS, 'fetch', '--quiet', '--no-tags', '--no-write-fetch-head', 'origin', `+${name}:${ref}`]);
}

/** The files of a checkout that no commit holds, ignored ones aside. Rejects if git cannot tell. */
export async function uncommittedFiles(path: string): Promise<string[]> {
  if (!existsSync(path)) return [];
  // Without its `.git` file, git would answer for the repository around it.
  if ((await git(path, ['rev-parse', '--show-toplevel'])) !== realpathSync(path)) {
    throw new PlankError('failed', `${path} is no longer a checkout.`);
  }
  const [status, index] = await Promise.all([
    git(path, [
      '--no-optional-locks',
      'status',
      '--porcelain',
      '-z',
      '--no-renames',
      '-uall',
      '--ignore-submodules=none',
    ]),
    indexEntries(path),
  ]);
  const [unwatched] = [...index].find(([file, { flags }]) => flags && existsSync(`${path}/${file}`)) ?? [];
  if (unwatched) throw new PlankError('failed', `Git was told not to look for changes in ${unwatched}.`);
  return splitRecords(status).map((entry) => entry.slice(3));
}

/** The commits of `branch` and of a checkout's HEAD that no other ref reaches, each as its id and subject. */
export async function loneCommits(dir: string, path: string, branch: string): Promise<string[]> {
  const ref = `refs/heads/${branch}`;
  const tips = [
    ...(existsSync(path) ? [await git(path, ['rev-parse', '--verify', 'HEAD'])] : []),
    ...((await commitNamed(dir, ref)) ? [ref] : []),
  ];
  if (tips.length === 0) return [];
  const range = [...tips, '--not', `--exclude=${ref}`, '--glob=refs/*', '--'];
  return splitRecords(await git(dir, ['log', '-z', '--no-show-signature', '--format=%h %s', ...range]));
}
