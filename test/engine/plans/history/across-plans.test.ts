import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { readDiff } from '../../../../src/engine/actions/review/changes.ts';
import { fileReviewer } from '../../../../src/engine/actions/review/file-review.ts';
import { reviewOverview } from '../../../../src/engine/actions/review/overview.ts';
import { mergeBack } from '../../../../src/engine/features/subagents/merge-back.ts';
import { unapply } from '../../../../src/engine/plans/apply/unapply.ts';
import { createPlan } from '../../../../src/engine/plans/create.ts';
import { mergeBranch, pickTurn } from '../../../../src/engine/plans/history/combine.ts';
import { conflictsBetween } from '../../../../src/engine/plans/history/overlap.ts';
import { checkout, clone, rewind } from '../../../../src/engine/plans/history/travel.ts';
import { switchPlan } from '../../../../src/engine/plans/list.ts';
import { readTip } from '../../../../src/engine/plans/place.ts';
import { openDraft } from '../../../../src/engine/plans/record.ts';
import { readStatus } from '../../../../src/engine/plans/status.ts';
import { Workspace } from '../../../../src/vfs/workspace.ts';
import { numbered } from '../../../support/changes.ts';
import { usePlan } from '../../../support/history.ts';

const A = numbered(12, { 12: 'a' });
const B = 'something\nelse\n';
const FILES = { 'lib/a.js': A, 'lib/b.js': B, 'other.txt': 'other\n' };
const MOVE = { 'lib/a.js': null, 'lib/b.js': null, 'src/a.js': A, 'src/b.js': B };
const edit = (line, to) => (text) => text.replace(`line ${line}\n`, `${to}\n`);
const onDisk = (plan, path) => fs.readFileSync(join(plan.root, path), 'utf8');

/** The plan `work`, which is left current, and the plan `other`. */
async function twoPlans(ours, theirs) {
  const plan = await usePlan(FILES);
  await plan.tell('Ours', ours);
  await createPlan(plan.project(), { name: 'other' });
  await plan.tell('Theirs', theirs);
  await switchPlan(plan.project(), 'work');
  return plan;
}

/** The same, as the branches `main` and `side` of one plan. */
async function twoBranches(ours, theirs) {
  const plan = await usePlan(FILES);
  await clone(plan.place(), 'side');
  await plan.tell('Theirs', theirs);
  await checkout(plan.place(), 'main');
  await plan.tell('Ours', ours);
  return plan;
}

