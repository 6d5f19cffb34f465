import { optionalArg } from '../../cli/command.ts';
import { branchingFlags, MoveCommand, nameFlag } from '../../cli/move-command.ts';
import { branchAt } from '../../engine/history.ts';

export default class Branch extends MoveCommand<typeof Branch> {
  static override summary = 'Start a new plan branch at any turn, and keep the old one';
  static override traits = { movesTo: 'branch', completes: 'turn' } as const;
  static override examples = ['plank branch', 'plank branch 3f9c1a2b --name smaller'];
  static override args = { turn: optionalArg('The turn. Default: just before the last prompt') };
  static override flags = { ...nameFlag, ...branchingFlags };

  async run(): Promise<void> {
    const options = { ...this.revertOptions, name: this.flags.name };
    this.reportMove(await branchAt(await this.place(), this.args.turn, options));
  }
}
