// Plays a user who saves, deletes, commits and checks out at chosen points inside a command. Each save adds a line that
// is unlike any other, and must afterwards be in the project unless the user took it out again.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { readStatus } from '../../src/engine/plans/status.ts';
import { PlankError } from '../../src/errors.ts';
import {
  base,
  COMMANDS,
  git,
  killAt,
  open,
  projectFiles,
  randomFrom,
  restore,
  root,
  said,
  snapshot,
  watched,
  write,
} from './world.js';

const WRITERS = [
  'apply',
  'apply --commit',
  'land commits',
  'land a rewrite',
  'unapply a rewrite',
  'tell --apply',
  'unapply',
  'rewind',
  'undo',
  'redo',
  'rollback',
  'fork --revert',
  'checkout --revert',
];
/** The command after an apply that was killed this far through its placing. */
const RECOVERIES = { 'recovery, early': 0.15, 'recovery, midway': 0.5, 'recovery, late': 0.9 };
const COARSE_CLOCK_MS = 25;
const NAMES = [...WRITERS, ...Object.keys(RECOVERIES)];
const PATHS = [
  'a.txt',
  'b.txt',
  'dir/c.txt',
  'private/only.txt',
  'private/mine',
  'new/deep/n.txt',
  'swap',
  'swap/inside',
  'tree',
  'tree/leaf',
  'tree/mine',
];

const at = (path) => join(root, path);
const current = (path) => (fs.existsSync(at(path)) ? fs.readFileSync(at(path), 'utf8') : '');
const isTemporary = (path) => path.includes('.plank-');
const linesIn = (text = '') => text.match(/USER-[\w-]+/g) ?? [];

function saveByRename(path, text) {
  fs.mkdirSync(dirname(at(path)), { recursive: true });
  fs.writeFileSync(join(base, 'tmp/saving'), text);
  fs.renameSync(join(base, 'tmp/saving'), at(path));
}

/** The lines that the user has committed in this schedule. */
const made = [];

/** `stale` is the file as an editor read it before the command began. */
const ACTIONS = {
  append: (path, line) => fs.appendFileSync(at(path), line),
  'save in place': (path, line) => write(path, line + current(path)),
  'save by rename': (path, line) => saveByRename(path, line + current(path)),
  'save a stale buffer in place': (path, line, stale) => write(path, stale + line),
  'save a stale buffer by rename': (path, line, stale) => saveByRename(path, stale + line),
  "save in the plan's line": (path, line) => write(path, current(path).replace(/^(line 6|PLAN)\n|$/m, line)),
  delete: (path) => fs.unlinkSync(at(path)),
  'delete the directory': (path) => fs.rmSync(at(path.split('/')[0]), { recursive: true }),
  'git commit': (_, line) => {
    fs.appendFileSync(at('staged.txt'), line);
    git('commit', '-qam', 'Mine');
    made.push(line);
  },
  'git checkout': () => git('checkout', '-q', git('branch', '--show-current') === 'main\n' ? 'other' : 'main'),
  'git checkout of a file': (path) => git('checkout', '-q', '--', path),
};

const worlds = new Map();

async function worldOf(name) {
  if (worlds.has(name)) return worlds.get(name);
  const { setUp, run } = COMMANDS[name] ?? { setUp: () => killedApply(RECOVERIES[name]), run: open };
  await setUp();
  const [template, before] = [snapshot(base), projectFiles()];
  const { operations, error } = await watched(run);
  assert.ifError(error);
  const points = (keep) => operations.flatMap((operation, index) => (keep(operation) ? index + 1 : []));
  const inProject = ({ path }) => path.startsWith(root);
  // Most operations are on the store, and the narrowest gaps lie between writes to the project.
  const pools = [
    points(() => true),
    points(inProject),
    points((one) => one.name === 'spawn' || (one.writes && inProject(one))),
  ];
  return worlds.set(name, { run, template, before, after: projectFiles(), pools, operations }).get(name);
}

async function killedApply(share) {
  await COMMANDS.apply.setUp();
  const template = snapshot(base);
  const { operations } = await watched(COMMANDS.apply.run);
  const links = operations
    .filter(({ writes }) => writes)
    .flatMap(({ name, path }, index) => (/^(rename|link)$/.test(name) && path.startsWith(root) ? index + 1 : []));
  restore(template);
  assert(killAt('apply', links[Math.floor(links.length * share)]).wasKilled);
}

export async function playBusyUser(run, from, to) {
  for (let seed = from; seed < to; seed++) await run(`seed ${seed}`, () => schedule(seed), NAMES[seed % NAMES.length]);
}

