import type { createProject } from '../support/project.ts';
import { projectToReview } from '../support/review.ts';
import { describeInTerminal, openTerminal } from '../support/tmux.ts';

let project: ReturnType<typeof createProject>;
beforeAll(async () => {
  const made = await projectToReview({ a: 'start\n' });
  project = made.project;
  await made.tell('Add b', { b: 'fine\n' }, 'Added b.');
  await made.tell('Add c', { c: 'broken\n' });
  await made.tell('Add d', { d: 'fine\n' });
});

test('show, blame and bisect name the prompt behind a change', async () => {
  expect(await project.plank('show', '1')).toMatch(/> Add b\n\nAdded b\.\n\ndiff --git a\/b b\/b[^>]*\+fine\n$/);
  expect(await project.plank('blame', 'c')).toMatch(/^[0-9a-f]{8} {2}Add c {2}1 broken\n$/);
  const found = JSON.parse(await project.plank('bisect', '--no-sandbox', '--json', '--', '! grep -rs broken c'));
  expect(found).toMatchObject({ prompt: 'Add c', exitCode: 1 });
  expect(project.exists('c')).toBe(false);
});

test('a move says where it went, and the command that it prints reverses it', async () => {
  const reverse = (said) => project.plank(...said.match(/^plank (.*) reverses this\.$/m)[1].split(' '));
  const forked = await project.plank('fork', '2');
  expect(forked).toBe('Now on plan branch fork, before prompt 2: Add c\nplank redo reverses this.\n');
  const redone = await reverse(forked);
  expect(redone).toContain('Now on plan branch main, after prompt 3: Add d');
  expect(await reverse(redone)).toContain('Now on plan branch fork, before prompt 2: Add c');
  expect(await project.plank('checkout', 'main')).toContain('plank checkout fork reverses this.');
});

test('a plan is renamed, archived and resumed with its moves', async () => {
  await project.plank('undo');
  await project.plank('rename', 'letters');
  await project.plank('archive');
  expect((await project.run(['resume', '--yes'])).stderr).toContain('no plan to resume');
  expect(await project.json('unarchive', 'letters')).toMatchObject({ current: true });
  expect(await project.plank('redo')).toContain('Add d');

  expect(await project.run(['delete-plan'])).toMatchObject({
    code: 5,
    stderr: expect.stringContaining('b, c, d on main'),
  });
});

describeInTerminal('the tree picker', () => {
  test('Escape changes nothing, and Enter moves to the turn', async () => {
    const terminal = await openTerminal(project);
    const pick = async (key) => {
      terminal.send('clear; plank tree');
      await terminal.sees(/^> 3 .*Add d\n.*Escape/m);
      terminal.press('Up');
      await terminal.sees(/^> 2 .*Add c/m);
      terminal.press(key);
      expect(await terminal.ending()).toEqual({ code: 0, restored: true });
      return project.json('status');
    };
    expect(await pick('Escape')).toMatchObject({ branch: 'main', changes: { length: 3 } });
    expect(await pick('Enter')).toMatchObject({ branch: 'branch', changes: { length: 2 } });
  });
});
