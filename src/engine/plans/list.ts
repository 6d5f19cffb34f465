import { isPrompt } from '../../store/format.ts';
import { Outline } from '../../store/outline.ts';
import { keepCurrent, listBranches, listPlans, readCurrent, readNotes } from '../../store/plans.ts';
import { publish } from '../../store/publish.ts';
import type { Store } from '../../store/store.ts';
import { readHeader } from '../../store/turns.ts';
import { createPlan } from './create.ts';
import { findPlace, type Place, type Project, readTip, requirePlace } from './place.ts';

export interface PlanSummary {
  name: string;
  current: boolean;
  archived: boolean;
  branch: string;
  branches: number;
  /** How many files its branch left pending. */
  pending: number;
  /** The first line of its first prompt. */
  about: string;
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
  const plans: PlanSummary[] = [];
  for (const plan of listPlans(project.store))
    plans.push(await summarizePlan(requirePlace({ ...project, asked: { plan } })));
  return plans.sort((a, b) => b.time.localeCompare(a.time));
}

export async function summarizePlan(place: Place): Promise<PlanSummary> {
  const { store, plan: name, branch } = place;
  const { id, changes, record } = await readTip(place);
  const log = await new Outline(store, name).path(id);
  return {
    name,
    current: name === readCurrent(store)?.plan,
    archived: readNotes(store, name).archived === true,
    branch,
    branches: listBranches(store, name).size,
    pending: changes.size,
    about: (log.findLast(isPrompt) ?? log.findLast(({ kind }) => kind === 'exec' || kind === 'edit'))?.summary ?? '',
    summary: record.summary,
    time: record.time,
  };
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

// An editor needs a session's id before there is a prompt to name a plan after, and keeps it when the plan is renamed.
/** Starts the plan of a session, and makes it current. */
export async function createSessionPlan(project: Project, session: string, about: string): Promise<Place> {
  const place = await createPlan(project, { about });
  await publish(project.store, { reason: 'session', refs: [], notes: { plan: place.plan, session } });
  return { ...place, asked: { plan: place.plan } };
}

/** The plan with this session id or this name, on the branch where it was left. The session then stays on that branch. */
export function findSessionPlan(project: Project, session: string): Place | undefined {
  const plans = listPlans(project.store);
  const plan = plans.includes(session) ? session : plans.find((name) => sessionOf(project.store, name) === session);
  const place = plan === undefined ? undefined : findPlace({ ...project, asked: { plan } });
  const current = readCurrent(project.store);
  if (place && (current?.plan !== place.plan || current.branch !== place.branch)) keepCurrent(project.store, place);
  return place;
}

/** A plan that no editor started goes by its name. */
export function sessionOf(store: Store, plan: string): string {
  return readNotes(store, plan).session ?? plan;
}
