// How soon a new process gets its first token after a fork, from the resident engine and from disk. Both are set
// against a cold engine on the conversation's first prompt, which is a little shorter.
// Usage: node bench/local/fork.js [--model smollm2-1.7b] [--threads N] [--scale 1]
import { benchmark, verdict } from './setup.js';

await benchmark({}, async (bench) => {
  /** The seconds from starting the command to its first text, and the tokens that it used. */
  async function chat(name, prompt, ...flags) {
    const started = performance.now();
    const result = {};
    for await (const event of bench.events('chat', prompt, '--max-output', '16', ...bench.modelFlags, ...flags)) {
      if (event.type === 'text') result.seconds ??= (performance.now() - started) / 1000;
      if (event.type === 'turn.finished') Object.assign(result, event.usage);
    }
    if (result.seconds === undefined) throw new Error('The model gave no answer.');
    if (name) console.log(`${name}: ${result.seconds.toFixed(2)} s, ${result.cached} of ${result.input} tokens cached`);
    return result;
  }

  // This brings the weights into the system's page cache, so that the cold engine is not charged for the disk.
  await chat('', 'Say hello.', '--no-save');
  await bench.plank('engine', 'stop');
  await bench.plank('kvcache', 'rm', '--all');

  const code = bench.sourceCode(6200);
  const cold = await chat(
    'Cold',
    `Here is some code.\n\n${code}\n\nName one function in it. Reply with its name only.`,
  );
  await chat('', 'Name another function. Reply with its name only.');
  await bench.plank('fork', '2');
  const resident = await chat('Resident', 'Which languages is it written in? Reply with their names only.');
  await bench.plank('engine', 'stop');
  await bench.plank('fork', '2');
  const disk = await chat('From disk', 'Does any of it have tests? Reply with one word only.');

  bench.requireLength(cold.input);
  verdict('Share cached after a fork', resident.cached / resident.input, 0.95);
  verdict('Times sooner than cold, from the resident engine', cold.seconds / resident.seconds, 10);
  verdict('Times sooner than cold, from disk', cold.seconds / disk.seconds, 5);
});
