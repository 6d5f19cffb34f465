// What the user does between Plank's commands, and in hooks that run inside them.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { applyPending } from '../../src/engine/plans/apply/apply.ts';
import { APPLY_JOURNAL } from '../../src/engine/plans/apply/journal.ts';
import { rejectPending } from '../../src/engine/plans/apply/reject.ts';
import { unapply } from '../../src/engine/plans/apply/unapply.ts';
import { applyUnattended } from '../../src/engine/plans/apply/unattended.ts';
import { fingerprint } from '../../src/engine/plans/checked.ts';
import { fork, rewind } from '../../src/engine/plans/history/travel.ts';
import { advance, openDraft, recordTurn } from '../../src/engine/plans/record.ts';
import { openProject } from '../../src/engine/plans/recovery/open.ts';
import { readStatus } from '../../src/engine/plans/status.ts';
import { FILE } from '../../src/vfs/changeset.ts';
import { openWorkspace } from '../../src/vfs/lay-over.ts';
import { temporaryPaths } from '../../src/vfs/write/files.ts';
import { numbered } from '../support/changes.ts';
import { usePlan } from '../support/history.ts';
import { temporaryDir } from '../support/project.ts';
import { withTools } from '../support/tools.ts';

async function inGit(files) {
  const plan = await usePlan(files);
  const person = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH, HOME: plan.home, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) =>
    execFileSync('git', [...person, ...args], { cwd: plan.root, env, encoding: 'utf8', stdio: 'pipe' });
  const commit = (dir = '.') => git('-C', dir, 'add', '-A') + git('-C', dir, 'commit', '-qm', 'Mine', '--allow-empty');
  git('init', '-q', '-b', 'main');
  commit();
  return Object.assign(plan, { git, commit, status: async () => (await readStatus(plan.project())).status });
}

const planned = (text) => text.replace('line 5\n', 'plan\n');

describe('a visit to another git branch', () => {
  test('drops neither a deletion nor a hunk that the branch has already', async () => {
    const plan = await inGit({ gone: 'x\n', a: numbered(20) });
    plan.git('checkout', '-qb', 'other');
    plan.git('rm', '-q', 'gone');
    plan.write('a', numbered(20, { 5: 'plan' }));
    plan.commit();
    plan.git('checkout', '-q', 'main');
    await plan.tell('change', { gone: null, a: numbered(20, { 5: 'plan', 15: 'plan' }) });
    plan.git('checkout', '-q', 'other');
    for (const name of ['one', 'two']) await plan.tell('look', { [name]: '' });
    await plan.apply('one');
    expect((await plan.status()).elsewhere).toEqual([{ path: 'gone', gitBranch: 'main' }]);
    plan.git('checkout', '-q', 'main');
    await plan.apply();
    expect([fs.existsSync(plan.path('gone')), plan.read('a')]).toEqual([
      false,
      numbered(20, { 5: 'plan', 15: 'plan' }),
    ]);
  });

  test.each(['reject', 'apply'])('ends when the user says %s there', async (verdict) => {
    const plan = await inGit({ gone: 'x\n' });
    await plan.tell('change', { gone: null, b: 'b' });
    plan.git('checkout', '-qb', 'other');
    plan.git('rm', '-q', 'gone');
    plan.commit();
    await (verdict === 'apply' ? applyPending : rejectPending)(plan.place());
    plan.git('checkout', '-q', 'main');
    expect((await plan.status()).changes).toEqual([]);
  });
});

