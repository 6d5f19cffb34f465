// Rewriting a 100-line file with one small change, with prompt-lookup speculation and without.
// Usage: node bench/local/rewrite.js [--model smollm2-1.7b] [--threads N] [--scale 1]
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffLines } from 'diff';
import { benchmark, verdict } from './setup.js';

const FENCE = '```';
const file = readFileSync(join(import.meta.dirname, 'library.py'), 'utf8');
const prompt = (content) => ({ role: 'user', kind: 'prompt', content });
const TASK = 'Change the message "already lent" to "on loan".\n\nReply with the complete updated library.py.';

/** As Plank asks a guided model, after an earlier exchange that makes the conversation long. */
const requestOf = (bench) => ({
  system: 'You are an expert programmer.',
  tools: [],
  messages: [
    prompt(`Which languages are these?\n\n${bench.sourceCode(3700)}`),
    { role: 'assistant', content: 'JavaScript and Python.', calls: [] },
    prompt(`library.py:\n${FENCE}python\n${file}${FENCE}\n\n${TASK}`),
  ],
  prefill: `Here is the updated library.py:\n\n${FENCE}python\n`,
  stop: [`\n${FENCE}`],
  temperature: 0,
});

async function respond(url, request) {
  const started = performance.now();
  const response = await fetch(`${url}/plank/respond`, {
    method: 'POST',
    body: JSON.stringify(request),
  });
  const { value, message } = JSON.parse((await response.text()).trim().split('\n').at(-1));
  if (!value) throw new Error(message);
  return { ...value.usage, text: `${value.message.content}\n`, seconds: (performance.now() - started) / 1000 };
}

await benchmark({}, async (bench) => {
  const urls = [await bench.servePlank({ speculate: false }), await bench.servePlank({ speculate: true })];
  // The prompt is read first, so that neither is charged for it.
  const request = { ...requestOf(bench), maxOutput: Math.ceil(1000 * bench.scale) };
  await respond(urls[0], { ...request, maxOutput: 1 });
  const [plain, guessing] = [await respond(urls[0], request), await respond(urls[1], request)];

  for (const [name, { output, seconds }] of Object.entries({ Without: plain, With: guessing })) {
    console.log(`${name} speculation: ${output} tokens in ${seconds.toFixed(1)} s`);
  }
  const lines = (kind) => diffLines(file, plain.text).reduce((sum, part) => sum + (part[kind] ? part.count : 0), 0);
  console.log(`The model added ${lines('added')} and removed ${lines('removed')} of the file's lines`);
  bench.requireLength(plain.input);
  verdict('The same output', Number(plain.text === guessing.text), 1);
  verdict('Times as fast with speculation', plain.seconds / guessing.seconds, 1.8);
});
