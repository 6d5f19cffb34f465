import { jsonFlag, PlankCommand, requiredArg, switchFlag } from '../../../cli/command.ts';
import { removeWorktree, requireWorktree } from '../../../engine/worktrees.ts';

export default class WorktreeRemove extends PlankCommand<typeof WorktreeRemove> {
  static override summary = 'Remove a worktree, with its git branch and its plans';
  static override description =
    'It is refused if there are uncommitted files, pending changes or commits found nowhere else, or if git cannot tell.';
  static override examples = ['plank worktree remove fast-path'];
  static override args = { name: requiredArg("The worktree's name") };
  static override flags = { force: switchFlag('Remove it even if work is lost'), ...jsonFlag };

  async run(): Promise<void> {
    const worktree = await requireWorktree(this.root, this.args.name);
    await removeWorktree(worktree, this.user, this.flags);
    const { name, path, branch } = worktree;
    this.report({ name, path, branch }, () => `Removed the worktree ${name}.`);
  }
}
