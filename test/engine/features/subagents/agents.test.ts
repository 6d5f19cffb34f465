import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { agentModel } from '../../../../src/engine/features/subagents/definition.ts';
import { mergeBack } from '../../../../src/engine/features/subagents/merge-back.ts';
import { FILE } from '../../../../src/vfs/changeset.ts';
import { openWorkspace } from '../../../../src/vfs/lay-over.ts';
import { withoutSurroundings } from '../../../support/model-server.js';
import { until } from '../../../support/project.ts';
import { projectWithModel, startModel } from '../../../support/server.ts';
import { withTools } from '../../../support/tools.ts';

const call = (name, input) => ({ calls: [[name, input]] });
const isSubagent = ({ messages }) => messages[0].content.includes('You are a subagent');
const results = ({ messages }) => messages.filter(({ role }) => role === 'tool').map(({ content }) => content);

test('subagents run side by side up to the limit, and their edits to one file are merged in call order', async () => {
  const edits = { first: ['a', 'A'], second: ['e', 'E'], third: ['a', 'clash'] };
  const running = new Set();
  let most = 0;
  const files = { 'f.txt': 'a\nb\nc\nd\ne\n', '.plank/settings.json': '{ "agents": { "maxParallel": 2 } }' };
  const { project, model } = await projectWithModel(files, async (request) => {
    const isFirstStep = results(request).length === 0;
    if (!isSubagent(request))
      return isFirstStep ? { calls: Object.keys(edits).map((task) => ['agent', { task }]) } : 'All back.';
    const task = withoutSurroundings(request.messages[1].content);
    if (!isFirstStep) return running.delete(task) && `Report of ${task}.`;
    most = Math.max(most, running.add(task).size);
    await until(() => most === 2);
    return { ...call('edit', { path: 'f.txt', old: edits[task][0], new: edits[task][1] }), text: 'Private musing' };
  });
  const events = (await project.plank('tell', '--json', 'split it up')).trim().split('\n').map(JSON.parse);

  expect(most).toBe(2);
  const last = model.requests.at(-1);
  expect(results(last).map((text) => text.split('\n').at(-1))).toEqual(
    Object.keys(edits).map((task) => `Report of ${task}.`),
  );
  expect(results(last).map((text) => text.includes('conflict'))).toEqual([false, false, true]);
  expect(JSON.stringify(last)).not.toContain('Private musing');
  expect(JSON.stringify(model.requests.filter(isSubagent))).not.toMatch(/split it up|"name":"agent"/);
  await project.plank('apply', '--markers');
  expect(project.read('f.txt')).toBe('<<<<<<< plan\nA\n=======\nclash\n>>>>>>> subagent\nb\nc\nd\nE\n');
  expect(events.filter(({ type, agent }) => type === 'tool.finished' && agent)).toHaveLength(3);
  expect(events.at(-2).text).toContain('edits to f.txt conflict');
  const billed = model.requests.reduce((sum, body) => sum + Math.ceil(JSON.stringify(body).length / 4), 0);
  expect(events.at(-1).usage.input).toBe(billed);
  expect(encode(last.messages[0].content + JSON.stringify(last.tools)).length).toBeLessThanOrEqual(1500);
});

test("under --no-build, each subagent's edits are proposed once", async () => {
  const { project } = await projectWithModel({}, (request) => {
    if (results(request).length > 0) return 'Done.';
    if (isSubagent(request))
      return call('write', { path: withoutSurroundings(request.messages[1].content), content: 'x' });
    return { calls: ['a', 'b'].map((task) => ['agent', { task }]) };
  });
  const { stderr } = await project.run(['tell', '--no-build', 'go']);
  expect(stderr).toContain('2 edits proposed and not built: write a, write b.');
  expect(stderr).toContain('No files were changed.');
});

