// All that needs oclif's manifest: help, the version, shell completion, and what is no command.
import type { Command } from '@oclif/core';
import { Config } from '@oclif/core/config';
import { Help } from '@oclif/core/help';
import { run } from '@oclif/core/run';
import { settings } from '@oclif/core/settings';
import { closest } from 'fastest-levenshtein';
import { installedFile } from '../config/paths.ts';
import { PlankError } from '../errors.ts';
import type { Traits } from '../ui/traits.ts';

/** The heading for each folder of `src/commands/`. A command from anywhere else is listed last. */
const TOPICS = {
  ask: 'ASK THE MODEL',
  review: 'REVIEW AND APPLY',
  history: 'READ THE HISTORY',
  move: 'MOVE THROUGH IT',
  plans: 'PLANS',
  context: 'CONTEXT',
  jobs: 'BACKGROUND JOBS',
  local: 'MODELS',
  settings: 'SETTINGS',
  more: 'MORE',
};

/** A command in the manifest. */
export type Listed = Command.Loadable & { topic?: string; traits?: Traits };

class PlankHelp extends Help {
  protected override async showRootHelp(): Promise<void> {
    const rank = ({ traits }: Listed): number => (traits?.everyday ? 0 : 1);
    const commands: Listed[] = this.sortedCommands
      .filter(({ id }) => !id.includes(':'))
      .sort((a, b) => rank(a) - rank(b));
    const column = Math.max(...commands.map(({ id }) => id.length));
    const sections = Object.entries(TOPICS).map(([name, heading]) => {
      const members = commands.filter(({ topic = 'more' }) => topic === name);
      const rows = members.map((command) => [command.id.padEnd(column), this.summary(command)]);
      return this.section(heading, this.renderList(rows, { indentation: 2 }));
    });
    this.log([this.formatRoot(), ...sections, 'Run plank help <command> to see its flags.'].join('\n\n'));
  }
}

/** Prints the help for the command that `words` name, or else the list of commands. */
export async function showHelp(words: string[]): Promise<void> {
  await new PlankHelp(await loadConfig(), { docopts: false }).showHelp(words);
}

export function loadConfig(): Promise<Config> {
  settings.enableAutoTranspile = false;
  return Config.load(installedFile('.'));
}

export async function runWithManifest(argv: string[], wantsHelp: boolean): Promise<void> {
  const [word = '--help'] = argv;
  const config = await loadConfig();
  if (['--help', '-h', '--version'].includes(word) || config.findCommand(word) || config.findTopic(word))
    return void (await (wantsHelp ? showHelp(argv) : run(argv, config)));
  if (word.startsWith('-')) {
    throw new PlankError('usage', `The command comes before ${word}.`, { next: 'Run plank help for the list.' });
  }
  const names = config.commands.filter((command) => !command.hidden).map((command) => command.id.replaceAll(':', ' '));
  throw new PlankError('usage', `${word} is not a command.`, {
    next: `Did you mean plank ${closest(word, [...names, '--version'])}? Run plank help for the list.`,
  });
}
