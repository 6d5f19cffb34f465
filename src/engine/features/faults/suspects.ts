import { languageOf } from '../../agent/syntax/languages.ts';
import type { ProjectText } from '../relevance/project-text.ts';
import { rankFiles } from '../relevance/rank.ts';
import { isTest, keywordsOf, stemsOf, wordsOf } from '../relevance/words.ts';
import type { Coverage } from './coverage.ts';
import { type Region, regionsOf } from './regions.ts';

const MOST = { suspects: 60, files: 40, rankedFiles: 8, frames: 40 };
/** How many times likelier each clue makes a region. */
const CLUES = { prompt: 10, keyword: 1.5, frame: 3, testName: 3, calledByTest: 2 };
/** Without coverage: a function that the failing test names, those that it leads to, call by call, and any other. */
const BY_CALLS = { depths: [1, 0.7, 0.5], other: 0.25 };
/** A line's score counts by this power, so that the likeliest are tried well before the rest. */
const SHARPNESS = 3;
/** A wrong condition is run by every test, and shows only in where it sends the failing ones. It gets this much of that. */
const CONDITION_SHARE = 0.9;
const FRAME = /File "([^"\n]+)", line (\d+)|((?:file:\/\/)?[^\s():"']{1,300}\.\w+):(\d+)/g;

export interface Suspect extends Region {
  /** The chance that the fault is here. All of them add up to 1. */
  chance: number;
  /** For each line of the body, its chance against the region's likeliest line. 0 if no failing test reaches it. */
  lines: number[];
}

/** What was asked, and the files that the check's command names. */
export interface Clues {
  task: string;
  checkers: readonly string[];
}

export interface Frame {
  path: string;
  line: number;
}

/** The places in the project that a failure's output names. */
export async function framesIn(output: string, project: ProjectText): Promise<Frame[]> {
  const frames: Frame[] = [];
  const found = [...output.matchAll(FRAME)].filter(([text]) => !/node_modules|-packages\/|node:/.test(text));
  for (const [, quoted, quotedLine, bare, line] of found.slice(0, MOST.frames)) {
    const given = (quoted ?? bare ?? '').replace('file://', '');
    const exact = await project.locate(given);
    // A command may have run in a copy of the project, or in one of its directories.
    const fits = (path: string): boolean => given.endsWith(`/${path}`) || path.endsWith(`/${given}`);
    const path = exact?.exists ? exact.path : (await project.files()).find(fits);
    if (path) frames.push({ path, line: Number(quotedLine ?? line) });
  }
  return frames;
}

/** The code that may hold the fault, the likeliest first. No test is among it, nor code that the failure cannot depend on. */
export async function findSuspects(
  goal: Clues,
  project: ProjectText,
  failure: { output: string; names: string[]; frames: Frame[]; coverage?: Coverage },
): Promise<Suspect[]> {
  const { frames, coverage } = failure;
  const isInTests = (path: string): boolean => isTest(path, goal.checkers);
  const testCode = await failingTestCode(goal, project, frames, coverage);
  const covered = [...(coverage?.files ?? [])].filter(([path]) => !isInTests(path));
  const measured = new Set(covered.map(([path]) => languageOf(path)));
  const clues = [goal.task, ...failure.names, testCode].join('\n');
  const ranked = await rankFiles(project, clues, [], { checkers: goal.checkers, forTests: false });
  const unmeasured = [...frames, ...ranked.slice(0, MOST.rankedFiles)]
    .map(({ path }) => path)
    .filter((path) => !isInTests(path) && !measured.has(languageOf(path)));
  const best = (lines: Map<number, number>): number => [...lines.values()].reduce((a, b) => Math.max(a, b));
  const reached = covered.sort(([, a], [, b]) => best(b) - best(a)).slice(0, MOST.files);

  const regions: Region[] = [];
  const scored = new Map<string, Map<number, number>>();
  for (const path of new Set([...reached.map(([path]) => path), ...unmeasured])) {
    const [text, lines] = [(await project.read(path)) ?? '', coverage?.files.get(path)];
    if (lines) scored.set(path, withConditions(lines, text));
    const all = await regionsOf(path, text);
    regions.push(...all.filter(({ name }) => !/^test(_|[A-Z])/.test(name ?? '')));
  }
  const called = new Set(wordsOf(testCode));
  const depths = callDepths(regions, new Set([...called, ...wordsOf(goal.task)]));
  const [asked, keywords, testStems] = [wordsOf(goal.task), keywordsOf(goal.task), stemsOf(failure.names.join(' '))];

  const suspects = regions.map((region): Suspect => {
    const { path, line, name = '', head, body } = region;
    const rows = body.slice(1, -1).split('\n');
    const known = measured.has(languageOf(path)) ? scored.get(path) : undefined;
    const guessed = (BY_CALLS.depths[depths.get(region) ?? -1] ?? BY_CALLS.other) * (measured.size > 0 ? 0.3 : 1);
    const scores = rows.map((_, row) => {
      if (!known) return guessed;
      // Such lines as `else:` are never reported, and a statement may be missing beside one that is.
      const [before = 0, own, after = 0] = [-1, 0, 1].map((step) => known.get(line + row + step));
      return own ?? 0.7 * Math.max(row > 0 ? before : 0, row < rows.length - 1 ? after : 0);
    });
    const isFrame = (row: number): boolean => frames.some((frame) => frame.path === path && frame.line === line + row);
    const lines = scores.map((score, row) => score ** SHARPNESS * (isFrame(row) ? CLUES.frame : 1));
    const [most, stems, text] = [Math.max(...lines), stemsOf(name), (head + body).toLowerCase()];
    const chance =
      most *
      (asked.includes(name) || goal.task.includes(path) ? CLUES.prompt : 1) *
      (stems.length > 0 && stems.every((stem) => testStems.includes(stem)) ? CLUES.testName : 1) *
      (called.has(name) ? CLUES.calledByTest : 1) *
      CLUES.keyword ** Math.min(3, keywords.filter((word) => text.includes(word)).length) *
      Math.sqrt(lines.reduce((sum, score) => sum + score / (most || 1), 0));
    return { ...region, chance, lines: lines.map((score) => score / (most || 1)) };
  });
  const likeliest = suspects
    .filter(({ chance }) => chance > 0)
    .sort((a, b) => b.chance - a.chance)
    .slice(0, MOST.suspects);
  const total = likeliest.reduce((sum, { chance }) => sum + chance, 0);
  return likeliest.map((suspect) => ({ ...suspect, chance: suspect.chance / total }));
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

/** The lines of the tests that failed, or else all of each test file that the failure or the check names. */
async function failingTestCode(
  goal: Clues,
  project: ProjectText,
  frames: Frame[],
  coverage?: Coverage,
): Promise<string> {
  const paths = new Set([...frames.map(({ path }) => path), ...goal.checkers, ...(coverage?.files.keys() ?? [])]);
  const texts: string[] = [];
  for (const path of [...paths].filter((one) => isTest(one, goal.checkers)).slice(0, MOST.files)) {
    const text = (await project.read(path)) ?? '';
    const isFailing = ({ line, body }: Region): boolean =>
      frames.some(
        (frame) => frame.path === path && frame.line >= line && frame.line < line + body.split('\n').length - 2,
      );
    const failing = (await regionsOf(path, text)).filter(isFailing).map(({ head, body }) => head + body);
    if (failing.length > 0) texts.push(...failing);
    else if (frames.length === 0 || goal.checkers.includes(path)) texts.push(text);
  }
  return texts.join('\n');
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
