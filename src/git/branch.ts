import { join } from 'node:path';
import { either, hint, operation, option, PlankError } from '../errors.ts';
import { type IndexUpdate, type Repository, updateIndex } from './commit.ts';
import { projectHead } from './head.ts';
import { inTemporaryDir } from './objects.ts';
import { git, runGit } from './run.ts';

/** Refuses a name that `commitToBranch` could not use. Gives the commit that the branch is at, if it exists. */
export async function checkBranch({ top }: Repository, name: string, force: boolean): Promise<string | undefined> {
  const ref = `refs/heads/${name}`;
  if (/^(-|HEAD$|@$)/.test(name) || (await runGit(top, ['check-ref-format', ref])).code !== 0)
    throw new PlankError('usage', `${JSON.stringify(name)} is not a name that git allows for a branch.`);
  if ((await projectHead(top))?.branch === name)
    throw new PlankError('usage', `${name} is the current git branch.`, {
      next: hint`Run ${operation('apply', 'commit')} for that.`,
    });
  const at = (await runGit(top, ['show-ref', '--verify', '--hash', ref])).stdout.toString().trim() || undefined;
  if (at && !force) {
    throw new PlankError('usage', `The git branch ${name} exists already.`, {
      next: either('Choose another name', hint`pass ${option('force')} to move it`),
    });
  }
  return at;
}

/**
 * Commits HEAD's tree with `update`, and points a branch at that. The index, the files and HEAD stay as they are. No
 * commit hook runs, since a hook would judge the working files and not this tree.
 */
export function commitToBranch(
  repository: Repository,
  update: IndexUpdate,
  { name, message, force }: { name: string; message: string; force: boolean },
): Promise<string> {
  const { top, head } = repository;
  return inTemporaryDir(async (scratch) => {
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    await git(top, ['read-tree', head ?? '--empty'], { env });
    await updateIndex(repository, update, env);
    const tree = await git(top, ['write-tree'], { env });
    const signs = (await git(top, ['config', '--type=bool', '--default=false', 'commit.gpgSign'])) === 'true';
    const options = [...(head ? ['-p', head] : []), ...(signs ? ['-S'] : [])];
    const commit = await git(top, ['commit-tree', tree, ...options], { input: message });
    // Git itself refuses a branch that has appeared meanwhile, or that some worktree has checked out.
    await git(top, ['branch', '--no-track', ...(force ? ['--force'] : []), name, commit]);
    return commit;
  });
}
