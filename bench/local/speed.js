// Reading and writing speed, against a bare node-llama-cpp loop or llama.cpp's server. Plank is timed from outside,
// through plank serve and with speculation off. The two take turns, so that load on the machine falls on both.
// Usage: node bench/local/speed.js [--against bare|server] [--flash off|on] [--model smollm2-1.7b] [--threads N]
// --flash is the other side's flash attention. On a CPU it reads best with it and writes best without, so run both.
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import { benchmark, CONTEXT, LEAST_TOKENS, sourceCode, verdict } from './setup.js';

const SYSTEM = 'You are an expert programmer.';
const READING_ROUNDS = 4;
const CHARACTERS = 6200;
const WRITING = { rounds: 4, tokens: 16 };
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

async function bareLoop({ weights, threads }, flashAttention) {
  const { getLlama } = await import('node-llama-cpp');
  const llama = await getLlama({ gpu: false, build: 'never', skipDownload: true, maxThreads: 0 });
  const model = await llama.loadModel({ modelPath: weights });
  const context = await model.createContext({ contextSize: CONTEXT, threads: Number(threads), flashAttention });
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

await benchmark({ against: 'bare', flash: 'off' }, async (bench, { against, flash }) => {
  if (!['bare', 'server'].includes(against)) throw new Error('--against is bare or server.');
  const other = against === 'bare' ? await bareLoop(bench, flash === 'on') : overHttp(await bench.serveLlama(flash));
  const sides = [overHttp(await bench.servePlank({ speculate: false })), other];
  let input = 0;

  /** Each side's tokens of one kind a second, over these prompts. */
  async function measure(kind, prompts, maxTokens) {
    const totals = sides.map(() => ({ tokens: 0, ms: 0 }));
    for (const [round, prompt] of prompts.entries()) {
      for (const side of round % 2 ? [1, 0] : [0, 1]) {
        await sleep(SETTLE_MS);
        const started = performance.now();
        const result = await sides[side](prompt, maxTokens);
        totals[side].ms += performance.now() - started;
        totals[side].tokens += result[kind];
        input = result.input;
      }
    }
    return totals.map(({ tokens, ms }) => (1000 * tokens) / ms);
  }

  const promptOf = (round) => `${sourceCode((CHARACTERS * round) / READING_ROUNDS)}\n\nExplain this code at length.`;
  const prompts = Array.from({ length: READING_ROUNDS }, (_, round) => promptOf(round + 1));
  await measure('read', ['Warm up.'], 2);
  const speeds = {
    Reading: await measure('read', prompts, 1),
    Writing: await measure('written', Array(WRITING.rounds).fill(prompts.at(-1)), WRITING.tokens),
  };

  verdict('Tokens in the conversation', input, LEAST_TOKENS);
  for (const [name, [ours, theirs]] of Object.entries(speeds)) {
    console.log(`${name}, tokens a second: Plank ${ours.toFixed(1)}, ${against} (flash ${flash}) ${theirs.toFixed(1)}`);
    verdict(`${name}, times as fast`, ours / theirs, against === 'bare' ? 0.95 : 1);
  }
});
