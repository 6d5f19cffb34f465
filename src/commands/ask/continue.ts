import { TurnCommand } from '../../cli/turn-command.ts';
import { backgroundFlag, holdFlags, workFlags } from '../../cli/turn-flags.ts';
import { continuation } from '../../engine/turns.ts';

export default class Continue extends TurnCommand<typeof Continue> {
  static override summary = 'Continue where the last turn ended';
  static override traits = { inEditor: [], takesAgent: true };
  static override examples = ['plank continue', 'plank continue --apply'];
  static override flags = { 'no-build': holdFlags['no-build'], ...backgroundFlag, ...workFlags };

  async run(): Promise<void> {
    await this.runTurnOrJob(await continuation(await this.place(), this.flags['no-build']));
  }
}
