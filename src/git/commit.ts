import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { inTemporaryDir } from '../config/paths.ts';
import { either, type Hint, hint, operation, option, PlankError } from '../errors.ts';
import { type Commit, commitTree, diffTrees, gitIn, listCommits, treeOf } from './history.ts';
import { hooksAmong } from './hooks.ts';
import type { IndexEntry } from './objects.ts';
import type { OpenRepository } from './repository.ts';
import { git, runGit, splitRecords } from './run.ts';

const BY_HAND = either('Commit the changes yourself', hint`run ${operation('unapply')}`);
export const WITHOUT_COMMIT = hint`leave out ${option('commit')}`;
/** What `git commit` would conclude, by the file that marks it. */
const UNFINISHED = { MERGE_HEAD: 'merge', CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert' };

/** New entries by their paths from the repository's top; `undefined` removes one. */
export type IndexUpdate = ReadonlyMap<string, IndexEntry | undefined>;

export async function openRepository(root: string): Promise<OpenRepository> {
  const query = ['rev-parse', '--show-toplevel', '--absolute-git-dir', '--show-prefix', '-q', '--verify', 'HEAD'];
  const { stdout, stderr } = await runGit(root, query);
  const [top, gitDir, prefix = '', head] = stdout.toString().split('\n');
  if (!top || !gitDir) {
    throw new PlankError('failed', `There is no git repository to commit to. Git says: ${stderr.trim()}.`, {
      next: either('Run git init', WITHOUT_COMMIT),
    });
  }
  return { top, gitDir, prefix, head: head || undefined };
}

/** Refuses if git would not commit now, or would do more than make one ordinary commit. */
export async function requireReadyToCommit(repository: OpenRepository): Promise<void> {
  const { top, gitDir } = repository;
  const refusal = (why: string, next: string): PlankError =>
    new PlankError('failed', `Cannot commit: ${why}.`, { next: either(next, WITHOUT_COMMIT) });
  for (const [marker, operation] of Object.entries(UNFINISHED)) {
    if (existsSync(join(gitDir, marker))) throw refusal(`a git ${operation} is in progress`, 'Finish or abort it');
  }
  requireUnlockedIndex(repository);
  const [unmerged] = await Promise.all([
    git(top, ['ls-files', '--unmerged']),
    requireIdentity(repository, WITHOUT_COMMIT),
  ]);
  if (unmerged) throw refusal('git has unmerged files', 'Resolve them');
}

export function requireUnlockedIndex({ gitDir }: OpenRepository): void {
  const lock = join(gitDir, 'index.lock');
  if (existsSync(lock))
    throw new PlankError('failed', `Cannot commit: another git process holds ${lock}.`, {
      next: 'Wait for it to end.',
    });
}

export async function requireIdentity({ top }: OpenRepository, orElse: Hint): Promise<void> {
  const identities = await Promise.all(
    ['GIT_AUTHOR_IDENT', 'GIT_COMMITTER_IDENT'].map((name) => runGit(top, ['var', name])),
  );
  if (identities.every(({ code }) => code === 0)) return;
  throw new PlankError('failed', 'Cannot commit: git does not know who you are.', {
    next: either('Set user.name and user.email with git config', orElse),
  });
}

/** Those of `paths` that git's ignore rules keep out. */
export async function ignoredPaths({ top }: OpenRepository, paths: readonly string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  // The ./ keeps a leading colon from being read as pathspec magic.
  const input = paths.map((path) => `./${path}\0`).join('');
  const { stdout } = await runGit(top, ['check-ignore', '-z', '--stdin'], { input });
  return new Set(splitRecords(stdout).map((path) => path.slice('./'.length)));
}

/**
 * Commits HEAD's tree with `update`, through `git commit` and its hooks. The user's index is left as it is. Git gets the
 * message, without which it commits nothing, only after `started` has been told of its process.
 */
export function commitOntoHead(
  repository: OpenRepository,
  update: IndexUpdate,
  message: string,
  started: (pid: number) => void,
): Promise<string> {
  const { top, gitDir, head } = repository;
  return inTemporaryDir(async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    // A copy keeps the cached file times, without which git would read every file of the project.
    if (head && existsSync(join(gitDir, 'index'))) {
      cpSync(join(gitDir, 'index'), env.GIT_INDEX_FILE, { preserveTimestamps: true, dereference: true });
    }
    await git(top, head ? ['read-tree', '--reset', '-i', head] : ['read-tree', '--empty'], { env });
    const apart = { ...repository, env };
    await updateIndex(apart, update);
    const users = (await hooksAmong(repository, 'pre-commit')).length > 0 ? await findUncommitted(apart) : undefined;
    if ((await openRepository(top)).head !== head) throw headMoved();
    const { code, stdout, stderr } = await runGit(top, ['commit', '-q', '-F', '-'], { env, input: message, started });

    const [last, parent] = await lastCommits(repository);
    const isOurs = (commit: Commit | undefined): boolean =>
      commit?.id !== head && commit?.message.includes(message.split('\n', 1)[0]?.trim() ?? '') === true;
    // Git fails if it is interrupted in a post-commit hook, when the commit is made already.
    if (!last || (code !== 0 && !(isOurs(last) && parent?.id === head))) {
      const said = `${stdout}${stderr}`.trim() || `It exited with ${code}.`;
      throw new PlankError('failed', `git commit failed:\n${said}\n`, { next: BY_HAND });
    }
    if (parent && parent.id !== head && isOurs(last) && !isOurs(parent)) {
      // It landed on a commit that the user made as git started, and would revert that.
      await git(top, ['update-ref', '-m', 'plank: take back a commit on the wrong parent', 'HEAD', parent.id, last.id]);
      throw headMoved();
    }
    return users ? withoutUncommitted(repository, last, users) : last.id;
  });
}

