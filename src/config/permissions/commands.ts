// Matches `Bash` rules against each simple command of a command line. Like Claude Code's, this reads the text and no
// more: a script can still run what a rule denies, and only the sandbox limits that.
import { basename } from 'node:path';
import { matchesWildcard } from './rules.ts';

/** A comment, an operator, or a word with its quotes. */
const TOKEN = /#.*|\d*[<>]+&?|&>+|[;&|\n()`]|(?:\\[\s\S]|'[^']*'|"(?:\\[\s\S]|[^"\\])*"|[^\s;&|()<>`\\])+/g;
const SEPARATOR = /^[;&|\n()`]$/;
const REDIRECTION = /^(\d*[<>]+&?|&>+)$/;
const HERE_DOCUMENT = /^(.*(?<!<)<<-?\s*(['"\\]?)(\w+).*)\n([\s\S]*?)^\t*\3$/gm;
const SUBSTITUTION = /\$\(([\s\S]*)\)|`([^`]*)`/g;
const SHELL = /^(ba|z|da)?sh$/;
/** Words that only lead up to the command itself. */
const KEYWORD = /^(\w+\+?=.*|[!{}]|if|then|elif|else|do|while|until)$/s;
const WRAPPER = /^(timeout|time|nice|nohup|stdbuf|command|builtin|noglob|exec|env|xargs|sudo)$/;
const MOST_NESTING = 4;

export interface SimpleCommand {
  /** The program and its arguments, without quotes. */
  words: string[];
  /** The same as they were written. */
  text: string;
  /** The files that `<` reads. */
  inputs: string[];
}

/** The commands in a command line, with those in its loops, subshells, substitutions and `sh -c` strings. */
export function simpleCommands(line: string, depth = 0): SimpleCommand[] {
  if (depth > MOST_NESTING) return [];
  const nested: string[] = [];
  const substitutionsIn = (text: string): string[] =>
    [...text.matchAll(SUBSTITUTION)].map(([, modern, old]) => modern ?? old ?? '');
  const script = line.replaceAll('\\\n', '').replace(HERE_DOCUMENT, (_, start: string, quote, __, body: string) => {
    if (start.split(/[\s|;&]+/).some((word) => SHELL.test(word))) nested.push(body);
    else if (!quote) nested.push(...substitutionsIn(body));
    return start;
  });
  const groups: string[][] = [[]];
  for (const token of script.match(TOKEN) ?? []) {
    if (SEPARATOR.test(token)) groups.push([]);
    else if (!token.startsWith('#')) groups.at(-1)?.push(token);
    if (token.includes('"') && !/^['#]/.test(token)) nested.push(...substitutionsIn(token));
  }
  const commands = groups.map(commandOf);
  for (const { words } of commands) {
    const [program = '', ...args] = words;
    if (program === 'eval') nested.push(args.join(' '));
    if (SHELL.test(basename(program))) nested.push(...args.filter((_, at) => /^-\w*c$/.test(args[at - 1] ?? '')));
  }
  return [
    ...commands.filter(({ text, inputs }) => text || inputs[0]),
    ...nested.flatMap((one) => simpleCommands(one, depth + 1)),
  ];
}

function commandOf(tokens: readonly string[]): SimpleCommand {
  const inputs = tokens.filter((_, at) => tokens[at - 1] === '<').map(unquoted);
  const all = tokens.filter((token, at) => !REDIRECTION.test(token) && !REDIRECTION.test(tokens[at - 1] ?? ''));
  const start = all.findIndex((token) => !KEYWORD.test(token));
  const written = all.slice(Math.max(0, start));
  return { words: written.map(unquoted), text: written.join(' '), inputs };
}

function unquoted(word: string): string {
  return word.replace(
    /\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)"/gs,
    (_, escaped, single, double) => escaped ?? single ?? double,
  );
}

/** A command's words, and those of the command inside each wrapper such as `timeout 5` or `sudo`. */
export function unwrapped(words: readonly string[], depth = 0): (readonly string[])[] {
  const isWrapped = WRAPPER.test(basename(words[0] ?? '')) && !(words[0] === 'command' && /^-v$/i.test(words[1] ?? ''));
  const inner = words.findIndex((word, at) => at > 0 && !/^(-|[\d.]+[smhd]?$|\w+=|\{\}$)/.test(word));
  return isWrapped && inner > 0 && depth < MOST_NESTING
    ? [words, ...unwrapped(words.slice(inner), depth + 1)]
    : [words];
}

/** Whether a rule's specifier, such as `git push *` or the older `git push:*`, covers a command line or any part of it. */
export function coversCommand(specifier: string, line: string, commands: readonly SimpleCommand[]): boolean {
  const pattern = specifier.replace(/:\*$/, ' *');
  const patterns = /^[^*]* \*$/.test(pattern) ? [pattern, pattern.slice(0, -2)] : [pattern];
  const forms = commands.flatMap(({ text, words }) => [
    text,
    ...unwrapped(words).flatMap(([program = '', ...args]) =>
      [program, basename(program)].map((name) => [name, ...args].join(' ')),
    ),
  ]);
  return [line.trim(), ...forms].some((form) => patterns.some((one) => matchesWildcard(one, form)));
}