describe('a pending edit follows', () => {
  const edited = numbered(20, { 20: 'theirs' });
  const move = (plan) => {
    fs.rmSync(plan.path('exc.py'));
    plan.write('pkg/errors.py', edited);
  };
  test.each([
    ['a rename that was pulled', (plan) => [move(plan), plan.commit()]],
    ['a staged rename', (plan) => [move(plan), plan.git('add', '-A')]],
    ['a plain mv', move],
  ])('%s', async (_, rename) => {
    const plan = await inGit({ 'exc.py': numbered(20) });
    await plan.tell('change', { 'exc.py': planned });
    rename(plan);
    expect(await plan.status()).toMatchObject({ conflicts: [], renamed: [{ from: 'exc.py', to: 'pkg/errors.py' }] });
    await plan.apply();
    expect([fs.existsSync(plan.path('exc.py')), plan.read('pkg/errors.py')]).toEqual([false, planned(edited)]);
  });

  test('a renamed directory, and takes the new files beside it along', async () => {
    const plan = await inGit({ 'src/lib/a': numbered(9), 'docs/b': 'b\n' });
    await plan.tell('change', { 'src/lib/a': planned, 'src/new': 'new\n', 'docs/new': 'doc\n' });
    plan.git('mv', 'src', 'app');
    await plan.apply();
    expect(['app/lib/a', 'app/new', 'docs/new'].map(plan.read)).toEqual([planned(numbered(9)), 'new\n', 'doc\n']);
    expect(fs.existsSync(plan.path('src'))).toBe(false);
  });

  test('a rename outside git, but none into a hidden file', async () => {
    const plan = await usePlan({ a: numbered(9), b: 'secret\n'.repeat(9), '.plankignore': 'vault\n' });
    await plan.tell('change', { a: planned, b: 'new\n' });
    fs.renameSync(plan.path('a'), plan.path('c'));
    fs.renameSync(plan.path('b'), plan.path('vault'));
    expect((await readStatus(plan.project())).status).toMatchObject({ conflicts: ['b'], renamed: [{ to: 'c' }] });
  });

  test('and a deletion follows only a committed one', async () => {
    const plan = await inGit({ a: numbered(9) });
    await plan.tell('delete', { a: null });
    plan.git('mv', 'a', 'saved');
    expect((await plan.status()).changes).toEqual([]);
    plan.commit();
    expect((await plan.status()).changes).toEqual([{ path: 'saved', change: 'deleted' }]);
  });
});

test("a check's result is out of date when, and only when, the files have changed", async () => {
  const plan = await inGit({ a: 'a\n', lib: 'old\n', '.gitignore': '*.log\n' });
  await plan.tell('change', { a: 'plan\n' });
  plan.write('notes', 'mine\n');
  await recordTurn(plan.place(), 'exec', async ({ workspace }) => ({
    summary: 'Check',
    check: { command: 'true', passed: true, tries: 1 },
    checked: await fingerprint(workspace),
  }));
  const after = async (act) => [act(), (await plan.status()).check.outdated === true][1];
  expect([
    await after(() => plan.write('run.log', 'x')),
    await after(() => plan.commit()),
    await after(() => plan.write('lib', 'broken\n')),
    await after(() => plan.commit()),
    await after(() => plan.write('lib', 'old\n')),
    await after(() => plan.write('new', '')),
  ]).toEqual([false, false, true, true, false, true]);
});

describe('"this undoes work that you have committed"', () => {
  const start = numbered(20);
  const both = numbered(20, { 2: 'plan', 12: 'plan' });
  const asked = (plan) => plan.questions.join().match(/committed, in (.*)\. Change/)?.[1];

  test.each([
    unapply,
    (place) => rewind(place),
    async (place) => [await fork(place), await applyPending({ ...place, branch: 'fork' })],
  ])('names the files whose change is committed, wholly or in part (%#)', async (takeBack) => {
    const plan = await inGit({ whole: start, part: start, not: start, deleted: 'x\n' });
    await plan.tell('change', { whole: both, part: both, not: both, deleted: null });
    await plan.apply();
    plan.write('part', numbered(20, { 2: 'plan' }));
    plan.git('commit', '-qm', 'Some', 'whole', 'part', 'deleted');
    plan.write('part', both);
    await takeBack(plan.place());
    expect(asked(plan)).toBe('deleted, part, whole');
  });

  test('is not asked of a change that only happens to equal HEAD, nor of a file that git never had', async () => {
    const plan = await inGit({ a: start, old: 'x\n' });
    plan.git('rm', '-q', 'old');
    plan.commit();
    plan.write('a', both);
    plan.write('old', 'again\n');
    await plan.tell('revert', { a: start, old: null });
    await plan.apply();
    plan.commit();
    await unapply(plan.place());
    expect([plan.questions, plan.read('a')]).toEqual([[], both]);
  });

  test('is asked of the repository that holds the file', async () => {
    const plan = await inGit({});
    plan.write('lib/a', start);
    plan.git('init', '-q', 'lib');
    plan.commit('lib');
    await plan.tell('change', { 'lib/a': both });
    await plan.apply();
    await unapply(plan.place());
    await plan.apply();
    expect(plan.questions).toEqual([]);
    plan.commit('lib');
    await unapply(plan.place());
    expect(asked(plan)).toBe('lib/a');
  });
});

