import { MoveCommand, moveFlags } from '../../cli/move-command.ts';
import { redo } from '../../engine/history.ts';

export default class Redo extends MoveCommand<typeof Redo> {
  static override summary = 'Reverse the last rewind, undo or other move';
  static override traits = { inEditor: ['skip-revert'] };
  static override flags = moveFlags;

  async run(): Promise<void> {
    this.reportMove(await redo(await this.place(), this.revertOptions));
  }
}
