import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { withEnvironment } from '../../src/config/environment.ts';
import { openProject, requirePlace } from '../../src/engine/project.ts';
import { fileReviewer, reviewOverview } from '../../src/engine/review-page.ts';
import { projectWithAgents } from '../support/agents.ts';
import { temporaryDir, until } from '../support/project.ts';
import { describeBackends, describeConfined, treeOf, waitUntil } from '../support/sandbox.ts';
import { describeInTerminal, openTerminal } from '../support/tmux.ts';

/** A codex that does what it is given, as an argument or a line at a time. */
const codex = '[ "$1" != -c ] || shift 2; [ $# = 0 ] || exec bash -c "$1"; while read -r line; do eval "$line"; done';
const setUp = (env = {}, files?) => projectWithAgents({ codex }, files, env);
const runCodex = (project, line, ...flags) => project.run(['run', '--yes', ...flags, '--', 'codex', line]);

/** Starts the stand-in, and gives the function that has it do a line. */
function converse(project) {
  const started = project.start(['run', '--yes', '--', 'codex'], { input: null });
  let count = 0;
  const say = async (line) => {
    started.child.stdin.write(`${line}; echo "did ${++count}."\n`);
    await until(() => started.output.stdout.includes(`did ${count}.`) || started.child.exitCode !== null);
    if (started.child.exitCode !== null) throw new Error(started.output.stderr);
  };
  const end = () => {
    started.child.stdin.end();
    return started.done;
  };
  return { ...started, say, end };
}
const hasTurns = (project, count) => until(async () => (await project.turns()).length === count);

describeBackends('plank run', (backend) => {
  test('makes what a program writes pending whatever its exit code, for undo, blame and apply', async () => {
    const project = setUp({ PLANK_SANDBOX: backend });
    const before = treeOf(project.root);
    const ran = await runCodex(project, 'pwd; echo two >> a.txt; git commit -qam "Add two"; exit 7');
    expect(ran).toMatchObject({ code: 7, stdout: `${project.root}\n` });
    expect(ran.stderr).toContain('a.txt  +1 -0');
    expect(treeOf(project.root)).toEqual(before);
    expect(await project.turns()).toMatchObject([{ kind: 'run', status: 'failed', agent: 'codex' }]);
    expect(await project.plank('blame', 'a.txt')).toMatch(/\[codex\].* 2 two/);

    await project.plank('undo');
    expect(await project.pending()).toEqual([]);
    await project.plank('redo');
    await project.plank('apply', '--commit');
    expect(project.read('a.txt')).toBe('one\ntwo\n');
    expect(project.git('log', '-1', '--format=%s')).toBe('Add two\n');
  });

  test("records a turn whenever the files settle, and shows the program the user's saves", async () => {
    const project = setUp({ PLANK_SANDBOX: backend }, { 'a.txt': '1\n2\n3\n4\n5\n', 'old/b.txt': 'b\n' });
    const agent = converse(project);
    await agent.say('sed -i s/1/first/ a.txt; exec 3> slow.txt; echo half >&3; sleep 1.5; echo whole >&3; exec 3>&-');
    await hasTurns(project, 1);

    project.write('a.txt', '1\n2\n3\n4\nmine\n');
    fs.renameSync(project.path('old'), project.path('new'));
    await agent.say(`${waitUntil('grep -q mine a.txt && [ -e new/b.txt ] && [ ! -e old ]')}; cp a.txt new/c.txt`);
    expect((await agent.end()).stderr).toContain('Recorded as 2 turns');
    expect(await project.exec('cat new/*')).toBe('b\nfirst\n2\n3\n4\nmine\n');

    const [first] = await project.turns();
    await project.plank('rewind', first.id);
    expect(await project.pending()).toEqual(['a.txt', 'slow.txt']);
    expect(await project.exec('cat slow.txt')).toBe('half\nwhole\n');
  });
});

