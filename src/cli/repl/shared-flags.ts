import type { Command } from '@oclif/core';
import type { BranchName } from '../../store/plans.ts';

/** The flags that say where to act, and the commands that go elsewhere and so replace them, or only `--branch`. */
const PLACE = ['plan', 'branch'];
export const TO_PLAN = ['new', 'switch', 'resume'];
const TO_BRANCH = ['checkout', 'fork', 'branch'];

/** The flags that the REPL was started with, for the commands that it runs. */
export interface SharedFlags {
  /** `--plan` and `--branch`, while they hold. */
  readonly place: Partial<BranchName>;
  /** A command line with each of them that the command has too, unless the line gives it itself. */
  addTo(words: readonly string[]): string[];
  succeeded(words: readonly string[]): void;
}

export function sharedFlags(
  commands: readonly Command.Loadable[],
  given: Partial<BranchName> & Record<string, unknown>,
): SharedFlags {
  const values = { ...given };
  const find = (words: readonly string[]) => commands.find(({ id }) => id === words.join(':'));
  const own = find(['repl'])?.flags ?? {};

  return {
    get place() {
      return { plan: values.plan, branch: values.branch };
    },
    addTo(words) {
      const length = words.length > 1 && find(words.slice(0, 2)) ? 2 : 1;
      const options = words.slice(0, words.includes('--') ? words.indexOf('--') : undefined);
      const gives = (name: string, char?: string): boolean =>
        options.some((word) => word.split('=')[0] === `--${name}` || word === `-${char}`);
      const skipped = gives('plan') || gives('new') || TO_PLAN.includes(words[0] ?? '') ? PLACE : [];
      const added = Object.values(find(words.slice(0, length))?.flags ?? {}).flatMap(({ name, char, summary }) => {
        const value = values[name];
        const applies = summary === own[name]?.summary && !gives(name, char) && !skipped.includes(name);
        if (!applies || value === undefined || value === false) return [];
        return value === true ? [`--${name}`] : [value].flat().map((one) => `--${name}=${one}`);
      });
      return [...words.slice(0, length), ...added, ...words.slice(length)];
    },
    succeeded([name = '']) {
      if (TO_PLAN.includes(name)) for (const flag of PLACE) delete values[flag];
      if (TO_BRANCH.includes(name)) delete values.branch;
    },
  };
}
