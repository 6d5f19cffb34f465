import { steerJob } from '../../src/engine/jobs.ts';
import { applyPending } from '../../src/engine/plans/apply/apply.ts';
import { recordTurn } from '../../src/engine/plans/record.ts';
import { reportUsage, runningJobs } from '../../src/engine/project.ts';
import { exportBranch } from '../../src/engine/sharing.ts';
import { numbered } from '../support/changes.ts';
import { call, startPlan } from '../support/plan.ts';
import { describeConfined } from '../support/sandbox.ts';

const edit = (line, text) =>
  call('edit', { path: 'a.txt', old: `${numbered(30).split('\n')[line - 1]}\n`, new: `${text}\n` });
const CHATTY =
  'Hey, so I was looking at this file the other day and I think that line twenty really ought to say plan.';

const original = process.env;
afterEach(() => {
  process.env = original;
});

async function repository(script) {
  const plan = await startPlan({ 'a.txt': numbered(30), 'b.txt': 'b\n' }, script, { server: { git: true } });
  process.env = { ...plan.project.env };
  return plan;
}

describe('export-branch', () => {
  test("commits only the plan's change, and touches nothing of the user's", async () => {
    const { project, model, tell } = await repository([edit(20, 'plan'), 'Done.']);
    await tell('Say plan');
    project.write('a.txt', numbered(30, { 1: 'mine' }));
    project.write('b.txt', 'staged\n');
    project.git('add', 'b.txt');
    const state = () => [
      project.read('.git/index', 'hex'),
      project.read('.git/HEAD'),
      project.git('rev-parse', 'HEAD'),
      project.read('a.txt'),
    ];
    const before = state();
    model.push('```\nfeat: say plan\n```');
    expect(await project.json('export-branch', 'plank/one')).toMatchObject({
      message: 'feat: say plan\n',
      changes: [{ path: 'a.txt' }],
    });
    expect(state()).toEqual(before);
    expect(project.git('show', 'plank/one:a.txt')).toBe(numbered(30, { 20: 'plan' }));
    expect(project.git('diff', '--name-only', 'HEAD', 'plank/one')).toBe('a.txt\n');
    expect(project.git('rev-parse', 'plank/one^')).toBe(before[2]);
  });

  test('moves a branch only when forced, and refuses what cannot be parted', async () => {
    const { project, tell, place } = await repository([edit(20, 'plan'), 'Done.']);
    await tell('Say plan');
    project.git('branch', 'taken');
    for (const name of ['taken', 'main', 'a..b', '-x', '@{-1}', ''])
      await expect(exportBranch(place(), name)).rejects.toMatchObject({ kind: 'usage' });
    await expect(exportBranch(place(), 'main', { force: true })).rejects.toMatchObject({ kind: 'usage' });
    expect(await exportBranch(place(), 'taken', { force: true })).toMatchObject({
      replaced: project.git('rev-parse', 'main').trim(),
    });

    project.write('a.txt', numbered(30, { 20: 'mine' }));
    await expect(exportBranch(place(), 'clash')).rejects.toMatchObject({ kind: 'conflict' });
    expect(project.git('branch', '--format=%(refname:short)')).toBe('main\ntaken\n');
  });

  test("a change to a line of the user's that was never committed cannot be parted", async () => {
    const { project, tell, place } = await repository([
      call('edit', { path: 'a.txt', old: 'mine', new: 'ours' }),
      'Done.',
    ]);
    project.write('a.txt', numbered(30, { 20: 'mine' }));
    await tell('Say ours');
    await expect(exportBranch(place(), 'clash')).rejects.toMatchObject({
      kind: 'conflict',
      next: expect.not.stringContaining('--commit'),
    });
  });
});

describe("a commit's message", () => {
  test("is written from the diff and the repository's log, and its cost is recorded", async () => {
    const message = { text: 'fix(a): say plan\x1b', usage: { input: 10, output: 5, cost: 0.01 } };
    const plan = await repository([edit(20, 'plan'), 'Done.', message]);
    plan.project.git('commit', '-q', '--allow-empty', '-m', 'chore(ci): an earlier one');
    await plan.tell(CHATTY, { apply: true, commit: true });
    expect(plan.project.git('log', '-1', '--format=%B')).toBe('fix(a): say plan\n\n');
    expect(plan.sent()).toMatch(/chore\(ci\): an earlier one.*line twenty.*\+plan/);
    expect((await reportUsage(plan.place())).total).toMatchObject({ cost: 0.01, unpriced: true });
  });

  test('loses no word of the prompts when the model fails', async () => {
    const replies = [edit(20, 'plan'), 'Done.', edit(25, 'more'), 'Done.', { status: 500 }];
    const plan = await repository((_, index) => {
      if (index === 0) steerJob(plan.opened, runningJobs(plan.opened)[0], 'and keep it short');
      return replies[index];
    });
    await plan.tell(CHATTY);
    await plan.tell('One more,\nover two lines', { apply: true, commit: true });
    expect(plan.project.git('log', '-1', '--format=%B')).toBe(
      `Update a.txt\n\n${CHATTY}\n\n- and keep it short\n- One more,\n  over two lines\n\nmodified: a.txt\n\n`,
    );
    expect(plan.notices.join()).toContain("The commit's message holds the prompts.");
  });

  test("is the user's if there is one; a provider that did not make the change is not sent it", async () => {
    const { project, model, configure, place } = await repository([]);
    await configure('auto-commit', 'true');
    const pend = (path) =>
      recordTurn(place(), 'tell', async ({ workspace }) => {
        await workspace.write(path, { mode: '100644', bytes: Buffer.from('x\n') });
        return { summary: `Add ${path}`, model: 'local/small' };
      });
    await pend('c');
    await applyPending(place());
    await pend('d');
    await project.plank('apply', '-m', 'Mine');
    await pend('e');
    await project.plank('apply');
    expect(project.git('log', '-3', '--format=%s')).toBe('Add e\nMine\nAdd c\n');
    expect(model.requests).toEqual([]);
  });
});

describeConfined("the model's own commit in the sandbox", () => {
  const commit = (message) => call('bash', { command: `git commit -qam "$(printf '${message}')"` });

  test('keeps its message, without escapes, and later changes go on top', async () => {
    const { project, model, tell, place } = await repository([
      edit(5, 'one'),
      commit('fix: one\\033\\n\\nWhy.'),
      'Done.',
    ]);
    await tell(CHATTY);
    await project.plank('apply', '--commit');
    expect(project.git('log', '--format=%B', 'HEAD^!')).toBe('fix: one\n\nWhy.\n\n');

    model.push(edit(15, 'two'), 'Done.', commit('fix: two'), 'Committed.', edit(25, 'three'), 'Done.');
    await tell('Say two');
    await tell('Commit this');
    expect((await exportBranch(place(), 'two')).message).toBe('fix: two\n');
    await tell('Say three');
    expect((await exportBranch(place(), 'three')).message).toContain('Say three');
    expect(project.git('log', '-1', '--format=%s', 'three~')).toBe('fix: two\n');
  });
});
