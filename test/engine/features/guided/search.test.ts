import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { measuringCommand, readCoverage } from '../../../../src/engine/features/faults/coverage.ts';
import { isBetter, outcomeOf } from '../../../../src/engine/features/faults/outcome.ts';
import { ordersMore, withoutRepair } from '../../../../src/engine/features/guided/rewrite/wording.ts';
import { createProject, REPOSITORY } from '../../../support/project.ts';
import { describeBackends, describeConfined, describeUnless, hasProgram } from '../../../support/sandbox.ts';
import { FILES, MATH, nodeTests, repair } from './repair.ts';

const PYTEST = join(REPOSITORY, 'node_modules/.pytest');
describeBackends('repair by search', (backend) => {
  beforeEach(() => void Object.assign(process.env, { PLANK_SANDBOX: backend }));
  afterEach(() => void delete process.env.PLANK_SANDBOX);

  test('a doubted token is tried, wrong tries leave nothing, and code that no failing test runs is not read', async () => {
    const { turn, shows, project, rated } = await repair(FILES, 'node --test', [
      ['return a', ' -', ' *', 0.9],
      ['return a', ' -', ' (', 0.8],
      ['return a', ' -', ' +', 0.5],
    ]);
    expect([turn.exitCode, await shows('math.js')]).toEqual([0, MATH.replace('a - b', 'a + b')]);
    expect(turn.answer).toContain('passes the check');
    expect(rated).not.toMatch(/n \* 2|x - 1/);
    expect(project.read('math.js')).toBe(MATH);
  });
});

