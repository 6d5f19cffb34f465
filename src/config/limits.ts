import { type Hint, PlankError } from '../errors.ts';

const MIB = 1024 * 1024;

export const LIMITS = {
  promptBytes: 16 * MIB,
  readBytes: 16 * MIB,
  changedFileBytes: 64 * MIB,
  changedFiles: 20_000,
  contextItems: 2000,
  steps: 200,
} as const;

export function tooLarge(what: string, limit: number, next?: Hint): PlankError {
  return new PlankError('failed', `${what} is over the limit of ${limit / MIB} MiB.`, { next });
}
