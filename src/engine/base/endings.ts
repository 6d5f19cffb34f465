// Between errors and the ways that a turn ends.
import { logError } from '../../config/logs.ts';
import { type ErrorKind, EXIT_CODES, errorKindOf, explain, type Hint, PlankError, word } from '../../errors.ts';
import type { TurnStatus } from '../../store/format.ts';
import { type Ending, type Limit, STOP } from './events.ts';

/** Ends a turn as `stopped`, with its work so far. */
export class LimitReached extends PlankError {
  readonly limit: Limit;

  constructor(limit: Limit, message: Hint) {
    super('unfinished', message);
    this.limit = limit;
  }
}

/** `kind` decides the exit code, which is 0 without one. */
export function endingWith(status: TurnStatus, why: Hint, kind?: ErrorKind, limit?: Limit): Ending {
  return { status, reason: word(why), hint: why, limit, exitCode: kind ? EXIT_CODES[kind] : 0 };
}

export function endingAfter(error: unknown, signal?: AbortSignal): Ending {
  const cause = signal?.aborted ? signal.reason : error;
  if (cause === STOP) return endingWith('stopped', 'Stopped as asked.');
  if (cause instanceof LimitReached) return endingWith('stopped', cause.hints.message, cause.kind, cause.limit);
  if (signal?.aborted) return endingWith('interrupted', 'Interrupted.', 'interrupted');
  logError('A turn failed', error);
  return endingWith('failed', explain(error), error instanceof PlankError ? error.kind : 'failed');
}

/** The error that a turn ended with. */
export function errorOf({ exitCode, hint: why, reason = '' }: Ending): PlankError {
  return new PlankError(errorKindOf(exitCode), why ?? reason);
}
