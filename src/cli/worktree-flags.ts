import { existsSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import { findProject } from '../config/paths.ts';
import type { User } from '../config/user.ts';
import { ensureWorktree, nameOf, requireCheckout, requireWorktree, type Wanted } from '../engine/worktrees.ts';
import type { Traits } from '../ui/traits.ts';

type Command = { cwd: string; user: User; flags: { worktree?: string; 'worktree-pr'?: number; setup?: boolean } };

/** The directory that stands for `cwd` in the worktree that `--worktree` or `--worktree-pr` names. */
export async function directoryIn({ cwd, user, flags }: Command, { startsWork }: Traits): Promise<string> {
  const { worktree: name, 'worktree-pr': pullRequest, setup } = flags;
  const wanted: Wanted = name === undefined ? { pullRequest: Number(pullRequest) } : { name };
  const root = findProject(cwd);
  // For any other command, an unknown worktree is a typing mistake.
  const mayMake = startsWork || 'pullRequest' in wanted;
  const worktree = await (mayMake ? ensureWorktree(root, wanted, user, setup) : requireWorktree(root, nameOf(wanted)));
  requireCheckout(worktree);
  if (startsWork && root !== worktree.root)
    user.notice(`Working in a worktree. Pass --worktree ${worktree.name} to later commands too, or cd there.`);
  const same = join(worktree.root, relative(root, realpathSync(cwd)));
  return existsSync(same) && findProject(same) === worktree.root ? same : worktree.root;
}
