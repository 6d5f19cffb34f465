import { removeTree } from '../../src/sandbox/files.ts';
import { Scratch } from '../../src/sandbox/layers/scratch.ts';
import { createSandbox, describeBackends } from '../support/sandbox.ts';

const FILES = { '.gitignore': 'dist/\n*.o\n', 'src/a.c': 'a\n' };

describeBackends('the scratch layer', (backend) => {
  test('holds ignored output between commands, outside the changeset, until it is cleared', async () => {
    const { project, run, sh, changes, scratchDir } = createSandbox(backend, FILES);
    const built = await run('mkdir -p dist/x node_modules/m; echo 1 | tee dist/x/f src/a.o node_modules/m/i.js');
    expect(built.scratch).toEqual(['dist', 'node_modules', 'src/a.o']);
    await sh('echo 2 >> dist/x/f; rm src/a.o', { keep: false });
    expect(await sh('cat dist/x/f; ls src')).toBe('1\n2\na.c\n');
    expect([changes(), project.exists('dist')]).toEqual([[], false]);
    expect(new Scratch(scratchDir, project.root).listRoots()).toEqual(['dist', 'node_modules']);
    removeTree(scratchDir);
    expect(await sh('ls')).toBe('src\n');
  });

  test("gives way when the user changes the project's own copy", async () => {
    const { project, run, sh } = createSandbox(backend, { ...FILES, 'dist/old': 'old\n', 'dist/app': 'own\n' });
    await sh('rm -r dist; mkdir dist; echo built > dist/app; echo o > a.o');
    expect(await sh('cat dist/*')).toBe('built\n');
    project.write('dist/app', 'rebuilt\n');
    const { output, notes } = await run('cat dist/* a.o');
    expect([output, notes]).toEqual(['rebuilt\nold\no\n', [expect.stringContaining("project's own dist changed")]]);
  });

  test('follows pending and nested .gitignore files, and those that the command writes', async () => {
    const { sh, write, changes } = createSandbox(backend, FILES);
    await write('src/.gitignore', '\ufeffgen/\r\n!keep.o\r\n');
    await sh('mkdir src/gen env; touch src/gen/x src/keep.o env/x; echo "*" > env/.gitignore');
    await sh('touch env/y');
    expect(changes()).toEqual(['added src/.gitignore', 'added src/keep.o']);
  });

  test('gives up what is no longer ignored, and keeps the rest', async () => {
    const { project, sh, withShell, changes, scratchDir } = createSandbox(backend, FILES);
    await sh('mkdir dist; touch dist/early dist/a.o');
    await withShell(async ({ sh }) => {
      await sh('touch dist/late');
      // A file that was written in the clock's tick in which a command starts counts as that command's.
      await sh('sleep 0.05');
      await sh('mv .gitignore /tmp');
      await sh('mv /tmp/.gitignore .');
      expect(changes()).toEqual([]);
      await sh('sed -i /dist/d .gitignore');
    });
    expect(changes()).toEqual(['modified .gitignore', 'added dist/early', 'added dist/late']);
    expect((await sh('rm dist/early; ls dist')).split('\n')).toEqual(['a.o', 'late', '']);
    await sh(': > .gitignore');
    expect(changes()).toEqual(['modified .gitignore', 'added dist/a.o', 'added dist/late']);
    expect(new Scratch(scratchDir, project.root).listRoots()).toEqual([]);
  });

  test("follows git's core.excludesFile and info/exclude", async () => {
    const { project, sh, changes } = createSandbox(backend, FILES, { git: true });
    project.write('../home/ignored', '*.log\n');
    project.git('config', '--global', 'core.excludesFile', '~/ignored');
    project.write('.git/info/exclude', '*.tmp\n!keep.log\n');
    await sh('touch a.log a.tmp keep.log');
    expect(changes()).toEqual(['added keep.log']);
  });

  test.each([
    ['/project/gen/\n*.log\n', ['added b']],
    ['*\n', ['added a.log', 'added b', 'added gen/x']],
  ])('inside a repository that ignores %j, keeps %j', async (rules, kept) => {
    const { project, sh, changes } = createSandbox(backend, FILES, { git: false });
    project.git('init', '-q', '..');
    project.write('../.gitignore', rules);
    await sh('mkdir gen; touch a.log b gen/x');
    expect(changes()).toEqual(kept);
  });

  test('a tracked file is pending even if a rule ignores it', async () => {
    const { project, sh, changes } = createSandbox(
      backend,
      { ...FILES, 'dist/a': 'a\n', 'dist/b': 'b\n' },
      { git: true },
    );
    project.git('add', '-f', 'dist');
    project.write('dist/stale', 's\n');
    await sh('rm -r dist; mkdir dist; echo new | tee dist/a dist/c');
    expect(changes()).toEqual(['modified dist/a', 'deleted dist/b']);
    expect(await sh('ls dist')).toBe('a\nc\n');
  });

  test('deleting everything touches no ignored file, and is taken back whole', async () => {
    const { sh, changes, reject } = createSandbox(backend, { ...FILES, 'dist/app': 'own\n', 'src/a.o': 'o\n' });
    await sh('rm -rf ./* .[a-z]*');
    expect([changes(), await sh('ls -A')]).toEqual([['deleted .gitignore', 'deleted src/a.c'], '']);
    reject();
    expect(await sh('cat dist/app src/*')).toBe('own\na\no\n');
  });

  test('a file is newer than its output exactly when its content has changed', async () => {
    const { project, sh, write, reject } = createSandbox(backend, FILES);
    const build = 'if [ src/a.c -nt a.o ]; then cp src/a.c a.o; echo built; fi; cat a.o';
    expect(await sh(build)).toBe('built\na\n');
    await write('src/a.c', 'pending\n');
    await sh(build);
    await sh('touch a.o');
    expect(await sh(build)).toBe('pending\n');
    reject();
    expect(await sh(build)).toBe('built\na\n');
    project.write('src/a.c', 'user\n');
    expect(await sh(build)).toBe('built\nuser\n');
  });

  test('stays right through more layers than are kept apart, with deletions and changes of type among them', async () => {
    const { project, sh, scratchDir } = createSandbox(backend, FILES);
    await sh('mkdir -p dist/swap; touch dist/swap/inner dist/gone');
    for (let step = 1; step <= 11; step++) await sh(`echo ${step} | tee dist/last ~/last > dist/${step}`);
    await sh('rm -r dist/swap dist/gone dist/5; echo file > dist/swap');
    await sh('rm dist/swap; mkdir dist/swap; touch dist/swap/new');
    expect(await sh('cat dist/last ~/last dist/4 dist/6; ls dist/swap; ls dist | wc -l')).toBe(
      '11\n11\n4\n6\nnew\n12\n',
    );
    expect(new Scratch(scratchDir, project.root).files.length).toBeLessThanOrEqual(8);
  });

  test('loses no file when two sandboxes make the same directories at once', async () => {
    const { sh, withShell } = createSandbox(backend, FILES);
    await withShell(async (first) => {
      await first.sh('mkdir ~/.tool dist; touch ~/.tool/first dist/first');
      await sh('mkdir ~/.tool dist; touch ~/.tool/second dist/second');
    });
    expect(await sh('ls ~/.tool; ls dist')).toBe('first\nsecond\nfirst\nsecond\n');
  });

  test('a link left in it is never followed by Plank', async () => {
    const { project, sh } = createSandbox(backend, { '.gitignore': 'dist\n' });
    await sh(`ln -s ${project.root} dist`);
    await sh('rm dist; mkdir dist; echo x > dist/f');
    expect([await sh('cat dist/f'), project.exists('f')]).toEqual(['x\n', false]);
  });
});
