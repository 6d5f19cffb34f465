import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { mainProject, projectStateDir, WORKTREES } from '../../../config/paths.ts';
import type { User } from '../../../config/user.ts';
import { either, hint, operation, PlankError, unknownName } from '../../../errors.ts';
import { commitNamed, git, runGit } from '../../../git/run.ts';
import { addCheckout, fetchPullRequest, listCheckouts } from '../../../git/worktrees.ts';
import { children } from '../../../sandbox/files.ts';
import { withLock } from '../../../store/locks.ts';
import { freeName, requireNewName } from '../../plans/create.ts';
import { offerSetup, setupForCheckout } from '../../plans/setup/offer.ts';

export interface Worktree {
  name: string;
  /** The checkout. */
  path: string;
  /** The project in it, which lies deeper if the user's is a folder of its repository. */
  root: string;
  /** The git branch that was made for it. */
  branch: string;
  /** The project that it belongs to. */
  main: string;
}

/** A pull request's worktree is named for its number. */
export type Wanted = { name: string } | { pullRequest: number };

export function nameOf(wanted: Wanted): string {
  return 'name' in wanted ? wanted.name : `pr-${wanted.pullRequest}`;
}

/** Holds what was fetched for a worktree, so that those commits do not count as its own. */
export function fetchedRef({ name }: Worktree): string {
  return `refs/plank-worktrees/${name}`;
}

/** Where the worktree of this name is, or would be. `root` may be that of another worktree. */
export async function locateWorktree(root: string, name: string): Promise<Worktree> {
  requireNewName('worktree', name, []);
  const main = mainProject(root);
  const { code, stdout, stderr } = await runGit(main, ['rev-parse', '--show-toplevel']);
  if (code !== 0) throw new PlankError('failed', `A worktree needs a git repository. ${stderr.trim()}`);
  const path = join(main, WORKTREES, name);
  const within = relative(stdout.toString().replace(/\n$/, ''), main);
  return { name, path, root: join(path, within), branch: `worktree-${name}`, main };
}

/** The names of a project's worktrees: the folders that are there, and those that git still expects. */
export async function worktreeNames(root: string): Promise<string[]> {
  const dir = join(mainProject(root), WORKTREES);
  const known = await listCheckouts(mainProject(root)).catch(() => []);
  const expected = known.filter(({ path }) => join(path, '..') === dir).map(({ path }) => relative(dir, path));
  const present = children(dir).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
  return [...new Set([...expected, ...present])].sort();
}

export async function requireWorktree(root: string, name: string): Promise<Worktree> {
  const worktree = await locateWorktree(root, name);
  const names = await worktreeNames(root);
  if (names.includes(name)) return worktree;
  throw unknownName('worktree', name, names, hint`Start one with ${operation('tell', 'worktree')} ${name}.`);
}

export function withWorktreesLock<T>(root: string, work: () => Promise<T>): Promise<T> {
  return withLock(projectStateDir(mainProject(root)), 'changing worktrees', work);
}

/**
 * The worktree of that name, which is made from the HEAD of `root`, or from the pull request, if it is not there. The
 * user is then offered its setup command, which `setup` runs without asking.
 */
export async function ensureWorktree(root: string, wanted: Wanted, user: User, setup = false): Promise<Worktree> {
  const worktree = await locateWorktree(root, nameOf(wanted));
  const isNew = await withWorktreesLock(root, async () => {
    if (existsSync(worktree.path)) return requireCheckout(worktree);
    await create(root, worktree, 'pullRequest' in wanted ? wanted.pullRequest : undefined);
    user.notice(`Made the worktree ${worktree.path}, on the git branch ${worktree.branch}.`);
    return true;
  });
  const command = isNew && (await setupForCheckout(worktree.root, worktree.main));
  if (command) await offerSetup(worktree.root, user, command, setup);
  return worktree;
}

/** A new worktree, named `stem` or after it, on a branch that is new too. */
export function freshWorktree(root: string, stem: string): Promise<Worktree> {
  return withWorktreesLock(root, async () => {
    const { main } = await locateWorktree(root, stem);
    const branches = await git(main, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads/worktree-*']);
    const taken = [...(await worktreeNames(root)), ...branches.split('\n').map((one) => one.replace('worktree-', ''))];
    const worktree = await locateWorktree(root, freeName(stem, taken));
    await create(root, worktree);
    return worktree;
  });
}

/** A clone can bring a folder or a link of that name, but never a `.git` in it. */
export function requireCheckout({ name, path }: Worktree): void {
  if (existsSync(join(path, '.git')) && realpathSync(path) === path) return;
  throw new PlankError('failed', `${path} is not a checkout.`, {
    next: either('Choose another name', hint`run ${operation('worktree remove')} ${name}`),
  });
}

async function create(from: string, worktree: Worktree, pullRequest?: number): Promise<void> {
  const { main, path, root, branch } = worktree;
  if (pullRequest !== undefined) await fetchPullRequest(main, pullRequest, fetchedRef(worktree));
  const start = pullRequest === undefined ? 'HEAD' : fetchedRef(worktree);
  if (!(await commitNamed(from, start))) {
    throw new PlankError('failed', 'A worktree starts from a commit, and the project has none yet.');
  }
  makeFolder(main);
  // One whose folder was deleted by hand comes back with its commits.
  if ((await listCheckouts(main)).some((one) => one.path === path)) await git(main, ['worktree', 'remove', path]);
  await addCheckout(from, path, branch, (await commitNamed(main, `refs/heads/${branch}`)) ? undefined : start);
  if (root !== path) mkdirSync(join(root, '.plank'), { recursive: true });
}

function makeFolder(main: string): void {
  for (const dir of [join(main, '.plank'), join(main, WORKTREES)]) {
    mkdirSync(dir, { recursive: true });
    if (realpathSync(dir) !== dir) throw new PlankError('failed', `${dir} is a link, so no worktree is made in it.`);
  }
  if (children(join(main, WORKTREES)).some(({ name }) => name === '.gitignore')) return;
  writeFileSync(join(main, WORKTREES, '.gitignore'), '*\n');
}
