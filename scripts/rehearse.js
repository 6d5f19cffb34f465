// Every command loads the largest chunks, and calls only part of what they hold. Loading compiled code takes time, so the
// build runs the everyday commands once, and keeps only the code that V8 compiled for them. The rest is compiled on use.
import { execFile, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startModel } from '../test/support/model-server.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const SHARED = /^chunks\/(core|changes|turn)-[\w-]{8}\.cjs$/;
const PATIENCE_MS = 30_000;
const CALLS = [
  ['search', { query: 'one' }],
  ['read', { path: 'a.js' }],
  ['edit', { path: 'a.js', old: 'one', new: 'two' }],
  ['write', { path: 'b.js', content: 'three\n' }],
];
const COMMANDS = ['chat Why?', 'tell --new Go.', 'status', 'diff', 'log', 'undo', 'redo', 'apply --yes', 'chat Why?'];

/** `files` are the scripts in dist/. If the commands cannot run here, those keep all their code, and only start slower. */
export async function rehearse(files) {
  const dir = mkdtempSync(join(tmpdir(), 'plank-build-'));
  try {
    const shared = files.filter((file) => SHARED.test(file));
    mkdirSync(join(dir, 'chunks'));
    for (const file of shared) writeFileSync(join(dir, file), '');
    await runCommands(dir);
    for (const file of shared) {
      const compiled = readFileSync(join(dir, file));
      if (compiled.length > 0) writeFileSync(join(root, 'dist', `${file}.v8`), compiled);
    }
  } catch (error) {
    console.error(`Plank will start a little slower, since it could not be tried out here: ${error.message}`);
  } finally {
    // An overlay leaves a work directory that its owner cannot read.
    spawnSync('chmod', ['-R', 'u+rwX', dir]);
    rmSync(dir, { recursive: true });
  }
}

async function runCommands(dir) {
  const model = await startModel(['Because.', ...CALLS.map((call) => ({ calls: [call] })), 'Done.', 'Because.']);
  const [cwd, home] = ['project', 'home'].map((name) => mkdirSync(join(dir, name), { recursive: true }));
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: dir,
    GIT_CONFIG_NOSYSTEM: '1',
    ...model.env,
    COMPILED_DIR: dir,
  };
  const run = (program, args) => {
    const running = promisify(execFile)(program, args, { cwd, env, timeout: PATIENCE_MS });
    running.child.stdin.on('error', () => {}).end(args.includes('chat') ? 'Piped text\n' : '');
    return running;
  };
  try {
    writeFileSync(join(cwd, 'a.js'), 'one\n');
    for (const line of ['init', 'add .', '-c user.name=Plank -c user.email=plank@example.com commit -m Start'])
      await run('git', line.split(' '));
    const plank = ['--require', join(root, 'scripts/keep-compiled.cjs'), join(root, 'bin/run.js')];
    for (const line of COMMANDS) await run(process.execPath, [...plank, ...line.split(' ')]);
  } finally {
    await model.close();
  }
}
