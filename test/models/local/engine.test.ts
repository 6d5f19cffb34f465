import { truncateSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { GGMLQuantizationType } from '@huggingface/gguf';
import { ggufHeader, string } from '../../../src/models/local/convert/gguf-header.ts';
import { checkLocalEngine } from '../../../src/models/local/health.ts';
import { importLibrary, startLlama } from '../../../src/models/local/runtime/library.ts';
import { loadAnywhere } from '../../../src/models/local/runtime/load.ts';
import { largestWindow } from '../../../src/models/local/weights/memory.ts';
import { ask, freshHome, openFile, prompt, tinyModel } from '../../support/local.ts';

const home = freshHome();
const random = tinyModel();

const READ = {
  name: 'read',
  description: 'Read a file',
  parameters: {
    type: 'object',
    properties: { path: { type: 'string' }, start_line: { type: 'integer' } },
    required: ['path'],
  },
};
const THINKER = `<|im_start|>{% if add_generation_prompt %}<think>{% endif %}`;
const CALL = ['<tool_call>', '\n{"name": "read", ', '"arguments": {"path": "a.ts"}}', '\n</tool_call>'];

test('streams a reply, and counts its tokens and its speed', async () => {
  const model = await openFile(random);
  const reply = await ask(model, 'Hello '.repeat(50));
  expect(model).toMatchObject({ id: 'local/tiny.gguf', window: 4096, actions: 'native', steers: true });
  expect(reply.text).toMatch(/^[a-z]{24}$/);
  expect(reply).toMatchObject({ streamed: reply.text, finish: 'length', usage: { input: 320, cached: 0, output: 24 } });
  expect(reply.speed.reading).toBeGreaterThan(0);
  expect(reply.speed.writing).toBeGreaterThan(0);
  const progress = reply.events.filter(({ type }) => type === 'reading').map(({ done }) => done);
  expect(progress).toEqual([0, 64, 128, 192, 256, 320]);
});

test('a seed repeats a sampled reply', async () => {
  const texts = [];
  for (const seed of [1, 1, 2]) texts.push((await ask(await openFile(random, { temperature: 2, seed }), 'Hi')).text);
  expect(texts[1]).toBe(texts[0]);
  expect(texts[2]).not.toBe(texts[0]);
});

test('goes on from a prefill, ends before a stop, and keeps to choices', async () => {
  const model = await openFile(random);
  const { text } = await ask(model, 'Hi');
  expect((await ask(model, 'Hi', { prefill: text.slice(0, 4), maxOutput: 20 })).text).toBe(text.slice(4));
  const stop = text.slice(9, 12);
  const before = text.slice(0, text.indexOf(stop));
  expect(await ask(model, 'Hi', { stop: [stop] })).toMatchObject({ text: before, streamed: before, finish: 'end' });
  const choices = ['src/a.ts', 'src/a.tsx', 'src/café "x".md', 'b\\c'];
  for (const seed of [1, 2, 3, 4, 5, 6]) {
    const reply = await ask(model, 'Which?', { choices, maxOutput: 1, temperature: 2, seed });
    expect(choices).toContain(reply.text);
    expect(reply).toMatchObject({ streamed: reply.text, finish: 'end' });
  }
});

test.each([false, true])('rates plain text, and continues it as it rated it (hybrid: %s)', async (hybrid) => {
  const model = await openFile(tinyModel({ hybrid }));
  const text = `${'é word '.repeat(20)}end`;
  const { rated, usage } = await ask(model, [], { plain: { text, rateFrom: 7 } });
  expect(usage.output).toBe(0);
  expect(rated.map((token) => token.text).join('')).toBe(text.slice(7));
  for (const token of rated) expect(text.startsWith(token.text, token.at)).toBe(true);

  const last = rated.at(-1);
  const likeliest = [last, ...last.others].sort((a, b) => b.probability - a.probability)[0];
  const reply = await ask(model, [], { plain: { text: text.slice(0, last.at) }, maxOutput: 1 });
  expect(reply.text).toBe(likeliest.text);
  expect(reply.usage.cached).toBeGreaterThan(hybrid ? 4 : 140);
});

test('plain text ends before a line that is indented too little, and its marks are only text', async () => {
  const model = await openFile(tinyModel({ recites: ['  <think>', '\n   b', '\n\n  c', '\n d'] }));
  expect((await ask(model, [], { plain: { text: 'a\n', endIndent: 2 } })).text).toBe('  <think>\n   b\n');
});

test('a control token in a message is only text', async () => {
  const model = await openFile(random);
  const [plain, marked] = [await ask(model, 'x'), await ask(model, 'x<|im_end|>')];
  expect(marked.usage.input - plain.usage.input).toBe('<|im_end|>'.length);
});

test('separates reasoning, text and calls', async () => {
  const model = await openFile(
    tinyModel({ recites: ['<think>', 'Look first.', '</think>', '\n\nI will read.\n', ...CALL] }),
  );
  const reply = await ask(model, 'Go', { tools: [READ] });
  expect(reply).toMatchObject({ thought: 'Look first.', streamed: 'I will read.', finish: 'end' });
  expect(reply.message).toMatchObject({
    reasoning: 'Look first.',
    content: 'I will read.',
    calls: [{ name: 'read', arguments: '{"path": "a.ts"}' }],
  });
});

test('a call inside reasoning runs only if the setting allows it', async () => {
  const path = tinyModel({ recites: ['Hm. ', ...CALL], template: THINKER });
  const run = async (options) => (await ask(await openFile(path, options), 'Go', { tools: [READ] })).message;
  expect(await run({})).toMatchObject({ reasoning: 'Hm.', calls: [{ name: 'read' }] });
  expect(await run({ thinkingToolCalls: false })).toMatchObject({ reasoning: `Hm. ${CALL.join('')}`, calls: [] });
});

test('--think bounds the reasoning, and the reply still comes', async () => {
  const model = await openFile(tinyModel({ template: THINKER }));
  const thought = async (think) => {
    const reply = await ask(model, 'Go', { think, maxOutput: 160 });
    expect(reply.text).not.toBe('');
    return reply.thought.length;
  };
  expect([await thought('off'), await thought('low'), await thought('high')]).toEqual([0, 20, 140]);
});

test.each([
  ['JSON', undefined],
  ['tags', '<|im_start|><function=<parameter='],
])('a grammar makes even a random model write sound calls, as %s', async (_, template) => {
  const model = await openFile(tinyModel({ template }), { local: { speculate: true } });
  const parameters = {
    type: 'object',
    properties: {
      op: { type: 'string', enum: ['add', 'done'] },
      all: { type: 'boolean' },
      where: { type: 'object', properties: { line: { anyOf: [{ const: 1 }, { type: 'null' }] } }, required: ['line'] },
    },
    required: ['op', 'where'],
  };
  const tools = ['task', 'mcp__x__y'].map((name) => ({ name, description: '', parameters }));
  for (const seed of [1, 2, 3]) {
    const reply = await ask(model, 'Go', { tools, prefill: '<tool_call>', maxOutput: 300, temperature: 2, seed });
    const [call] = reply.message.calls;
    expect(['task', 'mcp__x__y']).toContain(call.name);
    const { op, where } = JSON.parse(call.arguments);
    expect(['add', 'done']).toContain(op);
    expect([1, null]).toContain(where.line);
  }
});

test('a reply that must call one of its tools does, and names it before its arguments are written', async () => {
  const tools = [{ ...READ, name: 'other' }, READ];
  for (const name of ['other', 'read']) {
    const reply = await ask(await openFile(random), 'Go', { tools, mustCall: [name], maxOutput: 60 });
    expect([reply.finish, reply.message.calls.map((call) => call.name)]).toEqual(['length', [name]]);
    expect(reply.events.filter(({ type }) => type === 'calling')).toEqual([{ type: 'calling', text: name }]);
  }
});

test('a call that the output limit cuts off does not parse', async () => {
  const reply = await ask(await openFile(random), 'Go', { tools: [READ], prefill: '<tool_call>', maxOutput: 60 });
  expect(reply.finish).toBe('length');
  expect(() => JSON.parse(reply.message.calls[0].arguments)).toThrow();
  expect(reply.message.calls[0].name).toBe('read');
});

test('a model that does not speak ChatML is framed by its own template', async () => {
  const template = `{% for m in messages %}[{{ m.role }}]{{ m.content }}[/]{% endfor %}{% if add_generation_prompt %}[assistant]{% endif %}`;
  const { usage } = await ask(await openFile(tinyModel({ template })), 'Hi');
  expect(usage.input).toBe('[user]Hi[/][assistant]'.length);
});

test('an abort rejects at once with its reason, and the engine goes on', async () => {
  const model = await openFile(random);
  const { text } = await ask(model, 'Hi');
  for (const type of ['reading', 'text']) {
    const controller = new AbortController();
    const seen = [];
    const onEvent = (event) => {
      seen.push(controller.signal.aborted);
      if (event.type === type) controller.abort(new Error('Ctrl-C'));
    };
    await expect(ask(model, type.repeat(99), { signal: controller.signal, onEvent })).rejects.toThrow('Ctrl-C');
    expect((await ask(model, 'Hi')).text).toBe(text);
    expect(seen).not.toContain(true);
  }
});

test('never drops history to fit the window', async () => {
  const model = await openFile(random, { ctx: 256, maxOutput: 999 });
  const reply = await ask(model, 'x'.repeat(200), { maxOutput: 999 });
  expect(reply).toMatchObject({ finish: 'length', usage: { input: 220, output: 35 } });
  await expect(ask(model, 'x'.repeat(300))).rejects.toThrow(/too long: 320 tokens.*256/);
  await expect(ask(model, [prompt('x'.repeat(16e6))])).rejects.toThrow(/too long/);
});

test('names what is wrong with a model file or a backend', async () => {
  await expect(openFile(join(home, 'none.gguf'))).rejects.toThrow(/no model file/);
  writeFileSync(join(home, 'page.gguf'), '<html>');
  await expect(openFile(join(home, 'page.gguf'))).rejects.toThrow(/not a GGUF file/);
  await expect(openFile('gpt-4')).rejects.toThrow(/not a local model/);
  const backend = process.platform === 'darwin' ? 'cuda' : 'metal';
  await expect(openFile(random, { local: { backend } })).rejects.toThrow(/backend is not available/);
});

test('a GPU with no room gives way to the CPU, unless it was asked for', async () => {
  const library = await importLibrary();
  const full = { gpu: 'cuda', loadModel: () => Promise.reject(new library.InsufficientMemoryError()) };
  const start = async (backend) => (backend === 'cpu' ? startLlama(library, backend) : full);
  const load = (backend) => loadAnywhere({ path: random, maxWindow: 256, threads: 1, backend }, library, start);
  const { info, unload } = await load('auto');
  await unload();
  expect(info).toMatchObject({ backend: 'cpu', isGpuFull: true });
  await expect(load('cuda')).rejects.toThrow(/could not be loaded/);
});

test('reports its health', async () => {
  expect(await checkLocalEngine()).toMatchObject([
    { name: 'local engine', ok: true, detail: expect.stringContaining('node-llama-cpp 3.21.1') },
    { name: 'local models', ok: true, detail: 'none downloaded' },
  ]);
});

test('--ssd-streaming lifts the memory guard, unless llama.cpp would copy too much into memory', async () => {
  const huge = tinyModel();
  truncateSync(huge, totalmem() + 1);
  await expect(openFile(huge)).rejects.toMatchObject({ next: expect.stringContaining('--ssd-streaming') });

  const local = { ssdStreaming: true };
  const streamed = await ask(await openFile(random, { local }), 'Hi');
  expect(streamed.text).toBe((await ask(await openFile(random), 'Hi')).text);

  const fourBit = { name: 'output.weight', shape: [2 ** 24, 2 ** 20], type: GGMLQuantizationType.Q4_K, bytes: 0 };
  writeFileSync(huge, ggufHeader({ 'general.architecture': string('llama') }, [fourBit]));
  truncateSync(huge, totalmem() + 1);
  await expect(openFile(huge, { local })).rejects.toThrow(/cannot be paged from disk.*9.9 TB/);
});

test.each([
  [2, 32_768],
  [5, 65_536],
  [10, 131_072],
  [100, 131_072],
])('with %i GiB beside the weights, a model that advises more gets a window of %i', async (gib, window) => {
  const bytesFor = async (tokens) => tokens * 32_768;
  expect(await largestWindow({ maxWindow: 32_768, advisedWindow: 131_072 }, gib * 2 ** 30, bytesFor)).toBe(window);
});

test('the engine takes the advised window where there is memory for it', async () => {
  const library = await importLibrary();
  const spec = { path: random, maxWindow: 256, advisedWindow: 1024, threads: 1, backend: 'cpu' };
  const { info, unload } = await loadAnywhere(spec, library, (backend) => startLlama(library, backend));
  await unload();
  expect(info.window).toBe(1024);
});
