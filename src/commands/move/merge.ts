import { requiredArg } from '../../cli/command.ts';
import { CombineCommand } from '../../cli/move-command.ts';
import { mergeBranch } from '../../engine/history.ts';

export default class Merge extends CombineCommand<typeof Merge> {
  static override summary = "Bring another branch's changes onto this one";
  static override description = 'They are merged three ways and stay pending. A conflict is stored, and exits with 3.';
  static override examples = ['plank merge retry', 'plank merge add-taxes/main'];
  static override args = { from: requiredArg('The branch or plan/branch, or any turn of it to merge up to') };

  async run(): Promise<void> {
    this.reportCombined(await mergeBranch(await this.place(), this.args.from));
  }
}
