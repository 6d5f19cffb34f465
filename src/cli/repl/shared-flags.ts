import type { Declaration } from '../command.ts';
import { globalFlags } from '../flags.ts';
import { writerFlags } from '../message-flags.ts';
import { workFlags } from '../turn-flags.ts';

/** The values of the flags that the REPL was started with. */
export type SharedFlags = Record<string, unknown>;

const SHARED = new Set<object>([globalFlags, workFlags, writerFlags].flatMap(Object.values));

/** Each shared flag that a command takes and was not given. A flag that only has the same name is another flag. */
export function sharedArguments(
  values: SharedFlags,
  command: Pick<Declaration, 'flags'>,
  given: readonly string[],
): string[] {
  const options = given.slice(0, given.includes('--') ? given.indexOf('--') : undefined);
  const gives = (name: string, char?: string): boolean =>
    options.some((word) => word.split('=')[0] === `--${name}` || word === `-${char}`);
  return Object.entries({ ...globalFlags, ...command.flags }).flatMap(([name, flag]) => {
    const value = values[name];
    const applies = SHARED.has(flag) && !gives(name, flag.char);
    if (!applies || value === undefined || value === false) return [];
    return value === true ? [`--${name}`] : [value].flat().map((one) => `--${name}=${one}`);
  });
}
