import { splitLines } from '../../../../vfs/lines.ts';
import type { Definition } from '../../../agent/syntax/definitions.ts';
import { languageOf } from '../../../agent/syntax/languages.ts';
import { definitionsOf } from '../../../agent/syntax/syntax.ts';
import type { EditBuffer } from './edit-buffer.ts';
import { textOf } from './excerpts.ts';
import { asksForTests, isTest, keywordsOf, stemsOf, wordsOf } from './wording.ts';

const PARSED_FILES = 12;
/** A file that scores this many times another leaves no doubt between them. */
const CLEAR_LEAD = 1.5;
/** What a keyword counts for in a path or a defined name, and a whole defined name, against 1 for a keyword in the text. */
const WEIGHTS = { path: 2, definition: 2, exactName: 6, test: 0.3, notCode: 0.5 };

export interface Ranked {
  path: string;
  score: number;
  /** The functions and classes that it defines. */
  names: string[];
  /** Whether it defines a name that the task holds. */
  named: boolean;
}

/** The files that share the most rare words with a task, best first. Each of `favoured` starts ahead, and `checkers` count as tests. */
export async function rankFiles(
  buffer: EditBuffer,
  task: string,
  favoured: readonly string[] = [],
  { checkers = [], forTests = asksForTests(task) }: { checkers?: readonly string[]; forTests?: boolean } = {},
): Promise<Ranked[]> {
  const files = await buffer.files();
  const scores = new Map<string, number>();
  const rarity = new Map<string, number>();
  const add = (path: string, score: number): unknown => scores.set(path, (scores.get(path) ?? 0) + score);
  const unit = Math.log(1 + files.length);
  for (const path of favoured) add(path, unit);
  for (const keyword of keywordsOf(task)) {
    const holders = await buffer.filesWith(keyword);
    const weight = Math.log(1 + files.length / Math.max(1, holders.length));
    rarity.set(keyword, weight);
    for (const path of holders) add(path, weight);
    for (const path of files) if (path.toLowerCase().includes(keyword)) add(path, weight * WEIGHTS.path);
  }

  const share = (path: string): number =>
    (isTest(path, checkers) === forTests ? 1 : WEIGHTS.test) * (languageOf(path) ? 1 : WEIGHTS.notCode);
  const best = [...scores].sort(([a, x], [b, y]) => y * share(b) - x * share(a)).slice(0, PARSED_FILES);
  const words = new Set(wordsOf(task));
  const ranked: Ranked[] = [];
  for (const [path, score] of best) {
    const text = await buffer.read(path);
    if (text === undefined) continue;
    const definitions = await definitionsOf(path, text);
    const all = definitions.map(({ name }) => name);
    const inNames = stemsOf(all.join(' ')).reduce((sum, stem) => sum + (rarity.get(stem) ?? 0), 0);
    const named = all.some((name) => words.has(name) && writtenAsCode(task, name));
    const names = definitions.filter(({ kind }) => kind !== 'value').map(({ name }) => name);
    const total = score + inNames * WEIGHTS.definition + (named ? unit * WEIGHTS.exactName : 0);
    ranked.push({ path, score: total * share(path), names, named });
  }
  return ranked.sort((a, b) => b.score - a.score);
}

export function closeToFirst(ranked: readonly Ranked[], most: number): Ranked[] {
  return ranked.filter(({ score }) => score * CLEAR_LEAD > (ranked[0]?.score ?? 0)).slice(0, most);
}

/** By the task's words in each one's name and text, the rarer the better. */
export function rankDefinitions(
  leaves: Definition[],
  text: string,
  task: string,
): { definition: Definition; score: number }[] {
  const lines = splitLines(text);
  const keywords = keywordsOf(task);
  const bodies = leaves.map((definition) => textOf(definition, lines).toLowerCase());
  const rarities = keywords.map((word) => 1 / Math.max(1, bodies.filter((body) => body.includes(word)).length));
  const scored = leaves.map((definition, at) => {
    const stems = stemsOf(definition.name);
    const weights = keywords.map((word) => Number(bodies[at]?.includes(word)) + 2 * Number(stems.includes(word)));
    return { definition, score: weights.reduce((sum, weight, index) => sum + weight * (rarities[index] ?? 0), 0) };
  });
  return scored.sort((a, b) => b.score - a.score);
}

export function writtenAsCode(task: string, name: string): boolean {
  return /.[A-Z]|_/.test(name) || task.includes(`\`${name}`) || task.includes(`${name}(`);
}
