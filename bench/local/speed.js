// Reading and writing speed, against a bare node-llama-cpp loop and llama.cpp's server. Plank is timed from outside,
// through plank serve and with speculation off. They take turns, so that load on the machine falls on all of them.
// server-flash is the server with flash attention, with which it writes more slowly on a CPU.
// Usage: node bench/local/speed.js [--against bare,server,server-flash] [--model NAME] [--threads N] [--scale 1]
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import { benchmark, CONTEXT, verdict } from './setup.js';

const SYSTEM = 'You are an expert programmer.';
const READING_ROUNDS = 4;
const CHARACTERS = 6200;
const WRITING = { rounds: 6, tokens: 48 };
/** Threads go on spinning for a moment after their work. */
const SETTLE_MS = 300;

/** Each side is a function from a prompt to the tokens that it held, read and wrote. */
function overHttp(url) {
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none', maxRetries: 0 });
  return async (content, maxTokens) => {
    const messages = [
      { role: 'system', content: SYSTEM },
      { role: 'user', content },
    ];
    const { usage } = await client.chat.completions.create({
      model: '',
      messages,
      max_tokens: maxTokens,
      temperature: 0,
    });
    const input = usage.prompt_tokens;
    return { input, read: input - usage.prompt_tokens_details.cached_tokens, written: usage.completion_tokens };
  };
}

/** The library at its defaults, but for flash attention, which slows its writing on a CPU by a third. */
async function bareLoop({ weights, threads }) {
  const { getLlama } = await import('node-llama-cpp');
  const llama = await getLlama({ gpu: false, build: 'never', skipDownload: true, maxThreads: 0 });
  const model = await llama.loadModel({ modelPath: weights });
  const context = await model.createContext({ contextSize: CONTEXT, threads: Number(threads), flashAttention: false });
  const sequence = context.getSequence();
  return async (content, maxTokens) => {
    const turns = [`system\n${SYSTEM}<|im_end|>\n`, `user\n${content}<|im_end|>\n`, 'assistant\n'];
    const tokens = model.tokenize(turns.map((turn) => `<|im_start|>${turn}`).join(''), true);
    await sequence.adaptStateToTokens(tokens.slice(0, -1), false);
    const unread = tokens.slice(sequence.nextTokenIndex);
    let written = 0;
    for await (const _ of sequence.evaluate(unread)) if (++written === maxTokens) break;
    return { input: tokens.length, read: unread.length, written };
  };
}

/** How each rival is started, and the share of its speed that Plank must reach. */
const RIVALS = {
  bare: { least: 0.95, start: bareLoop },
  server: { least: 1, start: async (bench) => overHttp(await bench.serveLlama('off')) },
  'server-flash': { least: 1, start: async (bench) => overHttp(await bench.serveLlama('on')) },
};

await benchmark({ against: 'bare,server' }, async (bench, { against }) => {
  const rivals = against.split(',');
  if (!rivals.every((rival) => rival in RIVALS)) throw new Error(`--against takes ${Object.keys(RIVALS)}.`);
  const sides = { Plank: overHttp(await bench.servePlank({ speculate: false })) };
  for (const rival of rivals) sides[rival] = await RIVALS[rival].start(bench);
  const names = Object.keys(sides);
  let input = 0;

  /** Each side's tokens of one kind a second, over these prompts. */
  async function measure(kind, prompts, maxTokens) {
    const totals = Object.fromEntries(names.map((name) => [name, { tokens: 0, ms: 0 }]));
    for (const [round, prompt] of prompts.entries()) {
      for (const name of round % 2 ? names.toReversed() : names) {
        await sleep(SETTLE_MS);
        const started = performance.now();
        const result = await sides[name](prompt, maxTokens);
        totals[name].ms += performance.now() - started;
        totals[name].tokens += result[kind];
        input = result.input;
      }
    }
    return Object.fromEntries(names.map((name) => [name, (1000 * totals[name].tokens) / totals[name].ms]));
  }

  const promptOf = (round) =>
    `${bench.sourceCode((CHARACTERS * round) / READING_ROUNDS)}\n\nExplain this code at length.`;
  const prompts = Array.from({ length: READING_ROUNDS }, (_, round) => promptOf(round + 1));
  await measure('read', ['Warm up.'], 2);
  const measured = {
    Reading: await measure('read', prompts, 1),
    Writing: await measure('written', Array(WRITING.rounds).fill(prompts.at(-1)), WRITING.tokens),
  };

  bench.requireLength(input);
  for (const [kind, speeds] of Object.entries(measured)) {
    console.log(`${kind}, tokens a second: ${names.map((name) => `${name} ${speeds[name].toFixed(1)}`).join('; ')}`);
    for (const rival of rivals) {
      verdict(`${kind}, times as fast as ${rival}`, speeds.Plank / speeds[rival], RIVALS[rival].least);
    }
  }
});
