import { hint, operation, PlankError } from '../../../errors.ts';
import { applyAt } from '../../../store/format.ts';
import { type Move, readMoves } from '../../../store/moves.ts';
import { branchRef, type RefMove, readRef } from '../../../store/refs.ts';
import { readHeader, readTurn } from '../../../store/turns.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { reverseOf } from '../apply/take-back.ts';
import type { Place } from '../place.ts';
import { crossings } from './compare.ts';
import {
  confirmCrossing,
  describeMove,
  type Moved,
  moveHead,
  publishMove,
  reversalOf,
  SKIP_HINT,
  usesSnapshots,
} from './move.ts';
import { describePosition, shortId } from './names.ts';
import { appliesFor, type RevertOptions } from './travel.ts';

/** Reverses the last move that still stands: its branches, and what it wrote to the project. */
export async function redo(place: Place, options: RevertOptions = {}): Promise<Moved> {
  const { store, plan } = place;
  const last = lastMove(place);
  const { from, to, aside, id: reverses } = last;
  const existing = readRef(store, branchRef(plan, from.branch));
  const turn = from.branch === to.branch ? from.turn : (existing ?? from.turn);
  if (readRef(store, branchRef(plan, to.branch)) !== to.turn) {
    if (last.command !== 'retry' || aside) throw movedOn(last);
    // The new attempt stays on its branch.
    const applies = appliesFor(last.wrote ? 'exact' : 'pending', options);
    return moveHead(place, { command: 'redo', turn, branch: from.branch, applies, reverses });
  }

  const written = usesSnapshots(place) && !options.skipRevert ? await takeBack(place, last) : new Map();
  const refs: RefMove[] = [{ ref: branchRef(plan, to.branch), from: to.turn, to: last.replaced }];
  if (existing === undefined) refs.push({ ref: branchRef(plan, from.branch), to: from.turn });
  const back = { command: 'redo', from: to, to: { branch: from.branch, turn }, replaced: existing, aside, reverses };
  const move = await describeMove(place, written, back);
  await publishMove(place, move, refs, written);
  const [target, position] = await Promise.all([readTurn(store, turn), describePosition(place, turn)]);
  return { move, target, position, reversal: reversalOf(place, move), written, deferred: [] };
}

/** What takes a move's writes out of the project as it is now. */
async function takeBack(place: Place, { wrote, from, to }: Move): Promise<Changeset> {
  const { store } = place;
  if (!wrote) return new Map();
  const written = await reverseOf(place, await readTurn(store, wrote), SKIP_HINT);
  const [here, there] = await Promise.all([readHeader(store, to.turn), readHeader(store, from.turn)]);
  await confirmCrossing(place, await crossings(store, applyAt(here), applyAt(there)), written);
  return written;
}

function lastMove({ store, plan, asked }: Place): Move {
  const moves = readMoves(store, plan);
  const reversed = new Set(moves.map(({ reverses }) => reverses));
  const isHere = ({ from, to }: Move): boolean => !asked.branch || [from.branch, to.branch].includes(asked.branch);
  const last = moves.findLast((move) => !move.reverses && !reversed.has(move.id) && isHere(move));
  if (!last) throw new PlankError('failed', 'There is nothing to redo.');
  return last;
}

function movedOn({ command, from, to }: Move): PlankError {
  return new PlankError('failed', `There is nothing to redo: ${to.branch} has changed since the ${command}.`, {
    next: hint`Run ${operation('branch')} ${shortId(from.turn)} to return to where you were before it.`,
  });
}
