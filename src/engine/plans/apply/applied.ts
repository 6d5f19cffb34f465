import { PlankError } from '../../../errors.ts';
import { projectHead } from '../../../git/head.ts';
import { applyAt, type StoredTurn } from '../../../store/format.ts';
import { wasAppliedElsewhere } from '../../../store/pulled.ts';
import { readTurn } from '../../../store/turns.ts';
import { type Changeset, filterChanges } from '../../../vfs/changeset.ts';
import { compose, openWorkspace } from '../../../vfs/lay-over.ts';
import type { Place } from '../place.ts';
import { namePaths } from '../record.ts';
import { checkCanCommit, commitChanges, NothingToCommit } from './commit.ts';
import { commitMessage, type MessageOptions } from './message.ts';

/** What the latest applies wrote and the project still holds, as far back as git's HEAD is the same and they are `wanted`. */
export async function appliedLately(
  { root, store }: Place,
  tip: StoredTurn,
  isWanted: (apply: StoredTurn) => boolean = () => true,
): Promise<{ changes: Changeset; before?: string }> {
  const head = await projectHead(root);
  const applies: StoredTurn[] = [];
  for (let id = head && applyAt(tip); id && !wasAppliedElsewhere(store, id); id = applies[0]?.record.onApply) {
    const apply = await readTurn(store, id);
    if (apply.record.head?.commit !== head?.commit || !isWanted(apply)) break;
    applies.unshift(apply);
  }
  const all = await compose(
    store.blobs,
    applies.map(({ applied = new Map() }) => applied),
  );
  const { changes: missing } = await openWorkspace(root, store.blobs, { changes: all, conflicts: [] });
  return { changes: filterChanges(all, (path) => !missing.has(path)), before: applies[0]?.parent };
}

/** Offers to commit what the branch has applied since git's HEAD last moved. */
export async function commitApplied(
  place: Place,
  tip: StoredTurn,
  options: MessageOptions,
): Promise<{ commit?: string }> {
  const { root, store, user } = place;
  const { changes, before = tip.id } = await appliedLately(place, tip);
  if (changes.size === 0) return {};
  try {
    await checkCanCommit(root, store.blobs, changes);
  } catch (error) {
    if (error instanceof NothingToCommit) return {};
    throw error;
  }
  const question = `Nothing is pending. Commit what was applied earlier, in ${namePaths([...changes.keys()].sort(), 10)}?`;
  if (!(await user.confirm(question))) throw new PlankError('failed', 'Nothing was committed.');
  const asked = await readTurn(store, before);
  return { commit: await commitChanges(place, changes, (await commitMessage(place, asked, changes, options)).text) };
}
