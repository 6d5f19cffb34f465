import { PlankCommand, wordsArg } from '../../cli/command.ts';
import { removeContext } from '../../engine/context.ts';
import { describeItems } from '../../ui/context.ts';

export default class Rm extends PlankCommand<typeof Rm> {
  static override summary = 'Remove items from the loaded context';
  static override description = 'No file is deleted.';
  static override examples = ['plank rm src/cart.ts', 'plank rm 2 4-6', 'plank rm "test/**"'];
  static override args = { item: wordsArg('Names, directories, globs, or numbers from plank ls', { required: true }) };

  async run(): Promise<void> {
    const removed = await removeContext(await this.place(), this.words);
    this.report({ removed }, () => describeItems('Unloaded', removed));
  }
}
