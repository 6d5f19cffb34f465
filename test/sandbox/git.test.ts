import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Workspace } from '../../src/vfs/workspace.ts';
import { BIN } from '../support/project.ts';
import { createSandbox, describeBackends, treeOf } from '../support/sandbox.ts';

const FILES = { 'a.txt': 'a\n', 'pkg/b.txt': 'b\n' };

/** A repository with four commits on `main`, the third of which breaks `n`, and a branch `old` at the first. */
function withHistory(backend) {
  const sandbox = createSandbox(backend, FILES, { git: true });
  const { project } = sandbox;
  project.git('branch', 'old');
  for (const n of [1, 2, 3]) {
    project.write('n', n < 2 ? `good ${n}\n` : `bad ${n}\n`);
    project.git('add', '-A');
    project.git('commit', '-qm', `Step ${n}`);
  }
  return sandbox;
}

/** Each way in which a project's git directories lie elsewhere. Gives the project's root, which holds `b.txt`. */
const LAYOUTS = {
  "a monorepo's package": (project) => project.path('pkg'),
  'a linked worktree': (project) => {
    project.git('worktree', 'add', '-q', '../linked');
    return join(project.root, '../linked/pkg');
  },
  'a submodule': (project) => {
    project.git('init', '-q', '../library');
    project.write('../library/b.txt', 'b\n');
    project.git('-C', '../library', 'add', '-A');
    project.git('-C', '../library', 'commit', '-qm', 'Start');
    project.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', '../library', 'vendor');
    project.git('commit', '-qm', 'Add the library');
    return project.path('vendor');
  },
};

