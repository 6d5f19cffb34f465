import { type Change, type ChangeKind, type Changeset, changeKind } from '../vfs/changeset.ts';

/** A change as a reader sees it. With `from`, the file was renamed, and `base` is its version under that path. */
export interface ShownChange extends Change {
  from?: string;
}

export type ShownKind = ChangeKind | 'renamed';

export function shownKind(change: ShownChange): ShownKind {
  return change.from === undefined ? changeKind(change) : 'renamed';
}

/** The changes with each rename's deletion and addition as one. */
export function joinRenames(changes: Changeset, renames: ReadonlyMap<string, string>): Map<string, ShownChange> {
  const joined = new Map<string, ShownChange>(changes);
  for (const [to, from] of renames) {
    joined.set(to, { from, base: changes.get(from)?.base, file: changes.get(to)?.file });
    joined.delete(from);
  }
  return joined;
}
