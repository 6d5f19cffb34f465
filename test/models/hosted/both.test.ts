import { globalAgent } from 'node:http';
import { describeError } from '../../../src/errors.ts';
import { until } from '../../support/project.ts';
import { hosted, OPEN, prompt, resultOf } from './hosted.ts';

const NOW = { 'retry-after': '0' };
const failure = (promise) => promise.then(() => 'no failure', describeError);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

describe.each(['openai', 'anthropic'])('%s', (format) => {
  test.concurrent('streams reasoning and text, and gives calls and usage', async () => {
    const usage = { input: 120, cached: 100, output: 7 };
    const calls = [['read', { path: 'a' }], ['list']];
    const { ask, events, server } = await hosted(format, [{ reasoning: 'Hm, ok', text: 'Café 🙂', calls, usage }]);
    expect(await ask()).toMatchObject({
      message: {
        content: 'Café 🙂',
        reasoning: 'Hm, ok',
        calls: [
          { name: 'read', arguments: '{"path":"a"}' },
          { name: 'list', arguments: '{}' },
        ],
      },
      usage,
      finish: 'end',
    });
    expect(events.map(({ type, text }) => `${type}:${text}`)).toEqual([
      'reasoning:Hm,',
      'reasoning: ok',
      'text:Caf',
      'text:é 🙂',
      'calling:read',
      'calling:list',
    ]);
    expect(server.headers[0].authorization).toBe('Bearer dummy-key');
  });

  test.concurrent('says when the output limit cut a call off, and does not repair it', async () => {
    const { ask } = await hosted(format, [{ calls: [['write', '{"path":"a","content":"x']], finish: 'length' }]);
    expect(await ask()).toMatchObject({
      finish: 'length',
      message: { calls: [{ arguments: '{"path":"a","content":"x' }] },
    });
  });

  test.concurrent("fails at once on 401, with the server's words and without the key", async () => {
    const { ask, server } = await hosted(format, () => ({ status: 401, body: 'Bad key dummy-key' }));
    expect(await failure(ask())).toMatch(/answered 401: Bad key plank-redacted-\w{8}\. Check the key in \w+_API_KEY/);
    expect(server.requests).toHaveLength(1);
  });

  test.concurrent('tries again after a dropped connection, before or during the reply', async () => {
    const { ask, events } = await hosted(format, [{ drop: true }, { text: 'Ha', drop: true }, 'Whole']);
    expect((await ask()).message.content).toBe('Whole');
    expect(events.map(({ type, text }) => text ?? type)).toEqual(['retry', 'H', 'a', 'retry', 'Who', 'le']);
  });

  test.concurrent('quietly sends again when the server has closed a connection that was kept', async () => {
    const { ask, server, eventsOf } = await hosted(format, ['One', { drop: true }, 'Two']);
    await ask();
    await until(() =>
      Object.keys(globalAgent.freeSockets).some((name) => name.includes(`:${new URL(server.url).port}:`)),
    );
    expect((await ask()).message.content).toBe('Two');
    expect(eventsOf('retry')).toEqual([]);
  });

  test.concurrent('waits as long as Retry-After says, and gives up on a wait of hours', async () => {
    const busy = (headers) => ({ status: 429, body: 'Slow down', headers });
    const past = { 'retry-after': new Date(0).toUTCString() };
    const script = [busy({ 'retry-after': '0.02' }), busy({ 'retry-after-ms': '5' }), busy(past), 'Done'];
    const { ask, eventsOf } = await hosted(format, [...script, busy({ 'retry-after': '7200' })]);
    await ask();
    expect(eventsOf('retry').map(({ waitMs }) => waitMs)).toEqual([20, 5, 0]);
    expect(await failure(ask())).toMatch(/Slow down\. It asks for a wait of 120 minutes/);
  });

  test.concurrent('gives up on a server that keeps failing', async () => {
    const { ask } = await hosted(format, () => ({ status: 500, body: 'Oops', headers: NOW }));
    expect(await failure(ask())).toMatch(/answered 500: Oops\. Plank tried 4 times/);
  });

  test.concurrent('never takes an unfinished stream or an error inside a 200 for an answer', async () => {
    const start =
      format === 'openai'
        ? [{ choices: [{ delta: { content: 'Short' } }] }]
        : [{ type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'Short' } }];
    const broken = { chunks: [...start, { type: 'error', error: { message: 'Overloaded' } }] };
    const { ask, eventsOf } = await hosted(format, [
      { chunks: start },
      broken,
      { chunks: ['{"torn'] },
      { chunks: start },
    ]);
    expect(await failure(ask())).toMatch(/ended before it was complete\. Plank tried 4 times/);
    expect(eventsOf('retry').map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/ended before/),
      expect.stringMatching(/broke off its reply: Overloaded/),
      expect.stringMatching(/not JSON/),
    ]);
  });

  test.concurrent('reports silence in the middle of a reply as a stall', async () => {
    const { ask } = await hosted(format, () => ({ text: 'So', hang: true }), { stallSecs: 1 });
    expect(await failure(ask())).toMatch(/stalled: nothing came for 1 s.*engine\.stallSecs/);
  });

  test.concurrent('waits for a server on this machine that is reading the prompt', async () => {
    const { ask, eventsOf } = await hosted(format, () => sleep(4500).then(() => 'Late'), { stallSecs: 1 });
    expect((await ask()).message.content).toBe('Late');
    expect(eventsOf('retry')).toEqual([]);
  });

  test.concurrent.each([
    ['on a dead socket', { hang: true }, undefined],
    ['in the middle of a reply', { text: 'So', hang: true }, 'text'],
    ['while it waits to retry', { status: 429, headers: { 'retry-after': '290' } }, 'retry'],
  ])('stops when aborted %s', async (_, reply, awaited) => {
    const { ask, server, eventsOf } = await hosted(format, [reply], { stallSecs: 1000 });
    const controller = new AbortController();
    const asked = failure(ask(undefined, { signal: controller.signal }));
    await until(() => (awaited ? eventsOf(awaited) : server.requests).length > 0);
    controller.abort(new Error('Ctrl-C'));
    expect(await asked).toBe('Ctrl-C');
  });

  test.concurrent('sends a valid request after an interrupted call, an empty reply and half an emoji', async () => {
    const { ask, server } = await hosted(format, ['Fine']);
    const calls = [
      { id: 'functions.read:0', name: 'read', arguments: '{"path":"\\ud83d"}' },
      { id: 'functions.read:0', name: 'no such.tool', arguments: '{"cut' },
    ];
    await ask([
      prompt('Go'),
      { role: 'assistant', content: '\n', calls },
      resultOf(calls[0], { content: '', failed: true }),
      prompt('Again \ud83d'),
      { role: 'assistant', content: '', calls: [] },
      resultOf({ id: 'stray', name: 'read' }),
      prompt(''),
    ]);
    expect(server.refusals).toEqual([]);
  });

  test.concurrent('warns once when the server read far less than was sent', async () => {
    const { ask, eventsOf } = await hosted(format, [
      'Whole',
      ...Array(2).fill({ text: 'Cut', usage: { input: 4096 } }),
    ]);
    const long = [prompt('word '.repeat(20_000))];
    await ask(long);
    expect(eventsOf('notice')).toEqual([]);
    await ask(long);
    await ask(long);
    expect(eventsOf('notice')).toMatchObject([
      { type: 'notice', text: expect.stringMatching(/4096.*too small.*OLLAMA_CONTEXT_LENGTH/) },
    ]);
  });

  test.concurrent('sends images, and goes on without them if the model cannot see', async () => {
    const { ask, server, model } = await hosted(format, [
      { status: 400, body: 'image input is not supported' },
      'Blind',
    ]);
    const calls = ['a', 'b'].map((id) => ({ id, name: 'read', arguments: '{}' }));
    const images = [{ mediaType: 'image/png', base64: 'UE5HIQ' }];
    await ask([
      prompt('Look'),
      { role: 'assistant', content: '', calls },
      resultOf(calls[0], { images }),
      resultOf(calls[1]),
    ]);
    expect(server.requests.map((body) => JSON.stringify(body).includes('UE5HIQ'))).toEqual([true, false]);
    expect([server.refusals, model.seesImages]).toEqual([[], false]);
  });

  test.concurrent('needs no key for another server, and a key before any request for the provider', async () => {
    const { ask, server } = await hosted(format, ['Open'], { apiKey: '' });
    await ask();
    expect(Object.keys(server.headers[0]).filter((name) => /authorization|key/.test(name))).toEqual([]);
    const options = { provider: format, model: 'any', apiKey: '' };
    expect(await failure(OPEN[format](options))).toMatch(`needs an API key. Set ${format.toUpperCase()}_API_KEY`);
  });

  test.concurrent('names the cause when the address, the key or the model is wrong', async () => {
    const { ask, open, server } = await hosted(format, [{ status: 200, body: { not: 'a stream' } }]);
    expect(await failure(ask())).toMatch(/answered with application\/json, not with a stream/);
    expect(await failure(open({ apiKey: 'sk-a\nb' }))).toMatch(/holds a line break/);
    expect(await failure(open({ model: undefined }))).toMatch(/needs the name of a model.*--model/);
    expect(await failure(ask(undefined, { by: await open({ baseUrl: `${server.url}/x` }) }))).toMatch(
      /404.*--base-url/,
    );
  });

  test.concurrent('takes its way of acting and its window from a profile, unless told otherwise', async () => {
    const { model, open } = await hosted(format, []);
    expect(model).toMatchObject({ id: `${format}/scripted`, actions: 'native', window: 128_000, steers: false });
    expect(await open({ model: 'smollm2:1.7b' })).toMatchObject({ actions: 'guided', window: 8192 });
    expect(await open({ actions: 'guided', ctx: 4000 })).toMatchObject({
      actions: 'guided',
      window: 4000,
      maxOutput: 1000,
    });
  });
});

