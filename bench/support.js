// What the benchmarks share: a clean place to work in, projects of any size, and timing.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { build } from 'esbuild';

export const BIN = join(import.meta.dirname, '../bin/run.js');
const FILES_A_DIRECTORY = 50;
const DIRECTORIES_A_DIRECTORY = 30;

process.setMaxListeners(0);

/** A directory that is removed when the process exits. */
export function temporaryDir(parent = tmpdir()) {
  const dir = fs.realpathSync(fs.mkdtempSync(join(parent, 'plank-bench-')));
  process.on('exit', () => {
    // An overlay leaves a work directory that its owner cannot read.
    execFileSync('chmod', ['-R', 'u+rwX', dir]);
    fs.rmSync(dir, { recursive: true });
  });
  return dir;
}

export function cleanEnv(home) {
  fs.mkdirSync(home, { recursive: true });
  return { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8', GIT_CONFIG_NOSYSTEM: '1' };
}

/** The exports of these modules of src/, for a benchmark that calls them in process. */
export async function loadSource(...modules) {
  const contents = modules.map((name) => `export * from './${name}.ts';`).join('\n');
  const stdin = { contents, resolveDir: join(import.meta.dirname, '../src') };
  const banner = { js: "import { createRequire as from } from 'node:module'; const require = from(import.meta.url);" };
  const outfile = join(temporaryDir(), 'source.mjs');
  await build({
    stdin,
    outfile,
    banner,
    mainFields: ['module', 'main'],
    bundle: true,
    platform: 'node',
    format: 'esm',
  });
  return import(outfile);
}

export function pathOf(index) {
  const dir = Math.floor(index / FILES_A_DIRECTORY);
  const [outer, inner] = [Math.floor(dir / DIRECTORIES_A_DIRECTORY), dir % DIRECTORIES_A_DIRECTORY];
  return `d${outer}/d${inner}/f${index % FILES_A_DIRECTORY}.js`;
}

/** A git repository with `size` committed files. */
export function makeProject(root, size) {
  for (let index = 0; index < size; index++) {
    const path = join(root, pathOf(index));
    if (index % FILES_A_DIRECTORY === 0) fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, `export const value = ${index};\n`);
  }
  const settings = ['user.name=Bench', 'user.email=bench@example.com', 'gc.auto=0', 'core.bigFileThreshold=1'];
  for (const args of [['init'], ['add', '-A'], ['commit', '-m', 'Start']]) {
    const options = { cwd: root, env: cleanEnv(`${root}-home`), stdio: 'ignore' };
    execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], options);
  }
  return root;
}

/** Runs a program, which must succeed, and gives its output and its wall time in milliseconds. */
export async function run([program, ...args], { input, ...options } = {}) {
  const start = performance.now();
  const child = spawn(program, args, { ...options, stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'] });
  child.stdin?.end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const ms = performance.now() - start;
  if (code !== 0) throw new Error(`${[program, ...args].join(' ')} exited with ${code}:\n${stderr}`);
  return { ms, stdout, stderr };
}

export async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/**
 * The median of what each trial gives, by name, after one round to warm up. The trials take turns, so that load on the
 * machine falls on all of them.
 */
export async function sideBySide(trials, runs) {
  const rounds = [];
  for (let round = 0; round <= runs; round++) {
    const results = {};
    for (const [name, trial] of Object.entries(trials)) results[name] = await trial();
    if (round > 0) rounds.push(results);
  }
  return Object.fromEntries(Object.keys(trials).map((name) => [name, median(rounds.map((round) => round[name]))]));
}
