import { MoveCommand, moveFlags } from '../../cli/move-command.ts';
import { undo } from '../../engine/history.ts';

export default class Undo extends MoveCommand<typeof Undo> {
  static override summary = 'Take back the last prompt and all that it did';
  static override traits = { everyday: true, inEditor: ['skip-revert'] };
  static override description =
    'If it was applied, it leaves the project too, and your own edits stay. Repeat it to go further; plank redo reverses it.';
  static override flags = moveFlags;

  async run(): Promise<void> {
    this.reportMove(await undo(await this.place(), this.revertOptions));
  }
}
