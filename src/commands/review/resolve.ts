import { TurnCommand } from '../../cli/turn-command.ts';
import { workFlags } from '../../cli/turn-flags.ts';
import { unrecorded } from '../../engine/project.ts';
import { resolution } from '../../engine/turns.ts';

export default class Resolve extends TurnCommand<typeof Resolve> {
  static override summary = 'Have the model resolve the conflicts, as a new turn';
  static override traits = { inEditor: [] };
  static override examples = ['plank resolve', 'plank resolve --apply'];
  static override flags = workFlags;

  async run(): Promise<void> {
    const purpose = await resolution(await this.place());
    if (purpose) return void (await this.runTurn(purpose));
    this.user.notice('There are no conflicts.');
    this.report(unrecorded({ status: 'done', exitCode: 0 }));
  }
}
