// Ways to run only the tests that fail. Each is a guess about the runner, so its caller must see that they fail there too.
import { basename } from 'node:path';
import { environment } from '../../../config/environment.ts';
import type { Coverage } from './coverage.ts';
import type { Outcome } from './outcome.ts';
import { MOCHA_FILTER } from './probes.ts';

export const MOST_QUICK_TESTS = 8;

export interface QuickRun {
  command: string;
  env?: Record<string, string>;
}

export function failingOnly(check: string, failure: Outcome, coverage: Coverage | undefined): QuickRun | undefined {
  const tests = failure.names.flatMap((name) => {
    const [, path, test] = /^([\w./-]+\.py)::(?:.*::)?(\w+)$/.exec(name) ?? [];
    return path && test ? { file: basename(path), test } : [];
  });
  const few = (names: readonly string[]): string[] => [...new Set(names)].slice(0, MOST_QUICK_TESTS);
  const file = tests[0]?.file;
  if (file) {
    // Pytest then loads only the first file that fails.
    const names = few(tests.flatMap((one) => (one.file === file ? one.test : [])));
    const env = withPytest(`-o python_files=${file} -k "${names.join(' or ')}" --tb=no --assert=plain`);
    return { command: check, env };
  }
  const words = few(failure.names.filter((name) => /^\w+$/.test(name)));
  const unittest = /-m unittest( discover)?/;
  if (words.length > 0 && unittest.test(check))
    return { command: check.replace(unittest, `$& ${words.map((name) => `-k ${name}`).join(' ')}`) };
  if (words.length > 0 && /^--- FAIL: /m.test(failure.output))
    return { command: check, env: { GOFLAGS: `${environment().GOFLAGS ?? ''} -run=^(${words.join('|')})$` } };
  if (coverage?.failingCommand) return { command: coverage.failingCommand };
  if (!coverage || !/^ +\d+ failing$/m.test(failure.output)) return undefined;
  const command = [
    'PLANK_FILTER=$(mktemp -d)/filter.cjs || exit',
    'printf %s "$PLANK_NODE" > "$PLANK_FILTER"',
    'export NODE_OPTIONS="--require \\"$PLANK_FILTER\\" $NODE_OPTIONS"',
    `trap 'rm -r "\${PLANK_FILTER%/*}"' EXIT`,
    `( ${check}\n)`,
  ].join('\n');
  return { command, env: { PLANK_NODE: MOCHA_FILTER, PLANK_TESTS: JSON.stringify(few(coverage.failingTests)) } };
}

export function withPytest(options: string): Record<string, string> {
  return { PYTEST_ADDOPTS: `${environment().PYTEST_ADDOPTS ?? ''} ${options}` };
}
