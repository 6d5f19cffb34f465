import { basename } from 'node:path';
import { languageOf } from '../../agent/syntax/languages.ts';
import type { ProjectText } from '../relevance/project-text.ts';
import { rankFiles } from '../relevance/rank.ts';
import { isTest, keywordsOf, stemsOf, wordsOf } from '../relevance/words.ts';
import type { Coverage } from './coverage.ts';
import { type FailingTest, readFailure } from './failure.ts';
import type { Outcome } from './outcome.ts';
import { type Region, regionsOf } from './regions.ts';

const MOST = { suspects: 60, files: 40, rankedFiles: 8 };
/** How many times likelier each clue makes a region. A test file's name says less where several files fail. */
const CLUES = { prompt: 10, keyword: 1.5, frame: 3, testName: 3, testFile: 30, calledByTest: 2, describes: 0.1 };
/** A function that builds the message of a failure runs only in failing tests, and is seldom their cause. */
const DESCRIBES =
  /^(__repr__|__str__|toString|inspect|toJSON)$|^(log|format|print|describe|report)_?(err|warn|fail|exc)/i;
/** A table or a pattern is only read by the tests. It gets this much of the score of the lines that read it. */
const VALUE_SHARE = 0.6;
const IMPORT = /^(import |from \S+ import |(var|let|const| *,)? *[\w${}, ]+= require\()/;
/** Without coverage: a function that the failing test names, those that it leads to, call by call, and any other. */
const BY_CALLS = { depths: [1, 0.7, 0.5], other: 0.25 };
/** A line's score counts by this power, so that the likeliest are tried well before the rest. */
const SHARPNESS = 3;
/** A wrong condition is run by every test, and shows only in where it sends the failing ones. It gets this much of that. */
const CONDITION_SHARE = 0.9;
export interface Suspect extends Region {
  /** The chance that the fault is here. All of them add up to 1. */
  chance: number;
  /** For each line of the body, its chance against the region's likeliest line. 0 if no failing test reaches it. */
  lines: number[];
}

export interface Fault {
  /** The code that may hold the fault, the likeliest first. No test is among it, nor code that the failure cannot depend on. */
  suspects: Suspect[];
  test?: FailingTest;
}

export async function findFault(
  project: ProjectText,
  { task, check }: { task: string; check: string },
  failure: Outcome,
  coverage: Coverage | undefined,
): Promise<Fault> {
  const { frames, checkers, testFiles, testCode, test } = await readFailure(project, check, failure, coverage);
  const isInTests = (path: string): boolean => isTest(path, checkers);
  const covered = [...(coverage?.files ?? [])].filter(([path]) => !isInTests(path));
  const measured = new Set(covered.map(([path]) => languageOf(path)));
  const isMeasured = (path: string): boolean => measured.has(languageOf(path));
  // Ranking searches the whole project for each word, which is needless where coverage tells more.
  const isAllMeasured = measured.size > 0 && [...testFiles, ...frames.map(({ path }) => path)].every(isMeasured);
  const clues = [task, ...failure.names, testCode].join('\n');
  const ranked = isAllMeasured ? [] : await rankFiles(project, clues, [], { checkers, forTests: false });
  const unmeasured = [...frames, ...ranked.slice(0, MOST.rankedFiles)]
    .map(({ path }) => path)
    .filter((path) => !isInTests(path) && !isMeasured(path));
  const best = (lines: Map<number, number>): number => [...lines.values()].reduce((a, b) => Math.max(a, b));
  const reached = covered.sort(([, a], [, b]) => best(b) - best(a)).slice(0, MOST.files);

  const regions: Region[] = [];
  const scored = new Map<string, Map<number, number>>();
  /** For each word, the best score of a line in a function that holds it. */
  const uses = new Map<string, number>();
  for (const path of new Set([...reached.map(([path]) => path), ...unmeasured])) {
    const [text, lines] = [(await project.read(path)) ?? '', coverage?.files.get(path)];
    if (lines) scored.set(path, withConditions(lines, text));
    const own = (await regionsOf(path, text)).filter(({ name }) => !/^test(_|[A-Z])/.test(name ?? ''));
    regions.push(...own);
    for (const { line, body } of own.filter(({ values }) => !values)) {
      for (const [row, code] of body.slice(1).split('\n').entries())
        for (const word of wordsOf(code)) uses.set(word, Math.max(uses.get(word) ?? 0, lines?.get(line + row) ?? 0));
    }
  }
  const called = new Set(wordsOf(testCode));
  const depths = callDepths(regions, new Set([...called, ...wordsOf(task)]));
  const [asked, keywords] = [wordsOf(task), keywordsOf(task)];
  const testStems = stemsOf(
    [...failure.names, ...(coverage?.failingTests ?? []), ...testFiles.map(subjectOf)].join(' '),
  );
  const subjects = testFiles.map(subjectOf);

  const suspects = regions.map((region): Suspect => {
    const { path, line, name = '', head, body, values = [] } = region;
    const rows = body.slice(1, -1).split('\n');
    const known = isMeasured(path) ? scored.get(path) : undefined;
    const guessed = (BY_CALLS.depths[depths.get(region) ?? -1] ?? BY_CALLS.other) * (measured.size > 0 ? 0.3 : 1);
    const scores = rows.map((code, row) => {
      if (IMPORT.test(code)) return 0;
      if (!known) return guessed;
      // Such lines as `else:` are never reported, and a statement may be missing beside one that is.
      const [before = 0, own, after = 0] = [-1, 0, 1].map((step) => known.get(line + row + step));
      const ran = own ?? 0.7 * Math.max(row > 0 ? before : 0, row < rows.length - 1 ? after : 0);
      const value = values.find((one) => one.line <= line + row && line + row <= one.endLine);
      return Math.max(ran, VALUE_SHARE * (uses.get(wordsOf(value?.name ?? '').at(-1) ?? '') ?? 0));
    });
    const isFrame = (row: number): boolean => frames.some((frame) => frame.path === path && frame.line === line + row);
    const lines = scores.map((score, row) => score ** SHARPNESS * (isFrame(row) ? CLUES.frame : 1));
    const [most, stems, text] = [Math.max(...lines), stemsOf(name), (head + body).toLowerCase()];
    const chance =
      most *
      (asked.includes(name) || task.includes(path) ? CLUES.prompt : 1) *
      (stems.length > 0 && stems.every((stem) => testStems.includes(stem)) ? CLUES.testName : 1) *
      (subjects.includes(subjectOf(path)) ? CLUES.testFile ** (1 / new Set(subjects).size) : 1) *
      (called.has(name) ? CLUES.calledByTest : DESCRIBES.test(name) ? CLUES.describes : 1) *
      CLUES.keyword ** Math.min(3, keywords.filter((word) => text.includes(word)).length) *
      Math.sqrt(lines.reduce((sum, score) => sum + score / (most || 1), 0));
    return { ...region, chance, lines: lines.map((score) => score / (most || 1)) };
  });
  const likeliest = suspects
    .filter(({ chance }) => chance > 0)
    .sort((a, b) => b.chance - a.chance)
    .slice(0, MOST.suspects);
  const total = likeliest.reduce((sum, { chance }) => sum + chance, 0);
  return { suspects: likeliest.map((suspect) => ({ ...suspect, chance: suspect.chance / total })), test };
}

/** What a file is about, which a test file shares with the code that it tests. */
function subjectOf(path: string): string {
  const stem = path.replace(/\.\w+$/, '').replace(/\/(index|__init__|mod)$/, '');
  return basename(stem)
    .replace(/^test[_-]|[._-]?(tests?|spec)$/i, '')
    .toLowerCase();
}

/** Raises the score of the nearest `if` or `while` that leads to each line, going by indentation. */
function withConditions(scores: ReadonlyMap<number, number>, text: string): Map<number, number> {
  const raised = new Map(scores);
  const open: { indent: number; conditions: number[] }[] = [];
  for (const [row, line] of text.split('\n').entries()) {
    const indent = line.search(/\S/);
    if (indent < 0) continue;
    let closed: (typeof open)[number] | undefined;
    while ((open.at(-1)?.indent ?? -1) >= indent) closed = open.pop();
    const share = (scores.get(row + 1) ?? 0) * CONDITION_SHARE;
    for (const at of open.at(-1)?.conditions ?? [])
      if (scores.has(at)) raised.set(at, Math.max(raised.get(at) ?? 0, share));
    const earlier = /^\W*(else|elif)\b/.test(line) ? (closed?.conditions ?? []) : [];
    const conditions = [...earlier.slice(-3), ...(/^\W*(else )?(if|elif|while)\b/.test(line) ? [row + 1] : [])];
    if (conditions.length > 0) open.push({ indent, conditions });
  }
  return raised;
}

/** How many calls away from `names` each region is, going by names alone. */
function callDepths(regions: readonly Region[], names: Set<string>): Map<Region, number> {
  const depths = new Map<Region, number>();
  let known = names;
  for (const depth of BY_CALLS.depths.keys()) {
    const found = regions.filter((region) => !depths.has(region) && known.has(region.name ?? ''));
    for (const region of found) depths.set(region, depth);
    known = new Set(found.flatMap(({ body }) => wordsOf(body)));
  }
  return depths;
}
