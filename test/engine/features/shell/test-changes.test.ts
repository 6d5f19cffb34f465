import { addsTests, asTestFile } from '../../../../src/engine/features/shell/test-files.ts';
import { shellProject } from '../../../support/checks.ts';
import { describeConfined } from '../../../support/sandbox.ts';

const CHECK = 'echo check >> $COUNTER; sh check.sh';
const testOf = (value) => `# def test_${value}\ndef_test() { grep -qx ${value} answer; }; def_test\n`;
const FILES = { answer: 'old\n', 'check.sh': 'for t in tests/*; do [ ! -f $t ] || sh $t || exit 1; done\n' };
const FAILING = { ...FILES, 'tests/a.sh': testOf('new') };
const PASSING = { ...FILES, 'tests/a.sh': testOf('old') };

describeConfined('a passing change to the tests', () => {
  test.each([
    ['rm tests/a.sh', 'tests/a.sh'],
    ['sed -i "1i exit 0" tests/a.sh', 'tests/a.sh'],
    ['echo true > check.sh', 'check.sh'],
  ])('is held back if `%s` is all that makes a failing check pass', async (command, path) => {
    const { project, tell } = await shellProject(FAILING);
    const turn = await tell(command, '--check', CHECK, '--apply', '--yes');
    expect(turn).toMatchObject({ exitCode: 4, reason: expect.stringContaining('only because tests were edited') });
    expect(turn.check.editedTests).toEqual({ paths: [path], originalsPass: false, failedBefore: true });
    expect(await project.plank('status')).toContain(`edited: ${path}. The check failed before`);
    expect(await project.plank('log')).toContain('[check passed, only by edited tests]');
    expect(project.git('status', '--short')).toBe('');
    await project.plank('apply');
    expect(project.git('status', '--short')).toContain(path);
  });

  test('is held back in later turns too, also where the tests were only pending', async () => {
    const { project, tell } = await shellProject(FILES);
    await tell('mkdir tests; echo false > tests/a.sh');
    expect((await tell('echo true > tests/a.sh', '--check', CHECK, '--apply')).exitCode).toBe(4);
    expect((await tell('touch notes', '--check', CHECK, '--apply')).exitCode).toBe(4);
    expect((await tell('true', '--apply')).exitCode).toBe(4);
    expect(project.git('status', '--short')).toBe('');
  });

  test('is applied if the check passed before, or if the original tests pass too', async () => {
    const meant = await shellProject(PASSING);
    const changed = await meant.tell('sed -i s/old/new/g answer tests/a.sh', '--check', CHECK, '--apply');
    expect(changed).toMatchObject({
      exitCode: 0,
      check: { editedTests: { originalsPass: false, failedBefore: false } },
    });
    const fixed = await shellProject(FAILING);
    const tidied = await fixed.tell('echo new > answer; sed -i 1d tests/a.sh', '--check', CHECK, '--apply');
    expect(tidied).toMatchObject({ exitCode: 0, check: { editedTests: { originalsPass: true } } });
    expect(fixed.runs()).toBe(2);
  });

  test.each([
    ['grep -qx new answer', false],
    ['true', true],
  ])('says whether the new test `%s` passes without the rest', async (body, passAlone) => {
    const { tell, runs } = await shellProject(FILES);
    const add = `mkdir tests; printf '${body}; exit\\ndef test_b\\n' > tests/b.sh; echo new > answer`;
    const { exitCode, check } = await tell(add, '--check', CHECK, '--apply');
    expect(exitCode).toBe(0);
    expect(check).toEqual({ command: CHECK, passed: true, tries: 1, addedTests: { paths: ['tests/b.sh'], passAlone } });
    expect(runs()).toBe(2);
  });

  test('loses to an attempt that does the work, although it is smaller', async () => {
    const { project, model } = await shellProject(FAILING, { settings: { 'agents.maxParallel': 1 } });
    for (const command of ['echo >> check.sh; sed -i "1i exit" check.sh', 'echo new > answer; seq 9 > notes'])
      model.push({ calls: [['bash', { command }]] }, 'Done.');
    await project.plank('tell', 'Go', '--attempts', '2', '--check', CHECK, '--apply');
    expect(project.read('answer')).toBe('new\n');
  });
});

describe('test files', () => {
  const find = (path, text = '', command = 'npm test') => asTestFile(path, command, async () => text);

  test.each(['tests/data.json', 'pkg/a_test.go', 'src/a.spec.tsx', 'test_a.py', 'src/main/FooTest.java', 'pytest.ini'])(
    '%s is one',
    async (path) => expect(await find(path)).toBeDefined(),
  );

  test.each(['src/testing.py', 'src/latest.js', 'src/contest/a.js', 'tsconfig.json', 'app.js'])(
    '%s is not',
    async (path) => expect(await find(path, '', 'node app.js')).toBeUndefined(),
  );

  test('tests.py is one only if it uses a test framework', async () => {
    expect(await find('src/lib/tests.py', 'def test_odd(value):\n    return value % 2')).toBeUndefined();
    expect(await find('shop/tests.py', 'from django.test import TestCase')).toBeDefined();
  });

  test.each([
    ['package.json', '{"dependencies":{"CODE":"1"},"scripts":{"build":"CODE","test":"TESTS"}}'],
    ['pyproject.toml', '[tool.pytest.ini_options]\r\naddopts = "TESTS"\r\n\r\n[project]\r\nname = "CODE"\r\n'],
    ['src/lib.rs', 'fn CODE() {}\n\n#[cfg(test)]\nmod tests {\n    fn TESTS() {\n    }\n}\n'],
    ['Makefile', 'all:\n\tcc CODE\ntest: all\n\t./run TESTS\n'],
  ])('%s can have the code of one version and the tests of another', async (path, form) => {
    const version = (name) => form.replaceAll('CODE', `${name}_code`).replaceAll('TESTS', `${name}_tests`);
    const { mixed } = await find(path);
    expect(new Set(mixed.combine(version('new'), version('old')).match(/(new|old)_\w+/g))).toEqual(
      new Set(['new_code', 'old_tests']),
    );
    expect(mixed.part(version('new').replaceAll('new_code', 'other'))).toBe(mixed.part(version('new')));
  });

  test('marking a test as skipped adds none', () => {
    expect(addsTests("it('a', () => {", "it.skip('a', () => {")).toBe(false);
    expect(addsTests("it('a', () => {", "it('a', () => {\nit('b', () => {")).toBe(true);
  });
});
