/** Where a project keeps its worktrees. */
export const WORKTREES = '.plank/worktrees';

/** The project that a worktree belongs to. Any other project is its own. */
export function mainProject(root: string): string {
  const at = root.lastIndexOf(`/${WORKTREES}/`);
  return at === -1 ? root : root.slice(0, at);
}
