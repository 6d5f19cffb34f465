import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { temporaryDir } from '../support/project.ts';
import { createSandbox, describeBackends, treeOf } from '../support/sandbox.ts';

const FILES = { 'a.txt': 'a\n', 'src/b.txt': 'b\n', 'src/deep/c.txt': 'c\n', 'lib/d.txt': 'd\n' };

describeBackends("a command's writes", (backend) => {
  test("sees pending changes at the project's own path", async () => {
    const { project, sh, write } = createSandbox(backend, FILES);
    await write('a.txt', 'pending\n');
    await write('new/e.txt', 'e\n');
    await write('lib/d.txt', undefined);
    expect(await sh('pwd; cat a.txt new/e.txt; ls')).toBe(`${project.root}\npending\ne\na.txt\nnew\nsrc\n`);
    expect(await sh(['ls'], { cwd: 'new' })).toBe('e.txt\n');
  });

  test('what it creates, changes, deletes, renames, links or makes executable becomes pending', async () => {
    const { project, sh, changes, workspace, read } = createSandbox(backend, FILES);
    const before = treeOf(project.root, { times: true });
    await sh('echo n > "né w"; echo x >> a.txt; rm src/b.txt; mv lib lib2; ln -s a.txt l; chmod +x src/deep/c.txt');
    expect(changes()).toEqual([
      'modified a.txt',
      'added l',
      'deleted lib/d.txt',
      'added lib2/d.txt',
      'added né w',
      'deleted src/b.txt',
      'modified src/deep/c.txt',
    ]);
    expect([workspace.kind('l'), await read('a.txt')]).toEqual(['link', 'a\nx\n']);
    expect(await sh('cat l; test -x src/deep/c.txt; test ! -e lib')).toBe('a\nx\n');
    expect(treeOf(project.root, { times: true })).toEqual(before);
  });

  test('a directory that is removed and made again loses its files', async () => {
    const { sh, changes } = createSandbox(backend, FILES);
    await sh('rm -r src; mkdir -p src/deep; echo b > src/b.txt; echo n > lib/n; rm a.txt; mkdir a.txt; : > a.txt/f');
    expect(changes()).toEqual(['deleted a.txt', 'added a.txt/f', 'added lib/n', 'deleted src/deep/c.txt']);
  });

  test('writes are reported and dropped unless they are kept', async () => {
    const { run, sh, changes } = createSandbox(backend, FILES);
    const { written, kept } = await run('echo x > a.txt; touch src/b.txt; rm -r lib', { keep: false });
    expect(written).toEqual([
      { path: 'a.txt', change: 'modified' },
      { path: 'lib/d.txt', change: 'deleted' },
    ]);
    expect([kept, changes(), await sh('cat a.txt lib/d.txt')]).toEqual([false, [], 'a\nd\n']);
  });

  test('empty directories last between commands', async () => {
    const { sh } = createSandbox(backend, FILES);
    await sh('mkdir -p out/x; rm lib/d.txt');
    await sh('rmdir out/x; test -d lib');
    expect(await sh('find out lib')).toBe('out\nlib\n');
  });

  test('a commit that is not kept is dropped, and only a real write to .git is mentioned', async () => {
    const { project, run, sh, write } = createSandbox(backend, FILES, { git: true });
    await write('a.txt', 'pending\n');
    expect(await run('git status --short')).toMatchObject({ output: ' M a.txt\n', notes: [], written: [] });
    const commit = await run('git -c user.name=a -c user.email=a@example.com commit -qam x', { keep: false });
    expect(commit).toMatchObject({ exitCode: 0, notes: [expect.stringContaining('.git are dropped')] });
    expect(await sh('git log --format=%s')).toBe('Start\n');
    expect(project.git('status', '--short')).toBe('');
  });

  test('hidden files do not show and are never kept', async () => {
    const files = { ...FILES, '.env': 'S=1\n', 'src/.env.local': 'S=2\n', 'keys/k': 'k\n', '.plankignore': 'keys/\n' };
    const { project, run, sh, changes } = createSandbox(backend, files);
    expect(await sh('cat .env src/.env.local keys/k', { showHidden: true })).toBe('S=1\nS=2\nk\n');
    expect(spawnSync('grep', ['-rlD', 'skip', 'S=[12]', project.home], { encoding: 'utf8' }).stdout).toBe('');
    project.write('src/deep/.env', 'S=3\n');
    expect(await sh('find . -name keys')).toBe('');
    expect((await run('cat keys/k')).notes).toEqual([expect.stringContaining('Hidden from commands: keys.')]);
    expect((await run('echo x > .env; rm -r src')).notes).toEqual([expect.stringContaining('never kept')]);
    await sh('rm -r .env keys', { showHidden: true });
    expect(changes()).toEqual(['deleted src/b.txt', 'deleted src/deep/c.txt']);
  });

  test('a hidden .env shows its names, with a placeholder for each value that may be a secret', async () => {
    const lines = [
      '\ufeffDEBUG=true',
      '# the key is hunter2-hunter2',
      'export DATABASE_URL="postgres://me:hunter2@db/app"',
      '',
    ];
    const key = [
      'PEM="-----BEGIN KEY-----',
      'c2VjcmV0c2VjcmV0==',
      '-----END KEY-----"',
      'PORT = 3000',
      'REGION=x9Kq2m',
    ];
    const { project, withShell, changes } = createSandbox(backend, { '.env': [...lines, ...key].join('\r\n') });
    const read = '. ./.env; echo $DEBUG $DATABASE_URL $PEM $PORT $REGION; grep -c "hunter\\|c2Vj" .env; true';
    await withShell(
      async ({ sh, run }) => {
        expect(await sh(read)).toBe('true postgres://plank-withheld/plank-withheld plank-withheld 3000 test\n0\n');
        project.write('.env', 'LATER=x9Kq2m\n');
        const { output, notes } = await run('grep LATER .env; false');
        expect(output).toBe('LATER=plank-withheld\n');
        expect(notes.join()).toContain('"env" setting');
        fs.rmSync(project.path('.env'));
        expect(await sh('ls -A')).toBe('');
      },
      { variables: { REGION: 'test' } },
    );
    expect(changes()).toEqual([]);
  });

  test("a hidden .npmrc keeps the project's registry, without its token", async () => {
    const { sh } = createSandbox(backend, { '.npmrc': 'registry=https://packages.example/\n_authToken=hidden\n' });
    expect(await sh('cat .npmrc')).toBe('registry=https://packages.example/\n');
  });

  test('a move that includes a file over the limit is not made in part', async () => {
    const { project, withShell, changes } = createSandbox(backend, { 'd/small': 's\n', 'd/big': '' });
    fs.truncateSync(project.path('d/big'), 65 * 2 ** 20);
    await withShell(async ({ sh, run }) => {
      expect((await run('mv d e')).notes.join()).toContain('Nothing else that the command wrote was kept');
      expect(await sh('ls . d')).toBe('.:\nd\n\nd:\nbig\nsmall\n');
    });
    expect(changes()).toEqual([]);
  });

  test("the user's edit during a command is not overwritten", async () => {
    const { project, run, read, workspace } = createSandbox(backend, FILES);
    const keep = async () => {
      project.write('a.txt', 'user\n');
      project.write('lib/d.txt', 'user\n');
      return true;
    };
    const { notes } = await run('sleep 0.02; echo command > a.txt; rm -r lib', { keep });
    expect(await read('a.txt')).toBe('<<<<<<< project\nuser\n=======\ncommand\n>>>>>>> command\n');
    expect([workspace.conflicts, await read('lib/d.txt'), notes.length]).toEqual([['a.txt'], 'user\n', 2]);
  });

  test('pipes, locked directories and oversized files do no harm', async () => {
    const { project, run, changes } = createSandbox(backend, FILES);
    fs.writeFileSync(project.path('huge'), '');
    fs.truncateSync(project.path('huge'), 5 * 2 ** 30);
    const { notes } = await run("mkfifo p; mkdir d; echo x > d/f; chmod 0 d/f d; truncate -s 65M big; : > $'\\xff'");
    expect(notes).toContain('Not kept: big is over the limit of 64 MiB.');
    expect(changes()).toEqual(['added d/f']);
  });
});

describeBackends(
  'an overlay',
  (backend) => {
    const mountsItself = spawnSync('bwrap', ['--help'], { encoding: 'utf8' }).stdout?.includes('--overlay');
    test.each([
      ['bwrap', 'too old to mount one', '*--overlay*'],
      ...(mountsItself ? [['unshare', 'not allowed a namespace', '*']] : []),
    ])('is mounted where %s is %s', async (program, _, refused) => {
      const { project, sh, write, changes } = createSandbox(backend, FILES);
      const bin = temporaryDir();
      const script = `case "$*" in ${refused}) exit 1;; esac; PATH='${project.env.PATH}' exec ${program} "$@"`;
      fs.writeFileSync(`${bin}/${program}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
      project.env.PATH = `${bin}:${project.env.PATH}`;
      await write('a.txt', 'pending\n');
      expect(await sh('cat a.txt; id -u; rm -r src; mkdir src; : > src/n')).toBe(`pending\n${process.getuid()}\n`);
      expect(changes()).toEqual(['modified a.txt', 'deleted src/b.txt', 'deleted src/deep/c.txt', 'added src/n']);
    });
  },
  ['overlay'],
);
