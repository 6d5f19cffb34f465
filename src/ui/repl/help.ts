import { listSlashCommands } from '../../engine/extensions.ts';
import { BLANK, type Line, pad } from '../stream/lines.ts';
import { terminalSize } from '../stream/terminal.ts';
import { safeLine } from '../text.ts';
import { runBeside } from './running.ts';
import type { Builtin, Repl } from './state.ts';
import { splitWords } from './words.ts';

const NAME_COLUMN = 20;
const KEYS = [
  ['@file', 'Load a file, or attach an image'],
  ['!command', 'Run it in your own shell, and show the model its output; !! hides the output'],
  ['Tab', 'Complete a command, a turn or a file'],
  ['Shift+Enter', 'Add a line (also Alt+Enter and Ctrl-J)'],
  ['Enter', 'During a turn, steer it: the model gets the line at its next step'],
  ['Ctrl-Q', 'Queue the line for after the turn instead'],
  ['Esc', 'Interrupt the turn, and drop what is queued'],
  ['Ctrl-D', 'Quit'],
] as const;

/** `/help`, and `/help <command>`. */
export async function showHelp(repl: Repl, builtins: readonly Builtin[], topic: string): Promise<void> {
  const { screen, paint, options } = repl;
  const column = terminalSize().width < 60 ? 0 : NAME_COLUMN;
  const row = (name: string, summary: string): Line => ({
    text: `  ${pad(paint('cyan', safeLine(name)), column)} ${safeLine(summary)}`,
    indent: ' '.repeat(column + 3),
  });
  const builtinRow = ({ name, aliases = [], hint = '', summary }: Builtin): Line =>
    row(`/${name} ${hint}`.trim(), summary + (aliases.length > 0 ? ` (/${aliases.join(', /')})` : ''));
  const section = (title: string, lines: Line[]): Line[] =>
    lines.length > 0 ? [BLANK, { text: paint('bold', title), indent: '' }, ...lines] : [];
  const { names, commands } = options.runner;

  const words = splitWords(topic.replace(/^[/\\]/, ''));
  const own = builtins.find(({ name, aliases = [] }) => [name, ...aliases].includes(words[0] ?? ''));
  if (own && !names.includes(own.name)) return screen.print([builtinRow(own)]);
  if (words.length > 0) return runBeside(repl, ['help', ...(own ? [own.name] : words)]);

  const skills = await listSlashCommands((await options.project()).root);
  const isOwn = (name: string): boolean => builtins.some((builtin) => builtin.name === name);
  const everyday = commands.filter(({ name, everyday }) => everyday && !isOwn(name));
  const others = names.filter((name) => !isOwn(name) && !everyday.some((command) => command.name === name));
  screen.print([
    ...section('In the REPL, with / or \\', builtins.map(builtinRow)),
    ...section("Plank's commands; /help <command> explains one", [
      ...everyday.map(({ name, summary }) => row(`/${name}`, summary)),
      { text: paint('dim', `  /${others.join(' /')}`), indent: '  ' },
    ]),
    ...section(
      'Skills and templates',
      skills.map(({ name, hint, description }) => row(`/${name} ${hint}`.trim(), description ?? '')),
    ),
    ...section(
      'Keys',
      KEYS.map(([key, does]) => row(key, does)),
    ),
  ]);
}
