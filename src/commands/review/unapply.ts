import { PlankCommand } from '../../cli/command.ts';
import { unapply } from '../../engine/changes.ts';
import { namePaths } from '../../engine/project.ts';
import { safeLine } from '../../ui/text.ts';

export default class Unapply extends PlankCommand<typeof Unapply> {
  static override summary = 'Revert the last apply, and make its changes pending again';
  static override traits = { inEditor: [] };

  async run(): Promise<void> {
    const { turn, written, movedBack } = await unapply(await this.place());
    const paths = [...written.keys()].sort();
    const pending = [...(movedBack ? ['the commits'] : []), ...paths];
    this.report({ turn: turn.id, paths, ...(movedBack && { head: movedBack.from ?? null }) }, () => [
      ...(movedBack ? [`The git branch is back at ${movedBack.from?.slice(0, 8) ?? 'no commit'}.`] : []),
      pending.length > 0
        ? `Pending again: ${safeLine(namePaths(pending, 10))}`
        : 'Your files no longer had the changes of that apply.',
    ]);
  }
}
