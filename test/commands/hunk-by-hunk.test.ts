import { numbered } from '../support/changes.ts';
import { projectToReview } from '../support/review.ts';
import { describeInTerminal, openTerminal } from '../support/tmux.ts';

const EDITS = { 2: 'two', 20: 'twenty \x1b]0;title\x07', 38: 'late' };
const crlf = (edits) => numbered(40, edits, '\r\n');

async function projectWithHunks() {
  const { project, tell } = await projectToReview({ 'a.txt': crlf({}) });
  await tell('Change three lines', { 'a.txt': crlf(EDITS) });
  return project;
}

test('off a terminal -p asks nothing, and --yes takes every hunk', async () => {
  const project = await projectWithHunks();
  expect(await project.run(['reject', '-p'])).toMatchObject({ code: 5, stderr: expect.stringContaining('--yes') });
  await project.plank('apply', '-p', '--yes');
  expect(project.read('a.txt')).toBe(crlf(EDITS));
});

describeInTerminal('reviewing on a terminal', () => {
  test('diff is paged in colour, and apply -p and reject -p settle single hunks', async () => {
    const project = await projectWithHunks();
    const terminal = await openTerminal(project, { height: 50, env: { PAGER: 'sed "s/^/paged /"' } });
    const run = async (command, answers) => {
      terminal.send(`clear; plank ${command}`);
      for (const [question, answer] of Object.entries(answers)) {
        await terminal.sees(question);
        terminal.press(...answer);
      }
    };
    const [yes, no] = [
      ['y', 'Enter'],
      ['n', 'Enter'],
    ];

    await run('diff', {});
    expect(await terminal.sees('paged  line 40')).toContain('paged +twenty \\x1b]0;title\\x07');
    expect(terminal.screen('-e')).toContain('\x1b[32m+late');
    expect(await terminal.ending()).toEqual({ code: 0, restored: true });

    await run('apply -p', { '(1/3) Apply': yes, '(2/3) Apply': ['C-c'] });
    expect(await terminal.ending()).toEqual({ code: 130, restored: true });
    expect(project.read('a.txt')).toBe(crlf({}));

    await run('reject -p', { '(1/3) Reject': no, '(2/3) Reject': yes, '(3/3) Reject': no });
    expect((await terminal.ending()).code).toBe(0);
    await run('apply -p', { '(1/2) Apply': no, '(2/2) Apply': yes });
    expect((await terminal.ending()).code).toBe(0);
    expect(project.read('a.txt')).toBe(crlf({ 38: 'late' }));
    expect((await project.plank('diff')).match(/^\+\w+/gm)).toEqual(['+two']);
  });
});
