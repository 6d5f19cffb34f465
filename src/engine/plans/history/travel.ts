import { listBranches, listCheckpoints } from '../../../store/plans.ts';
import { freeName, requireNewName } from '../create.ts';
import { type Place, requireNamed, tipId } from '../place.ts';
import { type Moved, type MoveRequest, moveHead } from './move.ts';
import { findTurn, isCount, nthPrompt } from './names.ts';

export interface RevertOptions {
  /** Write the undoing of crossed applies, where the command would leave it pending. */
  revert?: boolean;
  skipRevert?: boolean;
}

export interface BranchOptions extends RevertOptions {
  name?: string;
}

export function appliesFor(
  usual: MoveRequest['applies'],
  { revert, skipRevert }: RevertOptions,
): MoveRequest['applies'] {
  if (skipRevert) return 'skip';
  return revert ? 'all' : usual;
}

/** Takes the branch back to a turn, or to before its last prompts if `to` counts them. */
export async function rewind(place: Place, to = '1', options: RevertOptions = {}): Promise<Moved> {
  const turn = isCount(to) ? (await nthPrompt(place, -Number(to))).parent : await findTurn(place, to);
  return moveHead(place, { command: 'rewind', turn, branch: place.branch, applies: appliesFor('own', options) });
}

/** Takes the last prompt, and all that followed it, off the branch. */
export async function undo(place: Place, options: RevertOptions = {}): Promise<Moved> {
  const turn = (await nthPrompt(place, -1)).parent;
  return moveHead(place, { command: 'undo', turn, branch: place.branch, applies: appliesFor('own', options) });
}

/** Starts a branch at any turn, by default just before the last prompt. */
export async function branchAt(place: Place, at?: string, options: BranchOptions = {}): Promise<Moved> {
  const turn = at === undefined ? (await nthPrompt(place, -1)).parent : await findTurn(place, at);
  return branchOff(place, 'branch', turn, options);
}

/** Carries on in a copy of the branch. */
export async function clone(place: Place, name?: string): Promise<Moved> {
  return branchOff(place, 'clone', tipId(place), { name });
}

/** Starts a branch just before the n-th prompt, by default the last. */
export async function fork(place: Place, n = -1, options: BranchOptions = {}): Promise<Moved> {
  return branchOff(place, 'fork', (await nthPrompt(place, n)).parent, options);
}

/** Starts a branch at a turn and moves there. Without a name, it is named after the command. */
export function branchOff(place: Place, command: string, turn: string, options: BranchOptions = {}): Promise<Moved> {
  const [branches, marks] = [listBranches(place.store, place.plan), listCheckpoints(place.store, place.plan)];
  const branch = options.name ?? freeName(command, [...branches.keys(), ...marks.keys()]);
  requireNewName('branch', branch, branches.keys());
  requireNewName('checkpoint', branch, marks.keys());
  return moveHead(place, { command, turn, branch, applies: appliesFor('pending', options) });
}

export function checkout(place: Place, branch: string, options: RevertOptions = {}): Promise<Moved> {
  const turn = requireNamed('branch', branch, listBranches(place.store, place.plan));
  return moveHead(place, { command: 'checkout', turn, branch, applies: appliesFor('pending', options) });
}

/** Moves to a turn by the branch that ends there, or else on a new one. */
export function goTo(place: Place, turn: string, options: RevertOptions = {}): Promise<Moved> {
  const ending = [...listBranches(place.store, place.plan)].flatMap(([name, tip]) => (tip === turn ? [name] : []));
  const branch = ending.includes(place.branch) ? place.branch : ending[0];
  return branch === undefined ? branchOff(place, 'branch', turn, options) : checkout(place, branch, options);
}
