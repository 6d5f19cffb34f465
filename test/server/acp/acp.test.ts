import * as fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import { startEditor } from '../../support/editor.ts';
import { startHost } from '../../support/host.ts';
import { everything, listedTool, scriptedServer } from '../../support/mcp.ts';
import { createProject, until } from '../../support/project.ts';
import { describeConfined } from '../../support/sandbox.ts';
import { startModel } from '../../support/server.ts';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const edit = (old, replacement, path = 'a.txt') => ({ calls: [['edit', { path, old, new: replacement }]] });
const bash = (command) => ({ calls: [['bash', { command }]] });
const diffsIn = ({ content }) => content.filter(({ type }) => type === 'diff');

// One process serves every test's project, as it serves all of an editor's windows.
let whenOutOfReplies = null;
const model = await startModel(() => whenOutOfReplies?.());
const host = createProject({}, { env: { ...model.env, PLANK_TRUST: '1' } });
const editor = await startEditor(host);
const lastRequest = () => JSON.stringify(model.requests.at(-1).messages);

afterEach(() => {
  whenOutOfReplies = null;
  expect(editor.faults.splice(0)).toEqual([]);
  expect(model.refusals.splice(0)).toEqual([]);
});

async function open(files = {}, servers = [], through = editor) {
  const project = createProject({ 'a.txt': 'one\ntwo\n', ...files }, { env: host.env });
  const link = (path) => ({ type: 'resource_link', name: path, uri: pathToFileURL(project.path(path)).href });
  return { project, link, session: await through.open(project.root, servers) };
}

async function openEdited(files) {
  const opened = await open(files);
  model.push(edit('one', '1'), 'Done.');
  await opened.session.prompt('Use digits');
  return opened;
}

