import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { push } from '../../engine/sharing.ts';
import { renderCarried } from '../../ui/history.ts';
import { safeLine } from '../../ui/text.ts';

export default class Push extends PlankCommand<typeof Push> {
  static override summary = 'Send the plan, conversation included, to a git remote';
  static override description =
    "It goes under refs/plank/. A plan branch that has diverged from the remote's is stored under a new name.";
  static override examples = ['plank push', 'plank push ../shared.git --plan fix-totals'];
  static override args = { remote: optionalArg("A remote's name, an address or a path. Default: origin") };

  async run(): Promise<void> {
    const pushed = await push(await this.place(), this.args.remote);
    const heading = `Pushed ${this.paint('bold', pushed.plan)} to ${safeLine(pushed.remote)}:`;
    this.report(pushed, () => [heading, ...renderCarried(pushed, this.paint)]);
  }
}