describe('an automatic apply', () => {
  const NOTES = 'Call the bank.\nBook the flight.\n';
  const call = (name, input) => [
    { role: 'assistant', content: '', calls: [{ id: name, name, arguments: JSON.stringify(input) }] },
    { role: 'tool', callId: name, name, content: '' },
  ];
  const tidy = call('bash', { command: 'tidy' });
  const editDirty = call('edit', { path: 'dirty', old: 'my own idea', new: 'better' });
  test.each([
    ['asks', 'an untracked file is deleted', { notes: null }],
    ['asks', 'an untracked file is overwritten', { notes: 'output\n' }],
    ['asks', 'a file with uncommitted lines is deleted', { dirty: null }],
    ['asks', 'uncommitted lines are reverted', { dirty: numbered(9) }],
    ['does not ask', 'a committed file is deleted', { clean: null }],
    ['does not ask', 'a copy of an older version is deleted', { backup: null }],
    ['does not ask', 'a file is moved, and added to', { notes: null, 'docs/notes': `${NOTES}More.\n` }],
    ['does not ask', 'uncommitted lines are reworded', { notes: NOTES.replaceAll('the', 'a') }],
    [
      'does not ask',
      'the remove tool named the file',
      { notes: null },
      [...tidy, ...call('remove', { path: './notes' })],
    ],
    ['asks', 'an edit is reverted with the uncommitted lines', { dirty: numbered(9) }, [...editDirty, ...tidy]],
    ['does not ask', 'an edit replaced them', { dirty: `${numbered(9)}better\n` }, [...editDirty, ...tidy]],
    ['asks', 'the remove tool named only its directory', { 'drafts/one': null }, call('remove', { path: 'drafts' })],
  ])('%s when %s', async (verb, _, writes, messages = tidy) => {
    const plan = await inGit({ clean: 'first\n', dirty: numbered(9) });
    plan.write('clean', 'second\n');
    plan.commit();
    for (const file of [
      ['backup', 'first\n'],
      ['notes', NOTES],
      ['drafts/one', 'A first draft.\n'],
      ['dirty', `${numbered(9)}my own idea\n`],
    ])
      plan.write(...file);
    await recordTurn(plan.place(), 'tell', async ({ workspace }) => {
      for (const [path, text] of Object.entries(writes)) {
        await workspace.write(path, text === null ? undefined : { bytes: Buffer.from(text), mode: FILE });
      }
      return { summary: 'Tidy', messages };
    });
    await plan.tell('a later prompt', { other: '' });
    plan.agrees = false;
    const isApplied = await applyUnattended(plan.place()).then(Boolean, () => false);
    expect([plan.questions.length, isApplied]).toEqual(verb === 'asks' ? [1, false] : [0, true]);
  });
});

test('a killed apply that the user does not want finished on another git branch leaves the files as they are', async () => {
  const plan = await inGit({ a: 'a', b: 'b' });
  await plan.tell('change', { a: 'A', b: 'B' });
  const place = plan.place();
  const { turn, changes } = await applyPending(place);
  await rewind(plan.place(), turn.parent);
  // As a kill leaves it, with `b` aside and its staged file not yet in place.
  const journal = { token: 'feed', changes: [...changes], head: turn.record.head, publication: advance(place, turn) };
  const temporary = temporaryPaths({ root: plan.root, ...journal, changes });
  plan.write(temporary('b', 'staged'), 'B');
  fs.renameSync(plan.path('b'), plan.path(temporary('b', 'old')));
  APPLY_JOURNAL.write(place.store, journal);
  plan.git('checkout', '-qb', 'other');
  plan.agrees = false;
  await openProject(place);
  expect([plan.git('status', '--short'), (await plan.status()).changes.length]).toEqual(['', 2]);
  expect(plan.notices.at(-1)).toContain(`plank git show ${turn.id.slice(0, 8)}:applied/before/`);
});