async function schedule(seed) {
  const name = NAMES[seed % NAMES.length];
  const original = (await worldOf(name in RECOVERIES ? 'apply' : name)).before;
  const { run, template, after, pools, operations } = await worldOf(name);
  const random = randomFrom(seed);
  const pick = (items) => items[random(items.length)];
  const moves = Array.from({ length: 1 + random(3) }, () => ({
    n: pick(pick(pools)),
    action: pick(Object.keys(ACTIONS)),
  }));
  // A second move soon after the first often falls inside the rollback that the first has caused.
  if (moves[1] && random(2)) moves[1].n = moves[0].n + random(operations.length >> 1);
  restore(template);
  made.length = 0;

  const owed = new Set(['USER-staged', 'USER-unstaged']);
  const touched = new Set();
  const played = [];
  const recent = [];
  // `write` may replace a file that was there when the turn began. File times tell that only once the clock has moved.
  let unwritten = name === 'tell --apply' && 'new/deep/n.txt';
  const onStep = () => {
    if (unwritten) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, COARSE_CLOCK_MS);
    unwritten = false;
  };
  const { error } = await watched(
    () => run({ onStep }),
    (operation, n) => {
      const own = operation.path.slice(root.length + 1);
      if (PATHS.includes(own)) recent.push(own);
      for (const [index, { action }] of moves.entries()) {
        if (moves[index].n !== n) continue;
        // Mostly the user picks the very file that the command is at.
        const path = recent.length > 0 && random(3) > 0 ? recent.at(-1) : pick(PATHS);
        if (path === unwritten) continue;
        played.push(`${index}: ${action} ${path} before ${operation.name} ${operation.path} (${n})`);
        play(action, path, `USER-${seed}-${index}\n`, original[path]?.replace(/^\d+\n/, '') ?? '', { owed, touched });
      }
    },
  );

  try {
    if (error && !(error instanceof PlankError)) throw error;
    if (name === 'apply --commit') checkCommits();
    await readStatus(await open());
    if (name.startsWith('land')) checkCommits();
    assert.deepEqual(
      made.filter((line) => !git('log', '--branches', '--patch', '--', 'staged.txt').includes(line)),
      [],
      "the user's commit is on no branch",
    );
    const files = projectFiles();
    const told = [...said, error?.message].join('\n');
    const reachable = Object.keys(files).filter((path) => !path.includes('.kept-') || told.includes(path));
    const found = new Set(reachable.flatMap((path) => linesIn(files[path])));
    assert.deepEqual(Object.keys(files).filter(isTemporary), [], 'temporary files are left');
    assert.deepEqual(
      [...owed].filter((line) => !found.has(line)),
      [],
      "the user's lines are lost",
    );

    const isUntouched = (path) => !path.includes('.kept-') && !touched.has(path.split('/')[0]);
    const part = (all) => Object.fromEntries(Object.entries(all).filter(([path]) => isUntouched(path)));
    const isBack = error ? !error.message.startsWith('The changes are applied') : told.includes('Rolled back');
    assert.deepEqual(
      part(files),
      part(isBack ? original : after),
      'the files that the user left alone are half written',
    );
  } catch (failure) {
    throw new Error([...played, `said: ${said.join(' ')} ${error?.message ?? ''}`, failure.stack].join('\n'));
  }
}

/** Neither the plan's commit nor the index reverts a commit. */
function checkCommits() {
  const planned = git('log', '--oneline', '--grep=Change things');
  const mine = git('log', '--branches', '--format=%s', '--', 'staged.txt');
  assert.doesNotMatch(mine, /Change things/, "the plan's commit touches a file that is not its own");
  if (planned) assert.doesNotMatch(git('diff', '--cached', '--', 'dir/c.txt'), /^-PLAN/m, 'the reverse is staged');
}

/** Makes one move, and keeps count of which lines the user has added, and which they have themselves taken out. */
function play(action, path, line, stale, { owed, touched }) {
  const before = projectFiles();
  try {
    ACTIONS[action](path, line, stale);
  } catch {
    // The file is not there just now, or git refuses. The user sees that, and has saved nothing.
  }
  const after = projectFiles();
  const left = new Set(Object.values(after).flatMap(linesIn));
  if (left.has(line.trim())) owed.add(line.trim());
  for (const changed of Object.keys({ ...before, ...after }).filter((one) => before[one] !== after[one])) {
    touched.add(changed.split('/')[0]);
    const kept = isTemporary(changed) ? left : new Set(linesIn(after[changed]));
    for (const old of linesIn(before[changed])) if (!kept.has(old)) owed.delete(old);
  }
}