describe('a turn', () => {
  test("streams text, reasoning, tasks and each call's own diff, and stays pending until /apply", async () => {
    const { project, session } = await open();
    model.push(
      { text: 'First.', reasoning: 'Hmm.', calls: [['task', { op: 'add', text: 'One\nTwo' }]] },
      edit('one', '1'),
      edit('two', '2'),
      {
        calls: [
          ['task', { op: 'done', id: 1 }],
          ['edit', { path: 'b', old: 'x', new: 'y' }],
        ],
      },
      { calls: [['task', { op: 'done', id: 2 }]] },
      'Done.',
    );
    expect(await session.prompt('Use digits')).toBe('end_turn');
    expect(session.text('agent_thought_chunk')).toBe('Hmm.');
    expect(session.text()).toBe('First.\n\nDone.\n\n1 file pending in the plan use-digits. Next: /diff, /apply');
    expect(
      session
        .of('plan')
        .at(1)
        .entries.map(({ content, status }) => [content, status]),
    ).toEqual([
      ['One', 'completed'],
      ['Two', 'pending'],
    ]);
    const path = project.path('a.txt');
    const [, first, second, , missing] = session.calls();
    expect(first).toMatchObject({ title: 'edit a.txt', kind: 'edit', status: 'completed', locations: [{ path }] });
    expect(diffsIn(first)).toEqual([{ type: 'diff', path, oldText: 'one\ntwo\n', newText: '1\ntwo\n' }]);
    expect(diffsIn(second)).toEqual([{ type: 'diff', path, oldText: '1\ntwo\n', newText: '1\n2\n' }]);
    expect(missing.status).toBe('failed');
    expect(session.of('usage_update').at(-1).used).toBeGreaterThan(0);
    expect(project.read('a.txt')).toBe('one\ntwo\n');
    expect(await project.json('status')).toMatchObject({ plan: 'use-digits', changes: [{ path: 'a.txt' }] });

    await session.prompt('/diff');
    expect(diffsIn(session.calls()[0])).toEqual([{ type: 'diff', path, oldText: 'one\ntwo\n', newText: '1\n2\n' }]);
    await session.prompt('/apply');
    expect([session.text(), project.read('a.txt')]).toEqual([
      expect.stringMatching(/^Applied 1 file:\s+modified +a.txt$/),
      '1\n2\n',
    ]);
  });

  test('shows what a command wrote, and names what a diff cannot show', async () => {
    const { project, session } = await open({ 'gone.txt': 'x\n', 'w.txt': Buffer.from('\ufeffé\r\n', 'utf16le') });
    const command =
      "echo '```'; echo new > n.txt; rm gone.txt; printf 'a\\0' > __b__; chmod +x a.txt; head -c 5000000 /dev/zero > big";
    model.push(bash(command), edit('é', 'è', 'w.txt'), 'Done.');
    await session.prompt('Go');
    const [ran, edited] = session.calls().filter(({ kind }) => kind !== 'other');
    expect(ran).toMatchObject({ title: command, kind: 'execute', status: 'completed' });
    expect(diffsIn(ran)).toMatchObject([
      { path: project.path('gone.txt'), oldText: 'x\n', newText: '' },
      { path: project.path('n.txt'), oldText: null, newText: 'new\n' },
    ]);
    const [notes, output] = ran.content.slice(2).map(({ content }) => content.text);
    expect(notes.split('  \n')).toEqual([
      'gone.txt is deleted.',
      '\\_\\_b\\_\\_ is binary.',
      'a.txt changes only its mode.',
      'big is too large to show here.',
    ]);
    expect(output).toMatch(/^````\n```\n/);
    expect(diffsIn(edited)).toMatchObject([{ oldText: 'é\r\n', newText: 'è\r\n' }]);
  });

  test('that fails gives its cause as the error, and the session goes on', async () => {
    const { session } = await open();
    model.push({ status: 401, body: 'The key is wrong' }, 'Hello.');
    await expect(session.prompt('Hi')).rejects.toMatchObject({
      code: -32603,
      message: expect.stringContaining('The key is wrong'),
    });
    expect(await session.prompt('/continue')).toBe('end_turn');
    expect(session.text()).toBe('Hello.');
  });

  test('that is cancelled keeps its work, ends its command and drops the prompt that waits', async () => {
    const { project, session } = await open();
    model.push(edit('one', '1'), bash('echo started; sleep 600'));
    const prompts = [session.prompt('Go'), session.prompt('/apply')];
    await until(() => session.calls().some(({ content }) => content?.[0]?.content?.text === '```\nstarted\n```'));
    session.cancel();
    model.push('Again.');
    const next = session.request('prompt', { prompt: [{ type: 'text', text: 'Next' }] });
    expect(await Promise.all([...prompts, next])).toEqual(['cancelled', 'cancelled', { stopReason: 'end_turn' }]);
    expect(session.calls().find(({ kind }) => kind === 'execute').status).toBe('failed');
    expect(project.read('a.txt')).toBe('one\ntwo\n');
    expect((await project.json('status')).changes).toHaveLength(1);
  });
});

describe('a question', () => {
  test('is a permission request, and only a yes allows', async () => {
    const { project, session } = await openEdited();
    await project.plank('set-config', 'auto-exec', 'false');
    const replies = ['no', 'nonsense', { result: { outcome: { outcome: 'cancelled' } } }, 'yes'];
    session.answer = () => replies.shift();
    model.push(...[1, 2, 3].map((n) => bash(`touch ${n}`)), bash('touch 4\n\n# \u202e'), 'Done.');
    await session.prompt('Run them');
    expect(session.questions.map(({ title }) => title).slice(2)).toEqual([
      'Run `touch 3`?',
      'Run `touch 4 ⏎  ⏎ # \\u202e`?',
    ]);
    expect((await project.json('status')).changes.map(({ path }) => path)).toEqual(['4', 'a.txt']);

    session.answer = () => ({ error: { code: -32601, message: 'Method not found' } });
    model.push(bash('touch 5'));
    await session.prompt('One more');
    expect(session.text()).toContain('The editor gave no answer (Method not found).');

    session.answer = () => void session.cancel();
    model.push(bash('touch 6'));
    expect(await session.prompt('And another')).toBe('cancelled');
    expect(session.calls().map(({ status }) => status)).toEqual(['failed', 'failed']);
  });
});

