import { openRemote } from '../../../git/remote.ts';
import { listBranches, listCheckpoints } from '../../../store/plans.ts';
import { type Place, tipId } from '../place.ts';
import { type Arrival, apart, placeBranches, placeCheckpoints } from './arrive.ts';
import { CHECKPOINT, CURRENT, emptyPlan, gitOnStore, listShared, ROOT, sharedRef } from './layout.ts';
import { checkOutgoing } from './outgoing.ts';

/** What a push or a pull did with one plan. */
export interface Carried {
  /** Its name where it arrived. */
  plan: string;
  branches: Arrival[];
  checkpoints: Arrival[];
}

/** Sends a whole plan to a git remote. Nothing that the remote holds is ever replaced. */
export async function push(place: Place, given?: string): Promise<Carried & { remote: string }> {
  const { store, user } = place;
  const remote = await openRemote({ ...place, gitDir: store.dir }, given, 'push');
  const shared = await listShared(remote);
  const root = (await gitOnStore(store, ['rev-list', '--max-parents=0', tipId(place)])).trim();
  const isAnother = (shared.get(place.plan)?.root ?? root) !== root;
  const plan =
    [...shared].find(([, known]) => known.root === root)?.[0] ?? (isAnother ? apart(place.plan, root) : place.plan);
  const there = shared.get(plan) ?? emptyPlan();

  await remote.fetch([...new Set(there.branches.values())]);
  const branches = await placeBranches(store, listBranches(store, place.plan), there.branches);
  const checkpoints = placeCheckpoints(listCheckpoints(store, place.plan), there.checkpoints);
  const tips = [tipId(place), ...[...branches, ...checkpoints].map(({ turn }) => turn)];
  await checkOutgoing(place, remote.name, { tips, there: [...there.branches.values()] });
  if (!shared.has(plan)) {
    user.notice(
      `The whole conversation goes too, with the files and output in it. Anyone who can read ${remote.name} can read it.`,
    );
  }
  const refspecs = (arrivals: Arrival[], prefix = ''): string[] =>
    arrivals
      .filter(({ outcome }) => outcome !== 'unchanged')
      .map(({ as, turn }) => `${turn}:${sharedRef(plan, prefix + as)}`);
  await remote.push([
    `${root}:${sharedRef(plan, ROOT)}`,
    `+${tipId(place)}:${sharedRef(plan, CURRENT)}`,
    ...refspecs(branches),
    ...refspecs(checkpoints, CHECKPOINT),
  ]);
  return { remote: remote.name, plan, branches, checkpoints };
}