describe('plan/branch', () => {
  test('merges and picks from another plan, without making it a parent', async () => {
    for (const bring of [mergeBranch, pickTurn]) {
      const plan = await twoPlans({ 'lib/a.js': edit(2, 'ours') }, { 'lib/a.js': edit(8, 'theirs') });
      const { conflicts, turn } = await bring(plan.place(), 'other/main');
      expect({ conflicts, keeps: turn.keeps }).toEqual({ conflicts: [], keeps: undefined });
      expect(await plan.shown('lib/a.js')).toEqual([numbered(12, { 2: 'ours', 8: 'theirs', 12: 'a' })]);
    }
  });

  test('a second merge brings only what is new, in either direction', async () => {
    const plan = await twoPlans({ 'other.txt': 'ours\n' }, { 'lib/a.js': edit(8, 'first') });
    await mergeBranch(plan.place(), 'other');
    await switchPlan(plan.project(), 'other');
    await plan.tell('Again', { 'lib/a.js': (text) => text.replace('first', 'second') });
    expect((await mergeBranch(plan.place(), 'work/main')).conflicts).toEqual([]);
    await switchPlan(plan.project(), 'work');
    expect((await mergeBranch(plan.place(), 'other/main')).conflicts).toEqual([]);
    expect(await plan.shown('lib/a.js', 'other.txt')).toEqual([numbered(12, { 8: 'second', 12: 'a' }), 'ours\n']);
  });

  test('what either plan has applied is neither a difference nor taken back by a merge', async () => {
    const plan = await twoPlans({ 'other.txt': 'applied\n' }, { 'lib/b.js': 'theirs\n' });
    await plan.apply();
    await plan.tell('More', { 'new.txt': 'ours\n' });
    const { changes } = await readDiff(plan.project(), 'work/main..other/main');
    expect([...changes.keys()].sort()).toEqual(['lib/b.js', 'new.txt']);
    await mergeBranch(plan.place(), 'other/main');
    expect(await plan.shown('other.txt', 'lib/b.js', 'new.txt')).toEqual(['applied\n', 'theirs\n', 'ours\n']);
  });

  test("the review page compares two plans, and credits each plan's prompt", async () => {
    const plan = await twoPlans({ 'lib/a.js': edit(1, 'ours') }, { 'lib/a.js': edit(11, 'theirs') });
    const overview = await reviewOverview(plan.place(), { ends: { from: 'main', to: 'other/main' } });
    expect(overview.otherBranches).toEqual(['other/main']);
    const [{ path, versions }] = overview.files;
    const { origins } = await fileReviewer(plan.place())(path, versions, overview.comparison);
    expect(origins.map((section) => section.map(({ text }) => text))).toEqual([['Ours'], ['Theirs']]);
  });

  test('an unknown plan is an error, and a branch cannot move into another plan', async () => {
    const plan = await twoPlans({ 'a..b': 'x' }, { 'lib/b.js': 'theirs\n' });
    await expect(readDiff(plan.project(), 'work/main..typo/main')).rejects.toThrow('There is no plan named typo.');
    await expect(rewind(plan.place(), 'other/main')).rejects.toThrow('other/main is not in the plan');
  });
});

describe.each([
  ['branches', twoBranches, 'side'],
  ['plans', twoPlans, 'other/main'],
])('renames between %s', (_, setUp, name) => {
  const EDIT = { 'lib/a.js': edit(3, 'edited'), 'lib/new.js': 'new\n' };
  test.each([
    ['this side', MOVE, EDIT],
    ['the other side', EDIT, MOVE],
  ])('an edit and a new file follow a directory that %s moves', async (_, ours, theirs) => {
    const plan = await setUp(ours, theirs);
    expect((await mergeBranch(plan.place(), name)).conflicts).toEqual([]);
    await plan.apply();
    expect(onDisk(plan, 'src/a.js')).toBe(numbered(12, { 3: 'edited', 12: 'a' }));
    expect(onDisk(plan, 'src/new.js')).toBe('new\n');
    expect(fs.existsSync(join(plan.root, 'lib'))).toBe(false);
  });

  test('a new file stays in a directory that only some files have left', async () => {
    const plan = await setUp({ 'lib/a.js': null, 'src/a.js': A }, EDIT);
    await mergeBranch(plan.place(), name);
    expect(await plan.shown('lib/new.js', 'src/new.js')).toEqual(['new\n', undefined]);
  });

  test('the edits of two sides that make the same rename are merged', async () => {
    const renamed = (line) => ({ 'lib/a.js': null, 'a.js': edit(line, 'edited')(A) });
    const plan = await setUp(renamed(2), renamed(8));
    expect((await mergeBranch(plan.place(), name)).conflicts).toEqual([]);
    expect(await plan.shown('a.js')).toEqual([numbered(12, { 2: 'edited', 8: 'edited', 12: 'a' })]);
  });

  test.each([
    ['gives it another name', { 'lib/a.js': null, 'two.js': A }, 'two.js'],
    ['deletes it', { 'lib/a.js': null }, 'one.js'],
  ])('a rename conflicts with a side that %s', async (_, theirs, path) => {
    const plan = await setUp({ 'lib/a.js': null, 'one.js': A }, theirs);
    expect((await mergeBranch(plan.place(), name)).conflicts).toEqual([path]);
    expect((await readStatus(plan.project())).status.conflicts).toEqual([path]);
  });

  test('an edit follows a rename that is applied already', async () => {
    const plan = await setUp(MOVE, { 'lib/a.js': edit(3, 'edited') });
    execFileSync('git', ['init', '-q'], { cwd: plan.root });
    await plan.apply();
    expect((await mergeBranch(plan.place(), name)).conflicts).toEqual([]);
    expect(await plan.shown('src/a.js')).toEqual([numbered(12, { 3: 'edited', 12: 'a' })]);
  });
});

