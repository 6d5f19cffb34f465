// How soon a new process gets its first token after a fork: from the resident engine, from disk, and with neither.
// Usage: node bench/local/fork.js [--model smollm2-1.7b] [--threads N]
import { benchmark, LEAST_TOKENS, sourceCode, verdict } from './setup.js';

const PROMPTS = [
  `Here is some code.\n\n${sourceCode(6000)}\n\nName one function in it. Reply with its name only.`,
  'Name another function. Reply with its name only.',
];
const AFTER_FORK = 'Which languages is it written in? Reply with their names only.';

await benchmark({}, async (bench) => {
  /** The seconds from starting the command to its first text, and the tokens that it used. */
  async function chat(prompt) {
    const started = performance.now();
    const result = {};
    for await (const event of bench.events('chat', prompt, '--max-output', '64', ...bench.modelFlags)) {
      if (event.type === 'text') result.seconds ??= (performance.now() - started) / 1000;
      if (event.type === 'turn.finished') Object.assign(result, event.usage);
    }
    if (result.seconds === undefined) throw new Error('The model gave no answer.');
    return result;
  }

  async function forked(name) {
    await bench.plank('fork', String(PROMPTS.length));
    const result = await chat(AFTER_FORK);
    console.log(`${name.padEnd(9)} ${result.seconds.toFixed(2)} s, ${result.cached} of ${result.input} tokens cached`);
    return result;
  }

  for (const prompt of PROMPTS) await chat(prompt);
  const resident = await forked('resident');
  // Each fork leaves the engine holding its prompt. Going on with the first branch takes that away again.
  await bench.plank('checkout', 'main');
  await chat(PROMPTS[1]);
  await bench.plank('engine', 'stop');
  const disk = await forked('disk');
  await bench.plank('engine', 'stop');
  await bench.plank('kvcache', 'rm', '--all');
  const cold = await forked('cold');

  verdict('Tokens in the conversation', cold.input, LEAST_TOKENS);
  verdict('Share cached after a fork', resident.cached / resident.input, 0.95);
  verdict('Times sooner than cold, from the resident engine', cold.seconds / resident.seconds, 10);
  verdict('Times sooner than cold, from disk', cold.seconds / disk.seconds, 5);
});
