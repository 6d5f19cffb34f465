import { type Hint, PlankError } from '../../../errors.ts';
import { applyAt, type StoredTurn } from '../../../store/format.ts';
import { wasAppliedElsewhere } from '../../../store/pulled.ts';
import { readTurn } from '../../../store/turns.ts';
import { type Changeset, invert } from '../../../vfs/changeset.ts';
import { layOver } from '../../../vfs/lay-over.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import { type Place, type Project, readTip } from '../place.ts';
import { namePaths } from '../record.ts';
import { undoneCommits } from './committed.ts';

/** Lays the undoing or redoing of an apply over a workspace, and refuses if that conflicts with the user's edits. */
export async function layOrRefuse(workspace: Workspace, changes: Changeset, next: Hint): Promise<void> {
  const conflicts = await layOver(workspace, { changes });
  if (conflicts.length === 0) return;
  const [unreadable] = workspace.unreadable.values();
  if (unreadable) throw new PlankError('failed', `Nothing was changed. ${unreadable}`);
  const reason = `${namePaths(conflicts)} changed on disk, in lines that Plank has to revert or apply again.`;
  throw new PlankError('conflict', `${reason} Nothing was changed.`, { next });
}

/** What takes a turn's writes out of the project as it is now. */
export async function reverseOf({ root, store }: Project, turn: StoredTurn, next: Hint): Promise<Changeset> {
  const workspace = new Workspace(root, store.blobs);
  await layOrRefuse(workspace, invert(turn.applied ?? new Map()), next);
  return workspace.changes;
}

/** Asks before writing what comes from `applies` that were pulled: the user has never agreed to either side of those. */
export async function confirmPulled(project: Project, applies: readonly string[], written: Changeset): Promise<void> {
  if (written.size === 0 || !applies.some((id) => wasAppliedElsewhere(project.store, id))) return;
  const paths = namePaths([...written.keys()].sort(), 20);
  const question = `This goes past an apply from a pulled plan, and writes its version of ${paths}. Change the files?`;
  if (!(await project.user.confirm(question))) throw new PlankError('failed', 'Nothing was changed.');
}

/**
 * Asks before changes are written that would undo an apply which the user has committed since. Without `applies`, any
 * that the project holds counts.
 */
export async function confirmUndoing(place: Place, written: Changeset, applies?: readonly string[]): Promise<void> {
  const { root, store, user } = place;
  if (applies ? applies.length === 0 : written.size === 0) return;
  const turns: StoredTurn[] = await Promise.all((applies ?? []).map((id) => readTurn(store, id)));
  for (const apply of turns.filter(({ record }) => record.landed))
    await (await import('./land.ts')).refuseCrossing(place, apply);
  for (let id = applies ? undefined : applyAt(await readTip(place)); id; id = turns.at(-1)?.record.onApply) {
    turns.push(await readTurn(store, id));
  }
  const committed = await undoneCommits(root, store.blobs, turns, written);
  if (committed.length === 0) return;
  const question = `This undoes work that you have committed, in ${namePaths(committed)}. Change the files anyway?`;
  if (!(await user.confirm(question))) throw new PlankError('failed', 'Nothing was changed.');
}