describeBackends('git in a shell', (backend) => {
  test("a stash lasts from one command to the next, with the user's own work in it", async () => {
    const sandbox = withHistory(backend);
    const { project } = sandbox;
    project.write('a.txt', 'uncommitted\n');
    project.write('notes', 'untracked\n');
    await sandbox.write('n', 'fixed\n');
    const before = treeOf(project.root, { times: true });
    await sandbox.withShell(async ({ shell, sh }) => {
      expect(await sh('git stash -qu; cat a.txt n')).toBe('a\nbad 3\n');
      expect(shell.git.advice).toContain('pop it');
      expect(await sh('git stash pop -q; cat a.txt notes n')).toBe('uncommitted\nuntracked\nfixed\n');
      expect(shell.git.warning).toBeUndefined();
    });
    expect(sandbox.changes()).toEqual(['modified n']);
    expect(treeOf(project.root, { times: true })).toEqual(before);
  });

  test("a stash that is left can be had back, and the user's older one is no cause for a warning", async () => {
    const sandbox = withHistory(backend);
    const { project } = sandbox;
    project.write('a.txt', 'older\n');
    project.git('stash', '-q');
    await sandbox.write('n', 'fixed\n');
    await sandbox.write('new', 'new\n');
    const warning = await sandbox.withShell(async ({ shell, sh }) => {
      await sh('git tag seen; git stash list');
      expect(shell.git.warning).toBeUndefined();
      await sh('git stash -qu');
      return shell.git.warning;
    });
    expect(sandbox.changes()).toEqual([]);
    const restore = /run in the project's root: (.*)/.exec(warning)[1];
    execFileSync('bash', ['-c', `plank() { node "$BIN" "$@"; }; ${restore}; plank apply`], {
      cwd: project.root,
      env: { ...process.env, BIN },
      stdio: 'pipe',
    });
    expect([project.read('n'), project.read('new')]).toEqual(['fixed\n', 'new\n']);
  });

  test('commits left on a side branch can be had back, and are no cause for a warning once they are in the result', async () => {
    await withHistory(backend).withShell(async ({ shell, sh }) => {
      await sh('git checkout -qb fix old; echo fixed > a.txt; git commit -qam Fix; git checkout -q main');
      expect(shell.git.advice).toContain('branch fix');
      const patch = /git apply < (.*)/.exec(shell.git.warning)[1].replaceAll("'", '');
      expect(readFileSync(patch, 'utf8')).toMatch(/^diff --git a\/a.txt.*-a\n\+fixed\n$/s);
      for (const command of [
        'git cherry-pick fix; echo again > a.txt; git commit -qam Again',
        'git branch backup; git reset -q --soft @~2; git commit -qm Squashed; echo third > a.txt; git commit -qam Third; git branch -D fix',
        'echo new > new; git add new; git commit -qm New; git branch second; git reset -q @~',
      ]) {
        await sh(command);
        expect(shell.git.advice ?? '').not.toContain('branch');
      }
    });
  });

  test('checkout, bisect, commit and rebase behave as in a terminal', async () => {
    const sandbox = withHistory(backend);
    const before = treeOf(sandbox.project.root, { times: true });
    await sandbox.withShell(async ({ shell, sh }) => {
      await sh('git checkout -q old');
      expect(shell.git.advice).toContain('go back');
      expect(await sh('git checkout main')).toContain("Switched to branch 'main'");
      expect(sandbox.changes()).toEqual([]);
      await sh('git bisect start main old');
      expect(await sh("git bisect run sh -c '! grep -q bad n'")).toMatch(/first bad commit.*Step 2/s);
      await sh('git bisect reset');
      await sh('git checkout -qb fix && echo fix > c && git add c && git commit -qm "Add c"');
      expect(shell.git.summary).toContain('adds 1 commit to main');
      await sh('echo more >> c && git commit -qa --fixup HEAD');
      await sh('GIT_SEQUENCE_EDITOR=true git rebase -qi --autosquash main');
      expect(await sh('git log -2 --format=%s')).toBe('Add c\nStep 3\n');
      expect(shell.git.warning).toBeUndefined();
    });
    expect(sandbox.changes()).toEqual(['added c']);
    expect(treeOf(sandbox.project.root, { times: true })).toEqual(before);
  });

  test.each(Object.keys(LAYOUTS))('works in %s, and writes to no repository', async (name) => {
    const sandbox = withHistory(backend);
    const { project } = sandbox;
    sandbox.workspace = new Workspace(LAYOUTS[name](project), sandbox.workspace.blobs);
    const before = treeOf(project.root, { times: true });
    await sandbox.withShell(async ({ sh }) => {
      await sh('echo spoiled > b.txt');
      await sh('git stash -q');
      await sh('git stash pop -q && git checkout -- b.txt');
      await sh('git mv b.txt c.txt && git commit -qm Move');
      expect(await sh('git status --short; git log -1 --format=%s')).toBe('Move\n');
    });
    expect(sandbox.changes()).toEqual(['deleted b.txt', 'added c.txt']);
    expect(treeOf(project.root, { times: true })).toEqual(before);
  });

  test('a tracked .env file is no secret, unless .plankignore names it', async () => {
    const sandbox = createSandbox(backend, { '.env.test': 'A=1\n' }, { git: true });
    sandbox.project.write('.env', 'KEY=1\n');
    expect(await sandbox.sh('cat .env.test; git status --short')).toBe('A=1\n');
    sandbox.project.write('.plankignore', '.env.test\n');
    expect(await sandbox.sh('tail -1 .env.test; git status --short -uno')).toBe('A=plank-withheld\n');
  });

  test('git mv of a directory works, or the note gives the command that does', async () => {
    const sandbox = withHistory(backend);
    await sandbox.withShell(async ({ run, sh }) => {
      const { exitCode, notes } = await run('git mv pkg app');
      if (exitCode !== 0)
        await sh(`A=pkg B=app; ${/run: (.*)/.exec(notes.join())[1].replace(/\b[AB]\b(?<!-A)/g, '$$$&')}`);
      expect(await sh('git status --short')).toBe('R  pkg/b.txt -> app/b.txt\n');
    });
  });
});
