import { execFileSync } from 'node:child_process';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { beginsWith, startPlan } from '../../support/plan.ts';

const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';
const prefixOf = ({ messages, tools }) => messages[0].content + JSON.stringify(tools);

test('the model is told where it is, and again only when that changes, after a prefix that does not', async () => {
  const plan = await startPlan({ 'a.txt': 'a\n', '.env': 'KEY=1' }, () => 'Fine.');
  plan.project.git('init', '-q', '-b', 'feature');
  await plan.chat('One');
  expect(plan.sent()).toMatch(/System: \w+.*Date: \d{4}-\d\d-\d\d.*Git branch: feature.*\?\? a\.txt/);
  expect([plan.sent().includes(plan.project.root), plan.sent().includes('.env')]).toEqual([true, false]);
  await plan.chat('Two');
  plan.project.write('b.txt', 'b\n');
  await plan.chat('Three');
  expect([1, 2].map((at) => plan.sent(at).match(/Your surroundings/g).length)).toEqual([1, 2]);
  expect(beginsWith(plan.model.requests[2], plan.model.requests[0])).toBe(true);
});

test('in a large repository the model is left to ask for the status', async () => {
  const plan = await startPlan({ 'a.txt': 'a\n' }, ['Fine.']);
  plan.project.git('init', '-q');
  const entries = Array.from({ length: 5000 }, (_, at) => `100644 ${EMPTY_BLOB}\tz/${String(at).padStart(200, '0')}`);
  execFileSync('git', ['update-index', '--index-info'], { cwd: plan.project.root, input: entries.join('\n') });
  await plan.chat('One');
  expect(plan.sent()).toContain('`git status` lists them');
  expect(plan.sent()).not.toContain('a.txt');
});

test.each([
  [128_000, true, 1500],
  [32_768, false, 1000],
])('a window of %i tokens has the fuller guidance: %s, within %i tokens', async (ctx, isFull, most) => {
  const plan = await startPlan({}, ['Fine.'], { ctx });
  await plan.tell('Hi');
  expect(plan.sent()).toContain('Git: none');
  expect(prefixOf(plan.model.requests[0]).includes('Look before you edit')).toBe(isFull);
  expect(countTokens(prefixOf(plan.model.requests[0]))).toBeLessThanOrEqual(most);
});
