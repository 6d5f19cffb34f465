import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { startEditor } from '../../support/editor.ts';
import { everything, isRunning, listedTool, scriptedServer } from '../../support/mcp.ts';
import { call } from '../../support/plan.ts';
import { temporaryDir, until } from '../../support/project.ts';
import { openRepl } from '../../support/repl.ts';
import { projectWithModel } from '../../support/server.ts';
import { describeInTerminal } from '../../support/tmux.ts';

const COUNT = call('mcp__page__click', { count: true });
const lastResult = (model) => model.requests.at(-1).messages.at(-1).content;
const useServers = (project, mcpServers) => project.write('../home/.plank/.mcp.json', JSON.stringify({ mcpServers }));

function countingServer(project) {
  const pidFile = join(temporaryDir(), 'pids');
  useServers(project, { page: scriptedServer({ pages: [[listedTool('click')]], pidFile }) });
  return () => fs.readFileSync(pidFile, 'utf8').trim().split('\n');
}

test("a server lasts for an editor's session, starts again after a crash, and ends with the session", async () => {
  const crash = call('mcp__page__click', { crash: true });
  const { project, model } = await projectWithModel({}, [COUNT, 'A.', COUNT, 'B.', crash, 'C.', COUNT, 'D.']);
  const pids = countingServer(project);
  const editor = await startEditor(project);
  const session = await editor.open(project.root);
  const results = [];
  for (const prompt of ['One', 'Two', 'Three', 'Four']) {
    await session.prompt(prompt);
    results.push(lastResult(model));
  }
  expect(results).toEqual(['call 1', 'call 2', expect.stringContaining('the MCP server page failed'), 'call 1']);
  await session.request('close');
  expect(pids().map(isRunning)).toEqual([false, false]);
  await editor.close();
});

describeInTerminal('in the REPL', () => {
  test('a server lasts from one prompt of the REPL to the next, and ends with the REPL', async () => {
    const { project, terminal, asked } = await openRepl({}, [COUNT, 'First answer.', COUNT, 'Second answer.']);
    const pids = countingServer(project);
    terminal.send('One');
    await terminal.sees('First answer.');
    await terminal.sees('0 pending');
    terminal.send('Two');
    expect(await asked(4)).toBe('call 2');
    await terminal.sees('Second answer.');
    terminal.send('/exit');
    await until(() => !isRunning(pids()[0]));
    expect(pids()).toHaveLength(1);
  });
});

test("a server's instructions reach the model, it is given the project as its root, and large servers are deferred", async () => {
  const tools = (count) => ({ pages: [Array.from({ length: count }, (_, at) => listedTool(`tool${at}`))] });
  const { project, model } = await projectWithModel({}, [call('mcp__a__get-roots-list', {}), 'Done.']);
  useServers(project, {
    a: await everything.stdio(),
    large: scriptedServer({ ...tools(120), instructions: 'Log in first.' }),
    x: scriptedServer(tools(40)),
    y: scriptedServer(tools(40)),
    z: scriptedServer(tools(40)),
  });
  await project.plank('tell', 'Go.');
  const { tools: offered, messages } = model.requests[0];
  const names = offered.map((tool) => tool.function.name);
  expect(messages[0].content).toContain('The MCP server large says of its tools:\nLog in first.');
  expect(new Set(names.flatMap((name) => /^mcp__(\w+?)__/.exec(name)?.[1] ?? []))).toEqual(new Set(['a', 'x', 'y']));
  expect(names.length).toBeLessThanOrEqual(128);
  expect(lastResult(model)).toContain(`file://${project.root}`);
});

test("an HTTP server is reached through the user's proxy, with no warning", async () => {
  const { port } = new URL((await everything.http()).url);
  const proxy = createServer().listen(0, '127.0.0.1');
  proxy.on('connect', (_, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  await once(proxy, 'listening');
  const { project } = await projectWithModel({}, [], {
    env: { HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}` },
  });
  useServers(project, { far: { type: 'http', url: 'http://mcp.invalid/mcp' } });
  const ran = await project.run(['mcp']).finally(() => proxy.close());
  expect(ran).toMatchObject({ code: 0, stdout: expect.stringMatching(/far.*ready/), stderr: '' });
});
