import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { findSetup } from '../../../../src/engine/plans/setup/find.ts';
import { FILE } from '../../../../src/vfs/changeset.ts';
import { Workspace } from '../../../../src/vfs/workspace.ts';
import { memoryBlobs } from '../../../support/blobs.ts';
import { shellProject } from '../../../support/checks.ts';
import { createProject } from '../../../support/project.ts';
import { describeConfined, writeHome } from '../../../support/sandbox.ts';
import { describeInTerminal, openTerminal } from '../../../support/tmux.ts';

const FILES = { '.gitignore': 'gen/\n', schema: 'one\n', notes: 'n\n' };
const settings = { setup: 'echo setup >> $COUNTER; mkdir -p gen; cat schema > gen/client' };
const CHECK = 'grep -x two gen/client';

describeConfined('setup', () => {
  test('runs before a check, again only when a file that it read has changed, and in the project when asked', async () => {
    const { project, model, tell, runs } = await shellProject(FILES, { settings });
    const write = (path, content) => ({ calls: [['write', { path, content }]] });
    const tellWith = (...replies) => model.push(...replies, 'Done.') && project.run(['tell', 'Go', '--check', CHECK]);
    await project.plank('new');
    await project.plank('load', 'schema', 'notes');
    expect((await tellWith(write('schema', 'two\n'), write('notes', 'm\n'))).code).toBe(0);
    expect((await tellWith(write('notes', 'o\n'))).code).toBe(0);
    expect(runs('setup')).toBe(1);
    expect((await tellWith(write('schema', 'three\n'))).code).toBe(4);
    await project.plank('undo');
    expect((await tell('cat gen/client', '--check', CHECK)).output).toBe('two');
    expect(runs('setup')).toBe(2);

    const { stderr } = await project.run(['apply', '--yes']);
    expect(stderr).toContain(`To set the project up, run in ${project.root}: ${settings.setup}`);
    expect(project.exists('gen')).toBe(false);
    await project.plank('apply', '--setup');
    expect(project.read('gen/client')).toBe('two\n');
  });

  test('one that fails is a failed check, and one that fails in the project is reported after the commit', async () => {
    const { project, tell, lastSent } = await shellProject(FILES, {
      settings: { setup: 'grep -q one schema || echo bad schema; grep -q one schema' },
    });
    expect(await tell('echo two > schema', '--check', 'true')).toMatchObject({ exitCode: 4, check: { passed: false } });
    expect(lastSent()).toMatch(/setup command .* exited with 1.*bad schema/s);
    const { code, stderr } = await project.run(['apply', '--setup', '-m', 'Change it']);
    expect(code).toBe(1);
    expect(stderr).toMatch(/applied, but the project is not set up.*bad schema/s);
    expect(project.git('status', '--short')).toBe('');
  });

  test('runs again when its script under .plank changes, and bisect says when it is what fails', async () => {
    const { project, tell } = await shellProject(
      { ...FILES, '.plank/setup.sh': 'mkdir -p gen; echo two > gen/client\n' },
      { settings: { setup: 'sh .plank/setup.sh' } },
    );
    expect((await tell('touch a', '--check', CHECK)).exitCode).toBe(0);
    project.write('.plank/setup.sh', 'test ! -e a\n');
    const { stdout } = await project.run(['bisect', '--', 'true']);
    expect(stdout).toContain('The command did not run, since setup failed: sh .plank/setup.sh');
  });

  test("a pass on the project's own packages says that the install failed", async () => {
    const files = { '.gitignore': 'node_modules\n', 'package.json': '{}', 'node_modules/a': '' };
    const { tell } = await shellProject(files, { settings: { setup: 'npm ci --offline' } });
    expect(await tell('touch a', '--check', 'true')).toMatchObject({
      exitCode: 0,
      notices: expect.stringContaining('`npm ci --offline` failed, so this ran without its output'),
    });
  });

  test('gives a turn whose layer is gone what it needs', async () => {
    const { project, tell } = await shellProject(FILES, { settings });
    await tell('echo two > schema');
    await project.plank('gc');
    expect(await project.plank('exec', '--', 'cat gen/client')).toBe('two\n');
  });

  test("a project's own needs trust to run unconfined", async () => {
    const { project, runs } = await shellProject(FILES, { settings });
    expect((await project.run(['exec', '--no-sandbox', '--', 'true'])).stderr).toContain('Skipped until you trust');
    expect(runs()).toBe(0);
    await project.plank('trust', '--yes');
    expect(await project.plank('exec', '--no-sandbox', '--', 'cat gen/client')).toBe('one\n');
  });

  test('is inferred for npm, downloads nothing twice, and leaves a project that works', async () => {
    const manifest = { name: 'word', version: '1.0.0' };
    const source = createProject(
      { 'package/package.json': JSON.stringify(manifest), 'package/index.js': '' },
      { git: false },
    );
    const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: source.root });
    let downloads = 0;
    const registry = createServer(({ url, headers }, response) => {
      const versions = { '1.0.0': { ...manifest, dist: { tarball: `http://${headers.host}/word.tgz` } } };
      if (!url.endsWith('.tgz'))
        return response.end(JSON.stringify({ ...manifest, versions, 'dist-tags': { latest: '1.0.0' } }));
      downloads++;
      response.end(tarball);
    });
    await once(registry.listen(0, '127.0.0.1').unref(), 'listening');
    const host = `127.0.0.1:${registry.address().port}`;
    const { project, tell } = await shellProject({ 'package.json': '{}' });
    writeHome(project, '.npmrc', `registry=http://${host}/\naudit=false\nupdate-notifier=false\n`);
    const check = `node -e "require('word')"`;
    expect((await tell('npm install word', '--check', check, '--allow-host', host)).exitCode).toBe(0);
    expect(downloads).toBe(1);
    expect((await tell('touch other', '--check', check, '--apply', '--setup')).exitCode).toBe(0);
    execFileSync('sh', ['-c', check], { cwd: project.root });

    // The project declares the package and lacks it, and the turn's own install is gone by the time of the apply.
    rmSync(project.path('node_modules/word'), { recursive: true });
    expect((await tell('npm install; touch more', '--check', check, '--allow-host', host)).exitCode).toBe(0);
    await project.plank('gc');
    await project.plank('apply', '--setup');
    registry.close();
    execFileSync('sh', ['-c', check], { cwd: project.root });
  });

  describeInTerminal('on a terminal', () => {
    test('is offered after an apply, even with --yes, and in a new worktree', async () => {
      const { project, tell } = await shellProject(FILES, { settings });
      await tell('echo two > schema');
      const terminal = await openTerminal(project, { width: 200 });
      terminal.send('plank apply --yes; plank new --worktree side; echo end$?');
      await terminal.sees(/Run `.*` in .*project, outside the sandbox/);
      terminal.send('y');
      await terminal.sees(/Run `.*` in .*worktrees\/side, outside/);
      terminal.send('y');
      await terminal.sees('end0');
      expect(project.read('gen/client')).toBe('two\n');
      expect(project.read('.plank/worktrees/side/gen/client')).toBe('one\n');
    });
  });
});