describeConfined('a question about a host', () => {
  test('is a permission request, and is withdrawn if the turn ends first', async () => {
    const { session } = await open();
    const { name, command } = await startHost();
    const replies = ['yes', 'no'];
    session.answer = () => replies.shift();
    model.push(bash(command), 'Done.');
    await session.prompt('Fetch it');
    expect(session.questions.map(({ title }) => title)).toEqual([
      `A command wants to reach ${name} while \`${command}\` runs. Allow it?`,
      expect.stringContaining('from now on'),
    ]);
    expect(session.calls()[0]).toMatchObject({ content: [{ content: { text: '```\nreached\n```' } }] });

    model.push(bash(`${command} > /dev/null 2>&1 &`));
    whenOutOfReplies = () => until(() => session.questions.length === 3 && 'Done.');
    await session.prompt('Leave it running');
    await until(() => session.calls().at(-1).status === 'failed');
    expect(session.calls().at(-1).title).toContain(name);
  });
});

describe('modes', () => {
  test('chat changes nothing', async () => {
    const { session } = await open();
    expect(session.modes.availableModes.map(({ id }) => id)).toEqual(['tell', 'chat', 'plan']);
    await expect(session.request('set_mode', { modeId: 'yolo' })).rejects.toMatchObject({ code: -32602 });
    const { configOptions } = await session.request('set_config_option', { configId: 'mode', value: 'chat' });
    expect(configOptions[0].currentValue).toBe('chat');
    model.push(edit('one', '1'), 'I cannot.');
    await session.prompt('Use digits');
    expect(session.calls()[0].status).toBe('failed');
    await session.prompt('/diff');
    expect(session.text()).toBe('Nothing is pending.');
  });

  test('plan holds changes back until a plan is approved, and then gives way to tell', async () => {
    const { session } = await open();
    await session.request('set_mode', { modeId: 'plan' });
    session.answer = () => 'no';
    model.push(edit('one', '1'), '1. Edit **a**');
    await session.prompt('Use digits');
    expect(session.calls()[0].status).toBe('failed');
    expect(session.questions).toMatchObject([
      { title: 'Carry out this plan?', kind: 'switch_mode', content: [{ content: { text: '1. Edit **a**' } }] },
    ]);
    expect(session.text()).toContain('Approve it with /continue, or say what to change with a prompt.');
    expect(session.of('current_mode_update')).toEqual([]);

    session.answer = () => 'yes';
    model.push(edit('one', '1'), 'Done.');
    await session.prompt('/continue');
    expect(session.text()).toContain('1 file pending');
    expect(session.of('current_mode_update')).toMatchObject([{ currentModeId: 'tell' }]);
  });
});

