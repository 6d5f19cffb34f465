import { stripVTControlCharacters } from 'node:util';
import { cutToBytes } from '../../base/fit.ts';

/** What a run of the check came to. The counts are 0 where its output gives none that Plank knows. */
export interface Outcome {
  passed: boolean;
  timedOut: boolean;
  failing: number;
  passing: number;
  /** The failing tests, where the output names them. */
  names: string[];
  output: string;
}

// The totals of pytest, Jest, Vitest, Mocha, cargo, TAP, Node's runner, unittest, RSpec, JUnit and Go.
const FAILING =
  /\b(\d+) (?:failed|failing|failures?|errors?)\b|^[#ℹ] (?:fail|cancelled) +(\d+)$|\b(?:failures=|errors=|Failures: |Errors: )(\d+)|^\s*--- FAIL: /gm;
const PASSING = /\b(\d+) (?:passed|passing)\b|^[#ℹ] pass +(\d+)$|^\s*--- PASS: /gm;
const RUN = /^Ran (\d+) tests?\b|\b(\d+) examples?,|\bTests run: (\d+)/gm;
const NAMES =
  /^(?:FAILED|ERROR) (\S+::[^\s[]+)|^(?:FAIL|ERROR): (\w+) \(|^\s*not ok \d+ - (.+)$|^\s*✖ (.+) \([\d.]+ms\)$|^\s*--- FAIL: (\S+)|^test (\S+) \.\.\. FAILED$/gm;

/** Lines of a test run that say nothing of the fault: frames, timings, totals, passes and rules. */
const NOISE =
  /\bnode:[\w/]+:\d|^\s*(at |File "|Traceback|[#ℹ] |ok \d|✔|✓|TAP |Ran \d|Node\.js v|> |(duration_ms|location|failureType|type|code|name|stack|operator|generatedMessage|diff):|[-=_.^~{}\s]*$|1\.\.\d)/;

/** Where the report of the first failure starts under pytest, Mocha, unittest, TAP, Node's runner, Jest, Go and cargo. */
const FIRST_FAILURE =
  /^(?:> {3}| +\d+ failing$|(?:FAIL|ERROR): |\s*not ok |✖ failing tests| +● |--- FAIL|---- .* stdout)/m;

export function outcomeOf(run: { exitCode: number; ending: string; output: string }): Outcome {
  const output = stripVTControlCharacters(run.output).replaceAll('\r\n', '\n');
  const captured = (pattern: RegExp): (string | undefined)[] =>
    [...output.matchAll(pattern)].map((match) => match.slice(1).find(Boolean));
  const total = (pattern: RegExp): number => captured(pattern).reduce((sum, count) => sum + Number(count ?? 1), 0);
  const failing = total(FAILING);
  return {
    passed: run.exitCode === 0,
    timedOut: run.ending === 'timeout',
    failing,
    passing: total(PASSING) || Math.max(0, total(RUN) - failing),
    names: [...new Set(captured(NAMES).map(String))],
    output,
  };
}

/** Whether `next` fails no test that `last` passed, as far as can be told. Code that ends the run early passes fewer. */
export function isNoWorse(next: Outcome, last: Outcome): boolean {
  if (next.passed) return next.passing >= last.passing;
  if (last.passed || next.timedOut || next.failing === 0) return false;
  const ranAll = next.passing === 0 || next.failing + next.passing >= last.failing + last.passing;
  const hasNew = last.names.length > 0 && next.names.some((name) => !last.names.includes(name));
  return next.failing <= last.failing && next.passing >= last.passing && ranAll && !hasNew;
}

export function isBetter(next: Outcome, last: Outcome): boolean {
  const passesMore = next.failing < last.failing && (next.passing > last.passing || next.names.length > 0);
  return isNoWorse(next, last) && (next.passed || passesMore);
}

/** What matters of a failed check's output, from its first failure on. */
export function gist(output: string, bytes: number): string {
  const lines = output.slice(Math.max(0, output.search(FIRST_FAILURE))).split('\n');
  return cutToBytes(
    [...new Set(lines.filter((line) => !NOISE.test(line)).map((line) => line.trim()))].join('\n'),
    bytes,
  );
}
