import { requiredArg } from '../../cli/command.ts';
import { CombineCommand } from '../../cli/move-command.ts';
import { mergeBranch } from '../../engine/history.ts';

export default class Merge extends CombineCommand<typeof Merge> {
  static override summary = "Merge another plan branch's changes into this one";
  static override traits = { completes: 'turn' } as const;
  static override description =
    'The result stays pending. On a conflict, the conflict is saved with the plan and the exit code is 3.';
  static override examples = ['plank merge retry', 'plank merge add-taxes/main'];
  static override args = {
    from: requiredArg('A branch of this plan, plan/branch for another plan, or a turn to merge up to'),
  };

  async run(): Promise<void> {
    this.reportCombined(await mergeBranch(await this.place(), this.args.from));
  }
}