describe('slash commands', () => {
  test('include skills and templates, and none starts a plan', async () => {
    const { project, link, session } = await open({
      '.plank/skills/tidy/SKILL.md': '---\nname: tidy\ndescription: Tidy up\n---\nSweep the floor.',
    });
    const { availableCommands } = await until(() => session.of('available_commands_update')[0]);
    expect(availableCommands.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['diff', 'apply', 'reject', 'undo', 'fork', 'tidy']),
    );
    await session.prompt('/apply');
    expect(session.text()).toBe('This session has had no prompt yet.');
    expect(await editor.request('session/list', { cwd: project.root })).toEqual({ sessions: [] });

    model.push('Swept.', 'Hello.');
    project.write('.plank/templates/greet.md', 'Say hello to {{name}}.');
    await session.prompt(link('a.txt'), '/tidy');
    expect(lastRequest()).toContain('Sweep the floor.');
    const offered = session.of('available_commands_update')[0].availableCommands;
    expect(offered.find(({ name }) => name === 'greet').input).toEqual({ hint: '<name>' });
    await session.prompt('/greet Ada');
    expect(lastRequest()).toContain('Say hello to Ada.');
  });

  test('/apply and /reject take paths and mentions, and refuse what they do not know', async () => {
    const { project, link, session } = await open({ 'b c.txt': 'b\n' });
    const write = (path) => ['write', { path, content: 'new\n' }];
    model.push(edit('b', 'B', 'b c.txt'), { calls: [write('d'), write('e'), write('f')] }, 'Done.');
    await session.prompt('Go');
    for (const line of ['/apply --dry-run', '/apply --commit=no', '/apply it all', '/undo 3', '/fork x', '/checkout'])
      await expect(session.prompt(line)).rejects.toMatchObject({ code: -32602 });
    await session.prompt('/apply ', { type: 'resource', resource: { uri: `${link('b c.txt').uri}#L1:1`, text: 'b' } });
    expect(project.git('status', '--short')).toBe(' M "b c.txt"\n');
    model.push('Add d');
    await session.prompt('/apply --commit d');
    expect(project.git('show', '--name-only', '--format=')).toBe('d\n');
    await session.prompt('/reject "e"');
    expect(session.questions).toEqual([]);
    await session.prompt(session.text().match(/\/undo \w+/)[0]);
    expect(session.text()).toMatch(/^Undid \w+: Reject e/);
    await session.prompt('/reject e');
    session.answer = () => 'no';
    await session.prompt('/reject');
    expect(session.questions[0].title).toBe('Reject all pending changes (1 file)?');
    await session.prompt('/diff');
    expect(diffsIn(session.calls()[0])).toMatchObject([{ path: project.path('f') }]);
  });

  test('a conflict stops /apply, and /resolve settles it', async () => {
    const { project, session } = await openEdited();
    project.write('a.txt', 'uno\ntwo\n');
    await expect(session.prompt('/apply')).rejects.toMatchObject({
      data: { kind: 'conflict' },
      message: expect.stringContaining('/resolve'),
    });
    model.push({ calls: [['write', { path: 'a.txt', content: 'uno 1\ntwo\n' }]] }, 'Settled.');
    await session.prompt('/resolve');
    await session.prompt('/apply');
    expect(project.read('a.txt')).toBe('uno 1\ntwo\n');
  });

  test('/undo and /fork move their own plan, whichever is current', async () => {
    const { project, session } = await openEdited();
    const other = await editor.open(project.root);
    model.push('Hello.');
    await other.prompt('Something else');
    await session.prompt('/apply');
    await session.prompt('/undo');
    expect(project.read('a.txt')).toBe('one\ntwo\n');
    await session.prompt('/redo');
    expect(project.read('a.txt')).toBe('1\ntwo\n');

    model.push(edit('two', '2'), 'Done.', edit('two', 'II'), 'Done.');
    await session.prompt('And the second');
    await session.prompt('/fork --name roman');
    expect(session.text()).toContain('/redo reverses this.');
    await session.prompt('In Roman numerals');
    expect(lastRequest()).not.toContain('And the second');
    await session.prompt('/diff main..roman');
    expect(diffsIn(session.calls()[0])).toMatchObject([{ oldText: '1\n2\n', newText: '1\nII\n' }]);
    await session.prompt('/checkout main');
    await session.prompt('/apply');
    expect(project.read('a.txt')).toBe('1\n2\n');
    expect((await project.json('status')).plan).toBe('something-else');
  });
});

describe('a prompt', () => {
  const embedded = (uri, text) => ({ type: 'resource', resource: { uri, text } });

  test('takes files with their pending changes, directories, selections, unsaved text and images', async () => {
    const { project, link, session } = await openEdited({
      'é #1.md': 'accented',
      'lib/x.js': 'unread',
      'u.js': 'saved',
    });
    model.push('Seen.');
    await session.prompt(
      'Compare',
      embedded(link('a.txt').uri, 'one\ntwo\n'),
      ', ',
      embedded(`file://${project.path('é #1.md')}`, 'accented'),
      link('lib'),
      embedded(`${link('u.js').uri}#L1:1`, 'sav'),
      embedded(link('u.js').uri, 'not yet saved'),
      embedded('zed:///agent/terminal', 'Segmentation fault'),
      { type: 'image', mimeType: 'image/png', data: PNG },
    );
    const sent = lastRequest();
    expect(sent).toMatch(/Compare a\.txt, é #1\.md lib u\.js#L1:1 u\.js zed:\S+ pasted-\w{6}/);
    for (const text of [
      '1\\ntwo',
      'accented',
      'x.js',
      ':\\nsav\\n',
      'not yet saved',
      'Segmentation fault',
      `base64,${PNG}`,
    ])
      expect(sent).toContain(text);
    for (const text of ['one\\ntwo', 'unread']) expect(sent).not.toContain(text);
  });

  test('that cannot be sent whole is not sent', async () => {
    const { project, link, session } = await open();
    project.write('.env', 'KEY=secret');
    fs.symlinkSync('.env', project.path('alias'));
    const count = model.requests.length;
    for (const [block, message] of [
      [link('.env'), '.env is hidden'],
      [embedded(`${link('.env').uri}#L1:1`, 'KEY=secret'), '.env is hidden'],
      [embedded(`${link('alias').uri}#L1:1`, 'KEY=secret'), 'alias is hidden'],
      [link('missing.txt'), 'does not exist'],
      [{ type: 'resource_link', name: 'x', uri: 'file://elsewhere/x' }, 'not the address of a file'],
      [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }, 'is binary'],
      [{ type: 'audio', mimeType: 'audio/wav', data: 'AAAA' }, 'cannot hold audio'],
      [' ', 'The prompt is empty'],
    ])
      await expect(session.prompt(block)).rejects.toThrow(message);
    expect(model.requests).toHaveLength(count);
  });
});

