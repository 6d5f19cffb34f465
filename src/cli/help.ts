// All that needs oclif's manifest: help, shell completion, and what is no command.

import type { Command } from '@oclif/core';
import { Config } from '@oclif/core/config';
import { Help } from '@oclif/core/help';
import { run } from '@oclif/core/run';
import { settings } from '@oclif/core/settings';
import { closest } from 'fastest-levenshtein';
import { groupBy } from '../config/collections.ts';
import { installedFile } from '../config/paths.ts';
import { type ErrorKind, EXIT_CODES, PlankError } from '../errors.ts';
import type { Traits } from '../ui/traits.ts';
import { EVERYDAY, TOPICS } from './topics.ts';

const INTRODUCTION =
  'Plank is a coding agent whose edits stay pending until you apply them. Each piece of work is a plan, which holds ' +
  'a conversation and its pending changes.';

const ENDINGS: Record<ErrorKind, string> = {
  failed: 'Failed',
  usage: 'Wrong usage',
  conflict: 'A conflict. Nothing was written',
  unfinished: 'Unfinished: the check fails, or a limit was reached. The work is pending, and --json gives the reason',
  'needs-answer': 'Plank needs an answer, which --yes usually gives',
  interrupted: 'Interrupted',
};

/** A command in the manifest. */
export type Listed = Command.Loadable & { topic?: string; traits?: Traits };

type Flag = Command.Flag.Cached;
type Row = [string, string | undefined];

/** The topic that explains a shared flag, such as `model-flags`. */
const topicOf = ({ helpGroup }: Flag): string | undefined => helpGroup && `${helpGroup.toLowerCase()}-flags`;
const flagsOf = ({ flags }: Listed): Flag[] => Object.values(flags).filter(({ hidden }) => !hidden);
const nameOf = ({ id }: Listed): string => id.replaceAll(':', ' ');

class PlankHelp extends Help {
  override async showHelp(words: string[]): Promise<void> {
    const [name = ''] = words;
    const topic = words.length === 1 ? this.formatOwnTopic(name) : undefined;
    // `plans` and `context` are commands as well as topics.
    if (!topic || this.config.findCommand(name)) await super.showHelp(words);
    if (topic) this.log(topic);
  }

  protected override async showRootHelp(): Promise<void> {
    const everyday = EVERYDAY.flatMap((id) => this.config.findCommand(id) ?? []);
    const topics = TOPICS.map(({ name, summary }): Row => [name, summary]);
    const sections = [
      this.wrap(INTRODUCTION),
      this.list('USAGE', [
        ['plank <command>', 'Run one command; add --help to see its flags'],
        ['plank', 'Work interactively'],
      ]),
      this.commandList('COMMANDS', everyday),
      this.list('MORE COMMANDS: plank help <topic>', [...topics, ['all', 'Every command']]),
      this.section('SHARED FLAGS: plank help <topic>', [...this.sharedFlags().keys()].sort().join(', ')),
      this.section('EXIT CODES', 'plank help exit-codes'),
    ];
    this.log(sections.join('\n\n'));
  }

  /** A command's own flags are explained. Shared flags are only named, under the topic that explains them. */
  protected override formatCommand(command: Listed): string {
    const { description, usage, args, examples = [] } = command;
    const argRows = Object.values(args).map(({ name, required, multiple, description }): Row => {
      const word = `${name.toUpperCase()}${multiple ? '...' : ''}`;
      return [required ? word : `[${word}]`, description];
    });
    const groups = groupBy(flagsOf(command), topicOf);
    const shared = [...groups].flatMap(([topic, flags]): Row[] =>
      topic ? [[topic, flags.map(({ name }) => `--${name}`).join(' ')]] : [],
    );
    const sections = [
      command.summary && description && this.wrap(description),
      this.section('USAGE', `plank ${usage ?? [nameOf(command), ...argRows.map(([word]) => word)].join(' ')}`),
      this.list('ARGUMENTS', argRows),
      this.list('FLAGS', groups.get(undefined)?.map(flagRow) ?? []),
      this.list('SHARED FLAGS: plank help <topic>', shared.sort()),
      examples.length > 0 && this.section('EXAMPLES', this.render(examples.join('\n'))),
    ];
    return sections.filter(Boolean).join('\n\n');
  }

