import type { Usage } from '../../../models/types.ts';
import { Outline } from '../../../store/outline.ts';
import { listRuns, readRun } from '../../../store/runs.ts';
import { addUsage, NO_USAGE, pricedFor } from '../../base/events.ts';
import { allTips, type Place, tipId } from '../place.ts';
import type { JournalLine } from '../recovery/journal.ts';

export type Spent = Usage & { turns: number };

export interface UsageReport {
  total: Spent;
  models: (Spent & { model: string })[];
}

/** What the turns of a branch spent, or all the plan's turns, rewound ones too. Each is counted once, unless `skipped`. */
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
  for (const [id, line] of await new Outline(store, plan).reach(wholePlan ? allTips(place) : [tipId(place)])) {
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
    const [first, ...lines] = readRun<JournalLine>(run);
    if (!first || !('run' in first) || first.run.plan !== place.plan) continue;
    const usages = lines.flatMap((line) => ('step' in line && line.step.record.usage) || []);
    running += usages.at(-1)?.cost ?? 0;
  }
  return running + ((await reportUsage(place, true, skipped)).total.cost ?? 0);
}
