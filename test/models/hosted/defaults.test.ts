import { withEnvironment } from '../../../src/config/environment.ts';
import { openModel } from '../../../src/models/open.ts';
import { call } from '../../support/plan.ts';
import { SERVICES } from '../../support/provider-rules.js';
import { projectWithModel, startModel } from '../../support/server.ts';
import { responses } from '../../support/wire-responses.js';
import { hosted, prompt } from './hosted.ts';

const QUIET = { notice() {} };
const settings = (project, values) => project.write('../home/.plank/settings.json', JSON.stringify(values));

describe('defaults by family', () => {
  test.each([
    ['claude-opus-5-5', 128_000, { thinking: { type: 'adaptive' }, output_config: { effort: 'medium' } }],
    ['claude-opus-4-8', 64_000, { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } }],
    ['claude-haiku-4-5', 64_000, { thinking: { type: 'enabled', budget_tokens: 32_000 } }],
    ['claude-opus-4-1', 32_000, { thinking: { type: 'enabled' } }],
    ['claude-sonnet-7', 128_000, { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } }],
  ])('%s may write %i tokens, and thinks', async (model, cap, fields) => {
    const { server, ask } = await hosted('anthropic', ['Hi.'], { model });
    await ask();
    expect(server.requests[0]).toMatchObject({ max_tokens: cap, ...fields });
  });

  test('a cap that the model refuses is lowered, and a full window leaves the reply what remains', async () => {
    const refusal = {
      status: 400,
      body: 'max_tokens: 128000 > 64000, which is the maximum allowed number of output tokens',
    };
    const { server, ask } = await hosted('anthropic', [refusal, 'Hi.', 'Hi.'], {
      model: 'claude-haiku-7',
      ctx: 600_000,
    });
    await ask();
    await ask([prompt('word '.repeat(500_000))]);
    expect(server.requests.map((body) => body.max_tokens)).toEqual([128_000, 64_000, 32_000]);
  });

  test('a level that the model lacks becomes the next one down, with a notice', async () => {
    const { server, ask, eventsOf } = await hosted('anthropic', ['Hi.'], {
      model: 'claude-sonnet-4-6',
      think: 'xhigh',
    });
    await ask();
    expect(server.requests[0].output_config).toEqual({ effort: 'high' });
    expect(eventsOf('notice')[0].text).toBe('claude-sonnet-4-6 has no --think xhigh, so it thinks as with high.');
  });

  test('GPT-5.4 reasons and shows a summary, which an organisation that may not see one does without', async () => {
    const refusal = { status: 400, body: { error: { message: 'It must be verified.', param: 'reasoning.summary' } } };
    const server = await startModel([{ reasoning: 'Hmm.', text: 'Hi.' }, refusal, 'Hi.'], { format: responses });
    const options = { provider: 'openai', model: 'gpt-5.4', api: 'responses', baseUrl: server.url, stallSecs: 90 };
    const model = await openModel(options, QUIET);
    const ask = () =>
      model.respond({ system: '', tools: [], messages: [prompt('Hi')] }, () => {}, new AbortController().signal);
    expect((await ask()).message.reasoning).toBe('Hmm.');
    await ask();
    const asked = { effort: 'medium', summary: 'auto' };
    expect(server.requests.map((body) => body.reasoning)).toEqual([asked, asked, { effort: 'medium' }]);
  });

  test.each([
    ['gpt-5.4', 1_050_000, 272_000],
    ['gpt-9', 400_000, 272_000],
    ['claude-sonnet-7', 1_000_000, undefined],
  ])('%s has a window of %i, and is compacted below any step in its price', async (model, window, maxInput) => {
    const opened = (await hosted(model.startsWith('gpt') ? 'openai' : 'anthropic', [], { model })).model;
    expect(opened).toMatchObject({ window, maxInput });
  });
});

test('engine.think and engine.prices hold for a model that the price list lacks', async () => {
  const usage = { input: 1000, output: 100 };
  const { project, model } = await projectWithModel({ 'a.txt': 'a\n' }, [
    { ...call('read', { path: 'a.txt' }), usage },
    { text: 'A.', usage },
  ]);
  settings(project, { engine: { think: 'xhigh', prices: { 'gpt-9': { input: 2, output: 10 } } } });
  await project.plank('chat', 'What is in a.txt?', '--model', 'gpt-9', '--max-cost', '5');
  expect(model.requests[1].reasoning_effort).toBe('xhigh');
  expect((await project.json('usage')).total.cost).toBeCloseTo(0.006);
});

