import { Help } from '@oclif/core';
import { PlankCommand } from '../cli/command.ts';
import { optionalArg } from '../cli/flags.ts';

export default class HelpCommand extends PlankCommand<typeof HelpCommand> {
  static override summary = 'Show the commands, or the help for one';
  static override strict = false;
  static override args = { command: optionalArg('The command to explain') };

  async run(): Promise<void> {
    await new Help(this.config).showHelp(this.words);
  }
}