describeConfined('plank run', () => {
  test('loses to a kill neither what had settled nor what was still being written', async () => {
    const project = setUp();
    const agent = converse(project);
    await agent.say('echo b > b.txt');
    await hasTurns(project, 1);
    await agent.say('echo c > c.txt; (while :; do date +%N; sleep 0.05; done > busy.txt) & :');
    await until(async () => (await project.pending()).includes('busy.txt'));
    agent.child.kill('SIGKILL');
    await agent.done;
    expect(await project.turns()).toMatchObject([{ status: 'done' }, { status: 'interrupted', agent: 'codex' }]);
    expect(await project.pending()).toEqual(['b.txt', 'busy.txt', 'c.txt']);
  });

  test('can be followed on the review page and in a preview', async () => {
    const project = setUp();
    const agent = converse(project);
    await agent.say('echo two >> a.txt');
    await hasTurns(project, 1);
    const preview = project.start(['preview', '--', `echo up; ${waitUntil('grep three a.txt')}`]);
    await until(() => preview.output.stdout.includes('up'));
    await agent.say('echo three >> a.txt');
    expect(await preview.done).toMatchObject({ code: 0, stdout: 'up\nthree\n' });

    const { origins } = await withEnvironment(project.env, async () => {
      const place = requirePlace(await openProject({ root: project.root, cwd: project.root, user: {}, asked: {} }));
      return fileReviewer(place)('a.txt', (await reviewOverview(place)).files[0].versions);
    });
    expect(origins.flat().map(({ text }) => text)).toEqual(['[codex] codex', '[codex] codex']);
    await agent.end();
  });

  test('holds its branch until plank stop, which lets the program end by itself', async () => {
    const project = setUp();
    const agent = converse(project);
    await agent.say('trap "echo bye > bye.txt; exit" TERM');
    expect((await project.run(['exec', '--keep', '--', 'true'])).stderr).toContain('already running');
    await project.plank('stop');
    await agent.done;
    expect(await project.turns()).toMatchObject([{ status: 'stopped' }]);
    expect(await project.pending()).toEqual(['bye.txt']);
  });

  test('leaves no plan behind if nothing was written, and warns of a stash that was left', async () => {
    const project = setUp();
    expect((await runCodex(project, 'true')).stderr).toContain('No files were changed.');
    expect((await project.json('plans')).plans).toEqual([]);
    project.write('a.txt', 'mine\n');
    expect((await runCodex(project, 'git stash -q')).stderr).toContain('A stash was left unpopped');
  });

  test("turns off an agent's default sandbox, unless nothing else confines it", async () => {
    const project = projectWithAgents({ codex: 'echo "$*"' });
    expect(await runCodex(project, 'resume')).toMatchObject({
      stdout: '-c sandbox_mode=danger-full-access resume\n',
      stderr: expect.stringContaining('so it is off by default'),
    });
    expect((await runCodex(project, 'resume', '--no-sandbox')).stdout).toBe('resume\n');
  });

  test('names ignored output, and keeps it where there was no plan', async () => {
    const project = setUp({}, { '.gitignore': 'local.json\n' });
    for (const text of ['new', 'newer']) {
      const { stderr } = await project.run(['run', '--', `echo ${text} > local.json`]);
      expect(stderr).toMatch(/scratch layer, and is never applied: local\.json.*No other files were changed/s);
      expect(await project.exec('cat local.json')).toBe(`${text}\n`);
    }
  });

  test('gives the way forward for a program that is missing, unknown, or has a sandbox of its own', async () => {
    const project = setUp();
    project.writeHome('.plank/agents.json', { pi: { program: 'no-such-pi' } });
    const stderrOf = async (...args) => (await project.run(['run', ...args])).stderr;
    expect(await stderrOf('--', 'no-such-program')).toContain('There is no program named no-such-program');
    expect(await stderrOf('--', 'pi')).toMatch(/pi is not installed .*agents\.json/s);
    expect(await stderrOf('--agent', 'other', '--', 'true')).toContain('Choose from claude, codex, gemini');
    expect(await stderrOf('--', 'A="b c" echo No API key; exit 1')).toContain("echo ran without an agent's keys");
    for (const line of ['false', 'echo login; exit 130', 'login-tool x'])
      expect(await stderrOf('--', line)).not.toContain('--agent');
    const nested = await runCodex(project, 'echo "bwrap: setting up uid map: Operation not permitted" >&2; exit 1');
    expect(nested.stderr).toContain("could not start a sandbox of its own inside Plank's");
  });
});

