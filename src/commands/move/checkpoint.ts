import { jsonFlag, optionalArg, PlankCommand, switchFlag } from '../../cli/command.ts';
import { deleteCheckpoint, markCheckpoint, summarizeCheckpoints } from '../../engine/history.ts';
import { shortId } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { typed } from '../../ui/terms.ts';
import { safeLine, table } from '../../ui/text.ts';

export default class Checkpoint extends PlankCommand<typeof Checkpoint> {
  static override summary = 'Name a turn to roll back to, or list the checkpoints';
  static override examples = ['plank checkpoint works', 'plank checkpoint first-try 1', 'plank checkpoint'];
  static override args = {
    name: optionalArg("The checkpoint's name; without one, they are listed"),
    turn: optionalArg('The turn. Default: the last'),
  };
  static override flags = { delete: switchFlag('Remove the checkpoint'), ...jsonFlag };

  async run(): Promise<void> {
    const { name, turn: at } = this.args;
    if (this.flags.delete) {
      if (name === undefined || at !== undefined) throw new PlankError('usage', '--delete takes one name.');
      const turn = await deleteCheckpoint(await this.place(), name);
      return this.report({ name, turn }, () => `Removed the checkpoint ${name} from ${shortId(turn)}.`);
    }
    if (name === undefined) return this.list();
    const turn = await markCheckpoint(await this.place(), name, at);
    this.report({ name, turn }, () => `Marked ${shortId(turn)} as ${name}. To return: ${typed('rollback')} ${name}`);
  }

  private async list(): Promise<void> {
    const place = await this.findPlace();
    const checkpoints = place ? await summarizeCheckpoints(place) : [];
    const rows = checkpoints.map(({ name, turn, summary }) => [
      name,
      this.paint('yellow', shortId(turn)),
      safeLine(summary),
    ]);
    this.report({ checkpoints }, () => (rows.length > 0 ? table(rows) : 'There are no checkpoints.'));
  }
}
