import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { either, hint, ifExists, ifPossible, operation, option, PlankError } from '../../../errors.ts';
import { NO_PROCESS, withLock } from '../../../store/locks.ts';
import { listBranches, listCheckpoints, listPlans, planFile, readCurrent } from '../../../store/plans.ts';
import { type Publication, publish } from '../../../store/publish.ts';
import { branchRef, checkpointRef } from '../../../store/refs.ts';
import { listRuns } from '../../../store/runs.ts';
import { requireNewName } from '../create.ts';
import { switchPlan } from '../list.ts';
import { findPlace, type Place, type Project, readTip, requirePlace, tipId } from '../place.ts';
import { holdBranch, holdBranches, namePaths, openDraft } from '../record.ts';
import { freeBranchScratch, freePlanScratch, moveScratch } from '../scratch.ts';
import { describeMove, publishMove } from './move.ts';

/** The plan that an argument names, or else the one that the command acts on. */
export function namedPlan(project: Project, plan: string | undefined): Place {
  if (project.asked.branch !== undefined)
    throw new PlankError('usage', hint`This acts on a whole plan, not on ${option('branch')}.`);
  return requirePlace({ ...project, asked: { plan: plan ?? project.asked.plan } });
}

/** Gives a plan another name. Its refs move in one step. */
export function renamePlan(place: Place, name: string): Promise<void> {
  const { store, plan } = place;
  return withLock(store.stateDir, 'creating a plan', () =>
    holdPlan(place, 'rename', async () => {
      requireNewName('plan', name, listPlans(store));
      const [from, to] = [join(store.dir, planFile(plan)), join(store.dir, planFile(name))];
      rmSync(to, { recursive: true, force: true });
      ifExists(() => cpSync(from, to, { recursive: true }));
      const refs = planRefs(place, name).map(([ref, to]) => ({ ref, to }));
      await removePlan(place, { reason: 'rename', refs, removes: { plan, renamed: name } });
      ifPossible(() => moveScratch(place, name));
    }),
  );
}

/** Takes a plan off the list of plans. It is then not current, so the next prompt starts another. */
export function archivePlan({ store, plan, branch }: Place): Promise<void> {
  return publish(store, { reason: 'archive', refs: [], notes: { plan, archived: true, branch }, leaves: plan });
}

/** Puts a plan back on the list, and makes it current if none is. Gives whether it is current. */
export async function unarchivePlan(place: Place): Promise<boolean> {
  const { store, plan } = place;
  await publish(store, { reason: 'unarchive', refs: [], notes: { plan, archived: false } });
  const current = findPlace({ ...place, asked: {} }) ?? (await switchPlan(place, plan));
  return current.plan === plan;
}

/** Deletes a plan, asking first if any branch holds unapplied work. Gives the branches' last turns. */
export function deletePlan(place: Place): Promise<Map<string, string>> {
  const { store, plan } = place;
  return holdPlan(place, 'delete-plan', async () => {
    const branches = listBranches(store, plan);
    await confirmLoss(place, `the plan ${plan}`, [...branches.keys()]);
    await removePlan(place, { reason: 'delete-plan', refs: [], removes: { plan } });
    ifPossible(() => freePlanScratch(place));
    return branches;
  });
}

/** Removes a new plan if it never got a turn, and goes back to the one that was left for it. */
export async function abandonPlan(place: Place, left: Place | undefined): Promise<void> {
  const awaitsRecovery = listRuns(place.store).some(({ process }) => process === NO_PROCESS);
  if (awaitsRecovery || (await readTip(place)).parent) return;
  await deletePlan(place);
  if (left && !readCurrent(place.store)) await switchPlan(left, left.plan);
}

/** Deletes a branch, asking first if it holds unapplied work, and gives its last turn. `redo` brings it back. */
export function deleteBranch(project: Project, branch: string): Promise<string> {
  const { plan } = project.asked;
  const [doomed, usual] = [
    requirePlace({ ...project, asked: { plan, branch } }),
    requirePlace({ ...project, asked: { plan } }),
  ];
  if (branch === usual.branch) {
    throw new PlankError('usage', `${usual.plan} is on the plan branch ${branch}, so it cannot be deleted.`, {
      next: either('Switch to another plan branch first', hint`run ${operation('delete-plan')}`),
    });
  }
  return holdBranch(doomed, 'delete-branch', async (held) => {
    await confirmLoss(held, `the branch ${branch}`, [branch]);
    const [from, to] = [
      { branch, turn: tipId(held) },
      { branch: usual.branch, turn: tipId(usual) },
    ];
    const move = await describeMove(held, new Map(), {
      command: 'delete-branch',
      from,
      to,
      replaced: to.turn,
      aside: true,
    });
    await publishMove(held, move, [{ ref: branchRef(held.plan, branch), from: from.turn }], new Map());
    await freeBranchScratch(held, from.turn);
    return from.turn;
  });
}

async function confirmLoss(place: Place, what: string, branches: readonly string[]): Promise<void> {
  const unapplied: string[] = [];
  for (const branch of branches) {
    const { changes, commits } = (await openDraft({ ...place, branch })).workspace.pending();
    const paths = [...(commits && !commits.written ? ['git commits'] : []), ...[...changes.keys()].sort()];
    if (paths.length > 0) unapplied.push(`${namePaths(paths, 10)} on ${branch}`);
  }
  if (unapplied.length === 0) return;
  const agreed = await place.user.confirm(`Not applied: ${unapplied.join('; ')}. Delete ${what} anyway?`);
  if (!agreed) throw new PlankError('failed', 'Nothing was deleted.');
}

/** Runs `work` while no turn can run on any branch of the plan. */
export function holdPlan<T>(place: Place, doing: string, work: () => Promise<T>): Promise<T> {
  const branches = [...listBranches(place.store, place.plan).keys()].map((branch) => ({ ...place, branch }));
  return holdBranches(branches, doing, work);
}

/** A plan's refs, as they would be called in the plan `under`, with their turns. */
function planRefs({ store, plan }: Place, under: string = plan): [string, string][] {
  return [
    ...[...listCheckpoints(store, plan)].map(([name, turn]): [string, string] => [checkpointRef(under, name), turn]),
    ...[...listBranches(store, plan)].map(([name, turn]): [string, string] => [branchRef(under, name), turn]),
  ];
}

/** Deletes a plan's refs in the same step as `also`. */
async function removePlan(place: Place, also: Publication): Promise<void> {
  const deletions = planRefs(place).map(([ref, from]) => ({ ref, from }));
  await publish(place.store, { ...also, refs: [...also.refs, ...deletions] });
  ifPossible(() => rmSync(join(place.store.dir, planFile(place.plan)), { recursive: true, force: true }));
}
