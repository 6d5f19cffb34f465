import { applyAt, type StoredTurn } from '../../../store/format.ts';
import type { Store } from '../../../store/store.ts';
import { readHeader, readTurn } from '../../../store/turns.ts';
import { type Changeset, invert } from '../../../vfs/changeset.ts';
import { between, compose } from '../../../vfs/lay-over.ts';
import { followProject } from '../follow.ts';
import type { Place, Project } from '../place.ts';
import { askedOf } from '../record.ts';

/** An apply that is taken back or put back on the way from one turn to another. */
export interface Crossing {
  apply: string;
  back: boolean;
  changes: Changeset;
  /** The latest apply that the project holds afterwards. */
  leaves: string | undefined;
}

/** The way between two applies, in order. Applies form a tree of their own, whose root is `undefined`. */
export async function crossings(store: Store, from: string | undefined, to: string | undefined): Promise<Crossing[]> {
  const [onLeft, onRight] = [new Set(from ? [from] : []), new Set(to ? [to] : [])];
  // Both sides climb in turn, so that the cost follows the distance and not the length of the history.
  let [a, b] = [from, to];
  while ((a || b) && !(a && onRight.has(a)) && !(b && onLeft.has(b))) {
    a = a && (await readHeader(store, a)).record.onApply;
    b = b && (await readHeader(store, b)).record.onApply;
    if (a) onLeft.add(a);
    if (b) onRight.add(b);
  }
  const below = (chain: Set<string>, other: Set<string>): string[] => {
    const shared = [...chain].findIndex((id) => other.has(id));
    return [...chain].slice(0, shared === -1 ? undefined : shared);
  };
  const cross = async (apply: string, back: boolean): Promise<Crossing> => {
    const { applied = new Map(), record } = await readTurn(store, apply);
    const leaves = back ? record.onApply : apply;
    return { apply, back, changes: back ? invert(applied) : applied, leaves };
  };
  return Promise.all([
    ...below(onLeft, onRight).map((apply) => cross(apply, true)),
    ...below(onRight, onLeft)
      .reverse()
      .map((apply) => cross(apply, false)),
  ]);
}

/** What turns one turn's workspace into another's, whatever was applied between them. The user's own edits are left out. */
export async function compareTurns(store: Store, from: StoredTurn, to: StoredTurn): Promise<Changeset> {
  const applies = await crossings(store, applyAt(from), applyAt(to));
  return compose(store.blobs, [invert(from.changes), ...applies.map(({ changes }) => changes), to.changes]);
}

/** Two plans share no history, and the project holds the applies of both. So each is laid over it as it is now. */
export async function compareAcrossPlans(project: Project, from: StoredTurn, to: StoredTurn): Promise<Changeset> {
  const [before, after] = [await followProject(project, from), await followProject(project, to)];
  return between(project.store.blobs, before.workspace.changes, after.workspace.changes);
}

/** What a turn itself changed in the workspace. */
export async function ownChanges(store: Store, turn: StoredTurn): Promise<Changeset> {
  return turn.parent ? compareTurns(store, await readTurn(store, turn.parent), turn) : turn.changes;
}

/** What a turn did: to the project if it wrote there, and else to the workspace. */
export async function workOf(store: Store, turn: StoredTurn): Promise<Changeset> {
  return turn.applied ?? ownChanges(store, turn);
}

/** One turn, with the prompt that it answers and what it did. */
export async function inspectTurn(
  place: Place,
  id: string,
): Promise<{ turn: StoredTurn; prompt: string; work: Changeset }> {
  const turn = await readTurn(place.store, id);
  return { turn, prompt: await askedOf(place, turn), work: await workOf(place.store, turn) };
}
