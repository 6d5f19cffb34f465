import { defaultPlanConfig } from '../../../config/plan-config.ts';
import { describeError, explained, hint, operation, PlankError, unknownName } from '../../../errors.ts';
import { openRemote, type Remote } from '../../../git/remote.ts';
import { DamageError } from '../../../store/objects.ts';
import { listBranches, listCheckpoints, listPlans } from '../../../store/plans.ts';
import { publish } from '../../../store/publish.ts';
import { branchRef, checkpointRef } from '../../../store/refs.ts';
import { createRepository } from '../../../store/store.ts';
import { freeName } from '../create.ts';
import { summarizePlans, switchPlan } from '../list.ts';
import { findPlace, type Project } from '../place.ts';
import { holdBranches } from '../record.ts';
import { apart, placeBranches, placeCheckpoints } from './arrive.ts';
import { ancestry, listShared, type SharedPlan, tipsOf } from './layout.ts';
import type { Carried } from './push.ts';
import { validateTurns } from './validate.ts';

export interface Pulled {
  remote: string;
  plans: Carried[];
  /** The plans that were not taken, each with why. */
  refused: { plan: string; reason: string }[];
  /** The plan that is current afterwards. */
  current: string | null;
}

/**
 * Brings one plan from a git remote, or all of them. The latest becomes current, if a name was given or no plan
 * was current. The project is not touched.
 */
export async function pull(project: Project, given?: string, only?: string): Promise<Pulled> {
  const { store, root } = project;
  createRepository(store.dir, root);
  const remote = await openRemote({ ...project, gitDir: store.dir }, given, 'fetch');
  const shared = await listShared(remote);
  if (only !== undefined && !shared.has(only)) throw unknownName('plan', only, [...shared.keys()]);

  const pulled: Pulled = { remote: remote.name, plans: [], refused: [], current: null };
  for (const [name, plan] of shared) {
    // Another plan that was pushed under a taken name, as by a second run of a CI job, lies beside it.
    if (only !== undefined && name !== only && name !== apart(only, plan.root ?? '')) continue;
    try {
      pulled.plans.push(await pullPlan(project, remote, name, plan));
    } catch (error) {
      if (!(error instanceof PlankError)) throw error;
      // What is damaged here is the remote's, so `doctor` would not help.
      const reason = error instanceof DamageError ? `${error.damage}.` : describeError(error);
      pulled.refused.push({ plan: name, reason });
    }
  }
  const current = await chooseCurrent(project, pulled.plans, only !== undefined).catch((error: unknown) => {
    throw explained(error, {
      outcome: hint`The pull still succeeded, and ${operation('switch')} makes a plan current.`,
    });
  });
  if (only !== undefined && pulled.plans.length > 1)
    project.user.notice(`${pulled.plans.length} plans were pushed as ${only}. The newest is ${current}.`);
  return { ...pulled, current };
}

async function chooseCurrent(project: Project, pulled: Carried[], isNamed: boolean): Promise<string | null> {
  const current = findPlace({ ...project, asked: {} })?.plan ?? null;
  if (current && !isNamed) return current;
  const latest = (await summarizePlans(project)).find(({ name }) => pulled.some(({ plan }) => plan === name));
  return latest ? (await switchPlan(project, latest.name)).plan : current;
}

async function pullPlan(project: Project, remote: Remote, name: string, shared: SharedPlan): Promise<Carried> {
  const { store, user } = project;
  await remote.fetch(tipsOf(shared));
  const { root, turnedOff, hasApplies } = await validateTurns(project, tipsOf(shared), defaultPlanConfig(user.notice));
  const known = await planWithRoot(project, root);
  const plan = known ?? freeName(name, listPlans(store));
  const existing = listBranches(store, plan);
  const branches = await placeBranches(store, shared.branches, existing);
  const checkpoints = placeCheckpoints(shared.checkpoints, listCheckpoints(store, plan));

  const moved = branches.filter(({ outcome }) => outcome !== 'unchanged');
  // Two branches may arrive at one name, the second advancing the first.
  const tips = new Map(moved.map(({ as, turn }) => [as, turn]));
  const marks = checkpoints.filter(({ outcome }) => outcome === 'new');
  const refs = [
    ...[...tips].map(([name, to]) => ({ ref: branchRef(plan, name), from: existing.get(name), to })),
    ...marks.map(({ as, turn }) => ({ ref: checkpointRef(plan, as), to: turn })),
  ];
  const [first, ...others] = branches.filter(({ turn }) => turn === shared.current);
  const notes = !known && first ? { plan, branch: (others.find(({ as }) => as === 'main') ?? first).as } : undefined;
  const places = [...tips.keys()].map((branch) => ({ ...project, plan, branch }));
  await holdBranches(places, 'pull', () => publish(store, { reason: 'pull', refs, notes }));
  if (turnedOff.length > 0)
    user.notice(`${plan} keeps your own defaults for ${turnedOff.join(', ')}: a pulled plan turns nothing on.`);
  if (hasApplies)
    user.notice(
      `Part of ${plan} was applied where it ran. That part is not pending, and reaches your project through git.`,
    );
  return { plan, branches, checkpoints };
}

/** A plan is known by its first turn, whatever it is named on either side. */
async function planWithRoot({ store }: Project, root: string): Promise<string | undefined> {
  for (const plan of listPlans(store)) {
    const [tip] = listBranches(store, plan).values();
    if (tip && (await ancestry(store, tip)).at(-1) === root) return plan;
  }
  return undefined;
}
