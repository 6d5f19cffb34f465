// On real weights: OpenAI's client streams text and a tool call from plank serve, and Plank does a task through
// llama.cpp's server. Usage: node bench/local/clients.js [--task js-add-clamp] [--model smollm2-1.7b] [--threads N]
import { basename } from 'node:path';
import OpenAI from 'openai';
import { loadTasks } from '../tasks/cases.js';
import { runTrial } from '../tasks/trial.js';
import { benchmark, verdict } from './setup.js';

const WEATHER = {
  name: 'weather',
  description: 'Get the weather in a city',
  parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
};

await benchmark({ task: 'js-add-clamp' }, async (bench, options) => {
  const client = new OpenAI({ baseURL: `${await bench.servePlank()}/v1`, apiKey: 'none' });
  const [{ id: model }] = (await client.models.list()).data;
  const stream = (content, more) =>
    client.chat.completions.stream({ model, messages: [{ role: 'user', content }], max_tokens: 32, ...more });

  let pieces = 0;
  const text = await stream('What is the capital of Peru?')
    .on('content', () => pieces++)
    .finalContent();
  verdict(`Pieces in which ${JSON.stringify(text)} was streamed`, pieces, 2);

  const tools = [{ type: 'function', function: WEATHER }];
  const { tool_calls } = await stream('What is the weather in Lima?', {
    tools,
    tool_choice: 'required',
    parallel_tool_calls: false,
  }).finalMessage();
  const [{ function: call }] = tool_calls;
  verdict(`A right call in ${call.name}(${call.arguments})`, Number(/Lima/.test(JSON.parse(call.arguments).city)), 1);
  await bench.plank('engine', 'stop');

  process.env.PLANK_HOME = bench.home;
  const { result, transcript } = await runTrial(
    loadTasks().find(({ name }) => name === options.task),
    {
      agent: 'plank',
      model: basename(bench.weights),
      'base-url': `${await bench.serveLlama('off')}/v1`,
      timeout: 300,
      rest: [],
    },
  );
  console.log(transcript.replace(/^\{"type".*\n/gm, '').trim());
  verdict(
    `${options.task} solved through llama.cpp's server, in ${result.seconds.toFixed(0)} s`,
    Number(result.solved),
    1,
  );
});
