import { PlankCommand, wordsArg } from '../../cli/command.ts';
import { showHelp } from '../../cli/help.ts';

export default class HelpCommand extends PlankCommand<typeof HelpCommand> {
  static override summary = 'Show the help for a command or a topic';
  static override args = { command: wordsArg('A command or a topic') };
  static override examples = ['plank help tell', 'plank help moves', 'plank help model-flags', 'plank help all'];
  static override flags = {};

  async run(): Promise<void> {
    await showHelp(this.words);
  }
}
