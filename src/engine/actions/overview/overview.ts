// All plans at a glance. What is said of a plan is cached beside a key of all that it depends on.
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { ifPossible, orUndefined, parseJson } from '../../../errors.ts';
import { projectHead } from '../../../git/head.ts';
import { CLOCK_TICK_MS, stamp } from '../../../sandbox/files.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { planFile, readCurrent, readHead } from '../../../store/plans.ts';
import { listRefs } from '../../../store/refs.ts';
import { readStoreFile, writeStoreFile } from '../../../store/store.ts';
import { readTurn } from '../../../store/turns.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import { fingerprint, listProjectOnce } from '../../plans/checked.ts';
import { type Project, requirePlace } from '../../plans/place.ts';
import { planCost } from '../../plans/usage/spent.ts';
import { type Job, runningJobs, runningState } from '../jobs/list.ts';
import { findInJournal } from '../jobs/tail.ts';
import type { PlanFacts } from './facts.ts';

/** The number changes with the meaning of anything in the file. Deleting the file loses nothing. */
const CACHE = 'plank/overview-1.json';

export interface PlanOverview extends PlanFacts {
  /** The id of the job that is running on one of its branches. */
  job?: string;
  /** The other plans whose pending work conflicts with its own. */
  conflictsWith: { plan: string; paths: string[] }[];
}

interface Entry {
  facts: PlanFacts;
  paths: string[];
  key?: string;
}

interface Cache {
  plans: [plan: string, Entry][];
  /** For each pair of turns that has been compared, the paths that conflict. */
  pairs: [turns: string, string[]][];
}

/** Every plan, the most recently used first. */
export async function overviewPlans(project: Project): Promise<PlanOverview[]> {
  const { store } = project;
  const text = readStoreFile(store, CACHE);
  const cache = parseJson<Cache>(text ?? '');
  // A job that ends while the plans are read is then shown as running, and never as ready with its work missing.
  const jobs = runningJobs({ ...project, asked: {} });
  const entries = await readEntries(project, new Map(cache?.plans));
  const plans = await Promise.all([...entries.values()].map(({ facts }) => withJobs(project, facts, jobs)));
  plans.sort((a, b) => (a.time < b.time ? 1 : -1));
  const pairs = await findConflicts(project, plans, new Map(cache?.pairs));
  const fresh = JSON.stringify({ plans: [...entries], pairs: [...pairs] } satisfies Cache);
  if (entries.size > 0 && fresh !== text) ifPossible(() => writeStoreFile(store, CACHE, fresh));
  return plans;
}

function hasRunCheck({ facts }: Entry): boolean {
  return facts.check?.passed !== undefined;
}

async function readEntries(project: Project, known: Map<string, Entry>): Promise<Map<string, Entry>> {
  const { root, store } = project;
  const settled = Date.now() - CLOCK_TICK_MS;
  const files = listProjectOnce(root);
  const hashProject = (): Promise<string> => fingerprint(new Workspace(root, store.blobs), files);
  // Git lists the project's files while the plans are being read.
  let projectHash = [...known.values()].some(hasRunCheck) ? hashProject() : undefined;
  if (projectHash) await setImmediate();
  const [current, head, gitHead] = [readCurrent(store), readHead(store), await projectHead(root)];
  const tips = new Map<string, string>();
  for (const [ref, id] of listRefs(store, 'refs/heads/')) {
    const [plan = '', branch] = ref.split('/');
    if (branch) tips.set(plan, `${tips.get(plan) ?? ''}${branch}:${id} `);
  }

  /** There is no key while a file is so new that it could change again and keep its stamp. */
  async function keyOf(plan: string, entry: Entry): Promise<string | undefined> {
    const { facts, paths } = entry;
    const own = ['notes.json', 'side-replies.jsonl'].map((name) => `${store.dir}/${planFile(plan, name)}`);
    const stats = [...own, ...paths.map((path) => join(root, path))].map((path) =>
      orUndefined(() => lstatSync(path, { throwIfNoEntry: false })),
    );
    if (stats.some((stat) => stat && stat.ctimeMs > settled)) return undefined;
    if (hasRunCheck(entry)) projectHash ??= hashProject();
    return JSON.stringify([
      tips.get(plan),
      [current, head].map((at) => (at?.plan === plan ? at.branch : '')),
      stats.map(stamp),
      (paths.length > 0 || facts.hasCommits) && gitHead,
      hasRunCheck(entry) && (await projectHash),
    ]);
  }

  const entries = new Map<string, Entry>();
  for (const plan of tips.keys()) {
    let entry = known.get(plan);
    if (!entry?.key || entry.key !== (await keyOf(plan, entry))) {
      const { readFacts } = await import('./facts.ts');
      entry = await readFacts(requirePlace({ ...project, asked: { plan } }), files);
      entry.key = await keyOf(plan, entry);
    }
    entries.set(plan, entry);
  }
  return entries;
}

async function withJobs(project: Project, facts: PlanFacts, jobs: readonly Job[]): Promise<PlanOverview> {
  const own = jobs.filter(({ plan }) => plan === facts.name);
  const job = own.find(({ question }) => question) ?? own[0];
  if (!job) return { ...facts, conflictsWith: [] };
  const model = findInJournal(project.store, job.id, (line) =>
    'event' in line && line.event.type === 'turn.started' ? line.event.model : undefined,
  );
  return {
    ...facts,
    ...runningState(job),
    job: job.id,
    about: facts.about || job.summary,
    model,
    time: job.started,
    cost: (await planCost({ ...project, plan: job.plan, branch: job.branch }, new Set())) || facts.cost,
    conflictsWith: [],
  };
}

/** Fills in each plan's `conflictsWith`, and gives the pairs that are worth keeping. */
async function findConflicts(
  project: Project,
  plans: readonly PlanOverview[],
  known: Map<string, string[]>,
): Promise<Map<string, string[]>> {
  const turns = new Map<string, StoredTurn>();
  const changesOf = async ({ turn }: PlanOverview): Promise<StoredTurn['changes']> => {
    const read = turns.get(turn) ?? (await readTurn(project.store, turn));
    turns.set(turn, read);
    return read.changes;
  };
  const compare = async (a: PlanOverview, b: PlanOverview): Promise<string[]> =>
    (await import('../../plans/history/overlap.ts')).conflictsBetween(project, await changesOf(a), await changesOf(b));
  const pending = plans.filter(({ archived, size }) => !archived && size.files > 0);
  const pairs = new Map<string, string[]>();
  for (const [at, a] of pending.entries()) {
    for (const b of pending.slice(at + 1)) {
      const key = [a.turn.slice(0, 16), b.turn.slice(0, 16)].sort().join();
      const paths = known.get(key) ?? (await compare(a, b));
      pairs.set(key, paths);
      if (paths.length === 0) continue;
      a.conflictsWith.push({ plan: b.name, paths });
      b.conflictsWith.push({ plan: a.name, paths });
    }
  }
  return pairs;
}
