import { LimitReached } from '../../../../src/engine/base/endings.ts';
import { call } from '../../../support/plan.ts';
import { describeConfined, describeUnless, hasProgram } from '../../../support/sandbox.ts';
import { FILES, MATH, nodeTests, repair } from './repair.ts';

const CHECK = 'node test/a.test.js';
const PLUS = ['return a', ' -', ' +', 0.9];
const FIXED = MATH.replace('a - b', 'a + b');
const TWO_TESTS = { ...FILES, 'test/a.test.js': nodeTests(['add(1, 2)', 3], ['add(5, 0)', 5]) };

describeConfined('a guess that passes the check', () => {
  test('is applied if other tests run its line, the model prefers it, and no other guess passes', async () => {
    const { turn, project } = await repair(TWO_TESTS, CHECK, [PLUS], { apply: true });
    expect(turn).toMatchObject({ exitCode: 0, check: { passed: true } });
    expect(project.read('math.js')).toBe(FIXED);
  });

  test('stays pending if only one test runs it, also after a later turn, until it is rewritten', async () => {
    const { turn, project, shows, tell, model } = await repair(FILES, CHECK, [PLUS], { apply: true });
    const doubt = 'The change to math.js is a guess, and only one test is known to run that line.';
    expect(turn).toMatchObject({ exitCode: 4, reason: expect.stringContaining(doubt), check: { doubts: [doubt] } });
    expect(await shows('math.js')).toBe(FIXED);

    model.push(call('write', { path: 'notes.txt', content: 'Hi\n' }), 'Done.');
    expect(await tell('Write a note', { apply: true })).toMatchObject({ reason: expect.stringContaining(doubt) });
    expect(project.read('math.js')).toBe(MATH);

    model.push(call('edit', { path: 'math.js', old: 'a + b', new: 'b + a' }), 'Done.');
    expect(await tell('Reorder the sum', { apply: true })).toMatchObject({ exitCode: 0 });
    expect(project.read('math.js')).toBe(MATH.replace('a - b', 'b + a'));
  });

  test('stays in doubt when another plan merges it', async () => {
    const { project } = await repair(FILES, CHECK, [PLUS]);
    const { plan } = await project.json('status');
    await project.plank('new', 'other');
    await project.plank('merge', `${plan}/main`);
    const { left } = JSON.parse((await project.run(['land', 'other', '--yes', '--json'])).stdout);
    expect(left).toMatchObject([{ message: expect.stringContaining('is a guess') }]);
    expect(project.read('math.js')).toBe(MATH);
  });

  test('stays pending if another guess passes too', async () => {
    const { turn, project } = await repair(TWO_TESTS, CHECK, [PLUS, ['return a', ' -', ' |', 0.8]], { apply: true });
    expect(turn.reason).toContain('another guess passes the check too');
    expect(project.read('math.js')).toBe(MATH);
  });

  test.each([
    ['size <= 5', ['size <= ', '5', '8', 0.9], 'the check also passes with `return size <= 9;`'],
    ['/^[0-5]$/.test(size)', ['[0-', '5', 'z', 0.9], 'it changes a string or a pattern'],
  ])('stays pending if the tests cannot bear out a change of %s', async (result, doubt, reason) => {
    const code = `exports.fits = function fits(size) {\n  return ${result};\n};\n`;
    const files = { 'math.js': code, 'test/a.test.js': nodeTests(['fits(6)', true], ['fits(99)', false]) };
    const { turn } = await repair(files, CHECK, [doubt]);
    expect(turn.check.doubts).toEqual([expect.stringContaining(reason)]);
  });

  test('gives way to the next if it breaks a test that the check leaves out', async () => {
    const files = { ...TWO_TESTS, 'test/b.test.js': nodeTests(['add(0.5, 0)', 0.5]) };
    const { shows } = await repair(files, CHECK, [
      ['return a', ' -', ' |', 0.9],
      ['return a', ' -', ' +', 0.1],
    ]);
    expect(await shows('math.js')).toBe(FIXED);
  });

  test('is not offered if the model finds it far less likely than the original', async () => {
    const { turn, changed } = await repair(TWO_TESTS, CHECK, [PLUS], { unlikely: ['a + b'] });
    expect({ exitCode: turn.exitCode, changed }).toEqual({ exitCode: 4, changed: [] });
  });

  describeUnless(!hasProgram('python3') && 'python3 is missing', 'in Python', () => {
    const tests = (call, result) =>
      `import unittest\nfrom lib import *\nclass T(unittest.TestCase):\n    def test_it(self):\n        self.assertEqual(${call}, ${result})\n`;

    test('is not offered if it leaves a parameter unused', async () => {
      const files = {
        'lib.py':
          'def cut(src, sep=None, limit=None):\n    return [src] if sep else []\ndef split(src, sep, maxsplit):\n    return cut(src, sep, maxsplit)\n',
        'test_lib.py': tests("split('a', None, 1)", "['a']"),
      };
      const swap = ['return cut(src, sep', ',', '=', 0.9];
      const { rated, shows } = await repair(files, 'python3 -m unittest test_lib', [swap]);
      expect(rated).toContain('cut(src, sep, maxsplit)');
      expect(await shows('lib.py')).not.toContain('sep= maxsplit');
    });

    test('gives way to the next if it breaks a doctest', async () => {
      const code = 'def add(a, b):\n    """\n    >>> add(0.5, 0)\n    0.5\n    """\n    return a - b\n';
      const files = { 'lib.py': code, 'test_lib.py': tests('add(1, 2)', 3) };
      const doubts = [
        ['return a', ' -', ' |', 0.9],
        ['return a', ' -', ' +', 0.1],
      ];
      const { shows } = await repair(files, 'python3 -m unittest test_lib', doubts);
      expect(await shows('lib.py')).toBe(code.replace('-', '+'));
    });
  });
});

