// Fails the n-th file operation of a command, or kills it there, and checks what the next command finds.

import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { COMMIT_JOURNAL } from '../../src/engine/plans/apply/journal.ts';
import { readLog } from '../../src/engine/plans/history/names.ts';
import { requirePlace } from '../../src/engine/plans/place.ts';
import { readStatus } from '../../src/engine/plans/status.ts';
import { describeError } from '../../src/errors.ts';
import { readMoves } from '../../src/store/moves.ts';
import { listRefs } from '../../src/store/refs.ts';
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
  STEPS,
  snapshot,
  watched,
} from './world.js';

/** `full` is a disk that stays full from that operation until the command has ended. */
const FAULTS = ['ENOSPC', 'EACCES', 'EIO', 'full', 'kill'];
const NEEDS_SPACE = /^(appendFile|copyFile|cp|mkdir|mkdtemp|open|symlink|writeFile)$/;

/** These take two steps. Between them the files are applied, the git branch is at its old place, and the commits are pending. */
const MOVES_BRANCH = { 'land a rewrite': 'lands', 'unapply a rewrite': 'takes back' };

/** Runs the next command, and gives all that the user can then see. */
async function observe(command) {
  let project = await open();
  // A killed command's `git commit` carries on.
  for (let tries = 0; COMMIT_JOURNAL.exists(project.store) && tries < 3000; tries++)
    project = await sleep(20).then(open);
  const place = requirePlace(project);
  const { plan, branch, changes, conflicts, commits: pending } = (await readStatus(project)).status;
  git('--git-dir', project.store.dir, 'fsck', '--strict', '--no-dangling');
  const commits = command.endsWith(' --commit') || command in MOVES_BRANCH;
  return {
    files: projectFiles(),
    git: commits
      ? git('log', '--format=%T') + git('ls-files', '--stage', '-v')
      : fs.readFileSync(join(root, '.git/index'), 'hex'),
    store: { plan, branch, changes, conflicts, refs: [...listRefs(project.store, 'refs/').keys()] },
    commits: pending?.summary,
    firstPlan:
      command.match(/^land( -|$)/) && (await readStatus({ ...project, asked: { plan: 'work' } })).status.changes,
    log: (await readLog(place)).map(({ kind }) => kind),
    moves: readMoves(project.store, plan).map((move) => move.command),
  };
}

/** Every `share`-th trial of a command, from a seeded start. `run` is handed each with its name. */
export async function injectFaults(run, command, share) {
  await COMMANDS[command].setUp();
  const template = snapshot(base);
  const before = await observe(command);
  restore(template);
  const { operations, error } = await watched(COMMANDS[command].run);
  assert.ifError(error);
  const world = { command, template, before, after: await observe(command) };
  assert.notDeepEqual(world.after, before);

  const random = randomFrom(command);
  for (const fault of FAULTS) {
    // A kill before a read leaves what a kill before the next write does. A full disk fails only writes.
    const isOwnCase = ({ name, writes }) =>
      fault === 'kill' ? writes : name !== 'spawn' && (writes || fault !== 'full');
    const points = operations.flatMap((operation, at) => (isOwnCase(operation) ? at + 1 : []));
    const first = random(Math.min(share, points.length));
    for (const [at, point] of points.entries()) {
      const { name, path, to } = operations[point - 1];
      // The few renames of journals and refs decide all, so no share leaves them out.
      const decides = fault === 'EIO' && /store\.git\/(?!objects)/.test(to ?? '');
      if (at % share !== first && !decides) continue;
      const n = fault === 'kill' ? at + 1 : point;
      await run(`${command}: ${fault} at ${n}`, () => trial(world, fault, n), `${name} ${path}`);
    }
  }
}

