import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PlankError } from '../errors.ts';
import { type GitEntry, inTemporaryDir } from './objects.ts';
import { git, runGit, splitRecords } from './run.ts';

const RECENT_COMMITS = 200;
/** What `git commit` would conclude, by the file that marks it. */
const UNFINISHED = { MERGE_HEAD: 'merge', CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert' };

/** The user's repository, seen from a project that may be one of its subdirectories. */
export interface Repository {
  top: string;
  gitDir: string;
  /** The project's path from `top`, ending in a slash, or empty. */
  prefix: string;
  /** Absent on a branch that has no commit yet. */
  head: string | undefined;
}

/** New entries by their paths from the repository's top; `undefined` removes one. */
export type IndexUpdate = ReadonlyMap<string, GitEntry | undefined>;

export async function openRepository(root: string): Promise<Repository> {
  const query = ['rev-parse', '--show-toplevel', '--absolute-git-dir', '--show-prefix', '-q', '--verify', 'HEAD'];
  const { stdout, stderr } = await runGit(root, query);
  const [top, gitDir, prefix = '', head] = stdout.toString().split('\n');
  if (!top || !gitDir) {
    throw new PlankError('failed', `There is no git repository to commit to. Git says: ${stderr.trim()}.`, {
      next: 'Run git init, or leave out --commit.',
    });
  }
  return { top, gitDir, prefix, head: head || undefined };
}

/** Refuses if git would not commit now, or would do more than make one ordinary commit. */
export async function requireReadyToCommit({ top, gitDir }: Repository): Promise<void> {
  const refusal = (why: string, next: string): PlankError =>
    new PlankError('failed', `Cannot commit: ${why}.`, { next: `${next}, or leave out --commit.` });
  for (const [marker, operation] of Object.entries(UNFINISHED)) {
    if (existsSync(join(gitDir, marker))) throw refusal(`a git ${operation} is in progress`, 'Finish or abort it');
  }
  if (existsSync(join(gitDir, 'index.lock'))) {
    throw refusal(`another git process holds ${join(gitDir, 'index.lock')}`, 'Wait for it to end');
  }
  const [unmerged, ...identities] = await Promise.all([
    git(top, ['ls-files', '--unmerged']),
    runGit(top, ['var', 'GIT_AUTHOR_IDENT']),
    runGit(top, ['var', 'GIT_COMMITTER_IDENT']),
  ]);
  if (unmerged) throw refusal('git has unmerged files', 'Settle them');
  if (identities.some(({ code }) => code !== 0)) {
    throw refusal('git does not know who you are', 'Set user.name and user.email with git config');
  }
}

/** Those of `paths` that git's ignore rules keep out. */
export async function ignoredPaths({ top }: Repository, paths: readonly string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  // The ./ keeps a leading colon from being read as pathspec magic.
  const input = paths.map((path) => `./${path}\0`).join('');
  const { stdout } = await runGit(top, ['check-ignore', '-z', '--stdin'], { input });
  return new Set(splitRecords(stdout).map((path) => path.slice('./'.length)));
}

/** Commits HEAD's tree with `update`, through `git commit` and its hooks. The user's index is left as it is. */
export function commitOntoHead(repository: Repository, update: IndexUpdate, message: string): Promise<string> {
  const { top, gitDir, head } = repository;
  return inTemporaryDir(async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    // A copy keeps the cached file times, without which git would read every file of the project.
    if (head && existsSync(join(gitDir, 'index'))) {
      cpSync(join(gitDir, 'index'), env.GIT_INDEX_FILE, { preserveTimestamps: true, dereference: true });
    }
    await git(top, head ? ['read-tree', '--reset', head] : ['read-tree', '--empty'], { env });
    await updateIndex(repository, update, env);
    writeFileSync(join(scratch, 'message'), message);
    const { code, stdout, stderr } = await runGit(top, ['commit', '-q', '-F', join(scratch, 'message')], { env });
    if (code !== 0) {
      const said = `${stdout}${stderr}`.trim() || `It exited with ${code}.`;
      throw new PlankError('failed', `git commit failed:\n${said}\n`, {
        next: 'Commit the changes yourself, or run plank unapply.',
      });
    }
    return git(top, ['rev-parse', 'HEAD']);
  });
}

/** Sets entries in the user's own index. */
export async function stage(repository: Repository, update: IndexUpdate): Promise<void> {
  await updateIndex(repository, update, {});
  await runGit(repository.top, ['update-index', '-q', '--refresh']);
}

async function updateIndex({ top, head }: Repository, update: IndexUpdate, env: NodeJS.ProcessEnv): Promise<void> {
  const removal = `0 ${'0'.repeat(head?.length ?? 40)}`;
  const input = [...update].map(([path, entry]) => `${entry ? `${entry.mode} ${entry.oid}` : removal}\t${path}\0`);
  await git(top, ['update-index', '-z', '--index-info'], { input: input.join(''), env });
}

/** The paths that the last `RECENT_COMMITS` commits deleted. */
export async function recentlyDeleted({ top }: Repository): Promise<Set<string>> {
  const input = `${await git(top, ['rev-list', `--max-count=${RECENT_COMMITS}`, 'HEAD', '--'])}\n`;
  const list = ['diff-tree', '--stdin', '-r', '-z', '--no-commit-id', '--name-only', '--diff-filter=D'];
  return new Set(splitRecords(await git(top, list, { input })));
}
