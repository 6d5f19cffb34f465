import type { Interfaces } from '@oclif/core';
import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';

type CountOptions = Partial<Interfaces.OptionFlag<number>> & { min?: number; max?: number };
/** What a flag that takes text may have, beside its summary and the name of its value. */
type TextOptions = Pick<Interfaces.OptionFlag<string>, 'char' | 'helpGroup' | 'dependsOn' | 'exclusive'> & {
  parse?(text: string): Promise<string>;
};
type SwitchFlag = Interfaces.BooleanFlag<boolean>;

export const globalFlags = inGroup('GLOBAL', {
  chdir: textFlag('Act as if started in this directory', '<dir>', { char: 'C' }),
  plan: textFlag('Act on this plan, without switching to it', '<name>'),
  branch: textFlag('Act on this plan branch, without switching to it', '<name>'),
  worktree: textFlag('Act in this git worktree; a prompt creates it if needed', '<name>'),
  'worktree-pr': countFlag('Act in a worktree of this pull request from origin', { exclusive: ['worktree'] }),
  yes: switchFlag('Answer yes to every question', { char: 'y' }),
  'no-snapshots': switchFlag('Never change your files when going back in history'),
});

/** How many of the first words are global flags and their values. */
export function countGlobalFlags(words: readonly string[]): number {
  const [word = ''] = words;
  const [, flag] =
    Object.entries(globalFlags).find(([name, { char }]) =>
      [`--${name}`, char && `-${char}`].includes(word.split('=')[0]),
    ) ?? [];
  if (!flag) return 0;
  const count = flag.type === 'option' && !word.includes('=') ? 2 : 1;
  return count + countGlobalFlags(words.slice(count));
}

export const jsonFlag = { json: switchFlag('Print JSON') };

/** Lists flags under one heading in the help. Those that have a heading keep it. */
export function inGroup<T extends Record<string, { helpGroup?: string }>>(heading: string, flags: T): T {
  for (const flag of Object.values(flags)) flag.helpGroup ??= heading;
  return flags;
}

export function switchFlag(summary: string, more: Partial<SwitchFlag> = {}): SwitchFlag {
  return Flags.boolean({ summary, ...more });
}

export function textFlag(
  summary: string,
  helpValue: string,
  more: TextOptions = {},
): Interfaces.OptionFlag<string | undefined> {
  return Flags.string({ summary, helpValue, ...more });
}

/** A flag that may be repeated, with one value each time. */
export function listFlag(
  summary: string,
  helpValue: string,
  more: TextOptions = {},
): Interfaces.OptionFlag<string[] | undefined> {
  return Flags.string({ summary, helpValue, ...more, multiple: true, multipleNonGreedy: true });
}

/** Its `Value` is `number` if it has a default. */
export function countFlag<Value = number | undefined>(
  summary: string,
  more: CountOptions = {},
): Interfaces.OptionFlag<Value> {
  return Flags.integer({ summary, min: 1, helpValue: '<n>', ...more } as object) as never;
}

// oclif would otherwise wait on standard input for an argument that was left out.
export function optionalArg(description: string): Interfaces.Arg<string | undefined> {
  return Args.string({ description, ignoreStdin: true });
}

export function requiredArg(description: string): Interfaces.Arg<string> {
  return Args.string({ description, ignoreStdin: true, required: true });
}

/** Any number of words, which the command reads from `words`. */
export function wordsArg(description: string, { required = false } = {}): Interfaces.Arg<string[] | undefined> {
  return Args.string({ description, ignoreStdin: true, required, multiple: true });
}

export const setupFlag = { setup: switchFlag('After applying, run the setup command in the project without asking') };
