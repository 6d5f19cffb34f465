import { projectWithModel } from '../../../support/server.ts';

const call = (name, input) => ({ calls: [[name, input]] });
const write = (path) => call('write', { path, content: 'new\n' });
const refused = (code, text) => ({ code, stderr: expect.stringContaining(text) });

test('--worktree is a project of its own, and leaves the checkout clean', async () => {
  const { project, model } = await projectWithModel({ 'a.txt': 'a\n' }, [write('b.txt'), 'Done.']);
  project.write('task.md', 'a task that is not committed');
  expect(await project.run(['status', '--worktree', 'try'])).toMatchObject(refused(2, 'no worktree named try'));
  await project.plank('tell', '--worktree', 'try', '-f', 'task.md');
  expect(JSON.stringify(model.requests[0].messages)).toContain('not committed');
  expect((await project.json('status')).plan).toBeNull();
  expect(await project.run(['worktree', 'remove', 'try'])).toMatchObject(refused(1, '/main: b.txt'));

  await project.plank('apply', '--commit', '--worktree', 'try');
  expect(project.git('show', 'worktree-try:b.txt')).toBe('new\n');
  expect(project.git('status', '--porcelain')).toBe('?? task.md\n');
  expect(await project.plank('worktree', 'list')).toMatch(/^try +1 unmerged commit /);
});

test('the model enters a worktree only with consent, continues there, and applies there alone', async () => {
  const enter = call('worktree', { name: 'side' });
  const script = [enter, enter, write('a.txt'), { status: 400, body: 'no' }];
  const { project, model } = await projectWithModel({ 'a.txt': 'a\n' }, script);
  expect(await project.run(['tell', 'use a worktree'])).toMatchObject(refused(5, 'continue --yes'));
  expect(project.exists('.plank')).toBe(false);
  expect(await project.run(['continue', '--yes'])).toMatchObject(refused(1, '1 file pending in the worktree'));
  expect(project.read('.plank/worktrees/side/a.txt')).toBe('a\n');

  model.push(write('b.txt'), 'Done.');
  const { stderr } = await project.run(['continue', '--apply', '--check', 'grep -q new a.txt']);
  expect(stderr).toContain(`Applied 2 files in the worktree ${project.path('.plank/worktrees/side')}`);
  expect(project.git('-C', '.plank/worktrees/side', 'status', '--porcelain')).toBe(' M a.txt\n?? b.txt\n');
  expect(project.git('status', '--porcelain')).toBe('');
  expect((await project.json('status')).changes).toEqual([]);
});

test("the apply in a worktree asks before it deletes a file's only copy, and run creates a worktree", async () => {
  const script = [call('worktree', { name: 'side' }), { status: 400 }, call('remove', { path: 'notes' }), 'Done.'];
  const { project } = await projectWithModel({ 'a.txt': 'a\n' }, script);
  await project.run(['tell', '--yes', 'use a worktree']);
  project.write('.plank/worktrees/side/notes/mine.txt', 'only here\n');
  expect(await project.run(['continue'])).toMatchObject(refused(5, 'git has no copy of, in notes/mine.txt'));
  expect(project.exists('.plank/worktrees/side/notes/mine.txt')).toBe(true);

  await project.plank('run', '--no-sandbox', '--worktree', 'new', '--', 'true');
  expect(await project.plank('worktree', 'list')).toMatch(/^new +clean/m);
});

test("an isolated subagent works under the project's hooks, and one that changes nothing leaves no worktree", async () => {
  const agent = (task) => call('agent', { task, name: 'apart' });
  const script = [agent('look'), 'Seen.', agent('make'), write('no.txt'), write('b.txt'), 'Made.', 'Done.'];
  const files = { '.plank/agents/apart.md': '---\nisolation: worktree\n---\n' };
  const { project, model } = await projectWithModel(files, script, { env: { PLANK_TRUST: '1' } });
  const guard = { matcher: 'write(no.txt)', hooks: [{ type: 'command', command: 'exit 2' }] };
  project.write('.plank/hooks.json', JSON.stringify({ PreToolUse: [guard] }));
  await project.plank('tell', '--apply', 'go');

  expect(model.requests.at(-1).messages.at(-1).content).toContain(project.path('.plank/worktrees/apart'));
  expect((await project.json('worktree')).worktrees).toMatchObject([
    { name: 'apart', uncommitted: ['b.txt'], pending: [] },
  ]);
  expect(project.exists('b.txt')).toBe(false);
});
