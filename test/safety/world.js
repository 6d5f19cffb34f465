// A small git project with a plan, the commands that the trials run on it, and ways to copy and read it.

import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { applyPending } from '../../src/engine/plans/apply/apply.ts';
import { rejectPending } from '../../src/engine/plans/apply/reject.ts';
import { unapply } from '../../src/engine/plans/apply/unapply.ts';
import { createPlan } from '../../src/engine/plans/create.ts';
import { markCheckpoint, rollback } from '../../src/engine/plans/history/checkpoints.ts';
import { renamePlan } from '../../src/engine/plans/history/manage.ts';
import { redo } from '../../src/engine/plans/history/redo.ts';
import { checkout, clone, fork, rewind, undo } from '../../src/engine/plans/history/travel.ts';
import { requirePlace } from '../../src/engine/plans/place.ts';
import { recordTurn } from '../../src/engine/plans/record.ts';
import { openProject } from '../../src/engine/plans/recovery/open.ts';
import { errorKindOf, ifExists, PlankError, word } from '../../src/errors.ts';
import { storeCommits } from '../../src/git/pending.ts';
import { FILE, LINK } from '../../src/vfs/changeset.ts';
import { numbered } from '../support/changes.ts';

export const base = process.env.TRIAL_DIR;
export const root = join(base, 'project');
const remote = join(base, 'remote.git');

/** What the commands have told the user. */
export const said = [];
const user = {
  notice: (text) => said.push(word(text)),
  confirm: async () => true,
  progress: () => ({ update() {}, finish() {} }),
};

/** Opens the project as a new command does. */
export const open = () => openProject({ root, cwd: root, user, asked: {}, snapshots: true });
const place = async () => requirePlace(await open());
export const git = (...args) => execFileSync('git', args, { cwd: root, encoding: 'utf8', stdio: 'pipe' });

export function write(path, text) {
  fs.mkdirSync(dirname(join(root, path)), { recursive: true });
  fs.writeFileSync(join(root, path), text);
}

/** An uncommitted line of the user's stands in b.txt, a staged one in staged.txt, and c.txt is `skip-worktree`. */
async function start() {
  for (const name of fs.readdirSync(base)) fs.rmSync(join(base, name), { recursive: true });
  for (const dir of ['project', 'home', 'tmp']) fs.mkdirSync(join(base, dir));
  const config = '[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n';
  fs.writeFileSync(join(base, 'home/.gitconfig'), config);
  const files = ['a.txt', 'b.txt', 'dir/c.txt', 'private/only.txt', 'staged.txt', 'swap', 'tree/leaf'];
  for (const path of files) write(path, numbered(12, { 12: path }));
  fs.chmodSync(join(root, 'private'), 0o700);
  fs.symlinkSync('a.txt', join(root, 'link'));
  git('init', '-q', '-b', 'other', '--template=');
  git('add', '-A');
  git('commit', '-qm', 'Start');
  git('checkout', '-qb', 'main');
  write('a.txt', numbered(12, { 12: 'on main' }));
  git('commit', '-qam', 'On main');
  write('staged.txt', numbered(12, { 1: 'USER-staged' }));
  git('add', 'staged.txt');
  git('update-index', '--skip-worktree', 'dir/c.txt');
  write('b.txt', numbered(12, { 1: 'USER-unstaged', 12: 'b.txt' }));
  await createPlan(await open(), { name: 'work' });
}

/** A prompt that makes every kind of change. */
async function propose() {
  await start();
  await markCheckpoint(await place(), 'start');
  await recordTurn(await place(), 'tell', async ({ workspace }) => {
    const put = (path, text, mode = FILE) => workspace.write(path, { bytes: Buffer.from(text), mode });
    for (const path of ['private/only.txt', 'swap', 'tree/leaf']) await workspace.write(path, undefined);
    for (const path of ['a.txt', 'b.txt', 'dir/c.txt']) {
      await put(path, String((await workspace.read(path)).bytes).replace('line 6', 'PLAN'));
    }
    for (const path of ['new/deep/n.txt', 'swap/inside', 'tree']) await put(path, `PLAN\n${path}\n`);
    await put('link', 'b.txt', LINK);
    return { summary: 'Change things', prompt: { text: 'Change things' } };
  });
}

/** The same changes, as two commits and a remainder. With `rewrites`, the first commit replaces the branch's last. */
async function proposeCommits(rewrites) {
  await propose();
  const sandbox = join(base, 'tmp/sandbox');
  git('clone', '-q', '--template=', root, sandbox);
  const inside = (...args) => git('-C', sandbox, ...args).trim();
  for (const [path, options] of [
    ['a.txt', rewrites ? ['--amend'] : []],
    ['dir/c.txt', []],
  ]) {
    fs.writeFileSync(join(sandbox, path), fs.readFileSync(join(sandbox, path), 'utf8').replace('line 6', 'PLAN'));
    inside('commit', '-qam', `Change things in ${path}`, ...options);
  }
  const move = { base: git('rev-parse', 'HEAD').trim(), tip: inside('rev-parse', 'HEAD') };
  const input = `${move.tip}\n^${move.base}\n`;
  const pack = execFileSync('git', ['pack-objects', '--revs', '--stdout', '-q'], { cwd: sandbox, input });
  fs.rmSync(sandbox, { recursive: true });
  await recordTurn(await place(), 'exec', async ({ workspace }) => {
    workspace.commits = await storeCommits(root, workspace.blobs, move, undefined, async () => pack);
    return { summary: 'Commit' };
  });
}

