import { PlankCommand, wordsArg } from '../../cli/command.ts';
import { showHelp } from '../../cli/help.ts';

export default class HelpCommand extends PlankCommand<typeof HelpCommand> {
  static override summary = 'Show the commands, or the help for one';
  static override args = { command: wordsArg('The command to explain') };
  static override flags = {};

  async run(): Promise<void> {
    await showHelp(this.words);
  }
}