  private formatOwnTopic(wanted: string): string | undefined {
    if (wanted === 'exit-codes') {
      const rows = Object.entries(ENDINGS).map(([kind, meaning]): Row => [`${EXIT_CODES[kind as ErrorKind]}`, meaning]);
      return this.list('EXIT CODES', [['0', 'Done, or stopped as you asked'], ...rows]);
    }
    const flags = this.sharedFlags().get(wanted);
    if (flags) return this.list(wanted.replace('-', ' ').toUpperCase(), flags.map(flagRow));
    const commands: Listed[] = this.sortedCommands.filter(({ id }) => !id.startsWith('autocomplete:'));
    const sections = TOPICS.filter(({ name }) => wanted === name || wanted === 'all').map(({ name, folder }) => {
      const members = commands.filter(({ topic = 'more' }) => topic === folder);
      return this.commandList(`${name.toUpperCase()} COMMANDS`, members);
    });
    return sections.length > 0 ? [...sections, 'Run plank help <command> to see its flags.'].join('\n\n') : undefined;
  }

  /** The flags of each topic. `tell` takes them all. */
  private sharedFlags(): Map<string | undefined, Flag[]> {
    const tell = this.config.findCommand('tell', { must: true });
    return groupBy(flagsOf(tell).filter(topicOf), topicOf);
  }

  private commandList(heading: string, commands: Listed[]): string {
    return this.list(
      heading,
      commands.map((command) => [nameOf(command), this.summary(command)]),
    );
  }

  private list(heading: string, rows: Row[]): string {
    return rows.length > 0 ? this.section(heading, this.renderList(rows, { indentation: 2, spacer: '' })) : '';
  }
}

function flagRow(flag: Flag): Row {
  const { name, char, summary = flag.description } = flag;
  const short = char ? `-${char}, ` : '';
  if (flag.type === 'boolean') return [`${short}--${flag.allowNo ? '[no-]' : ''}${name}`, summary];
  const notes = [flag.options && `One of: ${flag.options.join(', ')}`, flag.default && `Default: ${flag.default}`];
  return [`${short}--${name} ${flag.helpValue ?? '<value>'}`, [summary, ...notes].filter(Boolean).join('. ')];
}

/** Prints the help for the command or topic that `words` name, or else the first screen. */
export async function showHelp(words: string[]): Promise<void> {
  await new PlankHelp(await loadConfig()).showHelp(words);
}

export function loadConfig(): Promise<Config> {
  settings.enableAutoTranspile = false;
  return Config.load(installedFile('.'));
}

export async function runWithManifest(argv: string[], wantsHelp: boolean): Promise<void> {
  const [word = '--help'] = argv;
  const config = await loadConfig();
  if (['--help', '-h'].includes(word) || config.findCommand(word) || config.findTopic(word))
    return void (await (wantsHelp ? showHelp(argv) : run(argv, config)));
  if (word.startsWith('-')) {
    throw new PlankError('usage', `The command comes before ${word}.`, { next: 'Run plank help for the list.' });
  }
  if (/\s/.test(word)) {
    throw new PlankError('usage', `${word} is not a command.`, {
      next: 'Put plank tell before a task, or plank chat before a question.',
    });
  }
  const names = config.commands.filter((command) => !command.hidden).map(nameOf);
  const meant = TOPICS.some(({ name }) => name === word)
    ? `help ${word}`
    : (names.find((name) => word.startsWith(`${name}-`)) ?? closest(word, [...names, '--version']));
  throw new PlankError('usage', `${word} is not a command.`, {
    next: `Did you mean plank ${meant}? Run plank help all for the list.`,
  });
}