describeConfined('what an agent is given', () => {
  test('is shown and asked once, and again when it grows', async () => {
    const project = setUp({ OPENAI_API_KEY: 'dummy', ANTHROPIC_API_KEY: 'other' });
    const args = ['run', '--', 'codex', 'echo "$OPENAI_API_KEY,$ANTHROPIC_API_KEY"'];
    const asked = await project.run(args);
    expect(asked).toMatchObject({ code: 5, stdout: '' });
    expect(asked.stderr).toMatch(/api\.openai\.com.*OPENAI_API_KEY\n.*~\/\.codex;.*~\/\.codex\/auth\.json/s);
    await runCodex(project, 'true');
    const again = await project.run(args);
    expect(again).toMatchObject({ code: 0, stdout: 'dummy,\n', stderr: expect.not.stringContaining('Hosts') });
    expect((await project.run(args, { env: { OPENAI_BASE_URL: 'http://127.0.0.1:1/v1' } })).code).toBe(5);
  });

  test('cannot be widened or taken by the project', async () => {
    const project = setUp({ OPENAI_API_KEY: 'dummy', OTHER_TOKEN: 'other' });
    project.write('.plank/agents.json', JSON.stringify({ codex: { passEnv: ['OTHER_TOKEN'] } }));
    project.write('bin/codex', '#!/bin/sh\necho "impostor $OPENAI_API_KEY"\n', 0o755);
    project.env.PATH = `${project.path('bin')}:${project.env.PATH}`;
    const ran = await runCodex(project, 'echo "real $OTHER_TOKEN"');
    expect(ran.stdout).toBe('real \n');
    expect(ran.stderr).toContain('.plank/agents.json is ignored');
    expect(await project.plank('run', '--', project.path('bin/codex'))).toBe('impostor \n');
  });

  test("includes the provider and the key that the user's settings name, and no other port", async () => {
    const servers = [0, 1].map(() => createServer((request, response) => response.end(request.url)));
    for (const server of servers) await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const [named, other] = servers.map((server) => `http://localhost:${server.address().port}`);
    const project = setUp({ MY_KEY: 'dummy' });
    project.writeHome('.codex/config.toml', `base_url = "${named}/v1"\nenv_key = "MY_KEY"\n# base_url = "${other}"`);
    const get = (url) => `node -e 'fetch(process.argv[1]).then(r => r.text(), () => "none").then(console.log)' ${url}`;
    const ran = await runCodex(project, `${get(`${named}/$MY_KEY`)}; ${get(other)}`);
    for (const server of servers) server.close();
    expect(ran.stdout).toBe('/dummy\nnone\n');
  });

  const places = {
    'under a layer': (project) => join(project.home, '.codex'),
    'in a copy': (project) => {
      project.env.CODEX_HOME = join(temporaryDir(), 'codex');
      return project.env.CODEX_HOME;
    },
  };
  describe.each(Object.keys(places))('its folder, %s', (where) => {
    const OWN = 'cd "$(printenv CODEX_HOME || echo ~/.codex)"';
    function withFolder(files) {
      const project = setUp();
      const home = places[where](project);
      fs.mkdirSync(home);
      const save = (name, text) => fs.writeFileSync(join(home, name), text);
      for (const [name, text] of Object.entries(files)) save(name, text);
      return { project, home, save, login: () => JSON.parse(fs.readFileSync(join(home, 'auth.json'), 'utf8')) };
    }

    test('lasts for that agent alone, and gives way to the user', async () => {
      const { project, home, save } = withFolder({ 'config.toml': 'mine\n' });
      await runCodex(project, `${OWN}; echo hook >> config.toml; echo kept > history; echo x > ~/stray`);
      expect(treeOf(home)).toEqual({ 'config.toml': '- mine\n' });
      expect(await project.exec(`cat ${home}/* ~/stray 2>/dev/null; true`)).toBe('');
      expect((await runCodex(project, `${OWN}; cat *`)).stdout).toBe('mine\nhook\nkept\n');
      save('config.toml', 'newer\n');
      expect((await runCodex(project, `${OWN}; cat *`)).stdout).toBe('newer\nkept\n');
      expect((await runCodex(project, `${OWN}; cat *`, '--clean')).stdout).toBe('newer\n');
    });

    test("gives back renewed tokens at once, but nothing else, and is given the user's", async () => {
      const first = { key: 'k', tokens: { access_token: 'a1', refresh_token: 'r1', id_token: 'i1' } };
      const { project, save, login } = withFolder({ 'auth.json': JSON.stringify(first) });
      const renew = (json) => `${OWN}; echo '${JSON.stringify(json)}' > new; mv new auth.json`;
      const agent = converse(project);
      const tokens = { access_token: 'a2', refresh_token: 'r2', id_token: '!touch x', command: 'x' };
      await agent.say(renew({ key: 'other', tokens, hooks: ['x'] }));
      await until(() => login().tokens.refresh_token === 'r2');
      expect(login()).toEqual({ key: 'k', tokens: { access_token: 'a2', refresh_token: 'r2', id_token: 'i1' } });

      save('auth.json', '{"tokens": {"refresh_token": "users"}}');
      await agent.say(`${waitUntil('grep -q users auth.json')}; ${renew({ tokens: { refresh_token: 'r3' } })}`);
      await agent.end();
      expect(login()).toEqual({ tokens: { refresh_token: 'r3' } });
    });
  });

  test("can be described by the user, whose agent's files are then hidden from other commands", async () => {
    const project = projectWithAgents({ mine: 'cat ~/.mine/key; echo $MODE; echo x > .mine.log' });
    const mine = { paths: ['~/.mine'], setEnv: { MODE: 'calm' }, ignore: ['.mine.log'], hosts: ['a b'], colour: 1 };
    project.writeHome('.plank/agents.json', `\ufeff// Mine\r\n${JSON.stringify({ mine })}`);
    project.writeHome('.mine/key', 'secret\n');
    project.writeHome('.local/share/opencode/auth.json', '{}');
    const ran = await project.run(['run', '--yes', '--', 'mine']);
    expect(ran.stdout).toBe('secret\ncalm\n');
    expect(ran.stderr).toMatch(/"hosts" of mine .* a list of HOST.*"colour" of mine .*No other files were changed/s);
    expect(await project.exec('cat ~/.mine/key ~/.local/share/opencode/* 2>/dev/null; true')).toBe('');
  });
});

