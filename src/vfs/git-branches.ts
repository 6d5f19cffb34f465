// A look from another git branch neither drops nor alters a pending change.
import { type ProjectHead, projectHead } from '../git/head.ts';
import { changesIn, type Pending, sameChange } from './changeset.ts';
import { layOver } from './lay-over.ts';
import type { Workspace } from './workspace.ts';

/** A detached HEAD goes by its commit. */
export function branchOf(head: ProjectHead | undefined): string | undefined {
  return head?.branch ?? head?.commit?.slice(0, 8);
}

/** After `pending`, which was made on `madeOn`, was laid over a workspace while the project was on the `visited` branches. */
export function keepElsewhere(
  workspace: Workspace,
  pending: Pending,
  madeOn: string | undefined,
  visited: readonly (string | undefined)[],
): void {
  const homes = new Map(pending.elsewhere?.map(({ path, gitBranch }) => [path, gitBranch]));
  const conflicts = new Map(pending.conflicts.map((conflict) => [conflict.path, conflict]));
  for (const [path, change] of pending.changes) {
    const home = homes.get(path) ?? madeOn;
    const isAway = home !== undefined && visited.some((branch) => branch !== home);
    if (!isAway || sameChange(change, workspace.changes.get(path))) continue;
    const { marked = false, sides } = conflicts.get(path) ?? {};
    workspace.keepFor(home, path, { change, marked, sides });
  }
}

/** Lays what `pending` has at these paths over the project as it is now. Gives the paths that conflicted. */
export async function layAgain(workspace: Workspace, paths: ReadonlySet<string>, pending: Pending): Promise<string[]> {
  const part = { ...pending, changes: changesIn(pending.changes, paths) };
  for (const path of paths) workspace.drop(path);
  const conflicts = await layOver(workspace, part);
  keepElsewhere(workspace, part, workspace.gitBranch, [branchOf(await projectHead(workspace.root))]);
  return conflicts;
}
