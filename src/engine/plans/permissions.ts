// Asks the questions that Claude Code's permission rules call for, and holds `apply` to its `Edit` rules.
import { groupBy } from '../../config/collections.ts';
import { type PathRules, pathRules } from '../../config/permissions/paths.ts';
import { describeRule, type Rule } from '../../config/permissions/rules.ts';
import { askedInPerson, type User } from '../../config/user.ts';
import { hint, operation, PlankError } from '../../errors.ts';
import type { Place } from './place.ts';
import { namePaths } from './record.ts';

/** The paths whose edits a user has agreed to, so that one turn asks about each only once. */
const agreed = new WeakMap<User, Set<string>>();
/** Calls may run side by side, and their questions take turns. */
const lastQuestion = new WeakMap<User, Promise<unknown>>();

/** Asks a person. As in Claude Code, no flag answers for them, and where there is nobody the answer is no. */
export function askUnder(user: User, rule: Rule, question: string): Promise<boolean> {
  const ask = async (): Promise<boolean> =>
    (await askedInPerson(user, `${question} It falls under ${describeRule(rule)}.`)) ?? false;
  const answer = Promise.allSettled([lastQuestion.get(user)]).then(ask);
  lastQuestion.set(user, answer);
  return answer;
}

/** Whether these paths, which one `Edit` rule covers, may be changed. */
export async function mayEdit(user: User, rule: Rule, paths: readonly string[]): Promise<boolean> {
  if (rule.effect === 'deny') return false;
  const known = agreed.get(user) ?? new Set<string>();
  const open = paths.filter((path) => !known.has(path));
  if (open.length > 0 && !(await askUnder(user, rule, `Allow the change to ${namePaths(open, 10)}?`))) return false;
  agreed.set(user, new Set([...known, ...open]));
  return true;
}

/** The paths that a rule covers, by their rule. */
export function byRule(paths: readonly string[], ruleFor: PathRules): Map<Rule, string[]> {
  const groups = groupBy(paths, ruleFor);
  groups.delete(undefined);
  return groups as Map<Rule, string[]>;
}

/**
 * Another agent, a background process or a pulled plan may have changed a protected file. The rules bind agents, so a
 * person who applies by hand may overrule even a `deny`.
 */
export async function permitApply({ root, user }: Place, paths: readonly string[], automatic = false): Promise<void> {
  for (const [rule, covered] of byRule(paths, pathRules(root, 'Edit'))) {
    const names = namePaths(covered, 10);
    const question = `Apply the change to ${names}?`;
    const isAllowed = automatic
      ? await mayEdit(user, rule, covered)
      : await (rule.effect === 'deny'
          ? askUnder(user, rule, question)
          : user.confirm(`${question} It falls under ${describeRule(rule)}.`));
    if (isAllowed) continue;
    const kind = rule.effect === 'ask' && automatic ? 'needs-answer' : 'failed';
    throw new PlankError(kind, `Nothing was applied. The change to ${names} falls under ${describeRule(rule)}.`, {
      next: hint`Drop it with ${operation('reject')} ${covered[0] ?? ''}, or run ${operation('apply')} in a terminal to decide.`,
    });
  }
}
