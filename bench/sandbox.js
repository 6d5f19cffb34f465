// What the sandbox adds to a turn's first command and to its later ones, in a small project and a large one.
// Usage: node bench/sandbox.js [--files 50000] [--scratch 30000] [--tools 12] [--runs 21] [overlay] [mirror]
// `--tools` is how many toolchains and caches the home holds.
import { ok } from 'node:assert';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, loadSource, makeProject, pathOf, run, sideBySide, temporaryDir, time } from './support.js';

const text = (fallback) => ({ type: 'string', default: fallback });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { files: text('50000'), scratch: text('30000'), tools: text('12'), runs: text('21') },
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

const TOOLS = `.nvm .npm/_cacache .pyenv .cache/pip .cache/uv .rustup .cargo/bin .cargo/registry go/pkg .cache/go-build
  .m2/repository .cache/ms-playwright .gradle/caches .gradle/wrapper .local/lib .local/share/pnpm .bun/bin .rbenv .dotnet
  .nuget/packages`.split(/\s+/);

function homeWithTools(home) {
  const env = cleanEnv(home);
  for (const path of TOOLS.slice(0, Number(values.tools))) mkdirSync(join(home, path), { recursive: true });
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = Bench\n');
  return { ...env, PATH: `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin` };
}

const base = temporaryDir();
process.env = { ...homeWithTools(join(base, 'home')), XDG_STATE_HOME: join(base, 'state') };
const { Shell, Workspace, blobId, FILE } = await loadSource('sandbox/shell', 'vfs/workspace', 'vfs/changeset');
const model = await startModel();

async function workspaceOn(root) {
  const blobs = new Map();
  const write = async (bytes) => blobs.set(blobId(bytes), bytes) && blobId(bytes);
  const workspace = new Workspace(root, { read: async (oid) => blobs.get(oid), write });
  for (let index = 0; index < PENDING; index++) {
    await workspace.write(pathOf(index), { bytes: Buffer.from('pending\n'), mode: FILE });
  }
  return workspace;
}

async function runIn(shell, workspace, command) {
  ok((await shell.run(workspace, command)).exitCode === 0, command);
}

/** The milliseconds that a trial adds to running its command directly. */
async function added(root, command, confined) {
  const direct = () => time(() => run(['bash', '-c', command], { cwd: root, env: process.env }));
  const ms = await sideBySide({ direct, confined }, runs);
  return `${(ms.confined - ms.direct).toFixed(1)} to ${ms.direct.toFixed(1)}`;
}

/** Each of `setUps` runs first, in a shell of its own but for the last. */
async function laterCommands(root, setUps = ['true']) {
  const [workspace, scratchDir] = [await workspaceOn(root), join(base, `scratch-${performance.now()}`)];
  let shell;
  for (const setUp of setUps) {
    await shell?.close(workspace);
    shell = new Shell(root, { scratchDir, keep: true });
    await runIn(shell, workspace, setUp);
  }
  const cells = await forEachCommand((command) =>
    added(root, command, () => time(() => runIn(shell, workspace, command))),
  );
  await shell.close(workspace);
  return cells;
}

/** From a new shell, with no model to wait for. */
async function firstCommand(root, command) {
  const workspace = await workspaceOn(root);
  return added(root, command, async () => {
    const shell = new Shell(root, { scratchDir: join(base, 'scratch') });
    const ms = await time(() => runIn(shell, workspace, command));
    await shell.close();
    return ms;
  });
}

async function forEachCommand(measure) {
  const cells = [];
  for (const [what, command] of Object.entries(COMMANDS)) cells.push(`${await measure(command)} if it ${what}`);
  return cells.join(', ');
}

/** By the built command: the milliseconds from the end of the model's call to the request that holds its result. */
async function firstCall(root, command, pace) {
  const trial = async () => {
    const env = {
      ...homeWithTools(join(base, 'home-of-command')),
      ...model.env,
      PLANK_SANDBOX: process.env.PLANK_SANDBOX,
    };
    const times = [];
    const note = () => times.push(performance.now());
    model.push({ calls: [['bash', { command }]], ...pace(note) });
    model.push({ text: 'Done.', whileThinking: note });
    await run([process.execPath, BIN, 'tell', '--new', 'Run it.'], { cwd: root, env });
    ok(
      !model.requests
        .splice(0)
        .at(-1)
        .messages.findLast(({ role }) => role === 'tool')
        .content.includes('Tool error'),
      command,
    );
    return times[1] - times[0];
  };
  return (await sideBySide({ trial }, runs)).trial.toFixed(0);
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