/** A second plan, which changes one of the same files. It is left current, and lands last. */
async function proposeTwo() {
  await propose();
  await recordTurn(await createPlan(await open(), { name: 'second' }), 'tell', async ({ workspace }) => {
    const text = String((await workspace.read('a.txt')).bytes).replace('line 9', 'PLAN');
    for (const path of ['a.txt', 'second.txt']) await workspace.write(path, { bytes: Buffer.from(text), mode: FILE });
    return { summary: 'Change more', prompt: { text: 'Change more' } };
  });
}

async function landBoth(options) {
  const { landPlans } = await import('../../src/engine/actions/land/queue.ts');
  const { left, problem } = await landPlans(await open(), ['work', 'second'], options);
  if (problem) throw problem;
  if (left.length > 0) throw new PlankError('failed', left[0].message);
}

async function applied() {
  await propose();
  await COMMANDS.apply.run();
}

export const STEPS = [
  [['edit', { path: 'a.txt', old: 'line 6', new: 'PLAN' }]],
  [['write', { path: 'new/deep/n.txt', content: 'PLAN\n' }]],
  [['remove', { path: 'private/only.txt' }]],
  [['write', { path: 'b.txt', content: numbered(12, { 1: 'USER-unstaged', 6: 'PLAN', 12: 'b.txt' }) }]],
];

/** Runs a prompt whose replies make these calls. `onStep` is told the ids of the calls that have succeeded. */
async function tell(steps, { onStep, ...options } = {}) {
  const [{ runTurnAt }, { loadSettings }, { NO_MODEL }] = await Promise.all([
    import('../../src/engine/run/run.ts'),
    import('../../src/config/settings.ts'),
    import('../../src/models/open.ts'),
  ]);
  let step = 0;
  async function respond({ messages }) {
    const own = messages.slice(messages.findLastIndex(({ kind }) => kind === 'prompt'));
    onStep?.(own.flatMap(({ callId, failed }) => (callId && !failed ? callId : [])));
    const calls = (steps[step++] ?? []).map(([name, input], at) => ({
      id: `${step}-${at}`,
      name,
      arguments: JSON.stringify(input),
    }));
    const message = { role: 'assistant', content: calls.length > 0 ? '' : 'Done.', calls };
    return { message, usage: { input: 1, cached: 0, output: 1 }, finish: 'end' };
  }
  const request = { kind: 'tell', mode: 'tell', prompt: { text: 'Change things' }, model: {}, ...options };
  const emit = (event) => event.type === 'notice' && said.push(event.text);
  const host = { settings: loadSettings(root, user.notice), signal: new AbortController().signal, emit };
  const { exitCode, reason } = await runTurnAt(await place(), request, { ...NO_MODEL, maxOutput: 1000, respond }, host);
  if (exitCode !== 0) throw new PlankError(errorKindOf(exitCode), reason);
}

async function read() {
  await start();
  await tell([['b.txt', 'private/only.txt'].map((path) => ['read', { path }])]);
}

/** The remote has a plan with two branches and a checkpoint. This store has only its first turns, on one. */
async function shared() {
  const { push } = await import('../../src/engine/plans/share/push.ts');
  await propose();
  const earlier = snapshot(join(base, 'state'));
  await clone(await place(), 'side');
  await rejectPending(await place(), { paths: ['a.txt'] });
  await checkout(await place(), 'main');
  await rejectPending(await place(), { paths: ['b.txt'] });
  await markCheckpoint(await place(), 'later');
  git('init', '-q', '--bare', '--template=', remote);
  await push(await place(), remote);
  restore(earlier, join(base, 'state'));
}

const after = (setUp, command) => async () => {
  await setUp();
  await command(await place());
};

