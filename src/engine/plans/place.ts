import { resolve } from 'node:path';
import type { User } from '../../config/user.ts';
import { hint, operation, PlankError, unknownName } from '../../errors.ts';
import type { StoredTurn } from '../../store/format.ts';
import { readMoves } from '../../store/moves.ts';
import {
  type BranchName,
  isValidName,
  listBranches,
  listCheckpoints,
  listPlans,
  readCurrent,
  readHead,
  readNotes,
} from '../../store/plans.ts';
import { branchRef, readRef } from '../../store/refs.ts';
import type { Store } from '../../store/store.ts';
import { readTurn } from '../../store/turns.ts';
import { projectPath, realPath } from '../../vfs/disk.ts';
import { withinProject } from '../../vfs/paths.ts';

/** Where and for whom a command runs. */
export interface Invocation {
  /** The project's real path. */
  root: string;
  cwd: string;
  user: User;
  /** From `--plan` and `--branch`: act there without changing what is current. */
  asked: Partial<BranchName>;
  /** `false` keeps a move through history from touching or undoing what was applied. */
  snapshots?: boolean;
  /** The session whose current plan applies, if not that of this process. */
  session?: string;
}

export interface Project extends Invocation {
  store: Store;
}

/** The branch that a command acts on. */
export interface Place extends Project, BranchName {
  /** The ref whose lock the caller holds. */
  holding?: string;
}

/** The branch that was asked for, else the current one. `undefined` if no plan is current. */
export function findPlace(project: Project): Place | undefined {
  const { store, asked } = project;
  const current = readCurrent(store);
  const plan = asked.plan ?? current?.plan;
  const usual = plan === current?.plan ? current?.branch : leftOn(store, plan);
  const exists = (name: string, branch: string): boolean =>
    isValidName(name) && isValidName(branch) && readRef(store, branchRef(name, branch)) !== undefined;
  const wanted = asked.branch ?? usual;
  if (plan && wanted && exists(plan, wanted)) return { ...project, plan, branch: wanted };

  const branches = plan && isValidName(plan) ? [...listBranches(store, plan).keys()] : [];
  if (asked.plan !== undefined && branches.length === 0) throw unknownName('plan', asked.plan, listPlans(store));
  if (asked.branch !== undefined) throw unknownName('branch', asked.branch, branches);
  // A session whose branch was deleted must not act on another that it has not shown.
  if (!plan || branches.length === 0 || (store.session && asked.plan === undefined)) return undefined;
  const branch = [readNotes(store, plan).branch, 'main', ...branches].find((name) => name && exists(plan, name));
  return branch ? { ...project, plan, branch } : undefined;
}

/** The notes of the project's current plan do not have its branch. */
function leftOn(store: Store, plan: string | undefined): string | undefined {
  const head = store.session ? readHead(store) : undefined;
  return head?.plan === plan ? head?.branch : undefined;
}

/** Tells a session's user if a script or a new terminal would act on another plan. */
export function noticeOtherPlan({ store, asked, user }: Project): void {
  const other = store.session && asked.plan === undefined ? readHead(store)?.plan : undefined;
  if (other === undefined || other === readCurrent(store)?.plan) return;
  user.notice([`The plan ${other} became current elsewhere.`, hint`To go there: ${operation('switch')} ${other}`]);
}

export function requirePlace(project: Project): Place {
  const place = findPlace(project);
  if (place) return place;
  const where = project.store.session ? 'terminal' : 'project';
  throw new PlankError('failed', `This ${where} has no current plan.`, {
    next: hint`Start one with ${operation('tell')}, or see ${operation('plans')}.`,
  });
}

/** The project path that a word of the command line names, if it lies in the project. */
export function givenPath({ root, cwd }: Project, given: string): string | undefined {
  return projectPath(root, resolve(realPath(cwd), given)) ?? withinProject(root, realPath(resolve(cwd, given)));
}

/** The turn that has this name among a plan's branches or checkpoints. */
export function requireNamed(what: 'branch' | 'checkpoint', name: string, turns: Map<string, string>): string {
  const turn = turns.get(name);
  if (turn === undefined) throw unknownName(what, name, [...turns.keys()]);
  return turn;
}

export function tipId({ store, plan, branch }: Place): string {
  return readRef(store, branchRef(plan, branch)) ?? requireNamed('branch', branch, listBranches(store, plan));
}

export function readTip(place: Place): Promise<StoredTurn> {
  return readTurn(place.store, tipId(place));
}

/** The turns that a plan's branches and checkpoints name, and those that its moves left behind. */
export function allTips({ store, plan }: Place): Set<string> {
  const moved = readMoves(store, plan).flatMap(({ from, to, replaced }) => [from.turn, to.turn, replaced ?? to.turn]);
  return new Set([...listBranches(store, plan).values(), ...listCheckpoints(store, plan).values(), ...moved]);
}