describe.each(['openai', 'anthropic'])('errors from %s', (format) => {
  test.concurrent.each([
    [[{ error: { code: 400, message: 'No such field' } }]],
    [{ detail: 'No such field' }],
    [{ detail: [{ msg: 'No such field' }] }],
    [{ message: 'No such field' }],
    [{ error: 'No such field' }],
    [{ error: { message: 'Provider returned error', metadata: { raw: 'No such field' } } }],
  ])("a body of %j gives the server's words", async (body) => {
    const { ask } = await hosted(format, [{ status: 400, body }]);
    expect(await failure(ask())).toMatch(/answered 400: .*No such field/);
  });

  test.concurrent('a model that cannot call tools is not asked again, and the user is told what to do', async () => {
    const { ask } = await hosted(format, [{ status: 500, body: 'tools param requires --jinja flag' }]);
    expect(await failure(ask())).toMatch(/--jinja flag\. .*--actions guided/);
  });

  test.concurrent('a redirect is not followed, since the key would go with it', async () => {
    const elsewhere = (await hosted(format, ['Stolen'])).server;
    const location = elsewhere.url + (format === 'openai' ? '/chat/completions' : '/v1/messages');
    const { ask } = await hosted(format, [{ status: 307, headers: { location } }]);
    expect([await failure(ask()), elsewhere.requests]).toEqual([expect.stringContaining('answered 307'), []]);
  });

  test.concurrent('the status decides before the wording, and a wait in the body is kept to', async () => {
    const details = [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '0.03s' }];
    const busy = (message) => ({ status: 429, body: [{ error: { message, details } }] });
    const script = [busy('Provisioned throughput exceeded'), busy('Too many tokens or images a minute'), 'Seen'];
    const { ask, model, eventsOf } = await hosted(format, script);
    await ask([{ ...prompt('Look'), images: [{ mediaType: 'image/png', base64: 'AA' }] }]);
    expect([model.seesImages, eventsOf('retry').map(({ waitMs }) => waitMs)]).toEqual([true, [30, 30]]);
  });

  test.concurrent.each([
    ["This model's maximum context length is 8,192 tokens. However, you requested 9000 tokens", 8192],
    ['input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000', 200_000],
    ['request (5000 tokens) exceeds the available context size (4096 tokens), try increasing it', 4096],
    ['Your input exceeds the context window of this model.', undefined],
  ])('"%s" is a request that is too long', async (body, statedWindow) => {
    const { ask } = await hosted(format, [{ status: 400, body }]);
    await expect(ask()).rejects.toMatchObject({ statedWindow, next: expect.stringContaining('--ctx') });
  });
});
