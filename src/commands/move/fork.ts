import * as Args from '@oclif/core/args';
import { branchingFlags, MoveCommand, nameFlag } from '../../cli/move-command.ts';
import { fork } from '../../engine/history.ts';

export default class Fork extends MoveCommand<typeof Fork> {
  static override summary = 'Start a plan branch just before a prompt, and keep the old one';
  static override traits = { movesTo: 'branch', inEditor: ['name', 'skip-revert'] } as const;
  static override examples = ['plank fork', 'plank fork 2 --name simpler'];
  static override args = {
    n: Args.integer({
      description: "The prompt's number in plank log. Default: the last",
      min: 1,
      ignoreStdin: true,
    }),
  };
  static override flags = { ...nameFlag, ...branchingFlags };

  async run(): Promise<void> {
    this.reportMove(await fork(await this.place(), this.args.n, { ...this.revertOptions, name: this.flags.name }));
  }
}
