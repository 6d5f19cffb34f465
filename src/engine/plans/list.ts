import { listBranches, listPlans, readCurrent, readNotes } from '../../store/plans.ts';
import { publish } from '../../store/publish.ts';
import { readHeader } from '../../store/turns.ts';
import { findPlace, type Place, type Project, readTip, requirePlace } from './place.ts';

export interface PlanSummary {
  name: string;
  current: boolean;
  archived: boolean;
  branch: string;
  branches: number;
  /** How many files its branch left pending. */
  pending: number;
  /** Of its branch's last turn. */
  summary: string;
  time: string;
}

export interface BranchSummary {
  name: string;
  turn: string;
  current: boolean;
  summary: string;
}

/** Every plan, the most recently used first. */
export async function summarizePlans(project: Project): Promise<PlanSummary[]> {
  const { store } = project;
  const plans: PlanSummary[] = [];
  for (const name of listPlans(store)) {
    const place = requirePlace({ ...project, asked: { plan: name } });
    const { changes, record } = await readTip(place);
    plans.push({
      name,
      current: name === readCurrent(store)?.plan,
      archived: readNotes(store, name).archived === true,
      branch: place.branch,
      branches: listBranches(store, name).size,
      pending: changes.size,
      summary: record.summary,
      time: record.time,
    });
  }
  return plans.sort((a, b) => b.time.localeCompare(a.time));
}

export async function summarizeBranches(project: Project): Promise<BranchSummary[]> {
  const place = findPlace(project);
  const branches = place ? [...listBranches(project.store, place.plan)] : [];
  return Promise.all(
    branches.map(async ([name, turn]) => {
      const { summary } = (await readHeader(project.store, turn)).record;
      return { name, turn, current: name === place?.branch, summary };
    }),
  );
}

/** Makes another plan current, on the branch where it was left. The project is not touched. */
export async function switchPlan(project: Project, name: string): Promise<Place> {
  const place = requirePlace({ ...project, asked: { plan: name } });
  await publish(project.store, { reason: 'switch', refs: [], current: { plan: place.plan, branch: place.branch } });
  return place;
}
