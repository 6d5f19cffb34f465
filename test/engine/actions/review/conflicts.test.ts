import { mergeBranch } from '../../../../src/engine/plans/history/combine.ts';
import { settleConflict } from '../../../../src/engine/review-page.ts';
import { numbered } from '../../../support/changes.ts';
import { planToReview } from '../../../support/review.ts';

async function conflict(base, plans, mine) {
  const plan = await planToReview({ a: base });
  await plan.change('Edit', { a: plans });
  plan.project.write('a', mine);
  const choose = async (choice) => {
    const start = (await plan.lines('a')).conflicts[0]?.start;
    await settleConflict(plan.place(), { ...(await plan.listed('a')), start, choice });
    return (await plan.overview()).conflicts;
  };
  return { ...plan, choose };
}

test.each([
  ['UTF-8', (text) => Buffer.from(text)],
  ['CRLF and UTF-16', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['no last newline', (text) => Buffer.from(text.trimEnd())],
])('a file with %s is settled hunk by hunk, and then applies', async (_, save) => {
  const version = (word) => save(numbered(20, { 2: `${word} 2`, 10: `${word} 10`, 20: `${word} 20` }));
  const { project, choose, settle } = await conflict(save(numbered(20)), version('plán'), version('mine'));
  expect([await choose('both'), await choose('mine'), await choose('plan')]).toEqual([['a'], ['a'], []]);
  await settle('apply', 'a');
  expect(project.read('a', null)).toEqual(save(numbered(20, { 2: 'mine 2\nplán 2', 10: 'mine 10', 20: 'plán 20' })));
});

test.each([
  ['text', 'plan\n', 'mine\n'],
  ['a deletion', null, 'mine\n'],
  ['binary content', 'plan\0', 'mine\0'],
])('either side of a conflict over %s can be kept, and that undone', async (_, plans, mine) => {
  const { choose, shows, overview, undo } = await conflict('base\n', plans, mine);
  for (const [choice, kept] of [
    ['plan', plans ?? undefined],
    ['mine', mine],
  ]) {
    expect([await choose(choice), await shows('a')]).toEqual([[], kept]);
    await undo();
    expect((await overview()).conflicts).toEqual(['a']);
  }
});

test('a choice for a conflict that has changed since is refused', async () => {
  const { project, listed, place } = await conflict('base\n', 'plan\n', 'mine\n');
  const shown = await listed('a');
  project.write('a', 'mine again\n');
  await expect(settleConflict(place(), { ...shown, start: 0, choice: 'plan' })).rejects.toThrow('has changed since');
});

test.each([
  ['text', 'main\n', 'other\n'],
  ['a deletion', null, 'other\n'],
  ['binary content', 'main\0', 'other\0'],
])('either branch of a merge that conflicts over %s can be kept, and that undone', async (_, main, other) => {
  const { project, change, listed, lines, shows, place, overview, undo } = await planToReview({ a: 'base\n' });
  await change('Start', { b: 'b\n' });
  await change('Other', { a: other });
  await project.plank('fork', '2', '--name', 'second');
  await change('Main', { a: main });
  await mergeBranch(place(), 'main');
  expect((await listed('a')).sides).toEqual(['second', 'main']);
  for (const [choice, kept] of [
    [1, other],
    [0, main ?? undefined],
  ]) {
    await settleConflict(place(), { ...(await listed('a')), start: (await lines('a')).conflicts[0]?.start, choice });
    expect([(await overview()).conflicts, await shows('a')]).toEqual([[], kept]);
    await undo();
    expect((await overview()).conflicts).toEqual(['a']);
  }
});

test('undoing an earlier choice is refused while a later one in the file stands', async () => {
  const version = (word) => numbered(20, { 2: `${word} 2`, 10: `${word} 10` });
  const { choose, tip, lines, undo } = await conflict(numbered(20), version('plan'), version('mine'));
  await choose('mine');
  const first = (await tip()).id;
  await choose('both');
  await expect(undo(first)).rejects.toThrow('changed since');
  await undo();
  await undo(first);
  expect((await lines('a')).conflicts).toHaveLength(2);
});

test('merging a branch that is in conflict brings the conflict, even to the branch that caused it', async () => {
  const { project, change, place, lines } = await planToReview({ a: 'base\n' });
  await change('First', { a: 'first\n' });
  await project.plank('fork', '1', '--name', 'second');
  await change('Second', { a: 'second\n' });
  await mergeBranch(place(), 'main');
  await project.plank('checkout', 'main');
  await mergeBranch(place(), 'second');
  expect((await lines('a')).conflicts[0].sides.map(({ lines }) => lines)).toEqual([['first\n'], ['second\n']]);
});
