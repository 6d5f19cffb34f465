import { randomUUID } from 'node:crypto';
import type { Usage } from '../../../models/types.ts';
import { Outline } from '../../../store/outline.ts';
import { planFile } from '../../../store/plans.ts';
import { listRuns } from '../../../store/runs.ts';
import { appendStoreFile, parseLines, readStoreFile } from '../../../store/store.ts';
import { addUsage, NO_USAGE, pricedFor } from '../../base/events.ts';
import { allTips, type Place, tipId } from '../place.ts';
import { readJournal } from '../recovery/journal.ts';

export type Spent = Usage & { turns: number };

export interface UsageReport {
  total: Spent;
  models: (Spent & { model: string })[];
}

/** A reply that no turn records. Those of one command share an `id`. */
interface SideReply {
  id: string;
  branch: string;
  model: string;
  usage: Usage;
}

const SIDE_REPLIES = 'side-replies.jsonl';

/** Gives a function that counts a reply against the plan although no turn records it. `own` learns its id. */
export function sideSpending(place: Place, own: Set<string>): (model: string, usage: Usage) => void {
  const id = randomUUID();
  own.add(id);
  return (model, usage) => {
    if (!place.plan) return;
    const reply: SideReply = { id, branch: place.branch, model, usage };
    // The line break comes first, so that a line which a crash cut short spoils no other.
    appendStoreFile(place.store, planFile(place.plan, SIDE_REPLIES), `\n${JSON.stringify(reply)}`, { flush: true });
  };
}

function sideReplies({ store, plan }: Place): Map<string, SideReply> {
  const replies = new Map<string, SideReply>();
  for (const reply of parseLines<SideReply>(readStoreFile(store, planFile(plan, SIDE_REPLIES)))) {
    replies.set(reply.id, { ...reply, usage: addUsage(replies.get(reply.id)?.usage, reply.usage) });
  }
  return replies;
}

/** What a branch spent, or the whole plan, with rewound turns and side questions. Each is counted once, unless `skipped`. */
export async function reportUsage(
  place: Place,
  wholePlan = false,
  skipped?: ReadonlySet<string>,
): Promise<UsageReport> {
  const { store, plan } = place;
  const spend = (sum: Spent | undefined, usage: Usage): Spent => ({
    turns: (sum?.turns ?? 0) + 1,
    ...addUsage(sum, usage),
  });
  const models = new Map<string, Spent>();
  let total: Spent = { turns: 0, ...NO_USAGE };
  const turns = await new Outline(store, plan).reach(wholePlan ? allTips(place) : [tipId(place)]);
  const side = [...sideReplies(place)].filter(([, { branch }]) => wholePlan || branch === place.branch);
  for (const [id, line] of [...turns, ...side]) {
    const { usage, model = 'unknown' } = line;
    if (!usage || skipped?.has(id)) continue;
    models.set(model, spend(models.get(model), pricedFor(model, usage)));
    total = spend(total, pricedFor(model, usage));
  }
  return { total, models: [...models].map(([model, spent]) => ({ model, ...spent })) };
}

/** The dollars that a plan is known to have cost, with its running turns. `skipped` holds ids of turns and of runs. */
export async function planCost(place: Place, skipped: ReadonlySet<string>): Promise<number> {
  let running = 0;
  // A turn that ends meanwhile is then counted twice, and never missed.
  for (const run of listRuns(place.store).filter(({ id, process }) => process && !skipped.has(id))) {
    const { start, steps } = readJournal(run);
    if (start?.plan === place.plan) running += steps.findLast(({ record }) => record.usage)?.record.usage?.cost ?? 0;
  }
  return running + ((await reportUsage(place, true, skipped)).total.cost ?? 0);
}
