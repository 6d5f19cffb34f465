// Merges what conflicts by lines. The result is only a proposal: it is for a check or a person to accept.
import { parseJson } from '../../../errors.ts';
import { languageOf } from '../../agent/syntax/languages.ts';
import { withTree } from '../../agent/syntax/tree.ts';
import { mergeParts } from './merge-parts.ts';
import { type Part, partOfLines, partOfTree, print, shapeOf } from './parts.ts';

/** A longer text is generated or data, and its four trees would take over a gigabyte. */
const MAX_LENGTH = 512 * 1024;

/** The merged text, if the sides' edits are separate and the result parses. */
export async function mergeFinely(
  path: string,
  base: string,
  ours: string,
  theirs: string,
): Promise<string | undefined> {
  const texts = [base, ours, theirs];
  if (texts.some(({ length }) => length > MAX_LENGTH)) return undefined;
  if (/\.json$/i.test(path)) {
    const [old = '', mine = '', yours = ''] = texts.map((text) => `(${text})`);
    const merged = (await mergeFinely('data.js', old, mine, yours))?.slice(1, -1);
    const isJson = (text: string): boolean => parseJson(text) !== undefined;
    return merged !== undefined && (isJson(merged) || !isJson(ours) || !isJson(theirs)) ? merged : undefined;
  }
  // A tree can be deeper than the stack.
  return mergeTrees(path, texts).catch((error: unknown) =>
    error instanceof RangeError ? undefined : Promise.reject(error),
  );
}

async function mergeTrees(path: string, texts: readonly string[]): Promise<string | undefined> {
  const [old, mine, yours] = await Promise.all(texts.map((text) => parse(path, text)));
  const merged = old && mine && yours && mergeParts(old, mine, yours);
  if (!merged) return undefined;
  const text = print(merged);
  // The text must mean what the tree did, which precedence or indentation could spoil.
  const again = await parse(path, text);
  return again && shapeOf(again) === shapeOf(merged) ? text : undefined;
}

async function parse(path: string, text: string): Promise<Part | undefined> {
  if (languageOf(path)) {
    const part = await withTree(path, text, (root) => (root.hasError ? undefined : partOfTree(root, text)));
    return part && print(part) === text ? part : undefined;
  }
  const documents = /\.ya?ml$/i.test(path) ? (await import('yaml')).parseAllDocuments(text) : [];
  return documents.some(({ errors }) => errors.length > 0) ? undefined : partOfLines('text', text);
}