test("one subagent's edit follows the directory that another has moved", async () => {
  const plan = await twoPlans(MOVE, { 'lib/a.js': edit(3, 'edited') });
  const parent = new Workspace(plan.root, plan.place().store.blobs);
  for (const name of ['work', 'other']) {
    const { workspace } = await openDraft({ ...plan.place(), plan: name });
    expect(await mergeBack(parent, workspace, { changes: new Map() })).toEqual([]);
  }
  expect(String((await parent.read('src/a.js')).bytes)).toBe(numbered(12, { 3: 'edited', 12: 'a' }));
});

test.each([
  ['moved', 'src/new.js', (root) => fs.renameSync(join(root, 'lib'), join(root, 'src'))],
  ['removed', 'lib/new.js', (root) => fs.rmSync(join(root, 'lib'), { recursive: true })],
])('a plan that only adds a file, in a directory that is then %s, has it at %s', async (_, expected, change) => {
  const plan = await usePlan(FILES);
  const commit = 'git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Start';
  execFileSync('sh', ['-c', commit], { cwd: plan.root });
  await plan.tell('Add', { 'lib/new.js': 'new\n' });
  change(plan.root);
  expect((await readStatus(plan.project())).status.changes).toEqual([{ path: expected, change: 'added' }]);
});

describe('the user edits a file that the plan renames', () => {
  async function setUp(line) {
    const plan = await usePlan(FILES);
    await plan.tell('Rename', { 'lib/a.js': null, 'src/a.js': edit(3, 'plan')(A) });
    fs.writeFileSync(join(plan.root, 'lib/a.js'), edit(line, 'user')(A));
    return plan;
  }

  test('the edit follows the file, there and back', async () => {
    const plan = await setUp(8);
    await plan.apply();
    expect(onDisk(plan, 'src/a.js')).toBe(numbered(12, { 3: 'plan', 8: 'user', 12: 'a' }));
    fs.writeFileSync(join(plan.root, 'src/a.js'), edit(10, 'later')(onDisk(plan, 'src/a.js')));
    await unapply(plan.place());
    expect(onDisk(plan, 'lib/a.js')).toBe(numbered(12, { 8: 'user', 10: 'later', 12: 'a' }));
  });

  test('only the line that both change conflicts, and it stays so through a later turn', async () => {
    const plan = await setUp(3);
    await plan.tell('More', { 'other.txt': 'more\n' });
    expect((await readStatus(plan.project())).status.conflicts).toEqual(['src/a.js']);
    expect((await plan.shown('src/a.js'))[0]).toContain('line 2\n<<<<<<< project\nuser\n=======\nplan\n>>>>>>> plan\n');
  });
});

test.each([
  ['separate lines', { 'lib/a.js': edit(8, 'theirs') }, []],
  ['one line', { 'lib/a.js': edit(2, 'theirs') }, ['lib/a.js']],
  ['a file that the other moves', MOVE, []],
  ['a file that the other deletes', { 'lib/a.js': null }, ['lib/a.js']],
])('the conflicts between two plans that change %s', async (_, theirs, expected) => {
  const plan = await twoPlans({ 'lib/a.js': edit(2, 'ours') }, theirs);
  const [a, b] = [await readTip(plan.place()), await readTip({ ...plan.place(), plan: 'other' })];
  expect(await conflictsBetween(plan.project(), a.changes, b.changes)).toEqual(expected);
  expect(await conflictsBetween(plan.project(), b.changes, a.changes)).toEqual(expected);
});