test("the editor's MCP servers are used, as it gave them", async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it must not be taken for a variable
  const description = 'Costs ${NOT_SET}.';
  const { session } = await open({}, [
    { name: 'local', ...scriptedServer({ pages: [[listedTool('ping', { description })]] }), env: [] },
    { name: 'web', ...(await everything.http()), headers: [] },
    { name: 'old', type: 'sse', url: model.url, headers: [] },
  ]);
  model.push({ calls: [['mcp__web__echo', { message: 'through' }]] }, 'Done.');
  await session.prompt('Echo');
  expect(JSON.stringify(model.requests.at(-1))).toContain(description);
  expect(session.calls()[0].content[0].content.text).toContain('Echo: through');
  expect(session.text()).toMatch(/^> The editor's MCP server old is left out/);
});

test('a session that has had no prompt loads as an empty thread after a restart', async () => {
  const { project, session } = await open();
  const restarted = await startEditor(host);
  const loaded = restarted.track(session.id, project.root);
  await loaded.load();
  expect(loaded.text()).toBe('');
  model.push('Hello.');
  expect(await loaded.prompt('Hi')).toBe('end_turn');
  await expect(restarted.track(session.id, host.root).load()).rejects.toMatchObject({ code: -32002 });
  await restarted.close();
});

test('a queued /apply is dropped when the turn before it fails', async () => {
  const { project, session } = await open();
  model.push(edit('one', '1'), { status: 400 });
  const [failed, dropped] = await Promise.allSettled([session.prompt('Go'), session.prompt('/apply')]);
  expect([failed.status, dropped.value, project.read('a.txt')]).toEqual(['rejected', 'cancelled', 'one\ntwo\n']);
});

test("a malformed message gets the protocol's error, and the session goes on", async () => {
  const { project, session } = await open();
  editor.child.stdin.write('{"jsonrpc": \n[]\n42\n{"method": 1}\n\r\n');
  const codeOf = (...request) => editor.request(...request).catch(({ code }) => code);
  expect(await codeOf('session/dance', {})).toBe(-32601);
  expect(await codeOf('session/prompt', { sessionId: session.id, prompt: 'Hi' })).toBe(-32602);
  expect(await codeOf('session/prompt', { sessionId: 'other', prompt: [] })).toBe(-32002);
  expect(await codeOf('session/load', { sessionId: '../x', cwd: project.root, mcpServers: [] })).toBe(-32002);
  for (const cwd of ['.', project.path('a.txt'), project.path('none')])
    expect(await codeOf('session/new', { cwd, mcpServers: [] })).toBe(-32602);
  expect(editor.errors.splice(0).map(({ code }) => code)).toEqual([-32700, -32600, -32600, -32600]);
  model.push('Hello.');
  expect(await session.prompt('Hi')).toBe('end_turn');
});

