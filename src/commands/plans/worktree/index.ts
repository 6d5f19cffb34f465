import WorktreeList from './list.ts';

export default class Worktree extends WorktreeList {
  static override summary = 'List or remove the git worktrees that --worktree made';
}
