import { PlankCommand } from '../../cli/command.ts';
import { optionalArg } from '../../cli/flags.ts';
import { showHelp } from '../../cli/help.ts';

export default class HelpCommand extends PlankCommand<typeof HelpCommand> {
  static override summary = 'Show the commands, or the help for one';
  static override strict = false;
  static override args = { command: optionalArg('The command to explain') };
  static override flags = {};

  async run(): Promise<void> {
    await showHelp(this.words);
  }
}
