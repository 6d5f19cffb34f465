import { execFileSync } from 'node:child_process';
import { until } from '../support/project.ts';
import { projectWithModel } from '../support/server.ts';

const edit = (path, old, to) => ({ calls: [['edit', { path, old, new: to }]] });
const write = (path, content) => ({ calls: [['write', { path, content }]] });
const events = (stdout) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const sent = (request) => JSON.stringify(request.messages);

describe.each(['openai', 'anthropic'])('in the %s format', (format) => {
  test('a task stays pending until it is applied, and is a commit that git reads', async () => {
    const script = [{ text: 'Looking.', ...edit('a.txt', 'one', 'two') }, write('b.txt', 'new\n'), 'Done.'];
    const files = { 'a.txt': 'one\n', 'AGENTS.md': 'Use tabs.' };
    const { project, model } = await projectWithModel(files, script, { format });

    const told = await project.run(['tell', 'Change a.txt.']);
    expect(told).toMatchObject({ code: 0, stdout: 'Done.\n' });
    expect(told.stderr).toMatch(/branch main, nothing pending.*Looking\.\nedit a\.txt.*Changed 2 files/s);
    expect(sent(model.requests[0])).toMatch(/Use tabs.*one.*Change a\.txt/);
    expect(project.git('status', '--porcelain')).toBe('');

    const { store, turn, changes } = await project.json('status');
    expect(changes).toEqual([
      { path: 'a.txt', change: 'modified' },
      { path: 'b.txt', change: 'added' },
    ]);
    const git = (...args) => execFileSync('git', ['--git-dir', store, ...args], { encoding: 'utf8', env: project.env });
    expect(git('diff', `${turn}:base`, `${turn}:files`)).toContain('-one\n+two');
    git('fsck', '--strict');

    await project.plank('apply');
    expect([project.read('a.txt'), project.read('b.txt')]).toEqual(['two\n', 'new\n']);
    expect((await project.json('log')).turns.map(({ kind }) => kind)).toEqual(['apply', 'tell', 'root']);
  });
});

test('--json ends with turn.finished, also when the turn cannot start', async () => {
  const usage = { input: 100, cached: 40, output: 7 };
  const { project } = await projectWithModel({}, [
    { ...write('a', 'x'), usage },
    { text: 'Done.', usage },
  ]);
  const all = events(await project.plank('tell', 'Write a.', '--json'));
  expect(all.at(-1)).toMatchObject({
    type: 'turn.finished',
    id: (await project.json('status')).turn,
    status: 'done',
    answer: 'Done.',
    changes: [{ path: 'a', change: 'added' }],
    usage: { input: 200, cached: 80, output: 14 },
  });

  const refused = await project.run(['tell', 'x', '--json', '--plan', 'nowhere']);
  expect(refused.code).toBe(2);
  expect(events(refused.stdout)).toMatchObject([{ type: 'turn.finished', id: null, status: 'failed' }]);
});

test('--stop ends after one response, and continue carries on and applies', async () => {
  const { project, model } = await projectWithModel({}, [write('a', '1'), write('b', '2'), 'Done.']);
  await project.plank('tell', 'Write both.', '--stop');
  expect(model.requests).toHaveLength(1);
  expect((await project.json('log')).turns[0].status).toBe('stopped');
  await project.plank('continue', '--apply', '--commit');
  expect(project.git('show', '--name-only', '--format=%s')).toBe('Write both\n\na\nb\n');
});

test('edits made before the provider fails stay pending in a failed turn', async () => {
  const script = [write('a', '1'), write('b', '2'), write('c', '3'), { status: 400, body: 'no more' }];
  const { project } = await projectWithModel({}, script);
  const { code, stdout, stderr } = await project.run(['tell', 'Write three.', '--apply']);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toContain('no more');
  expect((await project.json('status')).changes).toHaveLength(3);
  expect((await project.json('log')).turns[0].status).toBe('failed');
  expect(project.exists('a')).toBe(false);
});

test('a second tell on a branch says what is running, and Ctrl-C keeps the partial turn', async () => {
  const { project, model } = await projectWithModel({}, [write('a', '1'), { text: 'Half a', hang: true }, 'Done.']);
  const first = project.start(['tell', 'The slow one', '--json']);
  await until(() => first.output.stdout.includes('"type":"text"'));
  const second = await project.run(['tell', 'Another']);
  expect(second.code).toBe(1);
  expect(second.stderr).toContain('The slow one');

  first.child.kill('SIGINT');
  const { code, stdout } = await first.done;
  expect(code).toBe(130);
  expect(events(stdout).at(-1)).toMatchObject({
    status: 'interrupted',
    answer: expect.stringMatching(/^H/),
    changes: [{ path: 'a' }],
  });
  await project.plank('continue');
  expect(model.refusals).toEqual([]);
});