/** The tree that is about to be committed, and the files that hold something of the user's beyond it. */
interface Uncommitted {
  tree: string;
  paths: Set<string>;
}

async function findUncommitted(repository: OpenRepository): Promise<Uncommitted> {
  const listing = await gitIn(repository, ['ls-files', '-z', '--modified', '--others', '--exclude-standard']);
  return { tree: await gitIn(repository, ['write-tree']), paths: new Set(splitRecords(listing)) };
}

/** Replaces a commit into which a hook has staged the user's own edits with one that lacks them. */
async function withoutUncommitted(repository: OpenRepository, commit: Commit, users: Uncommitted): Promise<string> {
  const taken = (await diffTrees(repository, users.tree, commit.id)).filter(({ path }) => users.paths.has(path));
  if (taken.length === 0) return commit.id;
  const tree = await treeWith(repository, commit.id, new Map(taken.map(({ path, before }) => [path, before])));
  const amended = await commitTree(repository, { ...commit, tree });
  const reason = 'plank: leave out uncommitted edits that a hook staged';
  await gitIn(repository, ['update-ref', '-m', reason, 'HEAD', amended, commit.id]);
  return amended;
}

function headMoved(): PlankError {
  return new PlankError('failed', "git's HEAD moved just before the commit, so none was made.", { next: BY_HAND });
}

/** HEAD and its first parent, as far as they exist. */
export function lastCommits(repository: OpenRepository): Promise<Commit[]> {
  return listCommits(repository, '-2', '--first-parent', '--ignore-missing', 'HEAD');
}

/** A commit's tree with `update`. */
export function treeWith(repository: OpenRepository, commit: string | undefined, update: IndexUpdate): Promise<string> {
  return inTemporaryDir(async (scratch) => {
    const apart = { ...repository, env: { ...repository.env, GIT_INDEX_FILE: join(scratch, 'index') } };
    await gitIn(apart, ['-c', 'core.splitIndex=false', 'read-tree', commit ?? '--empty']);
    await updateIndex(apart, update);
    return gitIn(apart, ['write-tree']);
  });
}

/** Sets entries in the user's own index. */
export async function stage(repository: OpenRepository, update: IndexUpdate): Promise<void> {
  if (update.size === 0) return;
  await updateIndex(repository, update);
  await runGit(repository.top, ['update-index', '-q', '--refresh']);
}

async function updateIndex(repository: OpenRepository, update: IndexUpdate): Promise<void> {
  // A removal needs an id of the repository's own length, also where there is no commit yet.
  const { length } = repository.head ?? (await treeOf(repository, undefined));
  const removal = `0 ${'0'.repeat(length)}`;
  const input = [...update].map(([path, entry]) => `${entry ? `${entry.mode} ${entry.oid}` : removal}\t${path}\0`);
  await gitIn(repository, ['update-index', '-z', '--index-info'], input.join(''));
  for (const flag of new Set([...update.values()].flatMap((entry) => entry?.flags ?? []))) {
    const paths = [...update].flatMap(([path, entry]) => (entry?.flags?.includes(flag) ? `${path}\0` : []));
    await gitIn(repository, ['update-index', `--${flag}`, '-z', '--stdin'], paths.join(''));
  }
}
