import { PlankError } from '../../errors.ts';
import { applyAt, type StoredTurn } from '../../store/format.ts';
import { readTurn } from '../../store/turns.ts';
import { type Changeset, invert } from '../../vfs/changeset.ts';
import { between } from '../../vfs/lay-over.ts';
import { Workspace } from '../../vfs/workspace.ts';
import type { Place } from '../plans/place.ts';
import { advance, holdBranch, namePaths, newRecord, openDraft, saveTurn } from '../plans/record.ts';
import { confirmPulled, confirmUndoing, layOrRefuse } from './take-back.ts';
import { writeProject } from './write.ts';

/** Takes the last apply out of the project and makes it pending again. The workspace looks as it did. */
export function unapply(target: Place): Promise<{ turn: StoredTurn; written: Changeset }> {
  return holdBranch(target, 'unapply', async (place) => {
    const { root, store } = place;
    const { tip, workspace, state } = await openDraft(place);
    const last = applyAt(tip);
    if (!last) throw new PlankError('failed', `Nothing has been applied on ${place.plan}/${place.branch}.`);
    const { applied = new Map(), record } = await readTurn(store, last);

    const undone = new Workspace(root, store.blobs);
    await layOrRefuse(undone, invert(applied), 'Undo your own edit there first.');
    const written = undone.changes;
    const conflicted = workspace.conflicts.filter((path) => written.has(path));
    if (conflicted.length > 0) {
      throw new PlankError('conflict', `${namePaths(conflicted)} has a conflict.`, {
        next: 'Run plank resolve first.',
      });
    }
    await confirmPulled(place, [last], written);
    await confirmUndoing(place, written);

    const { changes, conflicts } = workspace.pending();
    const summary = `Unapply ${namePaths([...applied.keys()].sort())}`;
    const turn = await saveTurn(place, {
      parent: tip.id,
      record: await newRecord(place, 'unapply', tip, { summary, onApply: record.onApply }),
      state: { ...state, undoing: state.undoing.filter((path) => !written.has(path)) },
      changes: await between(store.blobs, written, changes),
      conflicts,
      applied: written,
    });
    await writeProject(place, written, advance(place, turn));
    return { turn, written };
  });
}