export const COMMANDS = {
  tell: { setUp: read, run: (options) => tell(STEPS, options) },
  'tell --apply': { setUp: read, run: (options) => tell(STEPS, { ...options, apply: true }) },
  apply: { setUp: propose, run: async () => applyPending(await place()) },
  'apply --commit': { setUp: propose, run: async () => applyPending(await place(), { commit: true }) },
  'land commits': {
    setUp: () => proposeCommits(false),
    run: async () => applyPending(await place(), { commit: true }),
  },
  'land a rewrite': {
    setUp: () => proposeCommits(true),
    run: async () => applyPending(await place(), { commit: true }),
  },
  'unapply a rewrite': {
    setUp: after(
      () => proposeCommits(true),
      (at) => applyPending(at, { commit: true }),
    ),
    run: async () => unapply(await place()),
  },
  land: { setUp: proposeTwo, run: () => landBoth() },
  'land --commit': { setUp: proposeTwo, run: () => landBoth({ commit: true }) },
  'land --undo': {
    setUp: after(proposeTwo, () => landBoth()),
    run: async () => (await import('../../src/engine/plans/apply/together.ts')).unapplyTogether(await open()),
  },
  unapply: { setUp: applied, run: async () => unapply(await place()) },
  rewind: { setUp: applied, run: async () => rewind(await place()) },
  undo: { setUp: applied, run: async () => undo(await place()) },
  redo: { setUp: after(applied, rewind), run: async () => redo(await place()) },
  rollback: { setUp: applied, run: async () => rollback(await place(), 'start') },
  'fork --revert': { setUp: applied, run: async () => fork(await place(), -1, { revert: true }) },
  'checkout --revert': {
    setUp: after(applied, (at) => fork(at, -1, { revert: true })),
    run: async () => checkout(await place(), 'main', { revert: true }),
  },
  rename: { setUp: propose, run: async () => renamePlan(await place(), 'other') },
  pull: {
    setUp: shared,
    async run() {
      const { refused } = await (await import('../../src/engine/plans/share/pull.ts')).pull(await open(), remote);
      if (refused.length > 0) throw new PlankError('failed', refused[0].reason);
    },
  },
};

/** All that lies under a directory, by path: `{mode}` for a directory, with `bytes` or `target` for the rest. */
export function snapshot(dir, { except } = {}, under = '', found = new Map()) {
  for (const name of fs.readdirSync(join(dir, under)).sort()) {
    if (name === except) continue;
    const [path, at] = [join(under, name), join(dir, under, name)];
    const stat = fs.lstatSync(at);
    const mode = stat.mode & 0o777;
    if (stat.isSymbolicLink()) found.set(path, { target: fs.readlinkSync(at) });
    else if (stat.isFile()) found.set(path, { mode, bytes: fs.readFileSync(at) });
    else snapshot(dir, { except }, path, found.set(path, { mode }));
  }
  return found;
}

/** Makes a directory what its snapshot was. Most of it still is, and stays. */
export function restore(files, dir = base) {
  const present = snapshot(dir);
  for (const [path, { mode, bytes, target }] of present) {
    const wanted = files.get(path);
    const isSame =
      wanted?.mode === mode && wanted?.target === target && (bytes ? wanted?.bytes?.equals(bytes) : !wanted?.bytes);
    if (isSame && (!path.includes('/') || present.has(dirname(path)))) continue;
    present.delete(path);
    ifExists(() => fs.rmSync(join(dir, path), { recursive: true }));
  }
  for (const [path, { mode, bytes, target }] of files) {
    if (present.has(path)) continue;
    if (target) fs.symlinkSync(target, join(dir, path));
    else if (bytes) fs.writeFileSync(join(dir, path), bytes, { mode });
    else fs.mkdirSync(join(dir, path), mode);
  }
  said.length = 0;
}

/** The project's files as text, by path. */
export function projectFiles() {
  const describe = ({ mode, bytes, target }) =>
    target ? `-> ${target}` : `${mode.toString(8)}\n${bytes ?? 'directory'}`;
  return Object.fromEntries([...snapshot(root, { except: '.git' })].map(([path, file]) => [path, describe(file)]));
}

/** Runs `work`, and calls `before(operation, n)` ahead of its n-th file operation. Gives them all, and its error. */
export async function watched(work, before = () => {}) {
  const operations = [];
  const stop = globalThis.watchFiles(base, (operation) => before(operation, operations.push(operation)));
  const error = await work().then(
    () => undefined,
    (error) => error,
  );
  stop();
  return { operations, error };
}

/** Runs a command in a process of its own, which is killed at its n-th operation that writes. Gives its output. */
export function killAt(command, n) {
  const args = [...process.execArgv, process.argv[1], 'die', command, String(n)];
  try {
    return { output: execFileSync(process.execPath, args, { encoding: 'utf8', stdio: 'pipe' }), wasKilled: false };
  } catch (error) {
    if (error.signal !== 'SIGKILL') throw error;
    return { output: error.stdout, wasKilled: true };
  }
}

export async function die(command, at) {
  let count = 0;
  const onStep = (done) => fs.writeSync(1, `${done.join(' ')}\n`);
  const { error } = await watched(
    () => COMMANDS[command].run({ onStep }),
    ({ writes, tear }) => {
      if (!writes || ++count !== Number(at)) return;
      tear();
      process.kill(process.pid, 'SIGKILL');
    },
  );
  if (error) throw error;
}

/** Numbers from 0 up to a bound, which the seed decides. */
export function randomFrom(seed) {
  let count = 0;
  return (bound) => createHash('sha1').update(`${seed} ${count++}`).digest().readUInt32BE() % bound;
}
