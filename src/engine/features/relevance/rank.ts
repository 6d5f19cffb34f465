import { languageOf } from '../../agent/syntax/languages.ts';
import { definitionsOf } from '../../agent/syntax/syntax.ts';
import type { ProjectText } from './project-text.ts';
import { asksForTests, isTest, keywordsOf, stemsOf, wordsOf, writtenAsCode } from './words.ts';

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
  project: ProjectText,
  task: string,
  favoured: readonly string[] = [],
  { checkers = [], forTests = asksForTests(task) }: { checkers?: readonly string[]; forTests?: boolean } = {},
): Promise<Ranked[]> {
  const files = await project.files();
  const scores = new Map<string, number>();
  const rarity = new Map<string, number>();
  const add = (path: string, score: number): unknown => scores.set(path, (scores.get(path) ?? 0) + score);
  const unit = Math.log(1 + files.length);
  for (const path of favoured) add(path, unit);
  for (const keyword of keywordsOf(task)) {
    const holders = await project.filesWith(keyword);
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
    const text = await project.read(path);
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