describe('the setup that is inferred', () => {
  const NEEDS = '{"dependencies": {"a": "1"}}';
  const PYPROJECT = '[project]\nname = "a"\ndependencies = []\n';
  async function inferred(files, pending, output = []) {
    const workspace = new Workspace(createProject(files, { git: false }).root, memoryBlobs());
    for (const [path, text] of Object.entries(pending))
      await workspace.write(path, { bytes: Buffer.from(text), mode: FILE });
    return (await findSetup(workspace, { configured: undefined, output }))?.command;
  }

  test.each([
    [{ 'package-lock.json': '{}' }, { 'package.json': NEEDS }, /^npm install [^&]*fund$/],
    [{}, { 'web/package.json': `\ufeff${NEEDS}` }, /^\(cd \.\/web && npm install .*--no-package-lock\)$/],
    [{ 'pnpm-lock.yaml': '' }, { 'apps/a/package.json': NEEDS, 'apps/b/package.json': NEEDS }, /^pnpm install [^&]*$/],
    [{ 'package.json': NEEDS, 'yarn.lock': '' }, { 'yarn.lock': 'a' }, /^yarn install$/],
    [{ 'uv.lock': '' }, { 'pyproject.toml': PYPROJECT }, /^uv sync/],
    [{ 'poetry.lock': '' }, { 'pyproject.toml': PYPROJECT }, /^poetry install$/],
    [
      { 'venv/pyvenv.cfg': '', 'venv/bin/pip': '' },
      { 'requirements/dev.txt': 'a' },
      /^venv\/bin\/python -m pip install -r requirements\/dev\.txt$/,
    ],
    [
      { '.venv/pyvenv.cfg': '' },
      { 'pyproject.toml': PYPROJECT },
      /^uv pip install --python \.venv\/bin\/python -e \.$/,
    ],
  ])('for %j with %j pending', async (files, pending, command) =>
    expect(await inferred(files, pending)).toMatch(command),
  );

  test.each([
    [{ 'package.json': NEEDS }, { 'package.json': '{"scripts": {"test": "x"},\r\n "dependencies": {"a": "1"}}' }],
    [
      { 'pyproject.toml': PYPROJECT },
      { 'pyproject.toml': `${PYPROJECT}\n[tool.ruff]\nline-length = 100\n`.replaceAll('\n', '\r\n') },
    ],
    [{ 'requirements.txt': 'a\n' }, { 'requirements.txt': '\ufeff# Needed\r\n\r\na\r\n' }],
    [{}, { 'src/a.js': 'a' }],
    [{ 'package-lock.json': '{}' }, { 'test/fixtures/app/package.json': NEEDS }],
  ])('is none for %j with %j pending', async (files, pending) =>
    expect(await inferred(files, pending)).toBeUndefined(),
  );

  test('installs what the turn has installed where the project has nothing', async () => {
    expect(await inferred({ 'requirements.txt': 'a' }, {}, ['.venv'])).toMatch(/^python3 -m venv \.venv && /);
    expect(await inferred({ 'package.json': NEEDS, 'node_modules/a': '' }, {}, ['node_modules'])).toBeUndefined();
  });
});

