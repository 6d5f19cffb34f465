import { debugging } from '../../../../src/engine/actions/debug.ts';
import { otherTests } from '../../../../src/engine/features/faults/other-tests.ts';
import { call, startPlan } from '../../../support/plan.ts';
import { describeConfined, describeUnless, hasProgram } from '../../../support/sandbox.ts';
import { FILES } from '../guided/repair.ts';

const CHECK = 'node test/a.test.js';
const ONE_STEP = { maxSteps: 1 };
const LOOK = [call('list', {})];
const placesIn = (sent) => [...sent.matchAll(/\\n\d\. ([^\\"]+)/g)].map(([, place]) => place);

describeConfined('a turn that starts from a failing check', () => {
  test('opens with the error, the failing test and the suspect code', async () => {
    const { tell, sent, notices } = await startPlan(FILES, LOOK);
    await tell('The tests fail', { check: CHECK, ...ONE_STEP });
    expect(placesIn(sent(0))[0]).toBe('math.js:1-3 (add)');
    for (const text of ['-1 == 3', 'equal(math.add(1, 2), 3)', 'return a - b']) expect(sent(0)).toContain(text);
    expect(sent(0)).not.toContain('x - 1');
    expect(notices).toContainEqual(expect.stringMatching(/^The most suspect code: math.js:1-3 \(add\)/));
  });

  test('is told nothing of a hidden file', async () => {
    const { tell, sent } = await startPlan({ ...FILES, '.plankignore': 'math.js\n' }, LOOK);
    await tell('The tests fail', { check: CHECK, ...ONE_STEP });
    expect(sent(0)).not.toContain('return a - b');
  });

  test('is given no suspects if the check is slow', async () => {
    const { run, opened, sent } = await startPlan(FILES, [...LOOK, ...LOOK]);
    const purpose = await debugging(opened, CHECK, {});
    await run({ ...purpose, failure: { ...purpose.failure, seconds: 11 }, ...ONE_STEP });
    expect(placesIn(sent())).toEqual([]);
    await run({ ...purpose, failure: { ...purpose.failure, seconds: 1 }, ...ONE_STEP });
    expect(placesIn(sent())[0]).toBe('math.js:1-3 (add)');
  });

  describeUnless(!hasProgram('python3') && 'python3 is missing', 'in Python', () => {
    test('suspects a table that the failing test reads, and not the code that describes the failure', async () => {
      const lib = `UNITS = {
    'k': 1000,
    'm': 100000,
}


class Size:
    def __init__(self, text):
        self.bytes = int(text[:-1]) * UNITS[text[-1]]

    def __eq__(self, other):
        return self.bytes == other

    def __repr__(self):
        return grouped(self.bytes)


def grouped(number):
    return format(number, ',')
`;
      const test = (name, text, bytes) =>
        `    def test_${name}(self):\n        self.assertEqual(Size('${text}'), ${bytes})\n`;
      const tests = `import unittest\nfrom lib import Size\nclass T(unittest.TestCase):\n${test('a', '1k', 1000)}${test('b', '1m', 1000000)}`;
      const { tell, sent } = await startPlan({ 'lib.py': lib, 'test_lib.py': tests }, LOOK);
      await tell('Fix the failing test', { check: 'python3 -m unittest test_lib', ...ONE_STEP });
      expect(placesIn(sent(0)).sort()).toEqual(['lib.py:1-7', 'lib.py:11-12 (__eq__)', 'lib.py:8-9 (__init__)']);
    });
  });

  test.each(['Add a flag, and make sure that the tests pass', 'Fix the typo in the README', 'Write a failing test'])(
    'is not one whose prompt is "%s", so no check runs first',
    async (prompt) => {
      const { tell, sent } = await startPlan(FILES, LOOK);
      await tell(prompt, { check: CHECK, ...ONE_STEP });
      expect(sent(0)).not.toContain('fails now');
    },
  );
});

describe('the other tests of a function', () => {
  const files = {
    'src/calc.py': 'def add(): pass',
    'tests/test_a.py': 'add()',
    'tests/test_b.py': 'add()',
    'tests/test_c.py': 'other()',
    'tests/conftest.py': 'add()',
  };
  const project = {
    files: async () => Object.keys(files),
    read: async (path) => files[path],
    filesWith: async (word) => Object.keys(files).filter((path) => files[path].includes(word)),
  };

  test.each([
    ['pytest -q', []],
    ['pytest tests', []],
    ['make test', []],
    ['pytest -k adds', ['pytest']],
    ['uv run pytest -q tests/test_a.py && mypy', ['uv run pytest -q tests/test_b.py && mypy']],
    ['pytest tests/test_a.py::test_x', ['pytest tests/test_a.py', 'pytest tests/test_b.py']],
    ['python -m unittest tests.test_a', ['python -m unittest tests.test_b']],
  ])('beside `%s`', async (command, expected) => {
    const found = await otherTests(project, { command, dir: '' }, { path: 'src/calc.py', name: 'add' });
    expect(found.map((one) => one.command)).toEqual(expected);
  });
});