async function trial({ command, template, before, after }, fault, n) {
  restore(template);
  const { steps, error, mayHaveEnded, struck } = await strike(command, fault, n);
  const message = error && describeError(error);
  if (error)
    assert.match(
      message,
      new RegExp(`${base}/\\S*[^]*(again|next command|Mend it|plank \\w+)`),
      'no path and next step',
    );
  const claimsNothing = /Nothing was (changed|written)/.test(message);
  if (claimsNothing) assert.deepEqual(projectFiles(), before.files);

  const found = await observe(command);
  // A directory that Plank may not remove stays, empty.
  if (fault === 'EACCES' && struck?.name === 'rmdir') dropEmptyDirectories(found.files);
  // A tool that fails tells the model, and the turn goes on.
  if (mayHaveEnded && !error && (command !== 'tell' || steps.length === STEPS.length))
    return assert.deepEqual(found, after);
  if (command === 'tell') {
    const pending = found.store.changes.map(({ path }) => path);
    const made = STEPS.filter((_, at) => steps.includes(`${at + 1}-0`)).map(([[, { path }]]) => path);
    assert.deepEqual(
      made.filter((path) => !pending.includes(path)),
      [],
      'a finished step is missing',
    );
    return assert.deepEqual([found.files, found.git, found.store.conflicts], [before.files, before.git, []]);
  }
  const [pending, landed] = MOVES_BRANCH[command] === 'lands' ? [before, after] : [after, before];
  if (command in MOVES_BRANCH && found.git === pending.git && isDeepStrictEqual(found.files, landed.files)) {
    assert.deepEqual([found.commits, found.store], [pending.commits, landed.store]);
    await COMMANDS[command].run();
    const { files, git: repository, store, commits } = await observe(command);
    return assert.deepEqual([files, repository, store, commits], [after.files, after.git, after.store, after.commits]);
  }
  if (!claimsNothing && JSON.stringify([found.log, found.store]) !== JSON.stringify([before.log, before.store])) {
    assert.doesNotMatch(
      message ?? '',
      /^(?!The changes are applied).*then try again/s,
      'it was done, but says to try again',
    );
    // A landing commits plan by plan, and may have got as far as the first.
    if (command === 'land --commit' && found.git !== before.git && found.git !== after.git) {
      assert.deepEqual(
        [git('log', '-1', '--format=%s'), git('diff', '--cached', '--name-only')],
        ['Change things\n', 'staged.txt\n'],
      );
      found.git = after.git;
    }
    // The apply and its commit are two steps.
    return assert.deepEqual(
      found,
      found.git === before.git && !(command in MOVES_BRANCH) ? { ...after, git: before.git } : after,
    );
  }
  assert.deepEqual(found, before);
  // The three single failures leave the same files behind.
  if (fault === 'ENOSPC' || fault === 'EACCES') return;
  await COMMANDS[command].run();
  assert.deepEqual(await observe(command), after);
}

function dropEmptyDirectories(files) {
  for (const path of Object.keys(files).reverse()) {
    if (files[path].endsWith('directory') && !Object.keys(files).some((other) => other.startsWith(`${path}/`)))
      delete files[path];
  }
}

async function strike(command, fault, at) {
  if (fault === 'kill') {
    const { output, wasKilled } = killAt(command, at);
    return { steps: output.split(/\s/), mayHaveEnded: !wasKilled };
  }
  let steps = [];
  const onStep = (done) => {
    steps = done;
  };
  const { operations, error } = await watched(
    () => COMMANDS[command].run({ onStep }),
    ({ name, path, writes, tear }, n) => {
      const isStillFull =
        fault === 'full' && n > at && writes && NEEDS_SPACE.test(name) && !(name === 'mkdir' && fs.existsSync(path));
      if (n !== at && !isStillFull) return undefined;
      if (n === at && fault !== 'EACCES') tear();
      return fault === 'full' ? 'ENOSPC' : fault;
    },
  );
  // The count of operations can differ from the first run's, so this may be another than the one that was aimed at.
  return { steps, error, mayHaveEnded: true, struck: operations[at - 1] };
}
