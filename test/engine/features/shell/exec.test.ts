import { execFileSync } from 'node:child_process';
import { shellProject } from '../../../support/checks.ts';
import { createProject, until } from '../../../support/project.ts';
import {
  describeBackends,
  describeConfined,
  describeUnless,
  hasProgram,
  treeOf,
  writeHome,
} from '../../../support/sandbox.ts';
import { projectWithModel } from '../../../support/server.ts';

const PROJECTS = {
  node: {
    command: ['node', '--test'],
    source: ['add.js', 'exports.add = (a, b) => a - b;\n'],
    files: { 'add.test.js': "require('node:assert').equal(require('./add.js').add(2, 3), 5);\n" },
  },
  python3: {
    command: ['python3', '-m', 'unittest'],
    source: ['add.py', 'def add(a, b):\n    return a - b\n'],
    files: {
      'test_add.py':
        'import unittest\nfrom add import add\nclass Add(unittest.TestCase):\n    def test(self):\n        self.assertEqual(add(2, 3), 5)\n',
    },
  },
  make: {
    command: ['make', 'test'],
    source: ['add.c', 'int add(int a, int b) { return a - b; }\n'],
    files: {
      '.gitignore': '*.o\nmain\n',
      'main.c': 'int add(int, int);\nint main(void) { return add(2, 3) != 5; }\n',
      Makefile: 'test: main\n\t./main\nmain: main.o add.o\n',
    },
  },
};

for (const [program, { command, source, files }] of Object.entries(PROJECTS)) {
  const missing = [program, ...(program === 'make' ? ['cc'] : [])].find((name) => !hasProgram(name));
  describeUnless(missing && `${missing} is not installed`, `a project tested with ${program}`, () => {
    describeBackends('exec', (backend) => {
      test('turns green on a pending fix, and the project is untouched until apply', async () => {
        const [path, text] = source;
        const script = [{ calls: [['edit', { path, old: 'a - b', new: 'a + b' }]] }, 'Fixed.'];
        const env = { PLANK_SANDBOX: backend };
        const { project } = await projectWithModel({ ...files, [path]: text }, script, { env });
        const before = treeOf(project.root, { times: true });
        await project.plank('new');
        expect((await project.run(['exec', '--', ...command])).code).not.toBe(0);
        await project.plank('tell', 'Fix add');
        await project.plank('exec', '--', ...command);
        expect(treeOf(project.root, { times: true })).toEqual(before);
        expect(project.git('status', '--short', '--ignored')).toBe('');

        const { stderr } = await project.run(['apply']);
        if (program === 'make') expect(stderr).toContain('never applied: add.o, main, main.o.');
        expect(project.git('status', '--short', '--ignored')).toBe(` M ${path}\n`);
        execFileSync(command[0], command.slice(1), { cwd: project.root, env: project.env, stdio: 'pipe' });
      });
    });
  });
}

describeConfined('exec', () => {
  test('with no plan, passes on input, bytes, arguments and the exit code, and drops writes', async () => {
    const project = createProject({ '.env': 'S=1\n', 'src/a': 'a\n' });
    const script = 'cat - a ../.env; printf "%s|" "$@"; echo x > new; touch /usr/outside; exit 7';
    const args = ['exec', '--', 'sh', '-c', script, 'sh', 'a b', '$HOME', '--json', ''];
    const { code, stdout, stderr } = await project.run(args, { input: 'in\x1b[0m\n', cwd: project.path('src') });
    expect([code, stdout]).toEqual([7, 'in\x1b[0m\na\nS=1\na b|$HOME|--json||']);
    expect(stderr).toMatch(/writablePaths.*Dropped: src\/new \(added\)/s);
  });

  test('--keep records a turn, and --clean empties the scratch layer', async () => {
    const project = createProject({ '.gitignore': 'dist\n' });
    await project.plank('exec', '--keep', '--', 'mkdir dist; echo x | tee dist/f new');
    expect((await project.json('log')).turns[0]).toMatchObject({ kind: 'exec', status: 'done' });
    expect(await project.plank('exec', '--', 'ls')).toBe('dist\nnew\n');
    expect(await project.plank('exec', '--clean', '--', 'ls')).toBe('new\n');
    expect(project.exists('new')).toBe(false);
  });

  test('starts no plan for nothing, and the first plan takes over what was built before it', async () => {
    const project = createProject({ '.gitignore': 'dist\n' });
    await project.plank('exec', '--keep', '--', 'echo built > dist');
    expect((await project.json('status')).plan).toBe(null);
    await project.plank('new');
    const { code, stdout } = await project.run(['exec', '--json', '--', 'cat dist; echo e >&2; : > f; exit 3']);
    const changes = [{ path: 'f', change: 'added' }];
    expect([code, JSON.parse(stdout)]).toEqual([
      3,
      { exitCode: 3, stdout: 'built\n', stderr: 'e\n', changes, kept: false, scratch: [] },
    ]);
  });

  test('ends when it is interrupted, or when its reader leaves', async () => {
    const project = createProject();
    const waiting = project.start(['exec', '--', 'echo ready; sleep 600']);
    await until(() => waiting.output.stdout);
    waiting.child.kill('SIGINT');
    expect((await waiting.done).code).toBe(130);
    const endless = project.start(['exec', '--', 'yes']);
    endless.child.stdout.once('data', () => endless.child.stdout.destroy());
    expect((await endless.done).code).toBe(141);
  });

  test("shell runs only the user's start-up files", async () => {
    const { project, tell } = await shellProject({});
    writeHome(project, '.bashrc', 'echo own\n');
    await tell('echo "echo planted" >> ~/.bashrc');
    const { stdout } = await project.run(['shell', '--no-keep'], {
      input: '. ~/.bashrc\n',
      env: { SHELL: '/bin/bash' },
    });
    expect(stdout).toBe('own\n');
  });

  test('shell keeps what was mended by hand, once the user agrees', async () => {
    const project = createProject({ a: 'a\n' });
    const input = 'echo mended > a\n';
    expect(await project.run(['shell'], { input })).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('--keep'),
    });
    expect((await project.run(['shell', '--yes'], { input })).code).toBe(0);
    expect(await project.run(['shell'], { input: 'cat a; exit 3\n' })).toMatchObject({ code: 3, stdout: 'mended\n' });
    expect(project.read('a')).toBe('a\n');
  });
});

test('exec needs a command, and -- before one that has flags', async () => {
  const project = createProject();
  expect((await project.run(['exec'])).code).toBe(2);
  expect(await project.run(['exec', 'ls', '-l'])).toMatchObject({ code: 2, stderr: expect.stringContaining('Put --') });
});

describeConfined('a stash that exec --keep leaves', () => {
  test('gets a warning, which status and apply repeat', async () => {
    const project = createProject({ a: 'a\n' }, { git: true });
    project.write('a', 'uncommitted\n');
    for (const args of [['exec', '--keep', '--', 'git stash -uq'], ['status'], ['apply']])
      expect((await project.run(args)).stderr).toContain('To get its changes back');
    expect((await project.run(['status'])).stderr).toBe('');
  });
});
