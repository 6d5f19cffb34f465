import type { CommandOptions, Outcome } from '../options.ts';
import type { Running, Supervisor } from './supervisor.ts';

const MAX_TIMER_MS = 2 ** 31 - 1;
/** How long a process has to end by itself, and then how long the sandbox has to end it. */
const GRACE_MS = 2000;

export interface Waiting extends CommandOptions {
  interactive?: boolean;
  /** The time that the user takes to answer is not the command's. */
  isAsking(): boolean;
}

/** Waits for a command, and ends one that times out or is aborted. */
export async function waitFor(running: Running, supervisor: Supervisor, waiting: Waiting): Promise<Outcome['ending']> {
  const { timeoutMs, signal, background, follow } = waiting;
  let timer: NodeJS.Timeout | undefined;
  let abort = (): void => {};
  const resize = (): void => running.signal('WINCH');
  if (waiting.interactive) process.on('SIGWINCH', resize);
  const ending = await new Promise<Outcome['ending']>((resolve) => {
    const expire = (): void =>
      waiting.isAsking() && !background ? wait() : resolve(background ? 'running' : 'timeout');
    const wait = (): void => {
      if (timeoutMs) timer = setTimeout(expire, Math.min(timeoutMs, MAX_TIMER_MS));
    };
    wait();
    abort = () => resolve('aborted');
    signal?.addEventListener('abort', abort);
    if (signal?.aborted) abort();
    void running.exited.then(() => resolve('exited'));
  });
  clearTimeout(timer);
  signal?.removeEventListener('abort', abort);
  process.off('SIGWINCH', resize);
  if (ending === 'timeout' || ending === 'aborted') {
    if (follow) running.signal('TERM');
    if (follow) await withinGrace(running.exited);
    running.signal('KILL');
    if (!(await withinGrace(running.exited))) await supervisor.stop();
  }
  return ending;
}

/** Whether `work` settles in the time that a process has to end. */
export async function withinGrace(work: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, GRACE_MS, false);
  });
  return Promise.race([work.then(() => true), late]).finally(() => clearTimeout(timer));
}