describe('the clouds', () => {
  test('the built command signs a request to Bedrock with the keys in the environment', async () => {
    const { project, model } = await projectWithModel({}, ['Héllo.'], { service: SERVICES.bedrock });
    const env = {
      AWS_BEARER_TOKEN_BEDROCK: '',
      AWS_ACCESS_KEY_ID: 'dummy-id',
      AWS_SECRET_ACCESS_KEY: 'dummy-secret',
      AWS_REGION: 'eu-west-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    };
    expect(await project.run(['chat', 'Hi'], { env })).toMatchObject({ code: 0, stdout: 'Héllo.\n' });
    expect(model.headers[0].authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=dummy-id\/\d+\/eu-west-1\/bedrock\//);
  });

  test('the built command sends Vertex its token, and says how to sign in where a credentials file is missing', async () => {
    const env = { ANTHROPIC_VERTEX_PROJECT_ID: 'dummy', METADATA_SERVER_DETECTION: 'none' };
    const { project, model } = await projectWithModel({}, ['Hello.'], { service: SERVICES.vertex, env });
    expect(await project.plank('chat', 'Hi')).toBe('Hello.\n');
    expect(model.headers[0].authorization).toBe('Bearer dummy-key');
    const missing = { CLOUDSDK_AUTH_ACCESS_TOKEN: '', GOOGLE_APPLICATION_CREDENTIALS: project.path('none.json') };
    const { code, stderr } = await project.run(['chat', 'Hi'], { env: missing });
    expect(code).toBe(1);
    expect(stderr).toMatch(/no usable credentials for vertex.*none\.json.*gcloud auth/s);
  });

  test('a region that is no name is refused before it becomes part of an address', async () => {
    const options = { provider: 'bedrock', model: 'claude', apiKey: 'dummy', stallSecs: 90 };
    const opening = withEnvironment({ AWS_REGION: 'eu west/1' }, () => openModel(options, QUIET));
    await expect(opening).rejects.toThrow('AWS_REGION holds "eu west/1", which is not the name of a region.');
  });
});

describe('web search', () => {
  const search = call('web_search', { query: 'latest zod' });
  const none = { input: 1, output: 0 };
  const found = { text: 'Zod 5.', sources: [{ title: 'Zod', url: 'https://example.com/zod' }], usage: none };
  const start = (script, files = {}) =>
    projectWithModel(files, script, { service: SERVICES.vertex, env: { ANTHROPIC_VERTEX_PROJECT_ID: 'dummy' } });

  test('is off until it is set, then sends only the query, and is paid for', async () => {
    const { project, model } = await start([
      { text: 'No.', usage: none },
      { ...search, usage: none },
      found,
      { text: 'Five.', usage: none },
    ]);
    await project.plank('chat', 'Can you search?');
    expect(JSON.stringify(model.requests[0].tools)).not.toContain('web_search');
    settings(project, { 'engine.webSearch': true });
    await project.plank('chat', 'Which zod is the latest?');
    expect(model.requests[2].tools).toEqual([{ type: 'web_search_20250305', name: 'web_search', max_uses: 3 }]);
    expect(model.requests[2].messages).toMatchObject([{ content: [{ text: 'latest zod' }] }]);
    expect(model.requests[3].messages.at(-1).content[0].content).toBe(
      'Zod 5.\n\nSources:\n- Zod: https://example.com/zod',
    );
    expect((await project.json('usage')).total.cost).toBeCloseTo(0.01, 3);
  });

  test("is refused under Claude Code's deny rule, and where it could pass the limit", async () => {
    const { project, model } = await start([search, 'Sorry.', search], {
      '.claude/settings.json': '{"permissions": {"deny": ["WebSearch"]}}',
    });
    settings(project, { 'engine.webSearch': true });
    await project.plank('chat', 'Search.');
    expect(JSON.stringify(model.requests[1].messages.at(-1))).toContain('is not allowed by the deny rule WebSearch');
    project.write('.claude/settings.json', '{}');
    expect(await project.run(['chat', 'Search.', '--max-cost', '0.05'])).toMatchObject({ code: 4 });
    expect(model.requests).toHaveLength(3);
  });
});

test("side questions and reviews count against the plan's budget, also after a rename", async () => {
  const dollar = (text) => ({ text, usage: { input: 1_000_000, output: 0 } });
  const write = { ...call('write', { path: 'a.txt', content: 'a\n' }), usage: { input: 1, output: 0 } };
  const script = [
    write,
    { ...write, calls: [], text: 'Done.' },
    dollar('Yes.'),
    dollar('```json\n{"summary": "Fine.", "findings": []}\n```'),
  ];
  const { project, model } = await projectWithModel({}, script);
  settings(project, { 'engine.prices': { scripted: { input: 1, output: 1 } } });
  await project.plank('tell', 'Write a.txt.');
  await project.plank('set-config', 'budget', '2');
  await project.plank('btw', 'Is it done?');
  await project.run(['review']);
  await project.plank('rename', 'other');
  expect((await project.json('usage')).budget.spent).toBeCloseTo(2);
  const { code, stderr } = await project.run(['btw', 'And now?']);
  expect({ code, requests: model.requests.length }).toEqual({ code: 4, requests: 4 });
  expect(stderr).toContain("the plan's budget of $2");
});
