import { kindIs } from '../../../store/format.ts';
import type { TurnLine } from '../../../store/outline.ts';
import { readHeader } from '../../../store/turns.ts';
import type { Place } from '../../plans/place.ts';
import { type Draft, namePaths } from '../../plans/record.ts';
import type { CheckStatus } from '../review/check.ts';
import type { PlanState } from './list.ts';

/** The state of a branch on which no turn is running. */
export async function restingState(
  { store }: Place,
  { workspace, state }: Draft,
  log: readonly TurnLine[],
  check: CheckStatus | undefined,
): Promise<PlanState> {
  const isPending = workspace.pendingHere().size > 0 || workspace.commits !== undefined;
  // What a turn left open is settled by a later check that passes, or by applying or rejecting all of its work.
  const last = log.find(
    ({ kind, check }) =>
      kindIs(kind, 'modelEdits') || check?.passed || (!isPending && ['apply', 'reject'].includes(kind)),
  );
  const record = last && (await readHeader(store, last.id)).record;
  const reason = [
    state.planMode?.plan && 'Its plan awaits approval.',
    workspace.conflicts.length > 0 && `It has a conflict in ${namePaths(workspace.conflicts)}.`,
    isPending && check?.passed === false && !check.outdated && `Its check fails: ${check.command}`,
    record && record.status !== 'done' && (record.reason ?? `Its last turn was ${record.status}.`),
    record?.needsUser,
    state.proposals.length > 0 && 'Its proposed edits are not built.',
  ].find((text) => typeof text === 'string');
  return reason ? { state: 'needs-user', reason } : { state: isPending ? 'ready' : 'idle' };
}
