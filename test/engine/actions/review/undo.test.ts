import { numbered } from '../../../support/changes.ts';
import { planToReview } from '../../../support/review.ts';

const ALL = { 2: 'two', 20: 'twenty', 38: 'late' };

async function threeHunks() {
  const plan = await planToReview({ a: numbered(40), b: 'old\n' });
  await plan.change('First', { a: numbered(40, ALL), b: 'new\n' });
  const prompts = async (path) =>
    (await plan.lines(path)).origins.map((origins) => origins.map(({ text }) => text).join());
  return { ...plan, prompts };
}

test('one reject comes back with its prompt, and later prompts, applies and rejects stay', async () => {
  const { project, change, settle, shows, undo, prompts, overview } = await threeHunks();
  const reject = await settle('reject', 'a', 1);
  await settle('apply', 'a', 0);
  await settle('reject', 'b');
  await change('Second', { a: numbered(40, { 2: 'two', 10: 'ten', 38: 'late' }) });
  await undo(reject);
  expect(await shows('a')).toBe(numbered(40, { ...ALL, 10: 'ten' }));
  expect([project.read('a'), await shows('b')]).toEqual([numbered(40, { 2: 'two' }), 'old\n']);
  expect(await prompts('a')).toEqual(['Second', 'First', 'First']);
  expect((await overview()).verdicts).toHaveLength(2);
  await expect(undo(reject)).rejects.toThrow('not an apply or a reject, or was already undone');
});

test('an apply that is not the last leaves the project alone, and a rewind still crosses it all', async () => {
  const { project, settle, shows, undo, prompts } = await threeHunks();
  const first = await settle('apply', 'a', 0);
  const second = await settle('apply', 'a', 0);
  await undo(first);
  expect([project.read('a'), await shows('a')]).toEqual([numbered(40, { 20: 'twenty' }), numbered(40, ALL)]);
  expect(await prompts('a')).toEqual(['First', 'First']);
  await project.plank('rewind', second, '--yes');
  expect(project.read('a')).toBe(numbered(40, { 2: 'two', 20: 'twenty' }));
});

test('undo with an id takes back one verdict, and hunks keep their prompt after an unapply', async () => {
  const { project, settle, shows, prompts } = await threeHunks();
  const reject = await settle('reject', 'b');
  const apply = await settle('apply', 'a');
  expect(await project.json('undo', apply)).toMatchObject({ undone: apply, paths: ['a'] });
  expect(await project.plank('undo', reject)).toMatch(/^Undid \w{8}: Reject b/);
  expect([project.read('a'), await shows('a'), await shows('b')]).toEqual([numbered(40), numbered(40, ALL), 'new\n']);
  expect([await prompts('a'), await prompts('b')]).toEqual([['First', 'First', 'First'], ['First']]);
  expect(await project.run(['undo', apply])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already undone'),
  });
});

test.each(['apply', 'reject'])('undoing the %s of lines that a later prompt changed is refused', async (verdict) => {
  const { project, change, settle, undo, tip } = await threeHunks();
  const turn = await settle(verdict, 'b');
  await change('Again', { b: 'newer\n' });
  if (verdict === 'apply') await settle('apply', 'b');
  const before = [project.read('b'), (await tip()).id];
  await expect(undo(turn)).rejects.toMatchObject({ kind: 'conflict' });
  expect([project.read('b'), (await tip()).id]).toEqual(before);
});

test('a rejected change that the project has moved away from comes back as a conflict', async () => {
  const { project, settle, undo, overview } = await threeHunks();
  await settle('reject', 'b');
  project.write('b', 'mine\n');
  await undo();
  expect([project.read('b'), (await overview()).conflicts]).toEqual(['mine\n', ['b']]);
});

test('a rename is shown, settled and undone as one', async () => {
  const { project, change, overview, settle, undo } = await planToReview({ old: numbered(20), gone: 'x\n' });
  await change('Move', { old: null, new: numbered(20, { 3: 'three' }), gone: null, other: 'y\n' });
  const shown = async () => (await overview()).files.map(({ path, change, added }) => [path, change, added]);
  const before = await shown();
  expect(before).toEqual([
    ['gone', 'deleted', 0],
    ['new', 'renamed', 1],
    ['other', 'added', 1],
  ]);
  await settle('apply', 'new');
  expect([project.exists('old'), project.exists('new')]).toEqual([false, true]);
  await undo();
  expect(await shown()).toEqual(before);
});