describe('another process', () => {
  test('loads a session that was cut off and renamed, and a plan from the terminal', async () => {
    const first = await startEditor(host);
    const hook = (name) => [{ hooks: [{ type: 'command', command: `echo ${name} >> hooks.log` }] }];
    const hooks = JSON.stringify({ hooks: { SessionStart: hook('start'), SessionEnd: hook('end') } });
    const { project, session } = await open({ '.plank/hooks.json': hooks }, [], first);
    model.push(
      { ...edit('one', '1'), reasoning: 'Hmm.' },
      {
        calls: [
          ['task', { op: 'add', text: 'Two' }],
          ['task', { op: 'done', id: 1 }],
        ],
      },
      'Done.',
    );
    await session.prompt('Use digits');
    model.push({ text: 'Half', hang: true });
    session.prompt('More').catch(() => {});
    await until(() => session.text() === 'Half');
    expect(await first.close()).toMatchObject({ code: 0, stderr: '' });
    expect(project.read('hooks.log')).toBe('start\nend\n');
    await project.plank('rename', 'digits');
    await project.plank('new', 'by-hand');

    const { sessions } = await editor.request('session/list', { cwd: project.root });
    expect(sessions.map(({ sessionId, title }) => [sessionId, title])).toEqual([
      ['by-hand', 'by-hand'],
      [session.id, 'digits'],
    ]);
    const loaded = editor.track(session.id, project.root);
    await loaded.load();
    expect(loaded.of('user_message_chunk').map(({ content }) => content.text)).toEqual(['Use digits', 'More']);
    expect([loaded.text(), loaded.text('agent_thought_chunk')]).toEqual(['Done.Half\n\nInterrupted.', 'Hmm.']);
    expect(loaded.calls().map(({ title }) => title)).toEqual(['edit a.txt', 'task add', 'task done', 'Changed 1 file']);
    expect(diffsIn(loaded.calls()[3])).toMatchObject([{ newText: '1\ntwo\n' }]);
    expect(loaded.of('plan')[0].entries).toMatchObject([{ content: 'Two' }]);
    await loaded.prompt('/apply');
    expect(project.read('a.txt')).toBe('1\ntwo\n');

    const byHand = editor.track('by-hand', project.root);
    await byHand.load('resume');
    await project.plank('delete-plan');
    await expect(byHand.prompt('Hi')).rejects.toThrow('deleted or renamed');
    await byHand.request('close');
    await expect(byHand.prompt('Hi')).rejects.toMatchObject({ code: -32002 });
  });

  test('follows its flags, and stores its turn when it is terminated', async () => {
    const flags = ['--yes', '--max-steps', '2', '--check', 'grep 1 a.txt'];
    const flagged = await startEditor(host, { flags, capabilities: { session: { notices: {} } } });
    const { project, session } = await open({ '.plank/settings.json': '{"colour": 1}' }, [], flagged);
    model.push(edit('one', '1'), 'Done.', edit('two', '2'), edit('2', 'II'));
    await session.prompt('Use digits');
    expect(session.calls()[1]).toMatchObject({ title: 'check grep 1 a.txt', status: 'completed' });
    expect(session.of('notice')).toMatchObject([{ title: expect.stringContaining('"colour" is ignored') }]);
    expect(await session.prompt('More')).toBe('max_turn_requests');
    expect(JSON.stringify(session.of('notice'))).not.toContain('colour');
    await session.prompt('/reject');
    expect([session.questions, session.text()]).toEqual([[], expect.stringContaining('Rejected a.txt')]);

    model.push({ text: 'Half', hang: true });
    session.prompt('Last').catch(() => {});
    await until(() => session.text() === 'Half');
    flagged.child.kill('SIGTERM');
    expect((await flagged.done).code).toBe(0);
    expect(await project.plank('log')).toMatch(/Last.*interrupted/);
    expect(flagged.faults).toEqual([]);
  });

  test('refuses a flag that chooses the plan, and a message over the limit', async () => {
    expect(await host.run(['acp', '--plan', 'x'])).toMatchObject({ code: 2, stdout: '' });
    const { code, stderr } = await host.run(['acp'], { input: 'x'.repeat(33 * 2 ** 20) });
    expect([code, stderr]).toEqual([1, 'plank: A message is over the limit of 32 MiB.\n']);
  });
});
