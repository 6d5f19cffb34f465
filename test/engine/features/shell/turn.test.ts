import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { call } from '../../../support/plan.ts';
import { createProject, until } from '../../../support/project.ts';
import {
  describeBackends,
  describeConfined,
  hasProgram,
  homeOf,
  isRunning,
  laidOut,
  waitUntil,
  writeHome,
} from '../../../support/sandbox.ts';
import { projectWithModel } from '../../../support/server.ts';
import { describeInTerminal, openTerminal } from '../../../support/tmux.ts';

const FILES = { '.gitignore': 'gen\n', a: 'a\n', 'pkg/web/t.sh': 'test -e t.sh\n' };
const bash = (command, more) => call('bash', { command, ...more });
const write = (path, content) => call('write', { path, content });
const results = (model) =>
  model.requests
    .at(-1)
    .messages.filter(({ role }) => role === 'tool')
    .map(({ content }) => content);
const pending = async (project) => (await project.json('status')).changes.map(({ path }) => path);

describeConfined("a turn's shell", () => {
  test("a stash and its pop under --apply lose neither the fix nor the user's work", async () => {
    const script = [write('fix', 'fix\n'), bash('git stash -u'), bash('git stash pop'), 'Done.'];
    const { project } = await projectWithModel(FILES, script);
    project.write('a', 'uncommitted\n');
    project.write('notes', 'untracked\n');
    await project.plank('tell', 'Go', '--apply');
    expect(['fix', 'a', 'notes'].map((path) => project.read(path))).toEqual(['fix\n', 'uncommitted\n', 'untracked\n']);
  });

  test('a file that the model has edited and stashed follows a checkout', async () => {
    const { project, model } = await projectWithModel(FILES, [
      call('edit', { path: 'a', old: 'second', new: 'fixed' }),
      bash('git stash -q'),
      bash('git checkout -q HEAD~'),
      bash('cat a; git checkout -q main'),
      bash('git stash pop -q; cat a'),
      'Done.',
    ]);
    project.write('a', 'second\n');
    project.git('commit', '-qam', 'Second');
    await project.plank('tell', 'Go');
    expect(results(model).slice(3)).toEqual([expect.stringMatching(/^a\n/), expect.stringMatching(/^fixed\n/)]);
  });

  test('a model that leaves a stash is told once, and then the user is, and nothing is applied', async () => {
    const script = [write('fix', 'fix\n'), bash('git stash -u'), 'Done.', 'Really done.'];
    const { project, model } = await projectWithModel(FILES, script);
    project.write('a', 'uncommitted\n');
    const { code, stderr } = await project.run(['tell', 'Go', '--apply', '--yes']);
    expect([code, model.requests.length, project.read('a')]).toEqual([4, 4, 'uncommitted\n']);
    expect(model.requests.at(-1).messages.at(-1).content).toContain('pop it');
    expect(stderr).toMatch(/Nothing was applied.*To get its changes back/s);

    model.push(write('more', 'more\n'), 'Done.');
    expect((await project.run(['tell', 'More', '--apply', '--yes'])).code).toBe(4);
    expect(project.read('a')).toBe('uncommitted\n');
  });

  test.each([
    ['a command', [bash(': > .gitignore'), 'Done.'], 1],
    ['a file tool in a later turn', ['Done.', call('edit', { path: '.gitignore', old: 'lib/', new: '' }), 'Done.'], 2],
  ])('what %s stops ignoring is checked and applied', async (_, rest, turns) => {
    const script = [bash('mkdir lib; echo code > lib/util.js'), ...rest];
    const { project } = await projectWithModel({ ...FILES, '.gitignore': 'lib/\n' }, script);
    if (turns === 2) await project.plank('tell', 'Write it');
    const { code, stderr } = await project.run(['tell', 'Go', '--check', 'cat lib/util.js', '--apply', '--yes']);
    expect([code, project.read('lib/util.js')]).toEqual([0, 'code\n']);
    expect(stderr).not.toContain('install it again');
  });

  test.each([
    ['', 4, /never applied.*~\/lib\/a/],
    ['sleep 600 &', 4, /passes only with what commands left behind.*~\/lib\/a/],
  ])('a check does not pass silently on a write to another project: %j', async (more, exitCode, note) => {
    const { project, model } = await projectWithModel(FILES, [bash(`echo new > ~/lib/a; ${more}`), 'Done.', 'Done.']);
    for (const name of ['lib/.git/HEAD', 'lib/a']) writeHome(project, name, 'real\n');
    writeHome(project, '.plank/sandbox.json', { readablePaths: ['~/lib'] });
    await project.plank('new');
    await project.plank('set-config', 'auto-debug-tries', '1');
    const { code, stderr } = await project.run(['tell', 'Go', '--check', 'grep new ~/lib/a', '--yes']);
    expect([code, stderr, results(model)[0]]).toEqual([
      exitCode,
      expect.stringMatching(note),
      expect.stringContaining('~/lib/a'),
    ]);
  });

  test('a background process is read and stopped, and the turn does not wait for another', async () => {
    const marker = `sleep 600.${process.pid}3`;
    const { project, model } = await projectWithModel(FILES, [
      bash(`${waitUntil('test -e b')}; cat b; touch /tmp/done; sleep 600`, { background: true }),
      write('b', 'from the tool\n'),
      bash(`${waitUntil('test -e /tmp/done')}; ${marker} &`),
      call('process', { id: 1, stop: true }),
      'Done.',
    ]);
    await project.plank('tell', 'Go');
    expect(results(model)[0]).toContain('process 1');
    expect(results(model)[3]).toMatch(/from the tool\n.*Process 1 is stopped/);
    expect(isRunning(marker)).toBe(false);
  });

  test('the file tools see ignored output, now and in the next turn, and a new branch starts with it', async () => {
    const { project, model } = await projectWithModel(FILES, [
      bash('echo generated > gen/api.ts; echo installed > gen/new.ts'),
      call('read', { path: 'gen/api.ts' }),
      call('search', { query: 'installed', glob: 'gen/**' }),
      'Done.',
      call('read', { path: 'gen/new.ts' }),
      call('edit', { path: 'gen/new.ts', old: 'installed', new: 'edited' }),
      bash('cat gen/new.ts'),
      'Done.',
    ]);
    project.write('gen/api.ts', 'stale\n');
    await project.plank('tell', 'Go');
    await project.plank('tell', 'Again');
    const seen = ['generated', 'gen/new.ts', 'installed', '', 'edited'];
    expect(results(model).slice(1)).toEqual(seen.map((text) => expect.stringContaining(text)));
    expect(results(model).join()).not.toContain('Tool error');

    await project.plank('clone', 'other');
    expect(await project.plank('exec', '--', 'cat gen/api.ts; echo changed > gen/api.ts')).toBe('generated\n');
    await project.plank('checkout', 'main');
    expect(await project.plank('exec', '--', 'cat gen/api.ts')).toBe('generated\n');
  });

  test('attempts and retry start with what their parent installed', async () => {
    const look = ({ messages }) => (messages.at(-1).role === 'tool' ? 'Done.' : bash('ls gen; touch gen/own b'));
    const { project, model } = await projectWithModel(FILES, look);
    await project.plank('exec', '--', 'mkdir gen; touch gen/module');
    await project.plank('tell', 'Go', '--attempts', '2');
    await project.plank('retry');
    const seen = model.requests.flatMap(({ messages }) =>
      messages.at(-1).role === 'tool' ? messages.at(-1).content : [],
    );
    expect(seen).toEqual(Array(3).fill(expect.stringMatching(/^module\n\[/)));
  });

  test("a check sees the workspace, not the turn's output or its /tmp, and leaves nothing", async () => {
    const script = [bash('mkdir gen; touch gen/built b /tmp/x'), 'Done.'];
    const { project } = await projectWithModel(FILES, script);
    await project.plank('tell', 'Go', '--check', 'test ! -e gen/built -a -e b -a ! -e /tmp/x && touch litter');
    expect(await pending(project)).toEqual(['b']);
  });

  test("a check runs where it was typed, the plan's own at the root, and --check-dir chooses", async () => {
    const { project } = await projectWithModel(FILES, () => 'Done.');
    const run = async (...args) => (await project.run(args, { cwd: project.path('pkg/web') })).code;
    expect(await run('tell', 'Go', '--check', 'sh t.sh')).toBe(0);
    expect(await run('debug', '--', 'sh t.sh')).toBe(0);
    expect(await run('tell', 'Go', '--check', 'test -d web', '--check-dir', '..')).toBe(0);
    expect(await run('tell', 'Go', '--check', 'true', '--check-dir', 'none')).toBe(2);
    await project.plank('set-config', 'check', 'test -d pkg');
    expect(await run('tell', 'Go')).toBe(0);
    expect(await run('subagent', 'Go')).toBe(0);
  });

  test('a chat runs commands with their writes dropped, and goes on where it may not', async () => {
    const script = [bash('echo x > b; cat a'), 'Seen.', bash('cat a'), 'Not seen.'];
    const { project, model } = await projectWithModel(FILES, script);
    await project.plank('chat', 'Look');
    expect(results(model)[0]).toMatch(/^a\n/);
    expect(await pending(project)).toEqual([]);
    await project.plank('set-config', 'auto-exec', 'false');
    expect(await project.plank('chat', 'Look again')).toContain('Not seen.');
    expect(results(model)[1]).toMatch(/^Tool error/);
  });

  test("a command's colour codes are left out for the user, and its other escapes are spelled out", async () => {
    const { project } = await projectWithModel(FILES, [bash('printf "\\033[32mpassed\\033[0m\\033[2J"'), 'Done.']);
    expect((await project.run(['tell', 'Go'])).stderr).toContain('\npassed\\x1b[2J');
  });

  test("npm installs from the user's own registry with only --allow-host, and keeps to their settings", async () => {
    const manifest = { name: '@team/word', version: '1.0.0', scripts: { install: 'exit 1' } };
    const source = createProject(
      { 'package/package.json': JSON.stringify(manifest), 'package/index.js': 'module.exports = "installed"' },
      { git: false },
    );
    const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: source.root });
    const logins = [];
    const registry = createServer(({ url, headers }, response) => {
      logins.push(headers.authorization);
      const versions = { '1.0.0': { ...manifest, dist: { tarball: `http://${headers.host}/word.tgz` } } };
      response.end(
        url.endsWith('.tgz') ? tarball : JSON.stringify({ ...manifest, versions, 'dist-tags': { latest: '1.0.0' } }),
      );
    });
    await once(registry.listen(0, '127.0.0.1').unref(), 'listening');
    const host = `127.0.0.1:${registry.address().port}`;
    const script = [bash('npm install @team/word'), bash(`node -p "require('@team/word')"`), 'Done.'];
    const { project, model } = await projectWithModel({ 'package.json': '{}' }, script);
    const settings = [
      `@team:registry=http://${host}/`,
      `//${host}/:_authToken=hidden`,
      'ignore-scripts=true',
      'audit=false',
      'update-notifier=false',
    ];
    writeHome(project, '.npmrc', settings.join('\n'));
    const home = homeOf(project);
    await project.plank('tell', 'Go', '--allow-host', host);
    registry.close();
    expect(results(model)[1]).toBe('installed');
    expect(await pending(project)).toEqual(['package-lock.json', 'package.json']);
    expect([homeOf(project), logins.filter(Boolean)]).toEqual([home, []]);
  });

  test('plan mode runs commands with their writes dropped', async () => {
    const script = [call('plan_mode'), bash('echo x > /tmp/x; touch b'), bash('cat /tmp/x; ls b'), 'My plan.'];
    const { project, model } = await projectWithModel(FILES, script);
    await project.plank('tell', 'Plan first');
    expect(results(model).slice(1)).toEqual(['[Dropped: b (added).]', expect.stringMatching(/\nx\nls: /)]);
    expect(await pending(project)).toEqual([]);
  });

  test('a subagent has what its parent built, and a shell that lasts', async () => {
    const { project, model } = await projectWithModel(FILES, [
      bash('mkdir gen; echo built > gen/out'),
      call('agent', { task: 'Copy it' }),
      bash('(sleep 0.1; cp gen/out b; touch /tmp/done) &'),
      bash(waitUntil('test -e /tmp/done')),
      'Copied.',
      bash('cat b'),
      'Done.',
    ]);
    await project.plank('tell', 'Go');
    expect(results(model).at(-1)).toBe('built');
  });

  test('read opens what the shell can, and nothing that is masked', async () => {
    const { project, model } = await projectWithModel(FILES);
    writeHome(project, 'lib/source.py', 'a library\n');
    writeHome(project, '.ssh/id', 'hidden-value');
    project.write('.env', 'hidden-value');
    fs.symlinkSync(project.path('.env'), join(project.home, 'link'));
    const paths = ['lib/source.py', '.ssh/id', 'link'].map((path) => join(project.home, path));
    model.push(...paths.map((path) => call('read', { path })), 'Done.');
    await project.plank('tell', 'Go', '--allow-read', project.home);
    expect(results(model)).toEqual([
      expect.stringContaining('a library'),
      ...Array(2).fill(expect.stringMatching(/^Tool error/)),
    ]);
  });

  test('a turn with no command starts no sandbox, and one with a command starts it while that is written', async () => {
    const { project, model } = await projectWithModel(FILES, [write('b', 'b\n'), 'Done.']);
    for (const name of ['bwrap', 'unshare']) {
      fs.mkdirSync(join(project.home, 'bin'), { recursive: true });
      fs.writeFileSync(join(project.home, 'bin', name), `#!/bin/sh\ntouch ${project.home}/started\nexit 1\n`, {
        mode: 0o755,
      });
    }
    project.env.PATH = `${project.home}/bin:${project.env.PATH}`;
    await project.plank('tell', 'Go');
    expect(fs.existsSync(join(project.home, 'started'))).toBe(false);
    model.push({ ...bash('true'), whileWriting: () => until(() => fs.existsSync(join(project.home, 'started'))) });
    expect(await project.run(['tell', 'Go'])).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('--no-sandbox'),
    });
  });

  describeBackends('a slow model', () => {
    async function afterACommand() {
      const { project, model } = await projectWithModel(FILES, [bash('true'), 'Done.']);
      const log = join(project.home, 'started');
      const real = execFileSync('sh', ['-c', 'command -v bwrap'], { encoding: 'utf8' }).trim();
      writeHome(project, 'bin/bwrap', `#!/bin/sh\necho $$ >> ${log}\nexec ${real} "$@"\n`);
      fs.chmodSync(join(project.home, 'bin/bwrap'), 0o755);
      project.env.PATH = `${project.home}/bin:${project.env.PATH}`;
      await project.plank('tell', 'Go');
      fs.rmSync(log);
      const state = join(project.home, '.local/state');
      const started = async () => {
        await until(() => fs.existsSync(log) && fs.readFileSync(log, 'utf8').endsWith('\n'));
        return Number.parseInt(fs.readFileSync(log, 'utf8'), 10);
      };
      return { project, model, started, state };
    }

    test('runs its command although the sandbox that was started for it has been killed', async () => {
      const { project, model, started } = await afterACommand();
      const kill = async () => {
        const pid = await started();
        await sleep(200);
        process.kill(pid, 'SIGKILL');
        await until(() => !fs.existsSync(`/proc/${pid}`));
      };
      model.push({ ...bash('echo fine'), whileThinking: kill }, 'Done.');
      await project.plank('tell', 'Go');
      expect(results(model).at(-1)).toBe('fine');
    });

    test('has a sandbox started for it, which ends with a turn that runs no command', async () => {
      const { project, model, started, state } = await afterACommand();
      model.push({ text: 'Done.', whileThinking: started });
      await project.plank('tell', 'Go');
      expect(fs.existsSync(`/proc/${await started()}`)).toBe(false);
      expect(fs.readdirSync(state, { recursive: true }).filter((path) => path.includes('sandbox/runs/'))).toEqual([]);
    });

    test.each(['before', 'after'])("is given the user's own build, made %s the layout, and told so", async (when) => {
      const { project, model, state } = await afterACommand();
      model.push(bash('echo old > gen'), 'Done.');
      await project.plank('tell', 'Go');
      const build = () => project.write('gen', 'new\n');
      if (when === 'before') build();
      const whileThinking = () => (when === 'before' ? sleep(200) : laidOut(state).then(build));
      model.push({ ...bash('cat gen'), whileThinking }, 'Done.');
      await project.plank('tell', 'Go');
      expect(results(model).at(-1)).toMatch(/^new\n.*The project's own gen changed/s);
    });

    test.each([false, true])(
      'finds what has changed since, and no new secret (in the home too: %s)',
      async (inHome) => {
        const { project, model, state } = await afterACommand();
        const meanwhile = () => {
          project.write('pkg/new', 'new\n');
          project.git('add', 'pkg');
          project.git('commit', '-qm', 'Meanwhile');
          project.write('pkg/.env', 'hidden-value');
          if (inHome) writeHome(project, '.ssh/id', 'hidden-value');
        };
        model.push({ ...write('b', 'b\n'), whileThinking: () => laidOut(state).then(meanwhile) });
        model.push(
          bash('cat b pkg/new pkg/.env ~/.ssh/id 2>/dev/null | grep -v stand-in; git log -1 --format=%s'),
          'Done.',
        );
        const { stderr } = await project.run(['tell', 'Go']);
        expect(results(model).at(-1)).toBe('b\nnew\nMeanwhile');
        expect(stderr).not.toContain('did not reach');
        expect(await pending(project)).toEqual(['b']);
      },
    );
  }, ['overlay']);

  (hasProgram('curl') ? describeInTerminal : describe.skip)('a host', () => {
    test('is asked about on a terminal, even with --yes, and refused off one', async () => {
      const server = createServer((_, response) => response.end('the page\n'))
        .listen(0, '127.0.0.1')
        .unref();
      await once(server, 'listening');
      const host = `127.0.0.1:${server.address().port}`;
      const get = `curl -fs --noproxy '' http://${host}`;
      const { project, model } = await projectWithModel(FILES, [bash(get), 'No.', bash(get), 'Yes.']);
      await project.plank('tell', 'Go', '--yes');
      expect(results(model)[0]).toContain(`--allow-host ${host}`);

      const terminal = await openTerminal(project, { width: 120 });
      const answer = async (question, key) => {
        await terminal.sees(question);
        await new Promise((resolve) => setTimeout(resolve, 600));
        terminal.type(key);
      };
      terminal.send('plank tell Go --yes');
      await answer(`reach ${host}`, 'y');
      await answer('from now on', 'n');
      expect((await terminal.ending()).code).toBe(0);
      expect(results(model)[1]).toBe('the page');

      terminal.send(`clear; plank exec -- "${get}"`);
      await answer(`reach ${host}`, 'y');
      await answer('from now on', 'y');
      await terminal.sees('the page');
      expect(await terminal.ending()).toEqual({ code: 0, restored: true });
      expect(await project.plank('exec', '--', get)).toBe('the page\n');
      server.close();
    });
  });
});
