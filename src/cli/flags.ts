import { Args, Flags, type Interfaces } from '@oclif/core';

const helpGroup = 'GLOBAL';

export const globalFlags = {
  chdir: Flags.string({ char: 'C', summary: 'Act as if started in this directory', helpValue: '<dir>', helpGroup }),
  plan: Flags.string({ summary: 'Act on this plan, without making it current', helpValue: '<name>', helpGroup }),
  branch: Flags.string({ summary: 'Act on this branch, without making it current', helpValue: '<name>', helpGroup }),
  worktree: Flags.string({
    summary: 'Act in this git worktree, which a prompt makes if need be',
    helpValue: '<name>',
    helpGroup,
  }),
  'worktree-pr': Flags.integer({
    summary: 'Act in a worktree of this pull request of origin',
    min: 1,
    exclusive: ['worktree'],
    helpValue: '<n>',
    helpGroup,
  }),
  yes: Flags.boolean({ char: 'y', summary: 'Answer yes to every question', helpGroup }),
  'no-snapshots': Flags.boolean({ summary: 'When moving through history, take the project as it is', helpGroup }),
};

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
  limit: Flags.integer({ char: 'n', summary: 'List at most this many', min: 1, helpValue: '<n>' }),
};

// oclif would otherwise wait on standard input for an argument that was left out.
export function optionalArg(description: string): Interfaces.Arg<string | undefined> {
  return Args.string({ description, ignoreStdin: true });
}

export function requiredArg(description: string): Interfaces.Arg<string> {
  return Args.string({ description, ignoreStdin: true, required: true });
}
