import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { findTurn, shortId } from '../../engine/project.ts';
import { undoVerdict } from '../../engine/review-page.ts';
import { safeLine } from '../../ui/text.ts';

export default class UndoVerdict extends PlankCommand<typeof UndoVerdict> {
  static override summary = 'Take back one apply or reject, and keep all that came after it';
  static override traits = { inEditor: [] };
  static override description =
    'What it applied or rejected is pending again. A conflict that you settled, or a file that you edited with /open, ' +
    'is taken back in the same way. Repeat it to go further back.';
  static override examples = ['plank undo-verdict', 'plank undo-verdict 3f9a2c1e'];
  static override args = { turn: optionalArg('The turn, from plank log; the last verdict if left out') };

  async run(): Promise<void> {
    const place = await this.place();
    const named = this.args.turn === undefined ? undefined : await findTurn(place, this.args.turn);
    const { turn, verdict, paths } = await undoVerdict(place, named);
    this.report(
      { turn, undone: verdict.id, paths },
      () => `Undid ${shortId(verdict.id)}: ${safeLine(verdict.summary)}`,
    );
  }
}
