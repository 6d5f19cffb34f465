import { relative, resolve } from 'node:path';
import type { AutocompleteItem, AutocompleteProvider } from '@earendil-works/pi-tui';
import { listSlashCommands } from '../../engine/extensions.ts';
import { namesOf, type Project } from '../../engine/project.ts';
import { safeLine } from '../text.ts';
import { builtinsOf, findCommand } from './dispatch.ts';
import type { Repl } from './state.ts';
import { quoteWord } from './words.ts';

const MOST = 200;
/** The project is listed once for a burst of typing. */
const FILES_FRESH_MS = 5000;

/** Completes commands, skills, their flags, turns and `@files`. Other files are offered only on Tab. */
export function completion(current: () => Repl): AutocompleteProvider {
  let listed: { at: number; paths: Promise<string[]> } | undefined;

  async function files(typed: string, mark = ''): Promise<AutocompleteItem[]> {
    if (!listed || Date.now() - listed.at > FILES_FRESH_MS) {
      listed = { at: Date.now(), paths: current().options.project().then(filePaths) };
    }
    const paths = matching(await listed.paths, (path) => path, typed);
    return paths.map((path) => ({ value: mark + safeLine(quoteWord(path)), label: safeLine(path) }));
  }

  async function suggest(before: string, word: string, onTab: boolean): Promise<AutocompleteItem[]> {
    const repl = current();
    if (word.startsWith('@')) return files(word.replace(/^@"?/, ''), '@');
    if (!/^[/\\]/.test(before)) return onTab && word ? files(word) : [];
    const words = before.slice(1).split(/\s+/).slice(0, -1);
    const offer = (items: AutocompleteItem[], typed = word) => matching(items, ({ value }) => value, typed);
    if (words.length === 0) {
      return offer(await commandItems(repl), word.slice(1)).map((one) => ({ ...one, value: word[0] + one.value }));
    }
    if (words[0] === 'help') return offer(await commandItems(repl));
    const command = findCommand(repl, words);
    if (word.startsWith('-')) return offer(command?.flags.map(({ name, summary }) => item(`--${name}`, summary)) ?? []);
    const stem = `${words.join(' ')} `;
    const subcommands = repl.options.runner.commands.filter(({ name }) => name.startsWith(stem));
    if (subcommands.length > 0)
      return offer(subcommands.map(({ name, summary }) => item(name.slice(stem.length), summary)));
    if (!command?.completes) return onTab ? files(word) : [];
    const names = await namesOf(await repl.options.project(), command.completes);
    return offer(names.map(([name, what]) => item(name, what)));
  }

  return {
    async getSuggestions(lines, line, column, { force }) {
      const before = lines[line]?.slice(0, column) ?? '';
      const prefix = lastWord(before);
      // What stops a completion, such as a damaged store, is reported when the command is run.
      const items = await suggest(line === 0 ? before : '', prefix, force === true).catch(() => []);
      return { items, prefix };
    },
    applyCompletion(lines, cursorLine, column, { value }) {
      const [before, after] = [lines[cursorLine]?.slice(0, column) ?? '', lines[cursorLine]?.slice(column) ?? ''];
      const completed = `${before.slice(0, before.length - lastWord(before).length)}${value} `;
      return { lines: lines.with(cursorLine, completed + after.trimStart()), cursorLine, cursorCol: completed.length };
    },
  };
}

function lastWord(text: string): string {
  return /(?<!\S)(?:@"[^"]*|\S*)$/.exec(text)?.[0] ?? '';
}

/** Those that hold what was typed: first where it starts them or their last part, in any letter case. */
function matching<T>(all: readonly T[], nameOf: (one: T) => string, typed: string): T[] {
  const wanted = typed.toLowerCase();
  const ranks: T[][] = [[], [], []];
  for (const one of all) {
    const name = nameOf(one).toLowerCase();
    const starts = name.startsWith(wanted) || name.startsWith(wanted, name.lastIndexOf('/') + 1);
    if (name.includes(wanted)) ranks[name === wanted ? 0 : starts ? 1 : 2]?.push(one);
  }
  return ranks.flat().slice(0, MOST);
}

function item(value: string, description = ''): AutocompleteItem {
  return { value, label: safeLine(value), description: safeLine(description) };
}

/** The first word of every command, skill and template. Of two with one name, the one that would run comes first. */
async function commandItems(repl: Repl): Promise<AutocompleteItem[]> {
  const skills = await listSlashCommands((await repl.options.project()).root);
  const all = [
    ...builtinsOf(repl).map(({ name, summary }) => item(name, summary)),
    ...repl.options.runner.commands.map(({ name, summary }) => item(name.split(' ')[0] ?? '', summary)),
    ...skills.map(({ name, description }) => item(name, description)),
  ];
  return all.filter(({ value }, index) => all.findIndex((other) => other.value === value) === index);
}

/** The workspace's files, relative to the working directory. */
async function filePaths(project: Project): Promise<string[]> {
  const { root, cwd } = project;
  const paths = await (await import('../../engine/shell.ts')).listWorkspace(project);
  return cwd === root ? paths : paths.map((path) => relative(cwd, resolve(root, path)));
}
