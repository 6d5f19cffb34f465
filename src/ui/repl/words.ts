import { homedir } from 'node:os';

/** A quote counts only where it opens a word or follows `=`, and is closed, so that `don't` needs no escaping. */
const WORD = /(-[\w-]+=)?(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|((?:\\ |\S)+))/g;

/** A command's arguments. Nothing is expanded but `~/`. */
export function splitWords(text: string): string[] {
  return [...text.matchAll(WORD)].map(
    ([, flag = '', double, single, bare = '']) => flag + (double ?? single ?? expandHome(bare.replaceAll('\\ ', ' '))),
  );
}

export function expandHome(path: string): string {
  return path.startsWith('~/') ? homedir() + path.slice(1) : path;
}

/** Plank's advice to run `plank apply` reads `/apply` in the REPL. `commands` are the first words of the commands. */
export function inReplWords(commands: readonly string[], text: string): string {
  return text.replace(/plank ([a-z-]+)/g, (whole, word) => (commands.includes(word) ? `/${word}` : whole));
}

/** The same for a command's output, where only its errors and its `Next:` lines are advice. */
export function withReplAdvice(commands: readonly string[], output: string): string {
  return output.replace(/^(?:plank: |(?:\w.{0,200}\. )?Next: ).*/gm, (line) => inReplWords(commands, line));
}

export function quoteWord(word: string): string {
  return /\s/.test(word) ? `"${word}"` : word;
}
