import { createHash } from 'node:crypto';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { BIN, createProject, until } from '../../support/project.ts';
import { describeConfined, waitUntil } from '../../support/sandbox.ts';

const FILES = {
  'sum.sh': 'echo $((2 - 3))\n',
  'test.sh': '[ "$(sh sum.sh)" = 5 ] && echo passed\n',
  '.env': 'KEY=1\n',
  '.plankignore': '.env\n',
};
const FIX = { path: 'sum.sh', old: '2 - 3', new: '2 + 3' };

const clients = [];
afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

async function connect({ root, env }, ...flags) {
  const client = new Client({ name: 'test', version: '1' });
  clients.push(client);
  const args = [BIN, 'mcp', 'serve', ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: root, env, stderr: 'ignore' }));
  const call = async (name, input) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    expect(isError).toBe(content[0].text.startsWith('Tool error:'));
    return content[0].text;
  };
  const summaries = async () => JSON.parse(await call('log')).turns.map(({ summary }) => summary);
  return { client, call, summaries };
}

test('a client is given no secret, edits around one, and is held to the permission rules', async () => {
  const key = createHash('sha1').update('dummy').digest('hex');
  const project = createProject({ '.claude/settings.json': '{"permissions": {"deny": ["Edit(b.js)"]}}' });
  project.write('.env', `API_KEY=${key}\n`);
  project.write('a.js', `call('${key}', 1)\n`);
  const { call } = await connect(project);
  const [line] = (await call('read', { path: 'a.js' })).split('\n');
  await call('write', { path: 'a.js', content: `${line.replace(', 1', ', 2')}\n` });
  expect(await call('diff')).toMatch(/^\+call\('plank-redacted-\w{8}', 2\)$/m);
  expect(await call('write', { path: 'b.js', content: '' })).toContain('the deny rule Edit(b.js)');
  await project.plank('apply');
  expect(project.read('a.js')).toBe(`call('${key}', 2)\n`);
});

describeConfined("a client's shell", () => {
  test('is stopped from a terminal without losing its writes or its server', async () => {
    const project = createProject(FILES);
    const { client, call } = await connect(project);
    let hasWritten = false;
    const params = { name: 'bash', arguments: { command: 'echo hi > made; echo written; sleep 100' } };
    const result = client.callTool(params, undefined, { onprogress: () => (hasWritten = true) });
    await until(() => hasWritten);
    await project.plank('stop', '--force');
    expect((await result).content[0].text).toContain('The user stopped this call.');
    expect(await call('diff')).toContain('+hi');
  });

  test('lasts from one call to the next, and what a background process writes becomes pending', async () => {
    const { call } = await connect(createProject(FILES));
    await call('bash', { command: `(${waitUntil('test -e go')}; echo late > made; touch /tmp/done) &` });
    await call('write', { path: 'go', content: '' });
    await call('bash', { command: waitUntil('test -e /tmp/done') });
    expect(await call('read', { path: 'made' })).toBe('late\n');
  });
});

test("apply keeps the only copy of a file that no call named, and an agent's settings need a person", async () => {
  const project = createProject(FILES);
  project.write('notes/mine.txt', 'only here\n');
  const { call } = await connect(project, '--allow-apply');
  await call('remove', { path: 'notes' });
  expect(await call('apply')).toContain('git has no copy of, in notes/mine.txt');
  await call('write', { path: '.husky/pre-commit', content: 'true\n' });
  expect(await call('apply', { path: '.husky' })).toContain('Nothing was applied');
  expect([project.exists('notes/mine.txt'), project.exists('.husky')]).toEqual([true, false]);

  await call('rewind', { turn: JSON.parse(await call('log')).turns.at(-1).id });
  await call('remove', { path: 'notes/mine.txt' });
  expect(await call('apply')).toBe('Applied notes/mine.txt.');
});

