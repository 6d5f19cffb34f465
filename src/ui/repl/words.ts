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

export function quoteWord(word: string): string {
  return /\s/.test(word) ? `"${word}"` : word;
}