describeConfined('repair by search', () => {
  test('a fault in each of two test files is mended, though the second fix was tried first', async () => {
    const files = {
      'math.js': MATH.replace('n * 2', 'n * 3'),
      'test/a.test.js': nodeTests(['add(1, 2)', 3], ['add(0, 0)', 0]),
      'test/b.test.js': nodeTests(['double(2)', 4]),
    };
    const { turn, shows, notices } = await repair(files, 'node --test', [
      ['n * ', '3', '2', 0.9],
      ['return a', ' -', ' +', 0.1],
    ]);
    expect([turn.exitCode, await shows('math.js')]).toEqual([0, MATH.replace('a - b', 'a + b')]);
    expect(notices).toContain('Keeping a change that leaves 1 test failing.');
  });

  const PLUS = [['return a', ' -', ' +', 0.9]];

  test('a prompt that only describes the fault ends with the repair', async () => {
    const places = [];
    const onEvent = ({ type, place }) => type === 'search' && place && places.push(place);
    const prompt = 'The tests fail. Sums of two positive numbers come out negative.';
    const { turn } = await repair(FILES, 'node --test', PLUS, { prompt, onEvent });
    expect([turn.exitCode, new Set(places)]).toEqual([0, new Set(['add in math.js'])]);
  });

  test.each(['Make the tests pass and document math.js', 'Document math.js'])(
    'the order in "%s" is carried out on top of the repair',
    async (prompt) => {
      const rewrite = (code) => `// Arithmetic.\n${code}`;
      const { turn, shows } = await repair(FILES, 'node --test', PLUS, { prompt, rewrite });
      expect([turn.exitCode, await shows('math.js')]).toEqual([0, rewrite(MATH.replace('a - b', 'a + b'))]);
    },
  );

  const NOT_DONE = ['Make the tests pass. Document math.js.', 'Document math.js'];

  test.each(NOT_DONE)('"%s" is unfinished if the model only repairs, and keeps the repair', async (prompt) => {
    const { turn, shows } = await repair(FILES, 'node --test', PLUS, { prompt });
    expect([turn.exitCode, turn.reason, await shows('math.js')]).toEqual([
      4,
      'The check passes now, but the model made no change for the rest of the prompt. See whether the repair covers it.',
      MATH.replace('a - b', 'a + b'),
    ]);
  });

  test('a test that nothing mends does not hide the fix for another', async () => {
    const files = {
      'math.js': MATH,
      'test/a.test.js': nodeTests(['double(2)', 5], ['double(0)', 0]),
      'test/b.test.js': nodeTests(['add(1, 2)', 3]),
    };
    const { turn, shows } = await repair(files, 'node --test', [['return a', ' -', ' +', 0.9]]);
    expect([turn.exitCode, await shows('math.js')]).toEqual([4, MATH.replace('a - b', 'a + b')]);
  });

  test.each([
    [
      'mends one test and breaks another',
      ['return a', ' -', ' + 1 +', 0.9],
      [
        ['add(1, 2)', 4],
        ['add(2, 0)', 2],
      ],
    ],
    [
      'ends the run early',
      ['  return', ' a', ' process.exit(0) +', 0.9],
      [
        ['add(1, 2)', 3],
        ['add(2, 0)', 2],
        ['add(3, 0)', 3],
      ],
    ],
    ['changes a test', ['add(1, 2), ', '3', '-1', 0.9], [['add(1, 2)', 3]]],
  ])('a candidate that %s is not kept', async (_, doubt, cases) => {
    const { turn, changed } = await repair({ ...FILES, 'test/a.test.js': nodeTests(...cases) }, 'node --test', [doubt]);
    expect([turn.exitCode, changed]).toEqual([4, []]);
  });

  test.each([
    ['the arguments are exchanged', 'Math.pow(b, a)', ['pow(', 'b', 'x', 0.9]],
    ['another variable is meant', 'Math.pow(b, b)', ['pow(', 'b', 'x', 0.9]],
  ])('a doubted name is mended where %s, though the model expected neither', async (_, wrong, doubt) => {
    const files = { 'math.js': MATH.replace('a - b', wrong), 'test/a.test.js': nodeTests(['add(2, 3)', 8]) };
    const { shows } = await repair(files, 'node --test', [doubt]);
    expect(await shows('math.js')).toBe(MATH.replace('a - b', 'Math.pow(a, b)'));
  });

  test.each([
    ['Baskets of up to 40 items should fit.', '40'],
    ['Raise the limit of a basket from 5 to 1,200.', '1200'],
    ['In v2, baskets of up to 7.5 kilos should fit.', '7.5'],
  ])('a stated number wins over a guess that also passes: %s', async (prompt, number) => {
    const code = 'exports.fits = function fits(size) {\n  // 5 was agreed on\n  return size <= 5;\n};\n';
    const files = { 'math.js': code, 'test/a.test.js': nodeTests(['fits(6)', true]) };
    const { turn, shows } = await repair(files, 'node --test', [['size <= ', '5', '99', 0.9]], { prompt });
    expect([turn.exitCode, await shows('math.js')]).toEqual([0, code.replace('<= 5', `<= ${number}`)]);
  });

  test('a name with no value is given one, in a line that the model finishes', async () => {
    const files = { ...FILES, 'math.js': MATH.replace('a - b', 'sum') };
    const { shows } = await repair(files, 'node --test', [], { finishes: { 'const sum =': ' a + b;' } });
    expect(await shows('math.js')).toBe(MATH.replace('return a - b', 'const sum = a + b;\n  return sum'));
  });

  test('a candidate that hangs is killed, and the search goes on', async () => {
    const { turn, shows } = await repair(FILES, 'node --test', [
      ['\n ', ' return', ' for (;;); return', 0.9],
      ['return a', ' -', ' +', 0.1],
    ]);
    expect([turn.exitCode, await shows('math.js')]).toEqual([0, MATH.replace('a - b', 'a + b')]);
  });

  test('a file with a byte-order mark and CRLF keeps both', async () => {
    const saved = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
    const doubts = [['return a', ' -', ' +', 0.9]];
    const { shows } = await repair({ ...FILES, 'math.js': saved(MATH) }, 'node --test', doubts);
    expect(await shows('math.js')).toBe(saved(MATH.replace('a - b', 'a + b')));
  });

  test('an interruption among the candidates leaves nothing pending', async () => {
    const stop = new AbortController();
    const onEvent = ({ type, candidates }) => type === 'search' && candidates > 0 && stop.abort();
    const doubts = [' *', ' /', ' %', ' &', ' <', ' >'].map((other) => ['return a', ' -', other, 0.9]);
    const { turn, changed } = await repair(FILES, 'node --test', doubts, { signal: stop.signal, onEvent });
    expect([turn.status, changed]).toEqual(['interrupted', []]);
  });

  const lacksPytest = !(hasProgram('python3') && fs.existsSync(PYTEST)) && '.ci/run has not installed pytest';
  describeUnless(lacksPytest, 'under pytest', () => {
    test('wrong candidates run a few failing tests of one file, and the kept one runs them all', async () => {
      const code = 'def add(a, b):\n    return a - b\n';
      const many = Array.from({ length: 12 }, (_, n) => `def test_${n}x():\n    assert add(${n}, 2) == ${n + 2}\n`);
      const files = {
        '.gitignore': 'site-packages\n',
        'calc.py': code,
        'test_a.py': `from calc import add\n${many.join('')}`,
        // A wrong candidate that reached this file would never end.
        'test_b.py': 'from calc import add\nwhile add(3, 2) == 6: pass\ndef test_zero():\n    assert add(1, 0) == 1\n',
      };
      const prepare = (project) =>
        fs.cpSync(PYTEST, project.path('site-packages'), { recursive: true, preserveTimestamps: true });
      const doubts = [
        ['return a', ' -', ' *', 0.9],
        ['return a', ' -', ' +', 0.1],
      ];
      const check = 'PYTHONPATH=site-packages python3 -m pytest -q --ignore site-packages';
      const { turn, shows } = await repair(files, check, doubts, { prepare });
      expect([turn.exitCode, await shows('calc.py')]).toEqual([0, code.replace('-', '+')]);
    });
  });
});

