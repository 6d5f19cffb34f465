// What the overview says of one plan, worked out from its turns and from the project.
import { type DiffSize, diffSize, diffStats } from '../../../vfs/patch.ts';
import type { ProjectFiles } from '../../plans/checked.ts';
import { readLog } from '../../plans/history/names.ts';
import { type PlanSummary, summarizePlan } from '../../plans/list.ts';
import type { Place } from '../../plans/place.ts';
import { openDraft } from '../../plans/record.ts';
import { reportUsage } from '../../plans/usage/spent.ts';
import type { PlanState } from '../jobs/list.ts';
import { restingState } from '../jobs/state.ts';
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
