import { requiredArg } from '../../cli/command.ts';
import { CombineCommand } from '../../cli/move-command.ts';
import { pickTurn } from '../../engine/history.ts';

export default class Pick extends CombineCommand<typeof Pick> {
  static override summary = "Bring one turn's changes onto this branch";
  static override description = 'They are merged three ways and stay pending. A conflict is stored, and exits with 3.';
  static override usage = 'pick TURN [PATHS...]';
  static override examples = ['plank pick 3f9c1a2b', 'plank pick retry test/'];
  static override strict = false;
  static override args = { turn: requiredArg('The turn, and after it any files or directories to keep to') };

  async run(): Promise<void> {
    this.reportCombined(await pickTurn(await this.place(), this.args.turn, this.words.slice(1)));
  }
}
