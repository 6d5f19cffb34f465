import { optionalArg } from '../../cli/command.ts';
import { MoveCommand } from '../../cli/move-command.ts';
import { clone } from '../../engine/history.ts';

export default class Clone extends MoveCommand<typeof Clone> {
  static override summary = 'Copy the current plan branch, and switch to the copy';
  static override traits = { movesTo: 'branch' } as const;
  static override examples = ['plank clone risky'];
  static override args = { name: optionalArg("The copy's name") };

  async run(): Promise<void> {
    this.reportMove(await clone(await this.place(), this.args.name));
  }
}
