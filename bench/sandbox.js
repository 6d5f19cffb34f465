// What the sandbox adds to a turn's first command and to its later ones, in a small project and a large one.
// Usage: node bench/sandbox.js [--before CHECKOUT] [--files 50000] [--scratch 30000] [--runs 21] [overlay] [mirror]
// CHECKOUT is the first release, built, to set the first command against.
import { ok } from 'node:assert';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startModel } from '../test/support/model-server.js';
import {
  BIN,
  cleanEnv,
  loadSource,
  loadSourceOf,
  makeProject,
  pathOf,
  run,
  sideBySide,
  temporaryDir,
  time,
} from './support.js';

const text = (fallback) => ({ type: 'string', ...(fallback && { default: fallback }) });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { before: text(), files: text('50000'), scratch: text('30000'), runs: text('21') },
});
const [large, scratchFiles, runs] = [values.files, values.scratch, values.runs].map(Number);
const PENDING = 5;
const COMMANDS = { reads: 'cat d0/d0/f0.js', writes: 'echo x >> d0/d0/f9.js' };
const INSTALL = `mkdir node_modules; cd node_modules; for n in $(seq ${scratchFiles / 50}); do mkdir p$n; (cd p$n; touch $(seq 50)); done`;
/** How the model gives its call. 100 ms is the time of 20 tokens at 200 a second. */
const PACES = {
  'streamed over 100 ms': (note) => ({ whileWriting: () => sleep(100).then(note) }),
  'whole after 100 ms': (note) => ({ whileThinking: () => sleep(100).then(note) }),
  'whole in no time': (note) => ({ whileThinking: note }),
};

const base = temporaryDir();
process.env = { ...cleanEnv(join(base, 'home')), XDG_STATE_HOME: join(base, 'state') };
const { Shell, Workspace, blobId, FILE } = await loadSource('sandbox/shell', 'vfs/workspace', 'vfs/changeset');
const released = values.before && (await loadSourceOf(values.before, 'sandbox/run'));
const model = await startModel();
const builds = { now: BIN, ...(values.before && { before: resolve(values.before, 'bin/run.js') }) };

async function workspaceOn(root) {
  const blobs = new Map();
  const write = async (bytes) => blobs.set(blobId(bytes), bytes) && blobId(bytes);
  const workspace = new Workspace(root, { read: async (oid) => blobs.get(oid), write });
  for (let index = 0; index < PENDING; index++) {
    await workspace.write(pathOf(index), { bytes: Buffer.from('pending\n'), mode: FILE });
  }
  return workspace;
}

/** Milliseconds over the same command run directly. Each of `setUps` runs first, in a shell of its own but for the last. */
async function laterCommands(root, setUps = ['true']) {
  const workspace = await workspaceOn(root);
  let shell;
  const inShell = async (command) => ok((await shell.run(workspace, command)).exitCode === 0, command);
  const scratchDir = join(base, `scratch-${performance.now()}`);
  for (const setUp of setUps) {
    await shell?.close(workspace);
    shell = new Shell(root, { scratchDir, keep: true });
    await inShell(setUp);
  }
  const added = [];
  for (const [what, command] of Object.entries(COMMANDS)) {
    const direct = () => time(() => run(['bash', '-c', command], { cwd: root, env: process.env }));
    const ms = await sideBySide({ direct, confined: () => time(() => inShell(command)) }, runs);
    added.push(`${(ms.confined - ms.direct).toFixed(1)} if it ${what}`);
  }
  await shell.close(workspace);
  return added.join(', ');
}

/** Milliseconds over the same command run directly, from a new shell, as the first release measured each of its commands. */
async function firstCommand(root, command) {
  const workspace = await workspaceOn(root);
  const trial = (name, work) => () => {
    process.env.XDG_STATE_HOME = join(base, `state-${name}`);
    return work({ scratchDir: join(base, `scratch-${name}`) });
  };
  const trials = {
    direct: () => time(() => run(['bash', '-c', command], { cwd: root, env: process.env })),
    now: trial('now', async (options) => {
      const shell = new Shell(root, options);
      const ms = await time(async () => ok((await shell.run(workspace, command)).exitCode === 0, command));
      await shell.close();
      return ms;
    }),
  };
  if (released) {
    trials.before = trial('before', (options) =>
      time(async () => ok((await released.runCommand(workspace, command, options)).exitCode === 0, command)),
    );
  }
  const { direct, now, before } = await sideBySide(trials, runs);
  return withRatio(now - direct, before - direct);
}

const withRatio = (now, before) => `${now.toFixed(0)}${before ? ` (${(now / before).toFixed(2)}x before)` : ''}`;

async function forEachCommand(measure) {
  const cells = [];
  for (const [what, command] of Object.entries(COMMANDS)) cells.push(`${await measure(command)} if it ${what}`);
  return cells.join(', ');
}

/** By the built command: the milliseconds from the end of the model's call to the request that holds its result. */
async function firstCall(root, command, pace) {
  const trial = (name) => async () => {
    const env = { ...cleanEnv(join(base, `home-${name}`)), ...model.env, PLANK_SANDBOX: process.env.PLANK_SANDBOX };
    const times = [];
    const note = () => times.push(performance.now());
    model.push({ calls: [['bash', { command }]], ...pace(note) });
    model.push({ text: 'Done.', whileThinking: note });
    await run([process.execPath, builds[name], 'tell', '--new', 'Run it.'], { cwd: root, env });
    ok(!model.requests.splice(0).at(-1).messages.at(-1).content.includes('Tool error'), command);
    return times[1] - times[0];
  };
  const { now, before } = await sideBySide(
    Object.fromEntries(Object.keys(builds).map((name) => [name, trial(name)])),
    runs,
  );
  return withRatio(now, before);
}

const roots = new Map([100, large].map((size) => [size, makeProject(join(base, `project-${size}`), size)]));
// Unmounting an overlay flushes the file system, which would charge the first command for all of these files.
await run(['sync']);
// The sandbox keeps no listing of a directory that has only just changed.
await sleep(2100);
for (const backend of positionals.length > 0 ? positionals : ['overlay', 'mirror']) {
  process.env.PLANK_SANDBOX = backend;
  console.log(`${backend}: milliseconds, as medians of ${runs}`);
  for (const [size, root] of roots) console.log(`A later command adds, at ${size} files: ${await laterCommands(root)}`);
  const installed = { 'an earlier turn': [INSTALL, 'true'], 'this turn': [INSTALL] };
  for (const [when, setUps] of Object.entries(installed)) {
    console.log(`  with ${scratchFiles} files from ${when}: ${await laterCommands(roots.get(100), setUps)}`);
  }
  for (const [size, root] of roots) {
    console.log(`A turn's first adds, at ${size} files: ${await forEachCommand((one) => firstCommand(root, one))}`);
    for (const [how, pace] of Object.entries(PACES))
      console.log(`  from its call, ${how}: ${await forEachCommand((one) => firstCall(root, one, pace))}`);
  }
}
await model.close();
