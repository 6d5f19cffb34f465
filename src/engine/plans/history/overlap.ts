import { type Changeset, filterChanges } from '../../../vfs/changeset.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import type { Project } from '../place.ts';

/**
 * The paths at which two plans' pending changes conflict by lines, once renames are followed. Nothing is read unless they
 * share a path.
 */
export async function conflictsBetween({ root, store }: Project, a: Changeset, b: Changeset): Promise<string[]> {
  if (![...b.keys()].some((path) => a.has(path))) return [];
  // An edit to a file that only one of them touches can conflict with the project, but not with the other.
  const changes = filterChanges(b, (path) => a.has(path) || !b.get(path)?.base);
  const { mergeInto } = await import('../../../vfs/merge-into.ts');
  return mergeInto(new Workspace(root, store.blobs, a), { changes }, { ours: 'a', theirs: 'b' });
}
