import { requiredArg } from '../../cli/command.ts';
import { CombineCommand } from '../../cli/move-command.ts';
import { pickTurn } from '../../engine/history.ts';

export default class Pick extends CombineCommand<typeof Pick> {
  static override summary = "Copy one turn's changes to this plan branch";
  static override traits = { completes: 'turn' } as const;
  static override description =
    'The result stays pending. On a conflict, the conflict is saved with the plan and the exit code is 3.';
  static override usage = 'pick TURN [PATHS...]';
  static override examples = ['plank pick 3f9c1a2b', 'plank pick retry test/'];
  static override strict = false;
  static override args = { turn: requiredArg('The turn, optionally followed by the files or directories to copy') };

  async run(): Promise<void> {
    this.reportCombined(await pickTurn(await this.place(), this.args.turn, this.words.slice(1)));
  }
}
