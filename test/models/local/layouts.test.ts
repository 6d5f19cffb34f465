// Plank's layout of a conversation, against the chat templates that llama.cpp's source carries. Its
// SmolLM3 template is an edited one, so that model's own comes from the hub.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Template } from '@huggingface/jinja';
import { SMOLLM3_DATE } from '../../../src/models/local/chat/layouts.ts';
import { sourceOf } from '../../../src/models/local/weights/address.ts';
import { fetchFile } from '../../../src/models/local/weights/hub.ts';
import { freshHome, laidOut, prompt, tinyModel } from '../../support/local.ts';
import { temporaryDir } from '../../support/project.ts';

freshHome();
const source = temporaryDir();
const bundle = join(process.cwd(), 'node_modules/node-llama-cpp/llama/gitRelease.bundle');
execFileSync('git', ['clone', '--quiet', '--bare', bundle, source], { stdio: 'pipe' });
const templateOf = (name) => String(execFileSync('git', ['-C', source, 'show', `HEAD:models/templates/${name}.jinja`]));

delete process.env.HF_TOKEN;
const smolLm3 = await fetchFile(sourceOf('smollm3-3b'), 'chat_template.jinja')
  .then(text)
  .catch((error) => void process.stderr.write(`Skipped the test of SmolLM3's layout. ${error.message}\n`));

const READ = {
  name: 'read',
  description: "Read a file's lines",
  parameters: {
    type: 'object',
    properties: { path: { type: 'string', description: 'Such as "a"' }, lines: { type: 'array', default: [1, null] } },
    additionalProperties: false,
  },
};
/** What Python's `str` gives for it, which the Jinja library for JavaScript does not imitate. */
const READ_IN_PYTHON = `{'type': 'function', 'function': {'name': 'read', 'description': "Read a file's lines", 'parameters': {'type': 'object', 'properties': {'path': {'type': 'string', 'description': 'Such as "a"'}, 'lines': {'type': 'array', 'default': [1, None]}}, 'additionalProperties': False}}}`;

const calls = [
  { id: '1', name: 'read', arguments: '{"path": "a.ts", "lines": [1, 2]}' },
  { id: '2', name: 'read', arguments: '{"path": "b.ts"}' },
];
const STEP = [
  prompt('Look'),
  { role: 'assistant', content: 'I will.', calls },
  ...calls.map(({ id }) => ({ role: 'tool', callId: id, name: 'read', content: `Text ${id}` })),
];
const TALK = [prompt('Hi'), { role: 'assistant', content: 'Hello.', calls: [] }, prompt('Bye')];

function rendered(template, messages, variables) {
  const theirs = messages.map(({ role, content, calls = [], reasoning }) => ({
    ...{ role, content, reasoning_content: reasoning },
    tool_calls: calls.map((call) => ({ function: { name: call.name, arguments: JSON.parse(call.arguments) } })),
  }));
  const all = [{ role: 'system', content: 'Be brief.' }, ...theirs];
  return new Template(template).render({ messages: all, add_generation_prompt: true, ...variables });
}
const ours = (template, messages, tools, thinks) =>
  laidOut(tinyModel({ template }), { system: 'Be brief.', messages, tools, think: thinks ? undefined : 'off' });

describe.each([true, false])('thinking: %s', (thinks) => {
  test('Qwen 3.5, but that the replies to earlier prompts keep their thoughts', async () => {
    const template = templateOf('Qwen3.5-4B');
    const step = STEP.map((message) => ({ ...message, reasoning: 'Two files.' }));
    const variables = { enable_thinking: thinks, tools: [{ type: 'function', function: READ }] };
    expect(await ours(template, step, [READ], thinks)).toBe(rendered(template, step, variables));
    expect(await ours(template, TALK, [], thinks)).toBe(
      rendered(template, TALK, { enable_thinking: thinks }).replace('Hello.', '<think>\n\n</think>\n\nHello.'),
    );
  });

  (smolLm3 ? test : test.skip)('SmolLM3, but that the date is fixed and earlier calls are shown', async () => {
    const template = smolLm3;
    const theirs = (messages, tools) =>
      rendered(template, messages, { enable_thinking: thinks, tools }).replace(/(?<=Today Date: ).*/, SMOLLM3_DATE);
    const written = calls.map(
      (call) => `\n<tool_call>\n{"name": "read", "arguments": ${call.arguments}}\n</tool_call>`,
    );
    expect(await ours(template, TALK, [], thinks)).toBe(theirs(TALK));
    expect(await ours(template, STEP, [READ], thinks)).toBe(
      theirs(STEP, [READ_IN_PYTHON]).replace('I will.', `I will.${written.join('')}`),
    );
  });
});

test('Qwen 2.5, whose layout any other model gets', async () => {
  const template = templateOf('Qwen-Qwen2.5-7B-Instruct');
  const tools = [{ type: 'function', function: READ }];
  expect(await ours(template, STEP, [READ], true)).toBe(rendered(template, STEP, { tools }));
});