test("the SDK's client edits, tests, forks and diffs, with the project untouched", async () => {
  const project = createProject(FILES);
  const { client, call, summaries } = await connect(project);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).join(' ')).toBe(
    'read write edit remove move list search bash process diff status log fork rewind',
  );
  expect(await call('read', { path: 'sum.sh' })).toBe(FILES['sum.sh']);
  expect(await summaries()).toEqual([]);

  expect(await call('bash', { command: 'sh test.sh' })).toContain('exited with 1');
  await call('edit', FIX);
  expect(await call('bash', { command: 'sh test.sh | tee result.txt' })).toContain('passed');
  expect(await summaries()).toEqual(['MCP bash: sh test.sh | tee result.txt', 'MCP edit: sum.sh', 'Start mcp']);

  await call('rewind');
  expect(await call('fork', { name: 'other' })).toContain('Now on other');
  expect(await call('diff')).toBe('Nothing is pending.');
  await call('write', { path: 'sum.sh', content: 'echo 5\n' });
  expect(await call('diff')).toContain('+echo 5');
  expect(JSON.parse(await call('status'))).toMatchObject({
    branch: 'other',
    changes: [{ path: 'sum.sh', change: 'modified' }],
  });

  expect(await project.plank('diff', '--branch', 'main')).toContain('+echo $((2 + 3))');
  await expect(call('apply')).rejects.toThrow('--allow-apply');
  expect(project.git('status', '--porcelain', '--ignored')).toBe('');
});

test("calls that arrive together all land, a rewrite keeps the user's edit, and a bad call is an error result", async () => {
  const project = createProject({ ...FILES, 'list.txt': 'a\nb\nc\nd\ne\n' });
  const { call, summaries } = await connect(project);
  await call('read', { path: 'list.txt' });
  project.write('list.txt', 'a\nb\nc\nd\nmine\n');
  await Promise.all([call('edit', FIX), call('write', { path: 'list.txt', content: 'A\nb\nc\nd\ne\n' })]);
  expect(await call('read', { path: 'list.txt' })).toBe('A\nb\nc\nd\nmine\n');

  expect(await call('write', { path: '../out', content: '' })).toBe('Tool error: write path escapes workspace: ../out');
  expect(await call('read', { path: '.env' })).toContain('is hidden');
  expect(await call('edit', { path: 'sum.sh' })).toMatch(/^Tool error:.*old/);
  expect(await call('rewind', { turn: 'nowhere' })).toContain('is not a turn');
  expect(await summaries()).toHaveLength(3);
});

test('only --allow-apply lets the agent write to the project, by apply or by rewind', async () => {
  const project = createProject(FILES);
  const trusted = await connect(project, '--allow-apply');
  await trusted.call('edit', FIX);
  expect(await trusted.call('apply')).toBe('Applied sum.sh.');
  expect(project.read('sum.sh')).toContain('2 + 3');
  await trusted.call('rewind');
  expect(project.read('sum.sh')).toBe(FILES['sum.sh']);
  await trusted.call('apply');

  const { call } = await connect(project);
  const root = JSON.parse(await call('log')).turns.at(-1).id;
  expect(await call('rewind', { turn: root })).toContain('is pending: sum.sh');
  expect(project.read('sum.sh')).toContain('2 + 3');
});

test("the user's hooks and limits hold for the agent too", async () => {
  const guard = { PreToolUse: [{ matcher: 'edit(*.sh)', hooks: [{ command: 'echo Not scripts. >&2; exit 2' }] }] };
  const project = createProject(
    { ...FILES, '.plank/hooks.json': JSON.stringify(guard) },
    { env: { PLANK_TRUST: '1' } },
  );
  const { call } = await connect(project);
  expect(await call('edit', FIX)).toContain('Not scripts.');
  await project.plank('set-config', 'can-exec', 'false');
  expect(await call('rewind')).toContain('only they can move there');
  expect(await call('bash', { command: 'true' })).toContain('does not let you run commands');
});

test('at the end of its input it answers what it was sent, and leaves', async () => {
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'edit', arguments: FIX } };
  const { code, stdout, stderr } = await createProject(FILES).run(['mcp', 'serve'], {
    input: `nonsense\n${JSON.stringify(call)}\n`,
  });
  expect([code, JSON.parse(stdout).result.content[0].text]).toEqual([0, 'Edited sum.sh at line 1.']);
  expect(stderr).toContain('A message was dropped');
});
