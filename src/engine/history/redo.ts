import { PlankError } from '../../errors.ts';
import { type Move, readMoves } from '../../store/moves.ts';
import { branchRef, type RefMove, readRef } from '../../store/refs.ts';
import { readTurn } from '../../store/turns.ts';
import { invert } from '../../vfs/changeset.ts';
import { Workspace } from '../../vfs/workspace.ts';
import { confirmUndoing, layOrRefuse } from '../apply/take-back.ts';
import type { Place } from '../plans/place.ts';
import { describeMove, type Moved, publishMove, SKIP_HINT } from './move.ts';
import { shortId } from './names.ts';

/** Reverses the last move that still stands: its branches, and what it wrote to the project. */
export async function redo(place: Place, { skipRevert = false } = {}): Promise<Moved> {
  const { root, store, plan } = place;
  const last = lastMove(place);
  const { from, to } = last;
  const workspace = new Workspace(root, store.blobs);
  if (last.wrote && place.snapshots && !skipRevert) {
    const { applied = new Map() } = await readTurn(store, last.wrote);
    await layOrRefuse(workspace, invert(applied), SKIP_HINT);
  }
  const written = workspace.changes;
  await confirmUndoing(place, written);

  const refs: RefMove[] = [{ ref: branchRef(plan, to.branch), from: to.turn, to: last.replaced }];
  const standing = readRef(store, branchRef(plan, from.branch));
  if (standing === undefined) refs.push({ ref: branchRef(plan, from.branch), to: from.turn });
  const turn = from.branch === to.branch ? from.turn : (standing ?? from.turn);
  const back = { command: 'redo', from: to, to: { branch: from.branch, turn }, replaced: standing, reverses: last.id };
  const move = await describeMove(place, written, back);
  await publishMove(place, move, refs, written);
  return { move, target: await readTurn(store, turn), written, deferred: [] };
}

function lastMove({ store, plan, asked }: Place): Move {
  const moves = readMoves(store, plan);
  const reversed = new Set(moves.map(({ reverses }) => reverses));
  const isHere = ({ from, to }: Move): boolean => !asked.branch || [from.branch, to.branch].includes(asked.branch);
  const last = moves.findLast((move) => !move.reverses && !reversed.has(move.id) && isHere(move));
  if (!last) throw new PlankError('failed', 'There is nothing to redo.');
  if (readRef(store, branchRef(plan, last.to.branch)) === last.to.turn) return last;
  throw new PlankError(
    'failed',
    `There is nothing to redo: ${last.to.branch} has moved on since the ${last.command}.`,
    {
      next: `Run plank branch ${shortId(last.from.turn)} to get back to where that started.`,
    },
  );
}
