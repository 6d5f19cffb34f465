import { PlankError } from '../../../errors.ts';
import { applyAt, type StoredTurn, type TurnRecord } from '../../../store/format.ts';
import { readTurn } from '../../../store/turns.ts';
import { type Changeset, type Conflict, sameEntry } from '../../../vfs/changeset.ts';
import { between } from '../../../vfs/lay-over.ts';
import { hasMarkers } from '../../../vfs/workspace.ts';
import type { Place } from '../place.ts';
import { advance, holdBranch, namePaths, newRecord, openDraft, saveTurn } from '../record.ts';
import { refuseUnresolved } from '../status.ts';
import { innerHeads } from './committed.ts';
import { confirmPulled, confirmUndoing, reverseOf } from './take-back.ts';
import { writeProject } from './write.ts';

/** Takes an apply, by default the last, out of the project and makes it pending again. The workspace looks as it did. */
export function unapply(
  target: Place,
  id?: string,
): Promise<{ turn: StoredTurn; written: Changeset; movedBack?: TurnRecord['landed'] }> {
  return holdBranch(target, 'unapply', async (place) => {
    const { root, store } = place;
    const { tip, workspace, state } = await openDraft(place);
    const applyId = id ?? applyAt(tip);
    if (!applyId) throw new PlankError('failed', `Nothing has been applied on ${place.plan}/${place.branch}.`);
    const apply = await readTurn(store, applyId);
    const { applied = new Map(), record } = apply;

    const written = await reverseOf(place, apply, 'Undo your own edit there first.');
    refuseUnresolved(workspace, written);
    await confirmPulled(place, [applyId], written);
    const lander = record.landed && (await import('./land.ts'));
    const isLanded = await lander?.isStillLanded(place, apply);
    if (!isLanded) await confirmUndoing(place, written, [applyId]);
    // The branch goes back first, so that whatever cuts this short leaves the files applied and the commits pending.
    const unlanded = isLanded ? await lander?.unland(place, tip, apply) : undefined;
    if (lander && !isLanded) place.user.notice('The git branch has moved since that apply, so it stays where it is.');
    const commits = unlanded?.commits ?? workspace.commits;

    // What is taken back is merged with the pending changes as they show here.
    for (const path of written.keys()) workspace.set(path, workspace.changes.get(path) ?? {});
    const { changes, conflicts, elsewhere } = workspace.pending();
    const summary = `Unapply ${namePaths([...applied.keys()].sort()) || 'the commits'}`;
    const reverse = { summary: `Undo: ${record.summary}`, undoes: applyId };
    const turn = await saveTurn(place, {
      parent: tip.id,
      // Applies form a chain, which only its last can leave. An earlier one is undone by an apply of its reverse.
      record: await (applyId === applyAt(tip)
        ? newRecord(place, 'unapply', tip, { summary, onApply: record.onApply })
        : newRecord(place, 'apply', tip, { ...reverse, innerHeads: await innerHeads(root, written) })),
      state: { ...state, undoing: state.undoing.filter((path) => !written.has(path)) },
      changes: await between(store.blobs, written, changes),
      conflicts: [...conflicts, ...(await markedAgain(place, apply, written))],
      elsewhere,
      commits: commits && { ...commits, written: undefined },
      applied: written,
    });
    await writeProject(place, written, advance(place, { ...turn, parent: unlanded?.id ?? tip.id }));
    return { turn, written, ...(unlanded && { movedBack: record.landed }) };
  });
}

/** The conflicts that an apply wrote as markers, and that still hold them. */
async function markedAgain({ store }: Place, apply: StoredTurn, undone: Changeset): Promise<Conflict[]> {
  const before = await readTurn(store, apply.parent ?? apply.id);
  const conflicted = new Set(before.conflicts.map(({ path }) => path));
  const marked: Conflict[] = [];
  for (const [path, { base: file }] of undone) {
    const wasMerged =
      conflicted.has(path) || !sameEntry(before.changes.get(path)?.file, apply.applied?.get(path)?.file);
    if (file && wasMerged && hasMarkers(await store.blobs.read(file.oid))) marked.push({ path, marked: true });
  }
  return marked;
}
