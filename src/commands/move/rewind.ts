import { optionalArg } from '../../cli/command.ts';
import { MoveCommand, moveFlags } from '../../cli/move-command.ts';
import { rewind } from '../../engine/history.ts';

export default class Rewind extends MoveCommand<typeof Rewind> {
  static override summary = 'Go back several prompts, or to an earlier turn';
  static override traits = { completes: 'turn' } as const;
  static override description =
    'Changes applied since then are reverted in your files, and your own edits stay. plank redo reverses it.';
  static override examples = ['plank rewind', 'plank rewind 2', 'plank rewind 3f9c1a2b'];
  static override args = { to: optionalArg('A turn, or how many prompts to take back. Default: 1') };
  static override flags = moveFlags;

  async run(): Promise<void> {
    this.reportMove(await rewind(await this.place(), this.args.to, this.revertOptions));
  }
}
