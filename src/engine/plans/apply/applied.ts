import { PlankError } from '../../../errors.ts';
import { projectHead } from '../../../git/head.ts';
import { applyAt, type StoredTurn } from '../../../store/format.ts';
import { wasAppliedElsewhere } from '../../../store/pulled.ts';
import { readTurn } from '../../../store/turns.ts';
import { filterChanges } from '../../../vfs/changeset.ts';
import { compose, openWorkspace } from '../../../vfs/lay-over.ts';
import type { Place } from '../place.ts';
import { namePaths } from '../record.ts';
import { checkCanCommit, commitChanges, NothingToCommit } from './commit.ts';
import { commitMessage, type MessageOptions } from './message.ts';

/** Offers to commit what the branch has applied since git's HEAD last moved. */
export async function commitApplied(
  place: Place,
  tip: StoredTurn,
  options: MessageOptions,
): Promise<{ commit?: string }> {
  const { root, store, user } = place;
  const head = await projectHead(root);
  const applies: StoredTurn[] = [];
  for (let id = head && applyAt(tip); id && !wasAppliedElsewhere(store, id); id = applies[0]?.record.onApply) {
    const apply = await readTurn(store, id);
    if (apply.record.head?.commit !== head?.commit) break;
    applies.unshift(apply);
  }
  const all = await compose(
    store.blobs,
    applies.map(({ applied = new Map() }) => applied),
  );
  // What the user has taken out of the project since is no longer meant.
  const { changes: missing } = await openWorkspace(root, store.blobs, { changes: all, conflicts: [] });
  const changes = filterChanges(all, (path) => !missing.has(path));
  if (changes.size === 0) return {};
  try {
    await checkCanCommit(root, store.blobs, changes);
  } catch (error) {
    if (error instanceof NothingToCommit) return {};
    throw error;
  }
  const question = `Nothing is pending. Commit what was applied earlier, in ${namePaths([...changes.keys()].sort(), 10)}?`;
  if (!(await user.confirm(question))) throw new PlankError('failed', 'Nothing was committed.');
  const before = await readTurn(store, applies[0]?.parent ?? tip.id);
  return { commit: await commitChanges(place, changes, (await commitMessage(place, before, changes, options)).text) };
}
