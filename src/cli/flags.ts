import { Args, Flags, type Interfaces } from '@oclif/core';

type CountFlag = Interfaces.OptionFlag<number | undefined>;

export const globalFlags = inGroup('GLOBAL', {
  chdir: Flags.string({ char: 'C', summary: 'Act as if started in this directory', helpValue: '<dir>' }),
  plan: Flags.string({ summary: 'Act on this plan, without making it current', helpValue: '<name>' }),
  branch: Flags.string({ summary: 'Act on this branch, without making it current', helpValue: '<name>' }),
  worktree: Flags.string({ summary: 'Act in this git worktree, which a prompt makes if need be', helpValue: '<name>' }),
  'worktree-pr': countFlag('Act in a worktree of this pull request of origin', { exclusive: ['worktree'] }),
  yes: Flags.boolean({ char: 'y', summary: 'Answer yes to every question' }),
  'no-snapshots': Flags.boolean({ summary: 'When moving through history, take the project as it is' }),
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

export const jsonFlag = { json: Flags.boolean({ summary: 'Print JSON' }) };

export const limitFlag = {
  limit: countFlag('List at most this many', { char: 'n' }),
};

/** Lists flags under one heading in the help. Those that have a heading keep it. */
export function inGroup<T extends Record<string, { helpGroup?: string }>>(heading: string, flags: T): T {
  for (const flag of Object.values(flags)) flag.helpGroup ??= heading;
  return flags;
}

export function countFlag(summary: string, more: Partial<CountFlag> & { max?: number } = {}): CountFlag {
  return Flags.integer({ summary, min: 1, helpValue: '<n>', ...more } as object);
}

// oclif would otherwise wait on standard input for an argument that was left out.
export function optionalArg(description: string): Interfaces.Arg<string | undefined> {
  return Args.string({ description, ignoreStdin: true });
}

export function requiredArg(description: string): Interfaces.Arg<string> {
  return Args.string({ description, ignoreStdin: true, required: true });
}

export const setupFlag = {
  setup: Flags.boolean({ summary: 'After applying, run the setup command in the project without asking' }),
};
