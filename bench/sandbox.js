// What the sandbox adds to a command, for each back end, in a small project and a large one.
// Usage: node bench/sandbox.js [files = 50000] [runs = 21]
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';

const [large = 50_000, runs = 21] = process.argv.slice(2).map(Number);
const SIZES = [100, large];
const FILES_A_DIRECTORY = 50;
const PENDING = 5;
const COMMANDS = { reads: 'cat d0/d0/f0.js', writes: 'echo x >> d0/d0/f9.js' };

const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'plank-bench-')));
process.env = { PATH: process.env.PATH, HOME: join(base, 'home'), XDG_STATE_HOME: join(base, 'state') };

async function loadSandbox() {
  const contents = ['sandbox/run', 'vfs/workspace', 'vfs/changeset'].map((name) => `export * from './${name}.ts';`);
  const stdin = { contents: contents.join('\n'), resolveDir: fileURLToPath(new URL('../src', import.meta.url)) };
  const banner = { js: "import { createRequire as from } from 'node:module'; const require = from(import.meta.url);" };
  const outfile = join(base, 'sandbox.mjs');
  const mainFields = ['module', 'main'];
  await build({ stdin, outfile, banner, mainFields, bundle: true, platform: 'node', format: 'esm' });
  return import(outfile);
}

function makeProject(size) {
  const root = join(base, `project-${size}`);
  for (let index = 0; index < size; index++) {
    const number = Math.floor(index / FILES_A_DIRECTORY);
    const dir = join(root, `d${Math.floor(number / 30)}`, `d${number % 30}`);
    if (index % FILES_A_DIRECTORY === 0) fs.mkdirSync(dir, { recursive: true });
    fs.writeFileSync(join(dir, `f${index % FILES_A_DIRECTORY}.js`), `export const value = ${index};\n`);
  }
  return root;
}

async function workspaceOn(root, { Workspace, blobId, FILE }) {
  const blobs = new Map();
  const write = async (bytes) => blobs.set(blobId(bytes), bytes) && blobId(bytes);
  const workspace = new Workspace(root, { read: async (oid) => blobs.get(oid), write });
  for (let index = 0; index < PENDING; index++) {
    await workspace.write(`d0/d0/f${index}.js`, { bytes: Buffer.from('pending\n'), mode: FILE });
  }
  return workspace;
}

async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

/** Milliseconds over the same command run directly. The two take turns, so that load on the machine falls on both. */
async function measure(sandbox, root) {
  const workspace = await workspaceOn(root, sandbox);
  const inSandbox = async (command) => {
    const { exitCode, output } = await sandbox.runCommand(workspace, command, { scratchDir: `${root}-scratch` });
    if (exitCode !== 0) throw new Error(`${command} failed: ${output}`);
  };
  const added = { first: await time(() => inSandbox(COMMANDS.reads)) };
  for (const [name, command] of Object.entries(COMMANDS)) {
    const [direct, confined] = [[], []];
    for (let run = 0; run < runs; run++) {
      direct.push(await time(() => promisify(execFile)('bash', ['-c', command], { cwd: root, env: process.env })));
      confined.push(await time(() => inSandbox(command)));
    }
    added[name] = median(confined) - median(direct);
  }
  return added;
}

try {
  fs.mkdirSync(process.env.HOME);
  const sandbox = await loadSandbox();
  const roots = SIZES.map(makeProject);
  // Unmounting an overlay flushes the file system, which would charge the first command for all of these files.
  await promisify(execFile)('sync');
  // The sandbox keeps no listing of a directory that has only just changed.
  await sleep(2100);
  console.log(`Milliseconds added to a command, with ${PENDING} files pending (median of ${runs}; "first" is one run)`);
  for (const backend of ['overlay', 'mirror']) {
    process.env.PLANK_SANDBOX = backend;
    const [small, big] = [await measure(sandbox, roots[0]), await measure(sandbox, roots[1])];
    for (const name of Object.keys(small)) {
      const sizes = [small, big].map((added, at) => `${added[name].toFixed(0).padStart(6)} at ${SIZES[at]} files`);
      console.log(`${backend.padEnd(8)}${name.padEnd(7)}${sizes.join('')}   ${(big[name] / small[name]).toFixed(2)}x`);
    }
  }
} finally {
  await promisify(execFile)('chmod', ['-R', 'u+rwX', base]);
  fs.rmSync(base, { recursive: true });
}
