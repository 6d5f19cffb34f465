import { requiredArg } from '../../cli/command.ts';
import { branchingFlags, MoveCommand } from '../../cli/move-command.ts';
import { checkout } from '../../engine/history.ts';

export default class Checkout extends MoveCommand<typeof Checkout> {
  static override summary = 'Switch to another plan branch (not a git branch)';
  static override traits = { movesTo: 'branch', inEditor: ['skip-revert'], completes: 'branch' } as const;
  static override args = { name: requiredArg('The branch of the plan') };
  static override flags = branchingFlags;

  async run(): Promise<void> {
    this.reportMove(await checkout(await this.place(), this.args.name, this.revertOptions));
  }
}
