import { PlankError } from '../../../errors.ts';
import { listBranches, listCheckpoints } from '../../../store/plans.ts';
import { publish } from '../../../store/publish.ts';
import { checkpointRef } from '../../../store/refs.ts';
import { readHeader } from '../../../store/turns.ts';
import { requireNewName } from '../create.ts';
import { type Place, requireNamed, tipId } from '../place.ts';
import { type Moved, moveHead } from './move.ts';
import { findTurn, shortId } from './names.ts';
import { appliesFor, type RevertOptions } from './travel.ts';

export const BEFORE_ROLLBACK = 'pre-rollback';

export interface Checkpoint {
  name: string;
  turn: string;
  /** Of its turn. */
  summary: string;
  time: string;
}

/** In the order of their turns. */
export async function summarizeCheckpoints({ store, plan }: Place): Promise<Checkpoint[]> {
  const checkpoints: Checkpoint[] = [];
  for (const [name, turn] of listCheckpoints(store, plan)) {
    const { summary, time } = (await readHeader(store, turn)).record;
    checkpoints.push({ name, turn, summary, time });
  }
  return checkpoints.sort((a, b) => a.time.localeCompare(b.time));
}

/** Marks a turn, by default the last, and gives its id. Moving a checkpoint that exists asks first. */
export async function markCheckpoint(place: Place, name: string, at?: string): Promise<string> {
  const { store, plan, user } = place;
  const checkpoints = listCheckpoints(store, plan);
  const from = checkpoints.get(name);
  const to = at === undefined ? tipId(place) : await findTurn(place, at);
  if (from === undefined) {
    // A name must lead to one turn, whichever kind it is.
    requireNewName('checkpoint', name, checkpoints.keys());
    requireNewName('branch', name, listBranches(store, plan).keys());
  } else if (from !== to && !(await user.confirm(`The checkpoint ${name} marks ${shortId(from)}. Move it?`))) {
    throw new PlankError('failed', 'Nothing was changed.');
  }
  await publish(store, { reason: 'checkpoint', refs: [{ ref: checkpointRef(plan, name), from, to }] });
  return to;
}

/** Removes a mark, and gives the turn that it was on. */
export async function deleteCheckpoint(place: Place, name: string): Promise<string> {
  const from = requireNamed('checkpoint', name, listCheckpoints(place.store, place.plan));
  await publish(place.store, { reason: 'delete checkpoint', refs: [{ ref: checkpointRef(place.plan, name), from }] });
  return from;
}

/** Takes the branch and the project back to a checkpoint, and marks where the branch was. */
export function rollback(place: Place, name: string, options: RevertOptions = {}): Promise<Moved> {
  const { store, plan, branch } = place;
  const checkpoints = listCheckpoints(store, plan);
  const turn = requireNamed('checkpoint', name, checkpoints);
  const from = checkpoints.get(BEFORE_ROLLBACK);
  const refs = [{ ref: checkpointRef(plan, BEFORE_ROLLBACK), from, to: tipId(place) }];
  return moveHead(place, { command: 'rollback', turn, branch, applies: appliesFor('exact', options), refs });
}
