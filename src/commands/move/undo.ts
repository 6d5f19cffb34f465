import { optionalArg } from '../../cli/command.ts';
import { MoveCommand, moveFlags } from '../../cli/move-command.ts';
import { undo } from '../../engine/history.ts';
import { findTurn, isCount, shortId } from '../../engine/project.ts';
import { undoVerdict } from '../../engine/review-page.ts';
import { PlankError } from '../../errors.ts';
import { typed } from '../../ui/terms.ts';
import { safeLine } from '../../ui/text.ts';

export default class Undo extends MoveCommand<typeof Undo> {
  static override summary = 'Take back the last prompt and all that it did';
  static override traits = { inEditor: ['skip-revert'], completes: 'turn' } as const;
  static override description =
    'If its changes were applied, they are reverted in your files, and your own edits stay. Repeat it to go further ' +
    'back; plank redo reverses it. With the id of an apply, a reject or an edit by hand, it takes back only that turn.';
  static override examples = ['plank undo', 'plank undo 3f9a2c1e'];
  static override args = { id: optionalArg('The turn of one apply or reject, from plank log') };
  static override flags = moveFlags;

  async run(): Promise<void> {
    const { id } = this.args;
    if (id === undefined) this.reportMove(await undo(await this.place(), this.revertOptions));
    else await this.undoOne(id);
  }

  private async undoOne(id: string): Promise<void> {
    if (isCount(id)) {
      throw new PlankError('usage', `Unexpected argument: ${id}.`, {
        next: `To take back several prompts, run ${typed('rewind')} ${id}.`,
      });
    }
    if (this.flags['skip-revert']) throw new PlankError('usage', '--skip-revert cannot be used with an id.');
    const place = await this.place();
    const { turn, verdict, paths } = await undoVerdict(place, await findTurn(place, id));
    this.report(
      { turn, undone: verdict.id, paths },
      () => `Undid ${shortId(verdict.id)}: ${safeLine(verdict.summary)}`,
    );
  }
}