describeConfined('a local model that makes its own calls', () => {
  const edit = (old, text) => ['edit', { path: 'math.js', old, new: text }];

  test('is not asked if a cheap candidate leaves no doubt', async () => {
    const { turn, asked, project } = await repair(TWO_TESTS, CHECK, [PLUS], { replies: [], apply: true });
    expect({ exitCode: turn.exitCode, asked }).toEqual({ exitCode: 0, asked: [] });
    expect(project.read('math.js')).toBe(FIXED);
  });

  test('gets the suspects and no doubted guess, and does not build on a try that does harm', async () => {
    const replies = [edit('n * 2', 'n * 5'), [], edit('a - b', 'b + a'), []];
    const { turn, asked, shows } = await repair(FILES, CHECK, [PLUS], { replies });
    expect(asked[0]).toContain('1. math.js:1-3 (add)');
    expect(asked[2]).toContain('left 0 tests passing instead of 1, so its changes to math.js were taken back');
    expect(turn.exitCode).toBe(0);
    expect(await shows('math.js')).toBe(MATH.replace('a - b', 'b + a'));
  });

  test('does not leave harm behind when a limit ends the turn', async () => {
    const options = { replies: [edit('n * 2', 'n * 5')], maxSteps: 1, prompt: 'Tidy up' };
    const { turn, changed } = await repair(FILES, CHECK, [], options);
    expect({ exitCode: turn.exitCode, changed }).toEqual({ exitCode: 4, changed: [] });
  });

  test.each([
    ['the time limit', new LimitReached('time', 'Time is up.'), []],
    ['Ctrl-C', undefined, ['math.js']],
  ])('takes unchecked harm back after the time limit, and not after Ctrl-C: %s', async (_, reason, left) => {
    const stop = new AbortController();
    const onEvent = ({ type }) => type === 'tool.finished' && stop.abort(reason);
    const options = { replies: [edit('n * 2', 'n * 5')], prompt: 'Tidy up', signal: stop.signal, onEvent };
    expect((await repair(FILES, CHECK, [], options)).changed).toEqual(left);
  });

  test('keeps failing work that began from a passing check', async () => {
    const options = { replies: [edit('n * 2', 'n * 5')], prompt: 'Have double give five times its number' };
    const { turn, changed } = await repair({ ...FILES, 'math.js': FIXED }, CHECK, [], options);
    expect({ exitCode: turn.exitCode, changed }).toEqual({ exitCode: 4, changed: ['math.js'] });
  });
});
