import { hosted, prompt, resultOf } from './hosted.ts';

const types = ({ content }) => content.map(({ type }) => type);

test('sends thinking back to the same model only', async () => {
  const { ask, open, server } = await hosted('anthropic', [
    { reasoning: 'Hm', text: 'So', calls: [['read']] },
    'Same',
    'Other',
  ]);
  const stored = JSON.parse(JSON.stringify((await ask()).message));
  const history = [prompt('Hi'), stored, resultOf(stored.calls[0])];
  await ask(history, { by: await open() });
  await ask(history, { by: await open({ model: 'other' }) });
  expect(types(server.requests[1].messages[1])).toEqual(['thinking', 'text', 'tool_use']);
  expect(types(server.requests[2].messages[1])).toEqual(['text', 'tool_use']);
});

test('keeps the order of blocks when thinking comes between calls', async () => {
  const blocks = [
    { type: 'redacted_thinking', data: 'one' },
    { type: 'text', text: 'First' },
    { type: 'tool_use', id: 'a', name: 'read', input: { path: 'a' } },
    { type: 'redacted_thinking', data: 'two' },
    { type: 'text', text: 'Second' },
    { type: 'tool_use', id: 'b', name: 'list', input: {} },
  ];
  const starts = blocks.map((content_block, index) => ({ type: 'content_block_start', index, content_block }));
  const end = { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 9 } };
  const { ask, server } = await hosted('anthropic', [{ chunks: [...starts, end] }, 'Done']);
  const { message } = await ask();
  await ask([prompt('Hi'), message, ...message.calls.map((call) => resultOf(call))]);
  expect(server.requests[1].messages[1].content).toEqual(blocks);
});

test('marks the system prompt and the ends of this request and the last for the cache, however long the talk', async () => {
  const { ask, server } = await hosted('anthropic', ['Long', 'Bare']);
  const rounds = Array.from({ length: 8 }, (_, n) => [prompt(`Q${n}`), { role: 'assistant', content: '', calls: [] }]);
  await ask([...rounds.flat(), prompt('Last')]);
  const { system, messages } = server.requests[0];
  const marked = [...system, ...messages.flatMap(({ content }) => content)].filter((block) => block.cache_control);
  expect(marked.map(({ text }) => text)).toEqual(['Be brief.', 'Q7', 'Last']);
  await ask([prompt(' ')], { system: '' });
  expect(server.refusals).toEqual([]);
});

test("asks for thinking in the way that the model takes, within the model's limits", async () => {
  const capabilities = { thinking: { types: { adaptive: { supported: true } } } };
  const routes = { '/v1/models/new': { max_input_tokens: 200_000, max_tokens: 8000, capabilities } };
  const { ask, open, server } = await hosted('anthropic', () => 'Fine', { routes, think: 'high' });
  const by = await open({ model: 'new' });
  await ask(undefined, { by });
  await ask();
  await ask(undefined, { maxOutput: 200 });
  expect(by.window).toBe(200_000);
  expect(server.requests[0]).toMatchObject({
    max_tokens: 8000,
    thinking: { type: 'adaptive' },
    output_config: { effort: 'high' },
  });
  expect(server.requests[1].thinking).toEqual({ type: 'enabled', budget_tokens: 12_288 });
  expect(server.requests[2].thinking).toBeUndefined();
});

test('fails on a refusal, and says that a seed has no effect', async () => {
  const { ask, eventsOf } = await hosted('anthropic', [{ text: 'So', finish: 'refusal' }], { seed: 1 });
  await expect(ask()).rejects.toThrow('refused');
  expect(eventsOf('notice')[0].text).toMatch('--seed');
});

test.each([
  [{ disabled: true, between_tools: true }, 'disabled', 0],
  [{ disabled: false, between_tools: true }, 'between_tools', 0],
  [{ disabled: false, between_tools: false }, 'adaptive', 1],
])('--think off on a model that takes %j sends %s', async (takes, type, notices) => {
  const entries = Object.entries({ adaptive: true, ...takes }).map(([name, supported]) => [name, { supported }]);
  const routes = { '/v1/models/scripted': { capabilities: { thinking: { types: Object.fromEntries(entries) } } } };
  const { ask, server, eventsOf } = await hosted('anthropic', ['Fine'], { routes, think: 'off' });
  await ask();
  expect([server.requests[0].thinking.type, eventsOf('notice').length]).toEqual([type, notices]);
});

test("a refusal comes with the provider's explanation", async () => {
  const delta = { stop_reason: 'refusal', stop_details: { type: 'refusal', explanation: 'Not that.' } };
  const { ask } = await hosted('anthropic', [{ chunks: [{ type: 'message_delta', delta }] }]);
  await expect(ask()).rejects.toThrow('refused the request. Not that.');
});

test('thinking that the server refuses stays out, also in a later process, and newer thinking goes back', async () => {
  const refusal = { status: 400, body: 'messages.1.content.0: Invalid `signature` in `thinking` block' };
  const thought = (reasoning) => ({ reasoning, text: 'So' });
  const { ask, open, server } = await hosted('anthropic', [thought('Old'), refusal, thought('New'), 'End']);
  const history = [prompt('One')];
  for (const next of ['Two', 'Three']) history.push((await ask(history)).message, prompt(next));
  await ask(JSON.parse(JSON.stringify(history)), { by: await open() });
  const thinking = ({ messages }) =>
    messages.flatMap(({ content }) => content.flatMap((block) => block.thinking ?? []));
  expect(server.requests.map(thinking)).toEqual([[], ['Old'], [], ['New']]);
});

test('thinking goes back only while all before it is unchanged', async () => {
  const { ask, server } = await hosted('anthropic', () => ({ reasoning: 'Hm', text: 'So' }));
  const { message } = await ask([prompt('One')]);
  const { prefix: _, follows: __, ...asReleased } = message.opaque;
  await ask([prompt('One'), message, prompt('Two')]);
  await ask([prompt('Other'), message, prompt('Two')]);
  await ask([prompt('One'), message, prompt('Two')], { tools: [] });
  await ask([prompt('One'), { ...message, opaque: asReleased }, prompt('Two')]);
  expect(server.requests.slice(1).map(({ messages }) => types(messages[1]).length)).toEqual([2, 1, 1, 1]);
});
