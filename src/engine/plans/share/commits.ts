// A pending commit can hold versions of files, and messages, that no turn's changes have.
import { describeError, PlankError } from '../../../errors.ts';
import { diffTrees, readCommits } from '../../../git/history.ts';
import { packedObjects, withObjects } from '../../../git/pending.ts';
import type { StoredTurn } from '../../../store/format.ts';
import type { Change } from '../../../vfs/changeset.ts';
import { asChangeset } from '../apply/commit-guards.ts';
import { shortId } from '../history/names.ts';
import type { Place } from '../place.ts';

/** What the packs of some turns hold. */
export interface Packed {
  /** Each commit's whole text. */
  commits: { text: string; where: string }[];
  /** The versions of files, as changes from the commit before. They can be read from the store's blobs, and are not saved there. */
  files: { path: string; change: Change; commit?: string }[];
}

export async function readPacked(
  { root, store }: Place,
  turns: readonly StoredTurn[],
  unsent: ReadonlySet<string>,
): Promise<Packed> {
  const packed: Packed = { commits: [], files: [] };
  const seen = new Set<string>();
  const seenPacks = new Set<string>();
  // A later turn's packs often include an earlier one's.
  for (const { id, commits } of [...turns].reverse()) {
    if (!commits?.packs.some((oid) => unsent.has(oid) && !seenPacks.has(oid))) continue;
    for (const oid of commits.packs) seenPacks.add(oid);
    await withObjects(root, await Promise.all(commits.packs.map(store.blobs.read)), async (repository) => {
      const objects = [...(await packedObjects(repository))].filter(([oid]) => !seen.has(oid));
      const fresh = new Map(objects);
      for (const [oid] of objects) seen.add(oid);
      for (const commit of await readCommits(
        repository,
        objects.flatMap(([oid, type]) => (type === 'commit' ? oid : [])),
      )) {
        packed.commits.push({ text: commit.bytes.toString(), where: `the pending commit ${shortId(commit.id)}` });
        const changes = await diffTrees(repository, commit.parents[0], commit.id);
        const sent = changes.filter(({ after }) => after && fresh.has(after.oid));
        for (const [path, change] of await asChangeset(repository, sent, store.blobs))
          packed.files.push({ path, change, commit: commits.base });
      }
    }).catch((cause: unknown) => {
      if (!(cause instanceof PlankError)) throw cause;
      throw new PlankError(
        'failed',
        `Nothing was sent, since turn ${shortId(id)} cannot be checked. ${describeError(cause)}`,
      );
    });
  }
  return packed;
}
