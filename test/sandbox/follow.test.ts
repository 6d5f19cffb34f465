import { projectHead } from '../../src/git/head.ts';
import { runGit } from '../../src/git/run.ts';
import { followHead } from '../../src/sandbox/git/follow.ts';
import { earlierWarning } from '../../src/sandbox/git/set-aside.ts';
import { createProject, until } from '../support/project.ts';
import { createSandbox, describeBackends, waitUntil } from '../support/sandbox.ts';

/** Runs `before` and `after` as one followed program, with what the user does between them. */
function runAround(sandbox, before, meanwhile, after) {
  return sandbox.withShell(async ({ shell, run }) => {
    let output = '';
    const running = run(`${before}; echo ready; ${after}`, {
      follow: { wrote: async () => {} },
      timeoutMs: 20_000,
      onOutput: (text) => {
        output += text;
      },
    });
    await until(() => output.includes('ready'));
    await meanwhile();
    return { ...(await running), warning: shell.git.warning };
  });
}

test("the user's commit counts as followed though the program commits on top of it at once", async () => {
  const [user, program] = [createProject({ a: 'a\n' }, { git: true }), createProject({ b: 'b\n' }, { git: true })];
  program.git('fetch', '-q', user.root, 'HEAD');
  program.git('reset', '-q', '--hard', 'FETCH_HEAD');
  const from = await projectHead(user.root);
  user.write('a', 'user\n');
  user.git('commit', '-qam', 'User');
  const inside = async (args, input) => {
    const { stdout } = await runGit(program.root, args, { input });
    if (args.includes('reset')) program.git('commit', '-q', '--allow-empty', '-m', 'Own');
    return stdout;
  };
  const pack = await runGit(user.root, ['pack-objects', '--revs', '--stdout'], { input: 'HEAD\n' });
  expect(await followHead(inside, pack.stdout, from, await projectHead(user.root))).toBe(true);
  expect(program.git('log', '-2', '--format=%s').trim()).toBe('Own\nUser');
});

describeBackends('a program that runs for long', (backend) => {
  const commitIn = (project) => () => {
    project.write('a', 'user\n');
    project.write('new', 'user\n');
    project.git('add', '-A');
    project.git('commit', '-qm', 'User');
  };

  test('follows a commit of the user, and keeps what it has staged', async () => {
    const sandbox = createSandbox(backend, { a: 'a\n', b: 'b\n' }, { git: true });
    const isFollowed = 'git reflog | grep -q follow && test -e new && git diff --quiet --cached a && grep -q user a';
    const after = `(${waitUntil(isFollowed)}) 2>/dev/null; git checkout -q -- .; git commit -qm Own; git log -2 --format=%s`;
    const { output, warning } = await runAround(sandbox, 'echo own > b; git add b', commitIn(sandbox.project), after);
    expect([output, warning, sandbox.changes()]).toEqual(['ready\nOwn\nUser\n', undefined, ['modified b']]);
  });

  test("has its own commit replayed on the user's", async () => {
    const sandbox = createSandbox(backend, { a: 'a\n', b: 'b\n' }, { git: true });
    await sandbox.withShell(async ({ shell, sh }) => {
      await sh('echo own > b; git commit -qam Own');
      commitIn(sandbox.project)();
      expect(await sh('git status --short; git log -2 --format=%s')).toBe('Own\nUser\n');
      expect(shell.git.warning).toBeUndefined();
    });
  });

  test('that has left for another commit cannot follow, so the user is warned', async () => {
    const sandbox = createSandbox(backend, { a: 'a\n', b: 'b\n' }, { git: true });
    await sandbox.withShell(async ({ shell, sh }) => {
      await sh('git checkout -q --detach; git commit -q --amend -m Other');
      commitIn(sandbox.project)();
      await sh('git checkout -- .');
      expect(shell.git.warning).toContain('may take yours back');
    });
    expect(earlierWarning(sandbox.scratchDir, sandbox.workspace)).toContain('may take yours back');
  });

  test('loses what the user hides meanwhile, and is not blamed for it', async () => {
    const sandbox = createSandbox(backend, { secret: 'secret\n', edited: 'old\n' });
    await sandbox.write('edited', 'pending\n');
    const hide = () => {
      sandbox.project.write('.env', 'KEY=1\n');
      sandbox.project.write('.plankignore', 'secret\nedited\n');
    };
    const { output, notes } = await runAround(
      sandbox,
      'ls',
      hide,
      `${waitUntil('! ls | grep -q .')}; touch new; ls -A`,
    );
    expect([output, notes]).toEqual(['edited\nsecret\nready\n.plankignore\nnew\n', []]);
    expect(sandbox.changes()).toEqual(['modified edited', 'added new']);
  });
});