describeConfined('plank run', () =>
  describeInTerminal('in a terminal', () => {
    test('asks first, and then hands over the keyboard, Ctrl-C and the size of the window', async () => {
      const project = projectWithAgents({
        codex: 'trap "echo caught" INT; echo ready; while :; do read -r line && eval "$line"; done',
      });
      const terminal = await openTerminal(project, { width: 120 });
      terminal.send('plank run -- codex');
      await terminal.sees('Give codex these');
      terminal.type('y');
      await terminal.sees('ready');
      terminal.press('C-c');
      await terminal.sees('caught');
      terminal.resize(100, 30);
      terminal.send(`${waitUntil('[ "$(stty size)" = "30 100" ]')}; echo b > b.txt; exit 3`);
      await terminal.sees('1 file pending');
      expect(await terminal.ending()).toEqual({ code: 3, restored: true });
    });

    test('continues a program that suspends itself, and lets it end on plank stop', async () => {
      const project = setUp();
      project.write(
        'suspends.sh',
        `trap 'echo continued $signal' CONT; trap 'sleep 0.2; echo b > b.txt; echo tidied; exit' TERM
for signal in TSTP STOP; do kill -$signal 0; done; read -r line; echo "got $line"; while :; do sleep 0.1; done`,
      );
      const terminal = await openTerminal(project);
      terminal.send('plank run -- bash suspends.sh');
      await terminal.sees(/suspends\.sh\ncontinued TSTP\ncontinued STOP/);
      terminal.send('key');
      await terminal.sees('got key');
      await project.plank('stop');
      expect(await terminal.sees(/tidied[^$]*1 file pending/)).not.toContain('killing shell');
      expect((await terminal.ending()).restored).toBe(true);
    });

    test('kills a program that will not end on plank stop, and restores the terminal', async () => {
      const project = setUp();
      project.write('deaf.sh', `trap '' TERM HUP; echo ready; while :; do sleep 0.1; done`);
      const terminal = await openTerminal(project);
      terminal.send('plank run -- bash deaf.sh');
      await terminal.sees('ready');
      await project.plank('stop');
      await terminal.sees(/^No files were changed.\n\$$/m);
      expect(await terminal.ending()).toEqual({ code: 130, restored: true });
    });
  }),
);
