import { execFile, execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { openProject } from '../../src/library/index.ts';
import { call } from '../support/plan.ts';
import { createProject, REPOSITORY, temporaryDir, until } from '../support/project.ts';
import { describeConfined } from '../support/sandbox.ts';
import { startModel } from '../support/server.ts';

async function open(files, script = [], options = {}) {
  const [disk, model, home] = [createProject(files, { git: false }), await startModel(script), temporaryDir()];
  const env = { PATH: process.env.PATH, HOME: disk.home, OPENAI_API_KEY: 'dummy' };
  const chosen = { provider: 'openai', name: 'scripted', baseUrl: model.url };
  return { disk, model, home, project: await openProject(disk.root, { home, env, model: chosen, ...options }) };
}

const kinds = (changes) => Object.fromEntries(changes.map(({ path, change }) => [path, change]));

test('two projects at once keep to their own homes and environments', async () => {
  const before = { ...process.env };
  const write = (text) => [call('write', { path: 'a.txt', content: text }), 'Done.'];
  const [one, two] = [await open({}, write('one')), await open({}, write('two'))];
  await Promise.all([one.project.tell('First'), two.project.tell('Second')]);
  expect(await one.project.plans()).toMatchObject([{ name: 'first', current: true }]);
  expect(await two.project.diff()).toMatchObject([{ path: 'a.txt', patch: expect.stringContaining('+two') }]);
  for (const { home } of [one, two]) expect(fs.readdirSync(join(home, 'state/plank/projects'))).toHaveLength(1);
  expect({ ...process.env }).toEqual(before);
});

test('a turn and an apply run setup in the project only when asked to', async () => {
  const write = (path) => [call('write', { path, content: 'x' }), 'Done.'];
  const files = { '.plank/settings.json': '{"setup": "echo ran >> log"}' };
  const { project, disk } = await open(files, [...write('a'), ...write('b'), ...write('c')], { confirm: () => true });
  await project.tell('One', { apply: true });
  expect([disk.exists('a'), disk.exists('log')]).toEqual([true, false]);
  await project.tell('Two', { apply: true, setup: true });
  await project.tell('Three');
  await project.apply({ setup: true });
  expect(disk.read('log')).toBe('ran\nran\n');
});

test('a forced stop from a terminal ends the turn, and not the program that runs it', async () => {
  const { project, disk, home, model } = await open({}, [{ hang: true }]);
  const turn = project.tell('Wait');
  await until(() => model.requests.length === 1);
  const env = { PLANK_HOME: home, XDG_STATE_HOME: join(home, 'state') };
  expect(await disk.run(['stop', '--force'], { env })).toMatchObject({ code: 0 });
  expect(await turn).toMatchObject({ status: 'stopped' });
});

test('a signal interrupts a turn and keeps its steps, and so does a listener that throws', async () => {
  const write = (path) => call('write', { path, content: 'x' });
  const { project } = await open({}, [write('a'), write('b')]);
  const stop = new AbortController();
  const onEvent = ({ type }) => type === 'tool.finished' && stop.abort();
  expect(await project.tell('Go', { signal: stop.signal, onEvent })).toMatchObject({ status: 'interrupted' });
  const throwing = ({ type }) => {
    if (type === 'tool.finished') throw new Error('Mine');
  };
  await expect(project.tell('Go on', { onEvent: throwing })).rejects.toThrow('Mine');
  expect(kinds((await project.status()).changes)).toEqual({ a: 'added', b: 'added' });
  expect(await project.reject({ paths: [] })).toEqual([]);
  expect(await project.reject({ paths: ['a'] })).toEqual(['a']);
});

test('errors and reasons name options, and no flag or command', async () => {
  const { project, disk, home } = await open({ 'a.txt': 'a\n' }, [call('read', { path: 'a.txt' })]);
  expect((await project.tell('Go', { maxSteps: 1 })).reason).toBe('The turn reached its limit of 1 step (maxSteps).');
  await project.edit('Change a', ({ writeFileSync }) => writeFileSync('a.txt', 'ours\n'));
  disk.write('a.txt', 'theirs\n');
  await expect(project.apply()).rejects.toMatchObject({ kind: 'conflict', next: undefined });
  const keyless = await openProject(disk.root, { home, env: {}, model: { provider: 'anthropic', name: 'claude' } });
  await expect(keyless.chat('Hello')).rejects.toMatchObject({ next: expect.stringContaining('model.apiKey') });
  await expect(openProject(disk.root, { model: { provider: 'nope' } })).rejects.toThrow(
    'model.provider must be one of',
  );
  await project.edit('Add a file', ({ writeFileSync }) => writeFileSync('--model.txt', 'ours\n'));
  disk.write('--model.txt', 'theirs\n');
  await expect(project.apply({ paths: ['--model.txt'] })).rejects.toThrow(/^--model\.txt changed on disk/);
});

test.each(['openai', 'anthropic'])(
  'a request to %s has the custom headers of the given environment',
  async (provider) => {
    const name = `${provider.toUpperCase()}_CUSTOM_HEADERS`;
    const server = await startModel(['Hello.'], { format: provider });
    const model = { provider, name: 'scripted', baseUrl: server.url, apiKey: 'dummy' };
    const { project } = await open({}, [], { env: { [name]: 'X-Team: a: b\r\nX-Other: c' }, model });
    process.env[name] = 'X-Process: 1\nX-Team: process';
    await project.chat('Hi').finally(() => delete process.env[name]);
    expect(server.headers[0]).toMatchObject({ 'x-team': 'a: b', 'x-other': 'c', authorization: 'Bearer dummy' });
    expect(server.headers[0]).not.toHaveProperty('x-process');
  },
);

describeConfined('commands', () => {
  test('see the home and the environment that were given, in exec and in a turn, and leave both alone', async () => {
    const command = 'echo "$GIVEN/$JEST_WORKER_ID/$(cat ~/note)"; echo changed > ~/note';
    const HOME = temporaryDir();
    fs.writeFileSync(join(HOME, 'note'), 'mine');
    const env = { PATH: process.env.PATH, HOME, GIVEN: 'given' };
    const [one, two] = [await open({}, [], { env }), await open({}, [call('bash', { command }), 'Done.'], { env })];
    for (const { home } of [one, two]) fs.writeFileSync(join(home, 'sandbox.json'), '{"readablePaths": ["~/note"]}');
    const [ran] = await Promise.all([one.project.exec(command), two.project.tell('Look')]);
    expect(ran.stdout).toBe('given//mine\n');
    expect(two.model.requests[1].messages.at(-1).content).toContain('given//mine');
    expect([fs.readdirSync(HOME), fs.readFileSync(join(HOME, 'note'), 'utf8')]).toEqual([['note'], 'mine']);
  });

  test("keep a secret on the command line out of the turn's summary", async () => {
    const secret = 'k7Qz2mVx9Lp4Rt8Wn3Yb';
    const { project, home } = await open({}, [], { env: { PATH: process.env.PATH, SHOP_TOKEN: secret } });
    await project.exec(`echo a > a.txt # ${secret}`, { keep: true });
    const { turn } = await project.status();
    const [store] = fs
      .readdirSync(home, { recursive: true })
      .filter((path) => path.endsWith('/HEAD') && !path.includes('logs'));
    const subject = execFileSync('git', ['--git-dir', join(home, store, '..'), 'log', '-1', '--format=%s', turn], {
      encoding: 'utf8',
    });
    expect(subject).toContain('a.txt # plank-redacted');
  });
});

describe('the workspace as fs', () => {
  const FILES = {
    'a.txt': 'a',
    'same.txt': 's',
    'd/b.txt': 'b',
    'd/e/c.txt': 'c',
    'f/g/h.txt': 'h',
    'r/s/t.txt': 't',
    'run.sh': '',
  };

  /** What a codemod does, from `root`. */
  function codemod(files, root) {
    const at = (path) => join(root, path);
    files.appendFileSync(at('a.txt'), '+');
    files.writeFileSync(at('same.txt'), 's');
    files.renameSync(at('d'), at('moved'));
    files.rmSync(at('f'), { recursive: true });
    files.writeFileSync(at('f'), 'a file now');
    files.rmSync(at('r'), { recursive: true });
    files.mkdirSync(at('r/s'), { recursive: true });
    files.copyFileSync(at('moved/e/c.txt'), at('r/s/new.txt'));
    files.chmodSync(at('run.sh'), 0o755);
    files.symlinkSync('a.txt', at('link'));
  }

  function snapshot(root) {
    return fs
      .readdirSync(root, { recursive: true })
      .sort()
      .map((path) => {
        const stat = fs.lstatSync(join(root, path));
        return [
          path,
          stat.isSymbolicLink(),
          stat.isFile() && [stat.mode & 0o100, fs.readFileSync(join(root, path), 'utf8')],
        ];
      });
  }

  test('a codemod leaves pending what it would have done on disk', async () => {
    const [{ project, disk }, plain] = [await open(FILES), createProject(FILES, { git: false })];
    const before = snapshot(disk.root);
    const changes = await project.edit('Codemod', (files) => codemod(files, project.root));
    expect(kinds(changes)).not.toHaveProperty(['same.txt']);
    expect(snapshot(disk.root)).toEqual(before);
    await project.edit('Look', (files) => expect(files.readFileSync('link', 'utf8')).toBe('a+'));
    await project.apply();
    codemod(fs, plain.root);
    expect(snapshot(disk.root)).toEqual(snapshot(plain.root));
  });

  test('files are there on first use through links, promises, streams and recursive listings', async () => {
    const { project, disk } = await open({ 'x/y/deep.txt': 'deep', 'p/q.txt': 'q', 's/t.txt': 't', 'u/v/w.txt': 'w' });
    fs.symlinkSync('x/y', disk.path('short'));
    const changes = await project.edit('Look', async (files) => {
      expect(files.readFileSync('short/deep.txt', 'utf8')).toBe('deep');
      expect((await files.promises.stat('p/q.txt')).size).toBe(1);
      expect(String(await files.createReadStream('s/t.txt').toArray())).toBe('t');
      expect(files.readdirSync('u', { recursive: true }).sort()).toEqual(['v', 'v/w.txt']);
      await files.promises.cp('u', 'copy', { recursive: true });
    });
    expect(kinds(changes)).toEqual({ 'copy/v/w.txt': 'added' });
    expect((await project.diff())[0].patch).toContain('+w');
  });

  test("the user's save during a codemod is merged, not overwritten", async () => {
    const { project, disk } = await open({ 'a.txt': '1\n2\n3\n4\n5\n' });
    await project.edit('First line', (files) => {
      const text = files.readFileSync('a.txt', 'utf8');
      disk.write('a.txt', '1\n2\n3\n4\nfive\n');
      files.writeFileSync('a.txt', text.replace('1', 'one'));
    });
    await project.apply();
    expect(disk.read('a.txt')).toBe('one\n2\n3\n4\nfive\n');
  });

  test('hidden files and the outside are not there, and a codemod that fails keeps nothing', async () => {
    const { project } = await open({ '.env': 'KEY=1', 'a.txt': 'a' });
    await project.edit('Look', (files) => expect(files.readdirSync('.')).toEqual(['a.txt']));
    const writing = (path) =>
      project.edit('Write', (files) => {
        for (const one of ['a.txt', path]) files.writeFileSync(one, 'x');
      });
    await expect(writing('.env')).rejects.toThrow('.env is hidden');
    await expect(writing('../out.txt')).rejects.toMatchObject({ code: 'EACCES' });
    expect((await project.status()).changes).toEqual([]);
  });
});

describeConfined('the page on the library', () => {
  test("its examples compile strictly and run, outside the checkout, from the package's files alone", async () => {
    const app = temporaryDir();
    const pkg = JSON.parse(fs.readFileSync(join(REPOSITORY, 'package.json'), 'utf8'));
    for (const file of [...pkg.files, 'package.json'])
      fs.cpSync(join(REPOSITORY, file), join(app, 'node_modules/plank', file), { recursive: true });
    for (const name of [...Object.keys(pkg.dependencies), '@types/node']) {
      fs.mkdirSync(join(app, 'node_modules', name, '..'), { recursive: true });
      fs.symlinkSync(join(REPOSITORY, 'node_modules', name), join(app, 'node_modules', name));
    }
    const page = fs.readFileSync(join(REPOSITORY, 'docs/scripting.md'), 'utf8');
    const untouched = "if (process.listenerCount('unhandledRejection') > 0) throw new Error('A listener was added');";
    fs.writeFileSync(join(app, 'main.mts'), page.match(/(?<=^```ts\n).*?(?=^```)/gms).join('\n') + untouched);
    const flags = [
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2022',
      '--types',
      'node',
      '--skipLibCheck',
      'false',
    ];
    await promisify(execFile)(join(REPOSITORY, 'node_modules/.bin/tsc'), [...flags, 'main.mts'], { cwd: app }).catch(
      ({ stdout }) => Promise.reject(new Error(stdout)),
    );

    const fix = call('edit', {
      path: 'src/cart.js',
      old: 'sum += item.price;',
      new: 'sum += item.price * item.quantity;',
    });
    const model = await startModel([fix, 'Fixed.', 'Nothing.']);
    const shop = createProject({}, { env: { ...model.env, BOT_HOME: join(app, 'home') } });
    fs.cpSync(join(REPOSITORY, 'examples/shop'), shop.root, { recursive: true });
    const { stdout } = await promisify(execFile)(process.execPath, [join(app, 'main.mjs')], {
      cwd: shop.root,
      env: shop.env,
    });
    expect(stdout).toMatch(
      /^edit src\/cart\.js\ndone Fixed\.\nNothing\.\nsrc\/cart\.js \+1 -1\n.*'modified'.*again .*amount.*usage There is no plan/s,
    );
  });
});
