import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { expandHome } from '../../config/sandbox.ts';

/** A quote counts only where it opens a word or follows `=`, and is closed, so that `don't` needs no escaping. */
const WORD = /(-[\w-]+=)?(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|((?:\\ |\S)+))/g;

/** A command's arguments. Nothing is expanded but `~`. */
export function splitWords(text: string): string[] {
  return [...text.matchAll(WORD)].map(
    ([, flag = '', double, single, bare = '']) => flag + (double ?? single ?? expandHome(bare.replaceAll('\\ ', ' '))),
  );
}

export function quoteWord(word: string): string {
  return /\s/.test(word) ? `"${word}"` : word;
}

const MENTION = /(?<!\S)@(?:"([^"\n]+)"|(\S+))/g;
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;
const MAX_PASTED_PATHS = 4096;

/** The paths that a prompt names with `@`, and whether they are all that it holds. `@Override` names none. */
export function mentionedPaths(text: string, exists: (path: string) => boolean): { paths: string[]; alone: boolean } {
  const paths = new Set<string>();
  const rest = text.replace(MENTION, (whole, quoted?: string, bare = '') => {
    const path = (quoted ? [quoted] : [bare, bare.replace(/[.,;:!?)]+$/, '')])
      .filter(Boolean)
      .map(expandHome)
      .find(exists);
    if (path) paths.add(path);
    return path ? '' : whole;
  });
  return { paths: [...paths], alone: rest.trim() === '' };
}

export function mentionsImage(text: string): boolean {
  return mentionedPaths(text, (path) => IMAGE.test(path)).paths.length > 0;
}

/** A paste that is only the paths of images, as a terminal writes dropped files, turned into mentions of them. */
export function imageMentions(pasted: string, cwd: string): string | undefined {
  if (pasted.length > MAX_PASTED_PATHS) return undefined;
  const isImage = (path: string): boolean => IMAGE.test(path) && existsSync(resolve(cwd, path));
  const paths = [[pasted.trim()], splitWords(pasted)].find((words) => words.length > 0 && words.every(isImage));
  return paths?.map((path) => `@${quoteWord(path)} `).join('');
}
