import { join } from 'node:path';
import { PlankError } from '../../../errors.ts';
import type { Edit } from '../../../render/file-diff.ts';
import type { ShownChange } from '../../../render/renames.ts';
import { type Change, type Changeset, sameChange } from '../../../vfs/changeset.ts';
import { applyPending } from '../../plans/apply/apply.ts';
import { rejectPending } from '../../plans/apply/reject.ts';
import type { Place } from '../../plans/place.ts';
import { type Divided, divideChanges } from './selection.ts';

export type Verdict = 'apply' | 'reject';

/** A file's change as it was shown, and the edits that were chosen from it. With no `edits`, all of it. */
export interface Part {
  path: string;
  versions: ShownChange;
  edits?: Edit[];
}

export interface Settled {
  /** The turn that records the verdict. */
  turn?: string;
  /** What is still pending of each file that was taken in part. */
  left: [path: string, versions: Change][];
}

/** Applies or rejects what the user saw. If any of it has changed since, nothing is done. */
export async function settleParts(place: Place, verdict: Verdict, shown: readonly Part[]): Promise<Settled> {
  const parts = shown.flatMap(withoutRename);
  const paths = parts.map(({ path }) => join(place.root, path));
  const left: Settled['left'] = [];
  const divide = async (changes: Changeset): Promise<Divided> => {
    for (const { path, versions } of parts) requireAsShown(path, versions, changes);
    const selection = new Map(parts.map(({ path, edits }) => [path, edits ?? ('whole' as const)]));
    const { chosen, others } = await divideChanges(changes, selection, place.store.blobs);
    for (const { path, versions } of parts.filter(({ edits }) => edits)) {
      const moved = verdict === 'apply' ? { base: chosen.get(path)?.file } : { file: others.get(path)?.file };
      left.push([path, { ...versions, ...moved }]);
    }
    return { chosen, others };
  };
  const { turn } = await (verdict === 'apply'
    ? applyPending(place, { paths, choose: async (changes) => (await divide(changes)).chosen })
    : rejectPending(place, { paths, keep: async (changes) => (await divide(changes)).others }));
  return { turn: turn?.id, left };
}

export function requireAsShown(path: string, versions: Change, changes: Changeset): void {
  if (sameChange(versions, changes.get(path))) return;
  throw new PlankError('conflict', `${path} has changed since it was shown, so nothing was done.`, {
    next: 'Look at it again.',
  });
}

/** A rename is stored as a deletion and an addition, which are settled together. */
function withoutRename(part: Part): Part[] {
  const { from, base, file } = part.versions;
  if (from === undefined) return [part];
  return [
    { path: from, versions: { base } },
    { ...part, versions: { file } },
  ];
}
