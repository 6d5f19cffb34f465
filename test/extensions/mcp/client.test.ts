// biome-ignore-all lint/suspicious/noTemplateCurlyInString: `${VAR}` is the syntax of .mcp.json
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { mcpPart } from '../../../src/engine/features/extensions/mcp-part.ts';
import { useFiles } from '../../support/home.ts';
import { everything, isRunning, listedTool, scriptedServer } from '../../support/mcp.ts';
import { temporaryDir, until } from '../../support/project.ts';

const parts = [];
afterEach(() => Promise.all(parts.splice(0).map((part) => part.close())));

async function connect(files, { timeoutSecs = 100, signal } = {}) {
  const part = await mcpPart({ ...files, timeoutSecs, signal });
  parts.push(part);
  const turn = {
    place: files,
    request: { mode: 'tell' },
    state: {},
    seesImages: true,
    emit: ({ text }) => files.notice(text),
  };
  const tool = (name) => part.tools.find(({ spec }) => spec.name === name);
  return {
    part,
    tool,
    names: part.tools.map(({ spec }) => spec.name),
    call: (name, input = {}) => tool(name).run(input, turn),
  };
}

const withServers = (mcpServers, env) => useFiles({ '~/.mcp.json': { mcpServers } }, env);

test.each(['stdio', 'http'])('the reference server works over %s', async (transport) => {
  const files = withServers({ ref: await everything[transport]() });
  const { call, tool } = await connect(files);
  expect(files.notices).toEqual([]);
  expect(await call('mcp__ref__echo', { message: 'été' })).toEqual({ content: 'Echo: été' });
  expect(tool('mcp__ref__echo').effect).toBe('reads');
  expect(tool('mcp__ref__toggle-simulated-logging').effect).toBe('runs');

  const structured = await call('mcp__ref__get-structured-content', { location: 'Chicago' });
  expect(JSON.parse(structured.content)).toHaveProperty('temperature');
  expect(await call('mcp__ref__get-sum', { a: 'x' })).toEqual({
    content: expect.stringMatching(/^Tool error: /),
    failed: true,
  });
  expect((await call('mcp__ref__get-tiny-image')).images).toMatchObject([{ mediaType: 'image/png' }]);

  const [uri] = (await call('mcp_call', { name: 'mcp__ref__list_resources' })).content.match(/demo:\S+\.md/);
  expect((await call('mcp_call', { name: 'mcp__ref__read_resource', arguments: { uri } })).content).toMatch(/^# /);
});

test('a list in three pages, the last repeating its cursor, gives each tool once', async () => {
  const pages = [['a'], ['b'], ['c', 'a']].map((names) => names.map((name) => listedTool(name)));
  expect((await connect(withServers({ s: scriptedServer({ pages }) }))).names).toEqual([
    'mcp__s__a',
    'mcp__s__b',
    'mcp__s__c',
  ]);
});

test('odd names and schemas are mapped or skipped, and the other tools work', async () => {
  const long = 'org.example.'.repeat(7);
  const anyOf = [
    { properties: { id: { type: 'string' } }, required: ['id'] },
    { properties: { url: { type: 'string' } } },
  ];
  const tools = [
    ...[`${long}create`, `${long}delete`, 'a.b', 'a_b'].map((name) => listedTool(name)),
    listedTool('either', { inputSchema: { anyOf } }),
    listedTool('scalar', { inputSchema: { type: 'string' } }),
    { description: 'has no name' },
  ];
  const { names, call, tool } = await connect(withServers({ s: scriptedServer({ pages: [tools] }) }));
  for (const name of names) expect(name).toMatch(/^[\w-]{1,64}$/);
  const reached = await Promise.all(names.map(async (name) => (await call(name)).content.split(' ')[0]));
  expect(reached).toEqual(['a.b', 'a_b', 'either', `${long}create`, `${long}delete`]);
  expect(tool('mcp__s__either').spec.parameters).toEqual({
    type: 'object',
    properties: { id: { type: 'string' }, url: { type: 'string' } },
  });
});

test('primaryTools leaves the other 99 one line each', async () => {
  const inputSchema = { type: 'object', properties: { query: { type: 'string', description: 'Words. '.repeat(30) } } };
  const pages = [Array.from({ length: 100 }, (_, index) => listedTool(`t${index}`, { inputSchema }))];
  const files = withServers({ s: { ...scriptedServer({ pages }), primaryTools: ['t7', 'typo'] } });
  const { names, tool, call } = await connect(files);
  expect(names).toEqual(['mcp__s__t7', 'mcp_describe', 'mcp_call']);
  expect(tool('mcp_describe').spec.description.split('\n')).toHaveLength(100);
  expect(tool('mcp_describe').spec.description).toContain('\n- mcp__s__t42: Does t42.\n');
  expect(JSON.parse(await call('mcp_describe', { name: 'mcp__s__t42' })).parameters).toEqual(inputSchema);
  expect(await call('mcp_call', { name: 'mcp__s__t42', arguments: '{"query": "q"}' })).toEqual({
    content: 't42 got {"query":"q"}',
  });
  await expect(call('mcp_call', { name: 'mcp__s__t42', arguments: '{"query": ' })).rejects.toThrow('a JSON object');
  expect(files.notices).toEqual(['The MCP server s has no typo, which its primaryTools names.']);
});

test('an image that a provider would refuse is left out, with a notice', async () => {
  const files = withServers({ s: scriptedServer({ pages: [[listedTool('shot')]] }) });
  const png = Buffer.from('89504e470d0a1a0a0000000d49484452000004000000ffff', 'hex').toString('base64');
  expect(await (await connect(files)).call('mcp__s__shot', { png })).toEqual({ content: '[image/png, 24 bytes]' });
  expect(files.notices).toEqual([expect.stringContaining('8,000 pixels')]);
});

test('a server that never answers is dropped at the deadline', async () => {
  const files = withServers({ mute: scriptedServer({ silent: true }) });
  expect((await connect(files, { timeoutSecs: 0.2 })).names).toEqual([]);
  expect(files.notices).toEqual([
    'The MCP server mute did not start: it did not answer within 0.2 s (mcp.timeoutSecs). It is left out.',
  ]);
});

test('servers start side by side, and none is left, even behind a shell and deaf to signals', async () => {
  const pidFile = `${temporaryDir()}/pids`;
  const { command, args } = scriptedServer({ silent: true, stubborn: true, pidFile });
  const server = { command: 'sh', args: ['-c', '"$@"; true', 'sh', command, ...args] };
  const stop = new AbortController();
  const connecting = connect(withServers({ a: server, b: server }), { signal: stop.signal });
  const pids = await until(
    () =>
      fs.existsSync(pidFile) &&
      fs
        .readFileSync(pidFile, 'utf8')
        .match(/(\d+)\n(\d+)/)
        ?.slice(1),
  );
  expect(pids.map(isRunning)).toEqual([true, true]);
  stop.abort();
  await connecting;
  await until(() => !pids.some(isRunning));
});

test('the last good list stands in for a server that fails, and a call gives the reason', async () => {
  const { command, args } = scriptedServer({ pages: [[listedTool('a')]] });
  const script = 'if [ -e down ]; then echo "Error: no database" >&2; exit 1; fi; exec "$@"';
  const files = withServers({ s: { command: 'sh', args: ['-c', script, 'sh', command, ...args] } });
  const specs = ({ part }) => JSON.stringify(part.tools.map(({ spec }) => spec));
  const good = await connect(files);
  files.write('down', '');
  const bad = await connect(files);
  expect(specs(bad)).toBe(specs(good));
  expect(files.notices).toEqual([
    expect.stringContaining('it exited with 1: Error: no database. Its tools stay listed'),
  ]);
  await expect(bad.call('mcp__s__a')).rejects.toThrow('did not start: it exited with 1: Error: no database');
});

test('a server that dies in a call fails that call and the next', async () => {
  const { call } = await connect(withServers({ s: scriptedServer({ pages: [[listedTool('a')]] }) }));
  await expect(call('mcp__s__a', { crash: true })).rejects.toThrow('it exited with 3');
  await expect(call('mcp__s__a')).rejects.toThrow('it exited with 3');
});

test('a server gets only the variables that it is handed', async () => {
  const env = { GIVEN: '${SOME_TOKEN}', OTHER: '${NOT_SET:-usual}' };
  const files = withServers({ s: { command: 'sh', args: ['-c', 'env > seen'], env } }, { SOME_TOKEN: 'dummy' });
  await connect(files);
  expect(files.read('seen').split('\n')).toEqual(expect.arrayContaining(['GIVEN=dummy', 'OTHER=usual']));
  expect(files.read('seen')).not.toContain('SOME_TOKEN');
});

test('each way of not starting names its cause', async () => {
  const sent = [];
  const http = createServer((request, response) => {
    sent.push(request.headers.authorization);
    response.writeHead(401).end('expired');
  });
  await new Promise((resolve) => http.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${http.address().port}/`;
  const files = withServers(
    {
      a: { command: 'no-such-program' },
      b: { url, headers: { Authorization: 'Bearer ${SOME_TOKEN}' } },
      c: { command: '${NOT_SET}' },
      d: { type: 'sse', url },
    },
    { SOME_TOKEN: 'dummy' },
  );
  await connect(files);
  http.close().closeAllConnections();
  expect(sent).toEqual(['Bearer dummy']);
  expect(files.notices).toEqual([
    expect.stringContaining('"d" is ignored: its "type" must be "stdio" or "http"'),
    expect.stringContaining('a did not start: there is no program named no-such-program'),
    expect.stringMatching(/b did not start: HTTP 401: .*expired/),
    expect.stringContaining('c did not start: the variable NOT_SET is not set'),
  ]);
});

/** An HTTP server whose `answer(message, session)` gives a result, a status, or nothing for silence. */
async function overHttp(answer) {
  const heard = [];
  let sessions = 0;
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = await json(request);
    heard.push(message.method);
    const session = request.headers['mcp-session-id'] ?? String(++sessions);
    const result = message.id === undefined ? 202 : answer(message, session);
    if (typeof result === 'number') response.writeHead(result).end();
    else if (result) {
      response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': session });
      response.end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result }));
    }
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  parts.push({ close: () => server.close().closeAllConnections() });
  return { heard, files: withServers({ web: { url: `http://127.0.0.1:${server.address().port}/mcp` } }) };
}

test('calls in a session that the server has dropped are repeated in one new session', async () => {
  const { files, heard } = await overHttp(({ method, params }, session) => {
    const serverInfo = { name: 'web', version: '1' };
    if (method === 'initialize') return { ...params, capabilities: { tools: {} }, serverInfo };
    if (method === 'tools/list') return { tools: [listedTool('where')] };
    return session === '1' ? 404 : { content: [{ type: 'text', text: `session ${session}` }] };
  });
  const { call } = await connect(files);
  const results = await Promise.all([call('mcp__web__where'), call('mcp__web__where')]);
  expect(results).toEqual([{ content: 'session 2' }, { content: 'session 2' }]);
  expect(heard.filter((method) => method === 'initialize')).toHaveLength(2);
});
