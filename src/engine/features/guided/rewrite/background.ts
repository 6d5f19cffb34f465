// What a guided model is shown of files that it is not to change. It cannot look for them, and makes up what it lacks.
import { basename, extname } from 'node:path';
import { splitLines } from '../../../../vfs/lines.ts';
import { languageOf } from '../../../agent/syntax/languages.ts';
import { definitionsOf } from '../../../agent/syntax/syntax.ts';
import { rankFiles } from '../../relevance/rank.ts';
import { isTest, wordsOf } from '../../relevance/words.ts';
import type { EditBuffer } from './edit-buffer.ts';
import { outlineOf, textOf } from './excerpts.ts';
import { showCode } from './prompts.ts';
import { isAboutProject } from './wording.ts';

/** The most characters that are shown of one file. */
const LONGEST = 1500;
const OVERVIEW_FILES = 12;

/** A short file whole. Of a longer one, the definitions that the task names, or else the signatures. */
export async function describe(buffer: EditBuffer, path: string, task = ''): Promise<string> {
  const text = (await buffer.read(path)) ?? '';
  if (text.length <= LONGEST) return text && showCode(path, text);
  const [all, words, lines] = [await definitionsOf(path, text), wordsOf(task), splitLines(text)];
  const named = all.flatMap((one) => (words.includes(one.name) ? textOf(one, lines) : [])).join('\n');
  const part = named && named.length <= LONGEST ? named : outlineOf(all);
  return showCode(path, part || text.slice(0, LONGEST), `Part of ${path}`);
}

/** The file that defines what a task names, or an overview where the task is about the whole project. Otherwise empty. */
export async function subjectOf(buffer: EditBuffer, task: string): Promise<string> {
  const words = wordsOf(task);
  const [best] = await rankFiles(buffer, task, [], { forTests: false });
  if (best && (best.named || best.names.some((name) => words.includes(name)))) return describe(buffer, best.path, task);
  return isAboutProject(task) ? overview(buffer) : '';
}

/** One of the project's tests, for a new test file to follow. Empty for any other file. */
export async function patternFor(buffer: EditBuffer, path: string): Promise<string> {
  if (!isTest(path)) return '';
  const other = (await buffer.files()).find(
    (one) => isTest(one) && extname(one) === extname(path) && /test|spec/.test(basename(one)),
  );
  const text = other && (await buffer.read(other));
  return text ? showCode(other, text.slice(0, LONGEST / 2), `For its style, another test, ${other}`) : '';
}

async function overview(buffer: EditBuffer): Promise<string> {
  const files = await buffer.files();
  const readme = files.find((path) => /^readme(\.\w+)?$/i.test(path));
  if (readme) return describe(buffer, readme);
  const lines: string[] = [];
  for (const path of files.filter((one) => languageOf(one) && !isTest(one)).slice(0, OVERVIEW_FILES)) {
    const names = (await definitionsOf(path, (await buffer.read(path)) ?? '')).map(({ name }) => name);
    lines.push(`${path}: ${names.slice(0, 6).join(', ')}`);
  }
  return lines.length > 0 ? `The project's files, with what they define:\n${lines.join('\n')}` : '';
}
