import { z } from 'zod';
import { parseJson } from '../../../errors.ts';
import { quote } from '../../../sandbox/process/command-line.ts';
import type { WorkspaceRun } from '../../agent/shell/run.ts';
import type { Outcome } from './outcome.ts';
import { NODE_PROBE, PYTHON_PROBE } from './probes.ts';

const Lines = z.record(z.string(), z.array(z.number()));
/** What one process ran, by file: in each failing test, in passing ones, outside any test, and while it was imported. */
const Report = z.object({
  failed: z.array(z.object({ name: z.string(), lines: Lines, latest: Lines.optional() })),
  passed: z.record(z.string(), z.record(z.string(), z.number())),
  other: Lines,
  loaded: Lines,
  /** What runs this process's tests alone. */
  command: z.array(z.string()).optional(),
  transformed: z.boolean().optional(),
});

/** Against the most suspect line: one that only prepares for the tests, as a constant does. */
const PREPARING = 0.2;
/** For a line that a failing test ran only before an assertion that held. */
const EARLIER = 0.5;

const REPORT_CHARACTERS = 32 * 1024 * 1024;

export interface Coverage {
  /** For each line that a failing test depends on, how suspect it is, up to 1. Lines count from 1. */
  files: Map<string, Map<number, number>>;
  /** How many tests run each line, whether they pass or fail. */
  tests: Map<string, Map<number, number>>;
  failingTests: string[];
  /** Runs the tests of the first file that has a failing one. */
  failingCommand?: string;
}

/** The check with the probes in place. It prints their reports and nothing else. */
export function measuringCommand(check: string): { command: string } & Pick<WorkspaceRun, 'brief' | 'heldCharacters'> {
  const command = [
    'PLANK_COVERAGE=$(mktemp -d) || exit',
    'printf %s "$PLANK_PYTHON" > "$PLANK_COVERAGE/sitecustomize.py"',
    'printf %s "$PLANK_NODE" > "$PLANK_COVERAGE/probe.cjs"',
    'export PLANK_COVERAGE PYTHONPATH="$PLANK_COVERAGE:$PYTHONPATH"',
    'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --tb=no"',
    'export NODE_OPTIONS="--require \\"$PLANK_COVERAGE/probe.cjs\\" $NODE_OPTIONS"',
    `( ${check.replace(/\bPYTHONPATH=/g, '$&"$PLANK_COVERAGE":')}\n) > /dev/null 2>&1`,
    'cat "$PLANK_COVERAGE"/*.json',
    'rm -r "$PLANK_COVERAGE"',
  ].join('\n');
  return {
    command,
    heldCharacters: REPORT_CHARACTERS,
    brief: (root) => ({ env: { PLANK_ROOT: root, PLANK_PYTHON: PYTHON_PROBE, PLANK_NODE: NODE_PROBE } }),
  };
}

/** `failure` is the check's own run, which tells a real failure from one that was expected. */
export function readCoverage(printed: string, failure: Outcome): Coverage | undefined {
  const reports = printed.split('\n').flatMap((line) => Report.safeParse(parseJson(line)).data ?? []);
  if (reports.some(({ transformed }) => transformed)) return undefined;
  const all = reports.flatMap(({ failed }) => failed).filter(({ lines }) => Object.keys(lines).length > 0);
  const named = all.filter(({ name }) => (failure.names.join('\n') || failure.output).includes(name));
  const failed = named.length > 0 ? named : all;

  const inFailing = failed.flatMap(({ lines }) => entries(lines));
  const inPassing = reports.flatMap(({ passed }) =>
    Object.entries(passed).flatMap(([path, counts]) =>
      Object.entries(counts).map(([line, count]): Count => [path, Number(line), count]),
    ),
  );
  const [files, passing, tests] = [tally(inFailing), tally(inPassing), tally([...inFailing, ...inPassing])];
  const latest = tally(failed.flatMap((test) => entries(test.latest ?? test.lines)));
  // Ochiai's measure: a line is suspect if every failing test runs it, and few others do.
  let most = 0;
  for (const [path, lines] of files) {
    for (const [line, count] of lines) {
      const share = latest.get(path)?.has(line) ? 1 : EARLIER;
      const score = (share * count) / Math.sqrt(failed.length * (tests.get(path)?.get(line) ?? count));
      lines.set(line, score);
      most = Math.max(most, score);
    }
  }
  const add = (counts: Count[], score: number): void => {
    for (const [path, line] of counts) {
      const lines = files.get(path) ?? new Map<number, number>();
      if (!lines.has(line)) files.set(path, lines.set(line, score));
    }
  };
  const failing = reports.filter((report) => report.failed.some((test) => failed.includes(test)));
  // Where no test was seen to fail, as in a plain script, all that ran is suspect.
  if (failed.length === 0) {
    add(
      reports.flatMap(({ other }) => entries(other)),
      1,
    );
    for (const [path, lines] of passing)
      add(
        [...lines.keys()].map((line) => [path, line, 1]),
        1,
      );
  }
  const prepared = (failed.length > 0 ? failing : reports).flatMap(({ other, loaded }) =>
    [other, loaded].flatMap(entries),
  );
  add(prepared, PREPARING * (most || 1));

  const [words] = failing.flatMap(({ command }) => (command ? [command] : [])).sort();
  const failingCommand = words?.map(quote).join(' ');
  return files.size > 0 ? { files, tests, failingTests: failed.map(({ name }) => name), failingCommand } : undefined;
}

type Count = [path: string, line: number, count: number];

function entries(files: Record<string, number[]>): Count[] {
  return Object.entries(files).flatMap(([path, lines]) => lines.map((line): Count => [path, line, 1]));
}

function tally(counts: readonly Count[]): Coverage['files'] {
  const files: Coverage['files'] = new Map();
  for (const [path, line, count] of counts) {
    const lines = files.get(path) ?? new Map<number, number>();
    files.set(path, lines.set(line, (lines.get(line) ?? 0) + count));
  }
  return files;
}
