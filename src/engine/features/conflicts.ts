import { hint, operation } from '../../errors.ts';
import type { Turn, TurnPart } from '../agent/turn.ts';
import { namePaths } from '../plans/record.ts';

const NAMED = 20;

/** Tells the model of conflicts. A `resolve` turn that leaves one ends with the exit code for a conflict. */
export function conflictsPart({ request }: Turn): TurnPart {
  const resolves = request.kind === 'resolve';
  return {
    async begin(turn) {
      for (const why of turn.workspace.unreadable.values()) turn.place.user.notice(why);
      const conflicts = turn.workspace.resolvable.filter((path) => !turn.hidden(path));
      if (conflicts.length === 0 || resolves) return;
      const content = `Two versions conflict in ${namePaths(conflicts, NAMED)}. Conflict markers show both.`;
      turn.add({ role: 'user', kind: 'notice', content });
      turn.place.user.notice([
        `There is a conflict in ${namePaths(conflicts)}.`,
        hint`Run ${operation('resolve')} to resolve it.`,
      ]);
    },
    async finish(turn) {
      const conflicts = turn.workspace.resolvable;
      if (resolves && conflicts.length > 0)
        turn.stop(`There is still a conflict in ${namePaths(conflicts)}.`, 'conflict');
      return undefined;
    },
  };
}
