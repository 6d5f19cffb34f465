import { EXIT_CODES } from '../errors.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs `work` with a signal that aborts when the user interrupts, so that it can end its processes and clean up. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  for (const name of SIGNALS) process.on(name, abort);
  try {
    return await work(stop.signal);
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
  }
}

export interface TurnInterrupts {
  interrupt(): void;
  /** Call this when a turn starts. Until then there is nothing to keep, so a signal ends the process in the usual way. */
  listen(): void;
  close(): void;
}

/** The first interrupt aborts a turn. A second quits at once; the journal has the rest. A closed terminal ends nothing. */
export function turnInterrupts(turn: AbortController, onHangUp = (): void => {}): TurnInterrupts {
  const interrupt = (): void => (turn.signal.aborted ? process.exit(EXIT_CODES.interrupted) : turn.abort());
  const handlers = Object.entries({ SIGINT: interrupt, SIGTERM: interrupt, SIGHUP: onHangUp });
  return {
    interrupt,
    listen() {
      for (const [name, handler] of handlers) process.off(name, handler).on(name, handler);
    },
    close() {
      for (const [name, handler] of handlers) process.off(name, handler);
    },
  };
}
