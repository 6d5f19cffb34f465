// Tells tests and a check's own configuration from the code under test. Some files hold both.
import { basename } from 'node:path';
import { parseJsonc } from '../../../config/jsonc.ts';

const TEST_FILE =
  /(^|\/)(tests?|specs?|e2e|testdata|__tests__|__snapshots__|__mocks__)\/|(^|\/)(test[_-][^/]*|test\.\w+)$|[._-](test|spec)\.\w+$|Tests?\.(java|kt|cs|swift|php)$/;
/** Django keeps tests in a `tests.py`, and other projects keep code there. */
const MAY_BE_TESTS = /(^|\/)tests\.\w+$/;
const USES_TEST_FRAMEWORK =
  /TestCase\b|^\s*(import|from) (pytest|unittest)\b|node:(test|assert)|\bdescribe\(|#\[test\]/m;
const CONFIGURATION =
  /^(conftest\.py|noxfile\.py|\.?(pytest|mypy)\.(ini|toml)|tox\.ini|\.coveragerc|\.flake8|\.?ruff\.toml|\.rspec|phpunit\.xml.*|\.(mocha|eslint|nyc)rc.*|\.eslintignore|biome\.jsonc?|(jest|vitest|playwright|cypress|karma|eslint)\.(conf|config|setup|workspace)\..*)$/;
const CHECK_NAME = /test|check|lint|verify|(^|[^a-z])ci([^a-z]|$)/i;

const TEST_DEFINITION =
  /^\s*(?:(?:async )?def test\w*|func Test\w+|(?:it|test)(?:\.\w+)?\s*\(.*|it ['"].*|(?:#\[(?:\w+::)?test\]|@Test|\[(?:Fact|Test)\])\s+.*)/gm;
/** What a new configuration file must hold to change which of the existing tests run, or how they are judged. */
const SELECTS_TESTS =
  /skip|xfail|ignore|exclude|include|deselect|addopts|testpaths|python_(files|functions|classes)|pytest_\w+|autouse|exit|test(Match|Regex|NamePattern)|passWithNoTests|\b(spec|grep|roots)\b/i;

/** Each of these files holds code or dependencies too. The pattern finds its parts that belong to the tests. */
const MIXED: [name: RegExp, part: RegExp][] = [
  [/\.rs$/, /^#\[cfg\(test\)\]\s*mod \w+(?:;| \{[\s\S]*?^\})/gm],
  [
    /^(pyproject\.toml|setup\.cfg)$/,
    /^\[+(?:tool[.:])?(?:pytest|coverage|mypy|ruff|flake8|pyright|tox)\b.*(?:\r?\n(?!\[).*)*/gm,
  ],
  [/^(GNUm|M|m)akefile$|^[Jj]ustfile$/, /^(?:test|check|lint)[\w-]*\s*:.*(?:\r?\n[ \t].*)*/gm],
];
const TEST_FIELDS = ['jest', 'mocha', 'ava', 'c8', 'nyc', 'eslintConfig'];

/** A file that holds tests, or their configuration. */
export interface TestFile {
  isConfiguration: boolean;
  /** For a file that holds other things too: its test part, and a version of it with another version's test part. */
  mixed?: { part(text: string): string; combine(code: string, tests: string): string };
}

/** What a file is to the check `command`, if anything. `read` gives its text in all versions. */
export async function asTestFile(
  path: string,
  command: string,
  read: () => Promise<string>,
): Promise<TestFile | undefined> {
  const name = basename(path);
  const words = command.split(/[\s;&|()'"=]+/).map((word) => basename(word));
  const isScript =
    words.includes(name) && CHECK_NAME.test(name) && !TEST_FILE.test(path) && /^[^.]*$|\.(ba|z)?sh$/.test(name);
  const isTypeCheck = /^tsconfig.*\.json$/.test(name) && /tsc|type/.test(command);
  if (CONFIGURATION.test(name) || isScript || isTypeCheck) return { isConfiguration: true };
  if (TEST_FILE.test(path) || (MAY_BE_TESTS.test(path) && USES_TEST_FRAMEWORK.test(await read())))
    return { isConfiguration: false };
  if (words.includes(name) && /^(run[_-]?tests?|check|verify|lint|ci)\.\w+$/.test(name))
    return { isConfiguration: true };
  if (name === 'package.json') return { isConfiguration: true, mixed: packageParts(words) };
  const part = MIXED.find(([names]) => names.test(name))?.[1];
  return part && { isConfiguration: !name.endsWith('.rs'), mixed: textParts(part) };
}

function textParts(pattern: RegExp): TestFile['mixed'] {
  const part = (text: string): string => (text.match(pattern) ?? []).map((one) => one.trim()).join('\n\n');
  const combine = (code: string, tests: string): string => {
    const parts = [`${part(tests)}\n`];
    return `${code.replace(pattern, () => parts.shift() ?? '')}\n${parts.join('')}`;
  };
  return { part, combine };
}

function packageParts(words: readonly string[]): TestFile['mixed'] {
  const isTestScript = (name: string): boolean =>
    CHECK_NAME.test(name) || (words.includes(name) && !name.includes('build'));
  const split = (text: string, wanted: boolean): { fields: object; scripts: object } => {
    const { scripts, ...fields } = parseJsonc(text).value ?? {};
    const pick = (from: unknown, isTest: (name: string) => boolean): object =>
      Object.fromEntries(Object.entries(Object(from)).filter(([name]) => isTest(name) === wanted));
    return { fields: pick(fields, (name) => TEST_FIELDS.includes(name)), scripts: pick(scripts, isTestScript) };
  };
  return {
    part(text) {
      const { fields, scripts } = split(text, true);
      return Object.entries({ ...fields, ...scripts })
        .map((entry) => JSON.stringify(entry))
        .sort()
        .join('\n');
    },
    combine(code, tests) {
      const [kept, taken] = [split(code, false), split(tests, true)];
      return JSON.stringify(
        { ...kept.fields, ...taken.fields, scripts: { ...kept.scripts, ...taken.scripts } },
        null,
        2,
      );
    },
  };
}

/** Whether `after` defines a test that `before` does not. One that is only marked as skipped is no new test. */
export function addsTests(before: string, after: string): boolean {
  const definitions = (text: string): string[] =>
    (text.match(TEST_DEFINITION) ?? []).map((line) => line.trim().replace(/^(it|test)\.(skip|todo|only)/, '$1'));
  const known = new Set(definitions(before));
  return definitions(after).some((definition) => !known.has(definition));
}

export const selectsTests = (configuration: string): boolean => SELECTS_TESTS.test(configuration);
