import { PlankCommand } from '../../cli/command.ts';
import { removeContext } from '../../engine/context.ts';
import { describeItems } from '../../ui/context.ts';

export default class Clear extends PlankCommand<typeof Clear> {
  static override summary = 'Remove everything from the loaded context';
  static override description = 'The conversation and the pending changes stay. To start afresh, run plank new.';

  async run(): Promise<void> {
    const place = await this.findPlace();
    const removed = place ? await removeContext(place) : [];
    this.report({ removed }, () => (removed.length > 0 ? describeItems('Unloaded', removed) : 'Nothing is loaded.'));
  }
}
