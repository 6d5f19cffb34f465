// What a failed check's output says about the project: the lines that it names, and the tests that failed.
import type { ProjectText } from '../relevance/project-text.ts';
import { isTest } from '../relevance/words.ts';
import type { Coverage } from './coverage.ts';
import type { Outcome } from './outcome.ts';
import { lastLineOf, regionsOf } from './regions.ts';

const MOST = { frames: 40, files: 40 };
/** How much of a long test is shown before its failing line, and of a test that is known only by its name. */
const TEST_LINES = { before: 15, named: 12 };
const FRAME = /File "([^"\n]+)", line (\d+)|((?:file:\/\/)?[^\s():"']{1,300}\.\w+):(\d+)/g;

export interface Frame {
  path: string;
  line: number;
}

/** Its `lines` end with the one that failed, where that is known. */
export interface FailingTest extends Frame {
  lines: string[];
}

export interface Failure {
  frames: Frame[];
  /** The files that the check's command names. */
  checkers: string[];
  /** The files that hold failing tests, or else the test files that the check names. */
  testFiles: string[];
  /** The failing tests' code, or else all of those files. */
  testCode: string;
  test?: FailingTest;
}

export async function readFailure(
  project: ProjectText,
  check: string,
  { output, names }: Outcome,
  coverage: Coverage | undefined,
): Promise<Failure> {
  const frames = await framesIn(output, project);
  const checkers = (check.match(/[\p{L}\p{N}_.@/-]+\.\w+/gu) ?? []).map((word) => word.replace(/^\.\//, ''));
  const paths = new Set([...frames.map(({ path }) => path), ...checkers, ...(coverage?.files.keys() ?? [])]);
  const titles = [...(coverage?.failingTests ?? []), ...names].map((name) => name.trim().split(/\n|::/).at(-1) ?? '');
  const found: { path: string; code: string; test?: FailingTest }[] = [];
  for (const path of [...paths].filter((one) => isTest(one, checkers)).slice(0, MOST.files)) {
    const text = await project.read(path);
    if (text === undefined) continue;
    const [lines, regions] = [text.split('\n'), await regionsOf(path, text)];
    const tests = frames.flatMap(({ path: its, line }): FailingTest[] => {
      const region = its === path && regions.find((one) => one.line <= line && line <= lastLineOf(one));
      return region
        ? [{ path, line, lines: lines.slice(Math.max(region.first - 1, line - TEST_LINES.before), line) }]
        : [];
    });
    // The error of a test that fails in a helper, or later on, has no frame in the test.
    for (const title of tests.length > 0 ? [] : titles.filter(Boolean)) {
      const row = lines.findIndex((line) => line.includes(title));
      if (row >= 0) tests.push({ path, line: row + 1, lines: lines.slice(row, row + TEST_LINES.named) });
    }
    const code = tests.length > 0 ? tests.flatMap((test) => test.lines).join('\n') : text;
    if (tests.length > 0 || frames.length === 0 || checkers.includes(path)) found.push({ path, code, test: tests[0] });
  }
  const failing = found.some(({ test }) => test) ? found.filter(({ test }) => test) : found;
  return {
    frames,
    checkers,
    testFiles: failing.map(({ path }) => path),
    testCode: failing.map(({ code }) => code).join('\n'),
    test: failing[0]?.test,
  };
}

/** The places in the project that a failure's output names. */
async function framesIn(output: string, project: ProjectText): Promise<Frame[]> {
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