test('tests that print TAP as they run are told apart', async () => {
  const tap = `const math = require('./math.js');
console.log('TAP version 13');
for (const [name, passes] of [['doubles', () => math.double(2) === 4], ['adds', () => math.add(math.double(1), 1) === 3]]) {
  console.log('# ' + name);
  console.log(passes() ? 'ok' : 'not ok');
}
console.log('# fail 1');
process.exitCode = 1;`;
  const { root, env } = createProject({ 'math.js': MATH, 'tap.js': tap }, { git: false });
  const { command, brief } = measuringCommand('node tap.js');
  const printed = execFileSync('sh', ['-c', command], { cwd: root, env: { ...env, ...brief(root).env } });
  const lines = readCoverage(String(printed), { names: [], output: '# adds' }).files.get('math.js');
  expect(lines.get(2)).toBeGreaterThan(lines.get(5));
  expect(lines.has(8)).toBe(false);
});

test.each([
  [
    'pytest',
    'FAILED t.py::test_a - x\nFAILED t.py::test_b\n2 failed, 1 passed',
    'FAILED t.py::test_b\n1 failed, 2 passed',
  ],
  ['unittest', 'Ran 3 tests in 0s\nFAILED (failures=1, errors=1)', 'Ran 3 tests in 0s\nFAILED (failures=1)'],
  ['Mocha', '  1 passing\r\n  2 failing\r\n', '  \u001b[32m2 passing\u001b[0m\r\n  1 failing\r\n'],
  ['Go', '--- FAIL: TestA (0s)\n--- FAIL: TestB (0s)', '--- FAIL: TestB (0s)'],
  ['JUnit', 'Tests run: 3, Failures: 2, Errors: 0', 'Tests run: 3, Failures: 1, Errors: 0'],
])('fewer failures are progress under %s', (_, ...outputs) => {
  const [before, after] = outputs.map((output) => outcomeOf({ exitCode: 1, ending: 'exited', output }));
  expect([isBetter(after, before), isBetter(before, after), isBetter(before, before)]).toEqual([true, false, false]);
});

test.each([
  ['The tests fail. Fix the code.', false],
  ['Please make the failing tests pass!', false],
  ['parse misbehaves. Fix it.', false],
  ['The tests fail. Fix the rounding in total.', false],
  ['Make the tests pass: cart.total() returns 0 and throws on an empty cart', false],
  ['Make the tests pass. Document the add function.', true],
  ['fix the tests and update README', true],
  ['Fix the tests, sort imports', true],
  ['Make the tests pass. Fix the typo in the README.', true],
  ['The tests fail. The README should mention the new flag.', true],
  ['Fix it.\n- bump the version', true],
  ['Behebe die Tests', true],
])('"%s" may order more than a repair: %s', (task, expected) => {
  expect(ordersMore(task)).toBe(expected);
});

test.each([
  ['The tests fail. Fix the code, and add a comment to cart.js.', 'add a comment to cart.js.'],
  ['Make the tests pass. Document add, then sort the imports.', 'Document add, then sort the imports.'],
  ['Fix the tests and pass the rate to total', 'pass the rate to total'],
  ['Update the README. Make the tests pass.', 'Update the README.'],
  ['Document math.js', 'Document math.js'],
  ['Make the tests pass. If the request fails, retry twice.', 'If the request fails, retry twice.'],
  [
    'Fix it. Warn if it is late and the tests fail.\n\nKeep it short.',
    'Warn if it is late and the tests fail.\n\nKeep it short.',
  ],
  ['Fix the tests. Make the tests pass.', 'Fix the tests. Make the tests pass.'],
])('after the repair, "%s" asks for "%s"', (task, rest) => {
  expect(withoutRepair(task)).toBe(rest);
});
