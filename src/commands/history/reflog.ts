import { jsonFlag, limitFlag, PlankCommand } from '../../cli/command.ts';
import { listMoves } from '../../engine/history.ts';
import { shortId } from '../../engine/project.ts';
import { renderTime } from '../../ui/history.ts';
import { table } from '../../ui/text.ts';

export default class Reflog extends PlankCommand<typeof Reflog> {
  static override summary = "List the moves of the plan's head, newest first";
  static override traits = { runsBeside: true };
  static override description = 'plank branch takes any id that it lists.';
  static override flags = {
    ...limitFlag,
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { paint } = this;
    const place = await this.findPlace();
    const moves = place ? listMoves(place).slice(0, this.flags.limit) : [];
    const at = ({ branch, turn }: { branch: string; turn: string }): string =>
      `${paint('yellow', shortId(turn))} ${branch}`;
    const rows = moves.map((move) => [
      paint('dim', renderTime(move.time)),
      move.command,
      `from ${at(move.from)}`,
      `to ${at(move.to)}`,
      [...(move.wrote ? ['[wrote to the project]'] : []), ...(move.reversed ? ['[reversed]'] : [])].join(' '),
    ]);
    this.report({ moves }, () => (rows.length > 0 ? table(rows) : 'There have been no moves.'));
  }
}
