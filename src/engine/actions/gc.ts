import { existsSync } from 'node:fs';
import { freeSandbox, freeUnused, sandboxBytes } from '../../sandbox/layers/free.ts';
import { sandboxPath } from '../../sandbox/places.ts';
import { isRunning, withLock } from '../../store/locks.ts';
import { dropMoves } from '../../store/moves.ts';
import { Outline, writeOutline } from '../../store/outline.ts';
import { listPlans } from '../../store/plans.ts';
import { dropOverrides } from '../../store/pulled.ts';
import { listRuns } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { clearAbandoned, withRefsLock } from '../../store/transaction.ts';
import { holdPlan } from '../plans/history/manage.ts';
import { allTips, type Place, type Project, requirePlace } from '../plans/place.ts';
import { pruneScratch } from '../plans/scratch.ts';
import { gitOnStore } from '../plans/share/layout.ts';
import { freeFolders } from './open/open.ts';

export const KEPT_DAYS = 30;
const DAY_MS = 24 * 60 * 60 * 1000;
/** A move is stamped before its refs are logged, so it must expire before they do. */
const MOVE_LEAD_MS = 60 * 60 * 1000;
/** A pull or a move that is under way has objects that no ref names yet. */
const IN_FLIGHT = '1.hour.ago';

export interface StoreSize {
  /** On disk. */
  bytes: number;
  objects: number;
  turns: number;
}

export interface Collected {
  before: StoreSize;
  after: StoreSize;
  /** The bytes of installs, builds and caches that were freed. */
  freed: number;
}

/** Packs the store, and drops what no branch or checkpoint has led to for `KEPT_DAYS`. No turn may be running. */
export async function collectGarbage(project: Project): Promise<Collected> {
  const { store } = project;
  // This comes first, since it needs no free space and the rest does.
  const sandbox = sandboxPath(project.root);
  const scratchBytes = sandboxBytes(sandbox);
  if (!listRuns(store).some(({ process }) => process && isRunning(process))) {
    pruneScratch(project);
    freeSandbox(sandbox);
    freeUnused();
  }
  const freed = scratchBytes - sandboxBytes(sandbox) + (await freeFolders(project, 0));
  const empty = { bytes: 0, objects: 0, turns: 0 };
  if (!existsSync(store.dir)) return { before: empty, after: empty, freed };
  return withLock(store.stateDir, 'creating a plan', () => {
    const places = listPlans(store).map((plan) => requirePlace({ ...project, asked: { plan } }));
    const hold = async ([place, ...others]: Place[]): Promise<Collected> =>
      place ? holdPlan(place, 'gc', () => hold(others)) : { ...(await collect(project, places)), freed };
    return hold(places);
  });
}

async function collect({ store }: Project, places: readonly Place[]): Promise<Omit<Collected, 'freed'>> {
  const before = await measure(store);
  const cutoff = Date.now() - KEPT_DAYS * DAY_MS;
  await withRefsLock(store, async () => {
    clearAbandoned(store);
    for (const { plan } of places) dropMoves(store, plan, new Date(cutoff));
    const expire = `--expire=${new Date(cutoff - MOVE_LEAD_MS).toISOString()}`;
    await gitOnStore(store, ['reflog', 'expire', expire, '--expire-unreachable=never', '--all']);
  });
  // A loose ref is read without the whole list.
  await gitOnStore(store, ['-c', 'gc.packRefs=false', 'gc', '--quiet', `--prune=${IN_FLIGHT}`]);
  for (const place of places) {
    const kept = await new Outline(store, place.plan).reach(allTips(place));
    writeOutline(store, place.plan, kept.values());
  }
  const { commits, ...after } = await measure(store);
  dropOverrides(store, commits);
  return { before: { bytes: before.bytes, objects: before.objects, turns: before.turns }, after };
}

async function measure(store: Store): Promise<StoreSize & { commits: Set<string> }> {
  const counts = await gitOnStore(store, ['count-objects', '-v']);
  const kibibytes = counts.match(/(?<=^size(-\w+)?: )\d+/gm) ?? [];
  const listed = await gitOnStore(store, [
    'cat-file',
    '--batch-all-objects',
    '--batch-check=%(objecttype) %(objectname)',
  ]);
  const commits = new Set(listed.match(/(?<=^commit )\w+/gm));
  const bytes = 1024 * kibibytes.reduce((sum, size) => sum + Number(size), 0);
  return { bytes, objects: listed.match(/^\w/gm)?.length ?? 0, turns: commits.size, commits };
}
