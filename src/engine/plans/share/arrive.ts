import type { Store } from '../../../store/store.ts';
import { shortId } from '../history/names.ts';
import { ancestry } from './layout.ts';

/** What becomes of a branch or a checkpoint that is carried to the other side. */
export interface Arrival {
  name: string;
  /** Its name there, which differs if the two sides have diverged. */
  as: string;
  turn: string;
  outcome: 'new' | 'advanced' | 'unchanged';
  /** Where `as` stood before it was advanced. */
  from?: string;
}

/**
 * Places branches among those that are `there`, so that none is ever moved back or aside. A diverged one is named after
 * its first own turn, and so finds the same name when it comes again.
 */
export async function placeBranches(
  store: Store,
  coming: ReadonlyMap<string, string>,
  there: ReadonlyMap<string, string>,
): Promise<Arrival[]> {
  const tips = new Map(there);
  async function place(name: string, as: string, turn: string): Promise<Arrival> {
    const existing = tips.get(as);
    if (existing === undefined) return { name, as, turn, outcome: 'new' };
    const theirs = new Set(await ancestry(store, existing));
    if (theirs.has(turn)) return { name, as, turn, outcome: 'unchanged' };
    const ours = await ancestry(store, turn);
    if (ours.includes(existing)) return { name, as, turn, outcome: 'advanced', from: existing };
    return place(name, apart(name, ours.findLast((id) => !theirs.has(id)) ?? turn, as), turn);
  }

  const arrivals: Arrival[] = [];
  for (const [name, turn] of coming) {
    // A diverged branch that comes back to where it started is that branch again.
    const [, stem = '', first = ''] = name.match(/^(.+)-([0-9a-f]{8})$/) ?? [];
    const home = tips.has(name) ? undefined : tips.get(stem);
    const isHome = home !== undefined && (await ancestry(store, home)).some((id) => id.startsWith(first));
    const arrival = await place(name, isHome ? stem : name, turn);
    if (arrival.outcome !== 'unchanged') tips.set(arrival.as, turn);
    arrivals.push(arrival);
  }
  return arrivals;
}

/** A checkpoint never moves: one that marks another turn there arrives under a longer name. */
export function placeCheckpoints(coming: ReadonlyMap<string, string>, there: ReadonlyMap<string, string>): Arrival[] {
  return [...coming].map(([name, turn]) => {
    const as = (there.get(name) ?? turn) === turn ? name : apart(name, turn);
    return { name, as, turn, outcome: there.has(as) ? 'unchanged' : 'new' };
  });
}

/** A name that `id` sets apart from its namesake, and from the name that was `tried` already. */
export function apart(name: string, id: string, tried?: string): string {
  const longer = `${name.slice(0, 54)}-${shortId(id)}`;
  return longer === tried ? `${name.slice(0, 22)}-${id}` : longer;
}