test('a defined agent runs on its own model and key, and only its report is kept', async () => {
  const other = await startModel([call('write', { path: 'a.txt', content: 'private\n' }), 'Wrote it.']);
  const definition = `---\ndescription: Writes files\nmodel: small\nbase-url: ${other.url}\napi-key-env: OTHER_KEY\n---\nBe brief.\n`;
  const env = { OTHER_KEY: 'dummy-other', PLANK_TRUST: '1' };
  const { project, model } = await projectWithModel({ '.plank/agents/writer.md': definition }, ['Yes.'], { env });
  expect(await project.run(['subagent', '--name', 'nobody', 'x'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Choose from: writer.'),
  });
  expect(await project.plank('subagent', '--name', 'writer', '--apply', 'make a')).toBe('Wrote it.\n');
  expect(project.read('a.txt')).toBe('private\n');
  expect(other.requests[0].model).toBe('small');
  expect(other.requests[0].messages[0].content).toContain('Be brief.');
  expect(other.headers[0].authorization).toBe('Bearer dummy-other');

  await project.plank('chat', 'done?');
  const sent = JSON.stringify(model.requests[0]);
  for (const text of ['make a', 'Wrote it.', 'writer: Writes files']) expect(sent).toContain(text);
  expect(sent).not.toContain('private');
});

test('a subagent that is stopped or killed keeps its edits', async () => {
  const write = (path) => call('write', { path, content: 'x' });
  const script = [call('agent', { task: 'make a' }), write('a.txt'), { hang: true }, write('b.txt'), { hang: true }];
  const { project, model } = await projectWithModel({}, script);
  for (const [command, requests, signal] of [
    ['tell', 3, 'SIGINT'],
    ['subagent', 5, 'SIGKILL'],
  ]) {
    const turn = project.start([command, 'go']);
    await until(() => model.requests.length === requests);
    turn.child.kill(signal);
    await turn.done;
  }
  expect((await project.json('status')).changes.map(({ path }) => path)).toEqual(['a.txt', 'b.txt']);
});

test("subagents spend from the turn's --max-tokens", async () => {
  const usage = { input: 4000, output: 10 };
  const { project, model } = await projectWithModel({}, (request, index) => ({
    ...(isSubagent(request) ? call('list', { glob: `${index}*` }) : call('agent', { task: 'look' })),
    usage,
  }));
  expect((await project.run(['tell', '--max-tokens', '12000', 'go'])).code).toBe(4);
  expect(model.requests).toHaveLength(3);
});

test('both versions of a binary file survive a conflict, and a settled conflict stays settled', async () => {
  const { context, pending } = withTools({ 'a.bin': '\0base', 'b.txt': 'b\n' });
  const { workspace } = context;
  const put = (where, path, text) => where.write(path, { bytes: Buffer.from(text), mode: FILE });
  await put(workspace, 'b.txt', '<<<<<<< x\n1\n=======\n2\n>>>>>>> y\n');
  await workspace.markConflict('b.txt');
  const theirs = await openWorkspace(workspace.root, workspace.blobs, workspace.pending());
  const start = { changes: new Map(theirs.changes) };
  await put(workspace, 'a.bin', '\0ours');
  await put(theirs, 'a.bin', '\0theirs');
  await put(theirs, 'b.txt', '12\n');

  expect((await mergeBack(workspace, theirs, start)).join()).toContain('a.bin.other');
  expect([await pending('a.bin'), await pending('a.bin.other')]).toEqual(['\0theirs', '\0ours']);
  expect(workspace.conflicts).toEqual(['a.bin']);
});

test('a key that was given for one server is not sent to that of an agent', () => {
  const usual = { provider: 'openai', model: 'big', baseUrl: 'http://127.0.0.1:1', apiKey: 'dummy', ctx: 9000 };
  expect(agentModel(usual, { name: 'a' }, '/')).toBe(usual);
  expect(agentModel(usual, { name: 'a', model: 'small' }, '/')).toMatchObject({ apiKey: 'dummy', ctx: undefined });
  for (const elsewhere of [{ 'base-url': 'http://127.0.0.1:2' }, { provider: 'anthropic' }])
    expect(agentModel(usual, { name: 'a', ...elsewhere }, '/').apiKey).toBeUndefined();
  expect(() => agentModel(usual, { name: 'a', 'api-key-env': 'NO_SUCH_KEY' }, '/')).toThrow(
    'NO_SUCH_KEY, which is not set',
  );
});