test('the next command commits the finished steps of a killed turn', async () => {
  const { project, model } = await projectWithModel({}, [write('a', '1'), { hang: true }, 'Done.']);
  const running = project.start(['tell', 'Write a.']);
  await until(() => model.requests.length === 2);
  running.child.kill('SIGKILL');
  await running.done;

  const { stdout, stderr } = await project.run(['log', '--json']);
  expect(stderr).toContain('Recovered an interrupted turn');
  expect(JSON.parse(stdout).turns[0]).toMatchObject({ kind: 'tell', status: 'interrupted', summary: 'Write a.' });
  await project.plank('continue', '--apply');
  expect(sent(model.requests[2])).toMatch(/Write a\..*Continue/);
  expect(project.read('a')).toBe('1');
});

test('bad calls go back to the model as errors, and a cut-off one is not run', async () => {
  const calls = [
    ['nonesuch', {}],
    ['read', '{"path": '],
    ['write', { path: 'x' }],
    ['write', { path: 7, content: '' }],
    ['write', { path: '../out', content: '' }],
    ['read', { path: 'a', start_line: '2', max_lines: null }],
  ];
  const cut = { calls: [['write', '{"path":"big","content":"abc"}']], finish: 'length' };
  const { project, model } = await projectWithModel({ a: '1\n2\n' }, [{ calls }, cut, 'Sorry.']);
  expect((await project.run(['tell', 'Go.'])).stderr).toContain('No files were changed.');
  expect(model.requests[2].messages.filter(({ role }) => role === 'tool').map(({ content }) => content)).toEqual([
    expect.stringMatching(/^Tool error: There is no tool named nonesuch/),
    expect.stringMatching(/^Tool error: .*valid JSON/),
    expect.stringMatching(/^Tool error: write needs the argument content/),
    expect.stringMatching(/^Tool error: write needs path to be of type string/),
    'Tool error: write path escapes workspace: ../out',
    expect.stringMatching(/^2\n/),
    expect.stringMatching(/^Tool error: .*cut off.*in parts/),
  ]);
});

test('the same failing call brings a warning, and then exit code 4', async () => {
  const { project, model } = await projectWithModel({}, () => ({ calls: [['read', { path: 'gone' }]] }));
  expect((await project.run(['tell', 'Go.'])).code).toBe(4);
  expect(model.requests).toHaveLength(5);
  expect(sent(model.requests[3])).toContain('Warning');
});

test.each([
  ['--max-steps', '2', 2],
  ['--max-tokens', '5500', 3],
])('%s ends the turn with exit code 4', async (flag, value, requests) => {
  const reply = (_, index) => ({ ...write(`f${index}`, 'x'), usage: { input: 1900, output: 100 } });
  const { project, model } = await projectWithModel({}, reply);
  const { code, stderr } = await project.run(['tell', 'Go.', flag, value, '--apply']);
  expect([code, model.requests.length, project.exists('f0')]).toEqual([4, requests, false]);
  expect(stderr).toContain(flag);
});

test('code in prose gets one nudge', async () => {
  const { project, model } = await projectWithModel({}, () => 'I fixed it:\n```js\nfix()\n```');
  expect((await project.run(['tell', 'Fix it.'])).stderr).toContain('No files were changed.');
  expect(model.requests).toHaveLength(2);
});

test("a conflict with the user's edit writes nothing, until resolve settles it", async () => {
  const { project, model } = await projectWithModel({ a: 'v=0\n' }, [edit('a', 'v=0', 'v=1'), 'Done.']);
  await project.plank('tell', 'Set v.');
  project.write('a', 'v=2\n');
  expect((await project.run(['apply'])).code).toBe(3);
  expect([project.read('a'), (await project.json('status')).conflicts]).toEqual(['v=2\n', ['a']]);

  model.push('I cannot.');
  expect((await project.run(['resolve'])).code).toBe(3);
  expect(sent(model.requests.at(-1))).toContain('<<<<<<<');
  model.push(write('a', 'v=3\n'), 'Settled.');
  await project.plank('resolve', '--apply');
  expect(project.read('a')).toBe('v=3\n');
});
