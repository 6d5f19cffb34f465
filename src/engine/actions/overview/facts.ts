// What the overview says of one plan, worked out from its turns and from the project.

import { kindIs } from '../../../store/format.ts';
import type { TurnLine } from '../../../store/outline.ts';
import { readHeader } from '../../../store/turns.ts';
import { type DiffSize, diffSize, diffStats } from '../../../vfs/patch.ts';
import type { ProjectFiles } from '../../plans/checked.ts';
import { readLog } from '../../plans/history/names.ts';
import { type PlanSummary, summarizePlan } from '../../plans/list.ts';
import type { Place } from '../../plans/place.ts';
import { type Draft, namePaths, openDraft } from '../../plans/record.ts';
import { reportUsage } from '../../plans/usage/spent.ts';
import type { PlanState } from '../jobs/list.ts';
import { type CheckStatus, checkStatus } from '../review/check.ts';

export interface PlanFacts extends PlanSummary, PlanState {
  /** The id of its branch's last turn. */
  turn: string;
  /** What last worked on it, as a turn names it: `<provider>/<name>`, or `agent/<name>` for an outside agent. */
  model?: string;
  /** The check of its pending work. */
  check?: Omit<CheckStatus, 'remarks'>;
  size: DiffSize;
  /** Whether git commits are pending. */
  hasCommits?: true;
  /** In US dollars, over all of its branches. It is absent if no price is known. */
  cost?: number;
}

/** Also gives the project's paths that the facts depend on. */
export async function readFacts(place: Place, files: ProjectFiles): Promise<{ facts: PlanFacts; paths: string[] }> {
  const [draft, log] = [await openDraft(place), await readLog(place)];
  const { tip, workspace } = draft;
  const changes = workspace.pendingHere();
  const status = changes.size > 0 || workspace.commits ? await checkStatus(place, draft, log, files) : undefined;
  const { model } = log.find((turn) => turn.model && turn.talks) ?? log.find((turn) => turn.model) ?? {};
  const facts: PlanFacts = {
    ...(await summarizePlan(place)),
    ...(await restingState(place, draft, log, status)),
    turn: tip.id,
    model,
    check: status && { command: status.command, dir: status.dir, passed: status.passed, outdated: status.outdated },
    size: diffSize(await diffStats(changes, workspace.blobs)),
    hasCommits: workspace.commits && true,
    cost: (await reportUsage(place, true)).total.cost,
  };
  return { facts, paths: [...new Set([...tip.changes.keys(), ...changes.keys()])] };
}

/** The state of a branch on which no turn is running. */
async function restingState(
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