test.each([
  ['edit', { path: 'a', old: 'line 5', new: 'plan' }, 'read'],
  ['write', { path: 'a', content: numbered(9, { 5: 'plan' }) }, 'read'],
  ['remove', { path: 'a' }, 'entry'],
  ['move', { from: 'a', to: 'b' }, 'entry'],
])('a save just after %s has read the file is merged, or conflicts', async (tool, input, reader) => {
  const { project, context, run } = withTools({ a: numbered(9) });
  const { workspace } = context;
  await run('read', { path: 'a' });
  workspace[reader] = async (path) => {
    delete workspace[reader];
    return [await workspace[reader](path), fs.appendFileSync(project.path('a'), 'mine\n')][0];
  };
  await run(tool, input);
  const later = await openWorkspace(project.root, workspace.blobs, workspace.pending());
  if (tool === 'remove') expect(later.conflicts).toEqual(['a']);
  else if (tool === 'move') expect(String((await later.read('b')).bytes)).toBe(`${numbered(9)}mine\n`);
  else expect(String((await later.read('a')).bytes)).toBe(`${numbered(9, { 5: 'plan' })}mine\n`);
});

test('a private directory comes back private', async () => {
  const plan = await usePlan({ 'keys/deep/a': 'a' });
  fs.chmodSync(plan.path('keys'), 0o700);
  await plan.tell('delete', { 'keys/deep/a': null });
  await plan.apply();
  expect(fs.existsSync(plan.path('keys'))).toBe(false);
  await rewind(plan.place());
  expect(fs.statSync(plan.path('keys')).mode & 0o777).toBe(0o700);
});

test('rejecting the one hunk that conflicts ends the conflict', async () => {
  const plan = await usePlan({ a: numbered(30) });
  await plan.tell('change', { a: numbered(30, { 2: 'plan', 15: 'plan', 28: 'plan' }) });
  plan.write('a', numbered(30, { 15: 'mine' }));
  const rest = numbered(30, { 2: 'plan', 15: 'mine', 28: 'plan' });
  const place = plan.place();
  const file = { mode: FILE, oid: await place.store.blobs.write(Buffer.from(rest)) };
  await rejectPending(place, { keep: async (shown) => new Map([['a', { ...shown.get('a'), file }]]) });
  await plan.apply();
  expect(plan.read('a')).toBe(rest);
});

test('a path that reaches the project through a link outside it is the same file', async () => {
  const plan = await usePlan({ 'src/a': 'a' });
  const outside = temporaryDir();
  fs.symlinkSync(plan.root, join(outside, 'alias'));
  fs.symlinkSync(plan.path('src'), join(outside, 'inner'));
  fs.symlinkSync(join(outside, 'alias/src/a'), plan.path('link'));
  fs.symlinkSync(outside, plan.path('out'));
  const { workspace } = await openDraft(plan.place());
  const inside = [join(outside, 'alias/src/a'), join(outside, 'inner/a'), 'link'];
  const refused = [join(outside, 'alias/.git/config'), join(outside, 'alias/out/b'), join(outside, 'b')];
  const resolved = await Promise.all([...inside, ...refused].map((path) => workspace.resolve(path)));
  expect(resolved).toEqual(['src/a', 'src/a', 'src/a', undefined, undefined, undefined]);
});

test("a ref that git has locked is left alone, and a killed Plank's lock is taken over", async () => {
  const plan = await usePlan();
  const lock = join(plan.place().store.dir, 'refs/heads/work/main.lock');
  const tip = plan.tip();
  fs.writeFileSync(lock, '');
  await expect(plan.tell('change', { a: 'a' })).rejects.toThrow(`A git process holds ${lock}`);
  expect(plan.tip()).toBe(tip);
  fs.rmSync(lock);
  fs.symlinkSync('plank', lock);
  expect(await plan.tell('change', { a: 'a' })).toBe(plan.tip());
  expect(fs.readdirSync(join(lock, '..'))).toEqual(['main']);
});
