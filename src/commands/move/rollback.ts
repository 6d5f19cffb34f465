import { requiredArg } from '../../cli/command.ts';
import { MoveCommand, moveFlags } from '../../cli/move-command.ts';
import { BEFORE_ROLLBACK, rollback } from '../../engine/history.ts';

export default class Rollback extends MoveCommand<typeof Rollback> {
  static override summary = 'Return to a checkpoint';
  static override traits = { completes: 'checkpoint' } as const;
  static override description =
    `Changes applied since then are reverted in your files, and your own edits stay. The turn that you leave becomes the checkpoint ${BEFORE_ROLLBACK}.`;
  static override examples = ['plank rollback works', `plank rollback ${BEFORE_ROLLBACK}`];
  static override args = { name: requiredArg('The checkpoint') };
  static override flags = moveFlags;

  async run(): Promise<void> {
    const moved = await rollback(await this.place(), this.args.name, this.revertOptions);
    this.reportMove(moved);
    if (!moved.unmoved) this.user.notice(`The turn that you left is now the checkpoint ${BEFORE_ROLLBACK}.`);
  }
}
