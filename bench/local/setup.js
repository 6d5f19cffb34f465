// What the local engine's benchmarks share: the weights, a throw-away home and project, and servers on loopback.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs, promisify } from 'node:util';
import { loadTasks } from '../tasks/cases.js';

const PLANK = join(import.meta.dirname, '../../bin/run.js');
const LEAST_TOKENS = 2000;
export const CONTEXT = 4096;

/**
 * Runs `work` with a `Bench`. Every benchmark takes `--model`, `--threads` and `--scale`, the share of the full size
 * to run at, beside its own string `options`.
 */
export async function benchmark(options, work) {
  const defaults = { model: 'smollm2-1.7b', threads: String(availableParallelism()), scale: '1', ...options };
  const specs = Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]);
  const { values } = parseArgs({ options: Object.fromEntries(specs) });
  const bench = new Bench(weightsOf(values.model), values.threads, Number(values.scale));
  console.log(`${basename(bench.weights)}, ${bench.threads} threads`);
  process.once('SIGINT', () => bench.close().finally(() => process.exit(130)));
  try {
    await work(bench, values);
  } finally {
    await bench.close();
  }
}

/** A GGUF file, or a model from the user's own home, which offers to download it. */
function weightsOf(model) {
  if (model.endsWith('.gguf')) return resolve(model);
  const options = { encoding: 'utf8', stdio: ['inherit', 'pipe', 'inherit'] };
  return execFileSync(process.execPath, [PLANK, 'models', 'pull', model], options).trim();
}

class Bench {
  #base = mkdtempSync(join(tmpdir(), 'plank-bench-'));
  #children = [];
  root = join(this.#base, 'project');
  home = join(this.#base, 'home');
  #place = { cwd: this.root, env: { PATH: process.env.PATH, HOME: this.#base, PLANK_HOME: this.home } };

  constructor(weights, threads, scale) {
    this.weights = weights;
    this.threads = threads;
    this.scale = scale;
    this.modelFlags = ['--model', weights, '--threads', threads, '--backend', 'cpu'];
    for (const dir of [join(this.root, '.plank'), this.home]) mkdirSync(dir, { recursive: true });
  }

  /** The start of the task benchmark's source files. SmolLM2 makes about a token of every three characters. */
  sourceCode(characters) {
    const texts = new Set(loadTasks().flatMap(({ files }) => Object.values(files)));
    return [...texts].join('\n').slice(0, characters * this.scale);
  }

  requireLength(tokens) {
    verdict('Tokens in the conversation', tokens, LEAST_TOKENS);
  }

  plank(...args) {
    return promisify(execFile)(process.execPath, [PLANK, ...args], this.#place);
  }

  /** Starts a command, and gives the JSON lines that it prints. */
  async *events(...args) {
    const child = this.#start(process.execPath, [PLANK, ...args, '--json']);
    for await (const line of createInterface({ input: child.stdout })) yield JSON.parse(line);
  }

  /** Starts `plank serve`, and gives its address. Several share one engine, which saves no state while another is timed. */
  async servePlank(engine = {}) {
    writeFileSync(join(this.home, 'settings.json'), JSON.stringify({ engine, kvcache: { maxBytes: 0 } }));
    for await (const { url } of this.events('serve', '--port', '0', '--ctx', CONTEXT, ...this.modelFlags)) return url;
    throw new Error('plank serve did not start.');
  }

  /** Starts llama.cpp's server, which LLAMA_SERVER names if it is not on the PATH, and gives its address. */
  async serveLlama(flashAttention) {
    const port = await freePort();
    const child = this.#start(process.env.LLAMA_SERVER ?? 'llama-server', [
      ...['-m', this.weights, '--host', '127.0.0.1', '--port', port, '-t', this.threads, '-fa', flashAttention],
      ...['-c', CONTEXT, '-np', 1, '--device', 'none', '--jinja', '--temp', 0, '--log-disable'],
    ]);
    child.stdout.resume();
    await once(child, 'spawn').catch(() => {
      throw new Error("Put llama.cpp's llama-server on the PATH, or name it in LLAMA_SERVER.");
    });
    const url = `http://127.0.0.1:${port}`;
    while (!(await fetch(`${url}/health`).catch(() => {}))?.ok) {
      if (child.exitCode !== null || child.signalCode) throw new Error("llama.cpp's server did not start.");
      await sleep(200);
    }
    return url;
  }

  async close() {
    for (const child of this.#children) child.kill();
    await this.plank('engine', 'stop');
    rmSync(this.#base, { recursive: true, force: true, maxRetries: 3 });
  }

  #start(program, args) {
    const child = spawn(program, args.map(String), { ...this.#place, stdio: ['ignore', 'pipe', 'inherit'] });
    this.#children.push(child);
    return child;
  }
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Prints a figure beside its target, and makes the benchmark exit with 1 if it falls short. */
export function verdict(what, figure, least) {
  console.log(`${what}: ${+figure.toFixed(3)} (at least ${least}: ${figure >= least ? 'met' : 'NOT MET'})`);
  if (!(figure >= least)) process.exitCode = 1;
}
