import { PlankCommand, requiredArg } from '../../cli/command.ts';
import { deleteBranch } from '../../engine/history.ts';
import { shortId } from '../../engine/project.ts';
import { typed } from '../../ui/terms.ts';

export default class DeleteBranch extends PlankCommand<typeof DeleteBranch> {
  static override summary = 'Delete a plan branch (not a git branch)';
  static override traits = { completes: 'branch' } as const;
  static override description =
    'If it has changes that are not applied, Plank lists them and asks first. plank redo brings it back.';
  static override args = { name: requiredArg('The branch, which must not be the current one') };

  async run(): Promise<void> {
    const { name } = this.args;
    const turn = await deleteBranch(await this.project(), name);
    this.report({ branch: name, turn }, () => [
      `Deleted the plan branch ${name}, which was at ${this.paint('yellow', shortId(turn))}.`,
      this.paint('dim', `${typed('redo')} reverses this.`),
    ]);
  }
}
