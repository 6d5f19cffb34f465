import { either, hint, operation, option, PlankError } from '../errors.ts';
import { projectHead } from './head.ts';
import type { OpenRepository } from './repository.ts';
import { git, runGit, tryGit } from './run.ts';

/** Refuses a name that `setBranch` could not use. Gives the commit that the branch is at, if it exists. */
export async function checkBranch({ top }: OpenRepository, name: string, force: boolean): Promise<string | undefined> {
  const ref = `refs/heads/${name}`;
  if (/^(-|HEAD$|@$)/.test(name) || (await runGit(top, ['check-ref-format', ref])).code !== 0)
    throw new PlankError('usage', `${JSON.stringify(name)} is not a name that git allows for a branch.`);
  if ((await projectHead(top))?.branch === name)
    throw new PlankError('usage', `${name} is the current git branch.`, {
      next: hint`Run ${operation('apply', 'commit')} for that.`,
    });
  const at = await tryGit(top, ['show-ref', '--verify', '--hash', ref]);
  if (at && !force) {
    throw new PlankError('usage', `The git branch ${name} exists already.`, {
      next: either('Choose another name', hint`pass ${option('force')} to move it`),
    });
  }
  return at;
}

/** Git itself refuses a branch that has appeared meanwhile, or that some worktree has checked out. */
export async function setBranch({ top }: OpenRepository, name: string, commit: string, force: boolean): Promise<void> {
  await git(top, ['branch', '--no-track', ...(force ? ['--force'] : []), name, commit]);
}
