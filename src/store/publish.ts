import { withLock } from './locks.ts';
import { logMove, type Move } from './moves.ts';
import { type BranchName, readCurrent, writeCurrent, writeNotes } from './plans.ts';
import { keepReachable, moveRefs, type RefMove } from './refs.ts';
import type { Store } from './store.ts';

/** All that one command changes in the store's refs. It is plain data, and publishing it twice does no harm. */
export interface Publication {
  reason: string;
  refs: RefMove[];
  /** The branch to make current. */
  current?: BranchName;
  /** The branch that its plan is to be on, whether or not that plan is current. */
  onto?: BranchName;
  move?: { plan: string } & Move;
}

/** Makes the written objects durable, and only then lets refs name them. */
export async function publish(store: Store, { reason, refs, current, onto, move }: Publication): Promise<void> {
  await store.objects.flush();
  await withLock(store.stateDir, 'moving refs', () => {
    moveRefs(store, refs, reason);
    if (move) {
      const { plan, ...rest } = move;
      if (move.wrote) keepReachable(store, move.wrote, `${reason} wrote to the project`);
      logMove(store, plan, rest);
    }
    const left = readCurrent(store);
    if (onto && onto.plan === left?.plan) writeCurrent(store, onto);
    else if (onto) writeNotes(store, onto.plan, { branch: onto.branch });
    if (current) {
      if (left && left.plan !== current.plan) writeNotes(store, left.plan, { branch: left.branch });
      writeCurrent(store, current);
    }
  });
}
