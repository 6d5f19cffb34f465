import { loadSettings } from '../../../../src/config/settings.ts';
import { ensurePlace } from '../../../../src/engine/plans/create.ts';
import { runTurnAt } from '../../../../src/engine/run/run.ts';
import { startPlan } from '../../../support/plan.ts';

export const MATH = `exports.add = function add(a, b) {
  return a - b;
};
exports.double = function double(n) {
  return n * 2;
};
exports.unused = function unused(x) {
  return x - 1;
};
`;
export const nodeTests = (...cases) =>
  `const { test } = require('node:test');\nconst { equal } = require('node:assert');\nconst math = require('../math.js');\n${cases
    .map(([call, result]) => `test('${call}', () => {\n  equal(math.${call}, ${result});\n});\n`)
    .join('')}`;
export const FILES = { 'math.js': MATH, 'test/a.test.js': nodeTests(['add(1, 2)', 3], ['double(2)', 4]) };

/**
 * Runs a turn with a model that doubts and finishes only what it is told to. A doubt is the text before a token, the
 * token, what the model expected there, and how sure it is. It finds the `unlikely` texts all but impossible. With
 * `replies`, it makes its own calls, and gives those in order. With `rewrite`, it answers a question about a whole file.
 */
export async function repair(
  files,
  check,
  doubts,
  {
    prepare,
    prompt = 'The tests fail. Fix the code.',
    finishes = {},
    signal = new AbortController().signal,
    onEvent,
    unlikely = [],
    replies,
    rewrite,
    ...more
  } = {},
) {
  const plan = await startPlan(files);
  prepare?.(plan.project);
  await plan.configure('auto-debug-tries', '1');
  const [rated, asked] = [[], []];
  const model = {
    ...{
      id: replies ? 'local/qwen3.5-9b' : 'test/smollm2',
      window: 8192,
      maxOutput: 2048,
      actions: replies ? 'native' : 'guided',
      steers: true,
      rates: true,
    },
    async close() {},
    async respond({ plain, messages, prefill }) {
      const reply = {
        message: { role: 'assistant', content: '', calls: [] },
        usage: { input: 1, cached: 0, output: 0 },
      };
      if (replies && !plain) {
        asked.push(messages.map(({ content }) => content).join('\n'));
        const [name, input] = replies.shift() ?? [];
        const calls = name ? [{ id: `call_${asked.length}`, name, arguments: JSON.stringify(input) }] : [];
        return { ...reply, finish: 'end', message: { ...reply.message, content: name ? '' : 'Done.', calls } };
      }
      if (rewrite && prefill?.includes('updated math.js')) {
        const [, shown] = /```javascript\n(.*?)\n```/s.exec(messages.map(({ content }) => content).join('\n'));
        return { ...reply, finish: 'end', message: { ...reply.message, content: rewrite(shown) } };
      }
      const rest = Object.entries(finishes).find(([begun]) => plain?.text.endsWith(begun))?.[1];
      if (rest) return { ...reply, finish: 'end', message: { ...reply.message, content: rest } };
      if (plain?.rateFrom === undefined) return { ...reply, finish: 'length' };
      rated.push(plain.text);
      const tokens = doubts.flatMap(([before, text, other, probability]) => {
        const at = plain.text.indexOf(before + text, plain.rateFrom);
        return at < 0
          ? []
          : { at: at + before.length, text, probability: 0.01, others: [{ text: other, probability }] };
      });
      for (const text of unlikely.filter((one) => plain.text.includes(one)))
        tokens.push(...[0, 1].map(() => ({ at: plain.text.indexOf(text), text, probability: 0, others: [] })));
      return { ...reply, finish: 'end', rated: tokens };
    },
  };
  const request = { kind: 'tell', mode: 'tell', prompt: { text: prompt }, model: {}, check, ...more };
  const emit = (event) => void (event.type === 'notice' ? plan.notices.push(event.text) : onEvent?.(event));
  const host = { settings: loadSettings(plan.project.root, () => {}), signal, emit };
  const turn = await runTurnAt(await ensurePlace(plan.opened), request, model, host);
  return { ...plan, turn, asked, rated: rated.join('\n'), changed: turn.changes.map(({ path }) => path) };
}
