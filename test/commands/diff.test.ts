import { execFileSync } from 'node:child_process';
import { numbered } from '../support/changes.ts';
import { createProject } from '../support/project.ts';
import { projectToReview } from '../support/review.ts';

test('with no plan there is nothing to show, and a misused flag is named', async () => {
  const project = createProject();
  expect(await project.run(['diff', '--exit-code'])).toMatchObject({ code: 0, stdout: '', stderr: '' });
  expect(await project.json('diff')).toEqual({ changes: [], conflicts: [] });
  expect(await project.run(['diff', '--model', 'x'])).toMatchObject({
    code: 2,
    stderr: 'plank: --model needs --ui.\n',
  });
});

describe('with changes pending', () => {
  const BIG = numbered(100_000);
  let project = null;
  beforeAll(async () => {
    const made = await projectToReview({ 'src/a.txt': numbered(30), 'gone.txt': 'x\n' });
    project = made.project;
    made.script({ 'src/a.txt': numbered(30, { 2: 'two' }), 'gone.txt': null, 'né w.txt': BIG });
    // The big file would fill the usual window, and start a compaction.
    await project.plank('tell', 'First', '--ctx', '1000000');
  });

  test('git takes the whole piped patch, also over an edit that the user has made since', async () => {
    project.write('src/a.txt', numbered(30, { 4: 'mine' }));
    const { stdout, code } = await project.run(['diff', '--exit-code']);
    expect(code).toBe(1);
    const copy = createProject({ 'src/a.txt': project.read('src/a.txt'), 'gone.txt': 'x\n' });
    execFileSync('git', ['apply'], { cwd: copy.root, env: copy.env, input: stdout });
    expect(copy.read('src/a.txt')).toBe(numbered(30, { 2: 'two', 4: 'mine' }));
    expect([copy.read('né w.txt') === BIG, copy.exists('gone.txt')]).toEqual([true, false]);
  });

  test('paths are relative to the working directory, in every form of output', async () => {
    expect(await project.plank('diff', '--name-only', '-C', 'src', '.', '../gone.txt')).toBe('gone.txt\nsrc/a.txt\n');
    expect(await project.plank('diff', '--stat', 'src')).toBe(
      ' src/a.txt | 2 +-\n 1 file changed, 1 insertion(+), 1 deletion(-)\n',
    );
    expect((await project.json('diff', 'gone.txt')).changes).toEqual([
      {
        path: 'gone.txt',
        change: 'deleted',
        added: 0,
        removed: 1,
        binary: false,
        patch: expect.stringContaining('\n-x\n'),
      },
    ]);
  });

  test('a conflict is shown with its markers, and said', async () => {
    project.write('src/a.txt', numbered(30, { 2: 'mine' }));
    const { stdout, stderr } = await project.run(['diff', 'src']);
    expect(stdout).toContain('+<<<<<<< project');
    expect(stderr).toContain('In conflict: src/a.txt');
  });
});

test('A..B compares turns and branches, across an apply', async () => {
  const { project, tell } = await projectToReview({ a: 'zero\n' });
  await tell('First', { a: 'one\n' });
  await project.plank('apply');
  await tell('Second', { a: 'two\n', b: 'new\n' });
  await project.plank('fork', '2', '--name', 'other');
  await tell('Second, another way', { a: 'deux\n' });

  expect(await project.plank('diff', 'main..other', 'a')).toContain('-two\n+deux\n');
  expect(await project.plank('diff', '1..')).toContain('-one\n+deux\n');
  expect((await project.json('diff', '..main', '--name-only')).changes).toEqual([
    { path: 'a', change: 'modified' },
    { path: 'b', change: 'added' },
  ]);
  expect((await project.run(['diff', 'main...other'])).stderr).toContain('Write main..other.');
  expect(await project.run(['diff', 'main..nowhere'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('nowhere'),
  });
});
