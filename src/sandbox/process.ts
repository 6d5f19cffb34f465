import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { isatty } from 'node:tty';
import { PlankError } from '../errors.ts';
import { relayProgram } from './command-line.ts';
import type { Outcome, RunOptions } from './options.ts';
import { Output } from './output.ts';
import { OUTPUTS, openPipe } from './pipes.ts';

/** How long output is awaited from a process that left its group, which only an unconfined one can outlive. */
const STRAGGLER_MS = 1000;
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Launch {
  argv: readonly string[];
  env: NodeJS.ProcessEnv;
  /** Whether this is bubblewrap, reporting on descriptor 3. */
  reportsStatus: boolean;
  /** From `takePipes`. */
  pipes?: string;
}

export type Streams = Pick<RunOptions, 'timeoutMs' | 'signal' | 'onOutput' | 'input' | 'interactive'>;

/** Runs a program in a session of its own, and ends whatever it leaves running. */
export async function runProcess(launch: Launch, streams: Streams): Promise<Outcome> {
  const { reportsStatus } = launch;
  const { interactive, signal, timeoutMs } = streams;
  const { child, readers } = start(launch, streams);
  const output = new Output(streams);
  const reading = OUTPUTS.map((name, index) => readers[index] && output.read(name, readers[index]));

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
      // Output that waits for a slow reader is not a straggler's.
      const cutOff = (): unknown => readers.map((stream) => stream?.isPaused() || stream?.destroy());
      timers.push(setInterval(cutOff, STRAGGLER_MS));
    });
  }

  try {
    const code = await new Promise<number>((resolve, reject) => {
      child.on('error', reject);
      child.on('close', (code, killer) => resolve(code ?? 128 + (killer ? constants.signals[killer] : 0)));
    });
    await Promise.all(reading);
    const texts = output.texts();
    if (reportsStatus && ending === 'exited' && !status.includes('exit-code')) {
      throw new PlankError('failed', `The sandbox did not start. ${texts.stderr}`.trim(), {
        next: 'Run plank doctor.',
      });
    }
    return { ending, exitCode: { exited: code, timeout: 124, aborted: 130 }[ending], ...texts };
  } finally {
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
    process.off('SIGWINCH', resize).off('exit', kill);
  }
}

function start(
  { argv, env, reportsStatus, pipes }: Launch,
  { interactive, input }: Streams,
): { child: ChildProcess; readers: (Readable | null)[] } {
  // A terminal is handed over as it is, unless the command has one of its own that is relayed.
  const isRead = (index: number): boolean => !interactive || !isatty(index + 1) || relayProgram() !== undefined;
  const named = OUTPUTS.map((name, index) => (pipes && isRead(index) ? openPipe(join(pipes, name)) : undefined));
  const outputs = named.map((pipe, index) => pipe?.writer ?? (isRead(index) ? 'pipe' : 'inherit'));
  const stdin = interactive ? 'inherit' : input === undefined ? 'ignore' : 'pipe';
  try {
    const stdio: StdioOptions = [stdin, ...outputs, reportsStatus ? 'pipe' : 'ignore'];
    const child = spawn(argv[0] ?? '', argv.slice(1), { env, cwd: '/', detached: true, stdio });
    child.stdin?.on('error', () => {}).end(input);
    return { child, readers: OUTPUTS.map((name, index) => named[index]?.reader ?? child[name]) };
  } finally {
    for (const pipe of named) if (pipe) closeSync(pipe.writer);
  }
}

function send(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}
