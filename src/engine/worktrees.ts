// Git worktrees that Plank manages.
export { listWorktrees, removeWorktree, type WorktreeState } from './features/worktrees/manage.ts';
export * from './features/worktrees/worktree.ts';