describe("setup's inputs", () => {
  const PREPARES = '{"scripts": {"prepare": "tsc"}}';
  async function setupOf(configured, files, output = []) {
    return findSetup(new Workspace(createProject(files).root, memoryBlobs()), { configured, output });
  }

  test.each([
    ['npm ci', { 'package.json': '{"workspaces": ["p/*"]}', 'p/a/package.json': PREPARES }],
    ['pnpm install', { 'pnpm-workspace.yaml': '', 'p/a/package.json': PREPARES }],
    ['npm ci --prefix=web', { 'web/package.json': PREPARES }],
    ['uv sync', { 'pyproject.toml': '[tool.uv.sources]\na = { path = "libs/a" }\n' }],
    ['uv sync --no-editable', { 'pyproject.toml': '' }],
    ['pip install -r requirements.txt', { 'requirements.txt': '\ufeff./libs/a\r\n' }],
    ['pip install -r requirements.txt', { 'requirements.txt': '-c pins.txt\n' }],
    ['pip install -r deps.txt', { 'deps.txt': 'a\n' }],
  ])('may be any file for %s with %j', async (command, files) =>
    expect(await setupOf(command, files)).toMatchObject({ command, packages: undefined }),
  );

  test("include the manifests of a monorepo's members", async () => {
    const files = { 'package.json': '{"workspaces": ["p/*"]}', 'p/a/package.json': '{}' };
    expect((await setupOf('npm ci', files)).packages).toEqual(['', 'p/a']);
  });

  test('call for an install where a virtual environment lacks a requirement', async () => {
    const venv = { 'venv/pyvenv.cfg': '', 'venv/lib/python3/site-packages/a_b-1.0.dist-info/RECORD': '' };
    const requiring = (text) => setupOf(undefined, { ...venv, 'requirements.txt': text }, ['venv']);
    expect(await requiring('A-b[x]>=1\r\n# c\r\nd ; os_name == "nt"\r\n')).toBeUndefined();
    expect(await requiring('a.b\r\nc==1\r\n')).toMatchObject({ isMissing: true });
  });
});
