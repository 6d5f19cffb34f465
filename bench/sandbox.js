// What the sandbox adds to a command, for each back end, in a small project and a large one.
// Usage: node bench/sandbox.js [files = 50000] [runs = 21]
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cleanEnv, loadSource, makeProject, pathOf, run, sideBySide, temporaryDir, time } from './support.js';

const [large = 50_000, runs = 21] = process.argv.slice(2).map(Number);
const SIZES = [100, large];
const PENDING = 5;
const COMMANDS = { reads: 'cat d0/d0/f0.js', writes: 'echo x >> d0/d0/f9.js' };

const base = temporaryDir();
process.env = { ...cleanEnv(join(base, 'home')), XDG_STATE_HOME: join(base, 'state') };
const { runCommand, Workspace, blobId, FILE } = await loadSource('sandbox/run', 'vfs/workspace', 'vfs/changeset');

async function workspaceOn(root) {
  const blobs = new Map();
  const write = async (bytes) => blobs.set(blobId(bytes), bytes) && blobId(bytes);
  const workspace = new Workspace(root, { read: async (oid) => blobs.get(oid), write });
  for (let index = 0; index < PENDING; index++) {
    await workspace.write(pathOf(index), { bytes: Buffer.from('pending\n'), mode: FILE });
  }
  return workspace;
}

/** Milliseconds over the same command run directly. */
async function measure(root) {
  const workspace = await workspaceOn(root);
  const inSandbox = async (command) => {
    const { exitCode, output } = await runCommand(workspace, command, { scratchDir: `${root}-scratch` });
    if (exitCode !== 0) throw new Error(`${command} failed: ${output}`);
  };
  const added = { first: await time(() => inSandbox(COMMANDS.reads)) };
  for (const [name, command] of Object.entries(COMMANDS)) {
    const trials = {
      direct: () => time(() => run(['bash', '-c', command], { cwd: root, env: process.env })),
      confined: () => time(() => inSandbox(command)),
    };
    const { direct, confined } = await sideBySide(trials, runs);
    added[name] = confined - direct;
  }
  return added;
}

const roots = SIZES.map((size) => makeProject(join(base, `project-${size}`), size));
// Unmounting an overlay flushes the file system, which would charge the first command for all of these files.
await run(['sync']);
// The sandbox keeps no listing of a directory that has only just changed.
await sleep(2100);
console.log(`Milliseconds added to a command, with ${PENDING} files pending (median of ${runs}; "first" is one run)`);
for (const backend of ['overlay', 'mirror']) {
  process.env.PLANK_SANDBOX = backend;
  const [small, big] = [await measure(roots[0]), await measure(roots[1])];
  for (const name of Object.keys(small)) {
    const sizes = [small, big].map((added, at) => `${added[name].toFixed(0).padStart(6)} at ${SIZES[at]} files`);
    console.log(`${backend.padEnd(8)}${name.padEnd(7)}${sizes.join('')}   ${(big[name] / small[name]).toFixed(2)}x`);
  }
}
