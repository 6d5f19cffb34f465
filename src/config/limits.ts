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

/** Gives a function that runs at most `count` pieces of work at once, in the order of asking. */
export function slots(count: number): <T>(work: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let free = count;
  return async (work) => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else free++;
    }
  };
}
