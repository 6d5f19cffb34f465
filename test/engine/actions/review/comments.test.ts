import { commentsPrompt, removeAnswered, saveComments } from '../../../../src/engine/review-page.ts';
import { numbered } from '../../../support/changes.ts';
import { planToReview } from '../../../support/review.ts';

const THREE = { 5: 'same', 15: 'same', 25: 'same' };

async function commented(before, after, line, side = 'new') {
  const plan = await planToReview({ a: before });
  await plan.change('Edit', { a: after });
  const { base, file } = (await plan.listed('a')).versions;
  const code = (side === 'new' ? after : before).split('\n')[line - 1];
  const anchor = { side, line, code, blob: (side === 'new' ? file : base).oid };
  await saveComments(plan.place(), [{ id: 'c', path: 'a', anchor, text: 'Why?', edited: 1 }]);
  const where = async () => {
    const [{ path, anchor, outdated }] = (await plan.overview()).comments;
    return outdated ? 'out of date' : `${path}:${anchor.line}`;
  };
  return { ...plan, where };
}

test('a comment on one of three equal lines follows its own, through an apply, edits and a rename', async () => {
  const { project, change, settle, where } = await commented(numbered(30), numbered(30, THREE), 15);
  await settle('apply', 'a', 1);
  expect(await where()).toBe('a:15');
  project.write('a', numbered(9, {}, ' mine\n') + project.read('a'));
  expect(await where()).toBe('a:24');
  await change('Move', { a: null, b: `top\n${numbered(9, {}, ' mine\n')}${numbered(30, THREE)}` });
  expect(await where()).toBe('b:25');
});

test('a comment whose line is rewritten is out of date, tells the model so, and recovers when the line does', async () => {
  const { change, overview, where } = await commented(numbered(30), numbered(30, THREE), 15);
  await change('Rewrite', { a: numbered(30, { ...THREE, 15: 'other' }) });
  expect(commentsPrompt((await overview()).comments)).toContain(
    'In a, on a line that has changed since:\n> same\nWhy?',
  );
  await change('Back', { a: `top\n${numbered(30, THREE)}` });
  expect(await where()).toBe('a:16');
});

test('where one of several equal neighbours has gone, no guess is made', async () => {
  const { change, where } = await commented('a\nz\n', 'a\nx\nx\nx\nz\n', 3);
  await change('Fewer', { a: 'a\nx\nx\nz\n' });
  expect(await where()).toBe('out of date');
});

test.each(['apply', 'reject'])(
  'a comment on a removed line is out of date after the %s of that hunk',
  async (verdict) => {
    const { settle, where } = await commented(numbered(30), numbered(30, THREE), 15, 'old');
    await settle(verdict, 'a', 0);
    expect(await where()).toBe('a:15');
    await settle(verdict, 'a', 0);
    expect(await where()).toBe('out of date');
  },
);

test('of two edits that cross the later stays, and an answer removes only what was sent', async () => {
  const { place, overview } = await commented('a\n', 'b\n', 1);
  await saveComments(place(), [{ id: 'c', text: 'Newer', edited: 3 }]);
  await saveComments(place(), [
    { id: 'c', text: 'Older', edited: 2 },
    { id: 'note', text: 'All of it', edited: 2 },
  ]);
  await removeAnswered(place(), [
    { id: 'c', text: 'Why?' },
    { id: 'note', text: 'All of it' },
  ]);
  expect((await overview()).comments).toMatchObject([{ path: 'a', text: 'Newer' }]);
});

test("findings replace the last review's, keep the user's comments, and quote no hidden or foreign file", async () => {
  const { project, overview, addFindings } = await commented('a\n', 'b\n', 1);
  project.write('.env', 'KEY=secret\n');
  await addFindings([{ path: 'a', line: 1, severity: 'low', text: 'Old' }]);
  const at = (path, line) => ({ path, line, severity: 'high', text: 'Wrong' });
  await addFindings([at('a', 1), at('a', 99), at('.env', 1), at('../home/x', 1), at('missing', 1)]);
  const { comments } = await overview();
  expect(comments.map(({ text, anchor }) => [text, anchor?.code])).toEqual([
    ['Why?', 'b'],
    ['Wrong', 'b'],
    ...Array(4).fill(['Wrong', undefined]),
  ]);
  expect(commentsPrompt([comments[1]])).toContain('In a line 1:\n> b\nA review found (high severity): Wrong');
});
