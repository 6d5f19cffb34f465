import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import { PlankError } from '../errors.ts';
import type { Outcome, RunOptions } from './options.ts';

const HELD_CHARACTERS = 512 * 1024;
/** How long output is awaited from a process that left its group, which only an unconfined one can outlive. */
const STRAGGLER_MS = 1000;
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Launch {
  argv: readonly string[];
  env: NodeJS.ProcessEnv;
  /** Whether this is bubblewrap, reporting on descriptor 3. */
  reportsStatus: boolean;
}

export type Streams = Pick<RunOptions, 'timeoutMs' | 'signal' | 'onOutput' | 'input' | 'interactive'>;

/** Runs a program in a session of its own, and ends whatever it leaves running. */
export async function runProcess({ argv, env, reportsStatus }: Launch, streams: Streams): Promise<Outcome> {
  const { interactive, input, signal, timeoutMs } = streams;
  const out = interactive ? 'inherit' : 'pipe';
  const stdin = input === undefined && !interactive ? 'ignore' : out;
  const child = spawn(argv[0] ?? '', argv.slice(1), {
    env,
    cwd: '/',
    detached: true,
    stdio: [stdin, out, out, reportsStatus ? 'pipe' : 'ignore'],
  });
  child.stdin?.on('error', () => {}).end(input);

  const held = { output: new HeldText(), stdout: new HeldText(), stderr: new HeldText() };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]?.setEncoding('utf8').on('data', (text: string) => {
      held[name].add(text);
      held.output.add(text);
      streams.onOutput?.(text, name);
    });
  }

  let ending: Outcome['ending'] = 'exited';
  let status = '';
  // The sandbox's first process: the kernel ends all the others before it lets that one end.
  const firstProcess = (): number | undefined => Number(/"child-pid": (\d+)/.exec(status)?.[1]) || undefined;
  const kill = (): void => send(reportsStatus ? firstProcess() : child.pid && -child.pid, 'SIGKILL');
  const stop = (why: Outcome['ending']): void => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    if (ending === 'exited') ending = why;
    kill();
  };
  (child.stdio[3] as Readable | null)?.on('data', (chunk) => {
    status += chunk;
    if (ending !== 'exited' && !status.includes('exit-code')) kill();
  });
  const abort = (): void => stop('aborted');
  const resize = (): void => send(-((reportsStatus ? firstProcess() : child.pid) ?? Number.NaN), 'SIGWINCH');
  const timers = timeoutMs ? [setTimeout(stop, Math.min(timeoutMs, MAX_TIMER_MS), 'timeout')] : [];
  signal?.addEventListener('abort', abort);
  if (signal?.aborted) abort();
  if (interactive) process.on('SIGWINCH', resize);
  if (!reportsStatus) {
    process.on('exit', kill);
    child.on('exit', () => {
      kill();
      timers.push(setTimeout(() => child.stdio.map((stream) => stream?.destroy()), STRAGGLER_MS));
    });
  }

  try {
    const code = await new Promise<number>((resolve, reject) => {
      child.on('error', reject);
      child.on('close', (code, killer) => resolve(code ?? 128 + (killer ? constants.signals[killer] : 0)));
    });
    const [output, stdout, stderr] = [String(held.output), String(held.stdout), String(held.stderr)];
    if (reportsStatus && ending === 'exited' && !status.includes('exit-code')) {
      throw new PlankError('failed', `The sandbox did not start. ${stderr}`.trim(), { next: 'Run plank doctor.' });
    }
    return { ending, exitCode: { exited: code, timeout: 124, aborted: 130 }[ending], output, stdout, stderr };
  } finally {
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
    process.off('SIGWINCH', resize).off('exit', kill);
  }
}

function send(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

/** The start and the end of a text of any length. */
class HeldText {
  #start = '';
  #end = '';
  #length = 0;

  add(text: string): void {
    this.#length += text.length;
    const room = HELD_CHARACTERS - this.#start.length;
    this.#start += text.slice(0, room);
    this.#end += text.slice(room);
    if (this.#end.length > 2 * HELD_CHARACTERS) this.#end = this.#end.slice(-HELD_CHARACTERS);
  }

  toString(): string {
    const end = this.#end.slice(-HELD_CHARACTERS);
    const missing = this.#length - this.#start.length - end.length;
    return this.#start + (missing > 0 ? `\n[${missing.toLocaleString('en')} characters left out]\n` : '') + end;
  }
}
