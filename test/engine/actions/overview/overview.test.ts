import { createProject, temporaryDir, until } from '../../../support/project.ts';
import { heldReply } from '../../../support/repl.ts';
import { projectWithModel } from '../../../support/server.ts';
import { describeInTerminal, openTerminal } from '../../../support/tmux.ts';

const write = (path, content = `${path}\n`) => ({ calls: [['write', { path, content }]] });
const bash = (command) => ({ calls: [['bash', { command }]] });
const byName = async (project, ...flags) =>
  Object.fromEntries((await project.json('plans', ...flags)).plans.map((plan) => [plan.name, plan]));

test('plans gives each state, and its cache follows the plans and the project', async () => {
  const { project, model } = await projectWithModel({ 'other.txt': 'old\n' }, []);
  const tell = async (name, replies, ...flags) => {
    model.push(...replies);
    await project.plank('new', name);
    await project.run(['tell', `Work on ${name}`, ...flags]);
  };
  await tell('one', [write('a.txt', 'one\n'), 'Done. Shall I add tests too?'], '--check', 'true');
  await tell('two', [write('a.txt', 'two\n'), 'Done.']);
  await tell('unsure', ['There are two parsers. Which do you mean?']);
  await tell('rejected', [write('b.txt'), 'The Café is open.']);
  await project.plank('reject', '--all');
  await tell('busy', [{ hang: true }], '--bg');

  const plans = await byName(project);
  expect(plans).toMatchObject({
    one: {
      state: 'ready',
      model: expect.stringContaining('scripted'),
      check: { passed: true, outdated: false },
      size: { files: 1, added: 1, removed: 0 },
      conflictsWith: [{ plan: 'two', paths: ['a.txt'] }],
    },
    unsure: { state: 'needs-user', reason: 'Which do you mean?' },
    rejected: { state: 'idle', about: 'Work on rejected' },
    busy: { state: 'running', about: 'Work on busy', current: true },
  });
  expect(await byName(project)).toEqual(plans);
  expect(await project.plank('plans')).toMatch(
    /one +ready +1 file \+1 -0 +passed .* Work on one\n +Conflicts with two in a.txt/,
  );

  await project.plank('stop');
  project.write('other.txt', 'new\n');
  expect(await byName(project)).toMatchObject({ one: { check: { outdated: true } }, busy: { state: 'needs-user' } });
  await project.plank('apply', '--plan', 'one');
  expect(await byName(project)).toMatchObject({
    one: { state: 'idle' },
    two: { state: 'needs-user', reason: 'It has a conflict in a.txt.', conflictsWith: [] },
  });
  project.write('a.txt', 'two\n');
  expect((await byName(project)).two.state).toBe('idle');

  await project.plank('archive', 'rejected');
  const found = async (words) => Object.keys(await byName(project, '--search', words)).sort();
  expect(await found('CAFE\u0301 work')).toEqual(['rejected']);
  expect(await found('a.txt')).toEqual(['one', 'two']);
  expect(await found('parsers café')).toEqual([]);
  expect(await project.plank('plans', '--search', 'parsers')).toContain('answer: There are two parsers.');
});

test('a job that is refused a host and ends with a question needs the user', async () => {
  const fetch = (url) =>
    `node -e 'require("http").get({port: new URL(process.env.HTTP_PROXY).port, host: "127.0.0.1", path: "${url}"}, (r) => r.resume())'`;
  const { project, model } = await projectWithModel({}, []);
  const { origin, host } = new URL(Object.values(model.env).find((value) => value.startsWith('http')));
  model.push(write('a.txt'), bash(fetch(`${origin}/`)), 'May I reach it?');
  await project.plank('tell', '--bg', 'fetch it');
  await project.plank('wait');
  expect(await project.plank('ps')).toContain('needs you');
  expect((await byName(project)).fetch).toMatchObject({
    state: 'needs-user',
    reason: `It was refused ${host}. May I reach it?`,
  });
});

test('wait --all reports only open work, and --apply names what was pending before', async () => {
  const { project, model } = await projectWithModel({}, [write('a.txt'), 'Made a.']);
  await project.plank('tell', '--bg', 'make a');
  expect(await project.plank('wait', '--all')).toBe('Made a.\n');
  await project.plank('apply');
  expect(await project.plank('wait', '--all')).toBe('');
  model.push(write('b.txt'), 'Made b.');
  await project.plank('tell', '--bg', '--new', '--apply', 'make b');
  expect(await project.plank('wait', '--all')).toBe('Made b.\n');
  expect(await project.plank('wait', '--all')).toBe('');

  model.push(write('c.txt'), 'Made c.', write('d.txt'), 'Made d.');
  await project.plank('tell', 'make c');
  expect((await project.run(['tell', '--apply', 'make d'])).stderr).toMatch(
    /to be applied too: c.txt\n[\s\S]*Changed 1 file[\s\S]*Applied 2 files. That includes earlier work on c.txt./,
  );
});

test('pulling a name that two runs pushed makes the newer one current, and names both', async () => {
  const remote = temporaryDir();
  const person = createProject();
  person.git('init', '-q', '--bare', remote);
  for (const path of ['first.txt', 'second.txt']) {
    const { project } = await projectWithModel({}, [write(path), 'Done.']);
    await project.plank('new', 'fix-tests');
    await project.plank('tell', 'fix');
    await project.plank('push', remote);
  }
  const { stdout, stderr } = await person.run(['pull', remote, 'fix-tests']);
  expect(stdout).toMatch(
    /Pulled fix-tests:[\s\S]*Pulled fix-tests-\w{8}:|Pulled fix-tests-\w{8}:[\s\S]*Pulled fix-tests:/,
  );
  expect(stderr).toContain('2 plans were pushed as fix-tests');
  expect((await person.json('status')).changes).toMatchObject([{ path: 'second.txt' }]);
});

describeInTerminal('jobs in a terminal', () => {
  async function askingJob(script) {
    const { project, model } = await projectWithModel({}, script);
    await project.plank('new', 'asks');
    await project.plank('set-config', 'auto-exec', 'false');
    const terminal = await openTerminal(project, { width: 120 });
    terminal.send('plank tell --bg "run it"');
    await until(async () => (await byName(project)).asks.state === 'needs-user');
    return { project, model, terminal };
  }

  test("a question waits for connect, and a script's job still ends with it", async () => {
    const { project, model, terminal } = await askingJob([bash('touch made.txt'), bash('touch more.txt')]);
    await until(() => terminal.hasRung());
    expect(await project.run(['wait'])).toMatchObject({ code: 5, stderr: expect.stringContaining('touch made.txt') });
    terminal.send('plank connect');
    await terminal.sees('(y/n)');
    terminal.press('C-c');
    expect((await terminal.ending()).code).toBe(130);

    terminal.send('clear; plank connect');
    await terminal.sees('Run `touch made.txt`? (y/n)');
    await new Promise((resolve) => setTimeout(resolve, 450));
    terminal.type('y');
    await terminal.sees('Run `touch more.txt`? (y/n)');
    expect((await project.json('stop')).jobs).toMatchObject([{ status: 'stopped' }]);
    expect((await terminal.ending()).code).toBe(0);
    expect((await project.json('status')).changes).toMatchObject([{ path: 'made.txt' }]);

    model.push(bash('touch never.txt'));
    await project.plank('tell', '--bg', 'again');
    expect((await project.run(['wait'])).code).toBe(5);
    expect((await project.json('ps')).jobs[0].exitCode).toBe(5);
  });

  test('plans --watch answers, steers and shows the diff', async () => {
    const held = heldReply();
    const { model, terminal } = await askingJob([bash('echo hello > made.txt'), held.reply, 'Done.']);
    terminal.send('PAGER= plank plans --watch');
    await terminal.sees(/> \* asks +needs you/);
    terminal.type('a');
    await terminal.sees('? Run `echo hello');
    terminal.type('y');
    await terminal.sees(/asks +running/);
    await until(() => model.requests.length === 2);
    terminal.type('s');
    await terminal.sees('Say to asks');
    terminal.send('be brief');
    await terminal.sees('q quit');
    held.give('Nearly.');
    await terminal.sees(/asks +ready +1 file/);
    expect(model.requests[2].messages.at(-1).content).toContain('be brief');
    terminal.type('d');
    await terminal.sees(/hello[\s\S]*Press Enter/);
    terminal.press('Enter');
    await terminal.sees('q quit');
    terminal.type('q');
    expect(await terminal.ending()).toEqual({ code: 0, restored: true });
  });

  test('a long turn rings the bell when it ends, and a short one does not', async () => {
    const slow = { text: 'Slow.', whileThinking: () => new Promise((resolve) => setTimeout(resolve, 1100)) };
    const { project } = await projectWithModel({}, ['Quick.', slow]);
    const terminal = await openTerminal(project);
    terminal.send('plank chat one');
    await terminal.sees('Quick.');
    await terminal.ending();
    expect(terminal.hasRung()).toBe(false);
    await project.plank('config', '--user', 'ui.notifyAfterSecs', '1');
    terminal.send('plank chat two');
    await until(() => terminal.hasRung());
  });
});
