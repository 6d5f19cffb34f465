import { describeError } from '../../../errors.ts';
import { readBlobs } from '../../../git/objects.ts';
import { blobId, type Entry, storeVersion } from '../../../vfs/changeset.ts';
import { hiddenRules } from '../../../vfs/hidden.ts';
import { layOver } from '../../../vfs/lay-over.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { look } from '../../../vfs/write/files.ts';
import type { Save } from '../../plans/open/folder.ts';
import type { Place } from '../../plans/place.ts';
import { namePaths, recordTurn } from '../../plans/record.ts';

const LABELS = { ours: 'plan', theirs: 'editor' };

/**
 * Merges saves into the branch as one turn, each from the version that it was made on. Gives those that the branch now
 * holds, and why each of the others cannot be pending.
 */
export async function recordSaves(
  place: Place,
  saves: readonly Save[],
): Promise<{ recorded: Save[]; refused: Map<Save, string> }> {
  const isHidden = hiddenRules(place.root);
  const recorded: Save[] = [];
  const refused = new Map<Save, string>();
  await recordTurn(place, 'edit', async ({ workspace }) => {
    const before = JSON.stringify([[...workspace.changes], workspace.conflicts]);
    const conflicts: string[] = [];
    // A deletion may be what makes room for another path.
    for (const save of saves.toSorted((a, b) => Number(!!a.version) - Number(!!b.version))) {
      const { path, version } = save;
      const why = isHidden(path) ? 'it is hidden from the model' : await obstacleTo(workspace, save);
      if (why || version === 'other') refused.set(save, why ?? 'it is too large');
      else {
        const change = { base: await storeBase(workspace, save), file: await storeVersion(workspace.blobs, version) };
        if (change.base || change.file)
          conflicts.push(...(await layOver(workspace, { changes: new Map([[path, change]]) }, LABELS)));
        recorded.push(save);
      }
    }
    if (conflicts.length > 0)
      place.user.notice(`Your save conflicts with other changes in ${namePaths(conflicts)}. Both versions are kept.`);
    if (JSON.stringify([[...workspace.changes], workspace.conflicts]) === before) return undefined;
    return { summary: `Edit ${namePaths(recorded.map(({ path }) => path).sort())} by hand` };
  });
  return { recorded, refused };
}

async function obstacleTo(workspace: Workspace, { path, version, isIgnored }: Save): Promise<string | undefined> {
  if (isIgnored && !workspace.changes.has(path)) return 'git ignores it';
  try {
    return (await workspace.entry(path)) || !version ? undefined : workspace.obstacle(path);
  } catch (error) {
    return describeError(error).replace(/\.$/, '');
  }
}

/**
 * Finds the version that a save was made on: in the store, in the project, or in its git history. Without it, the whole
 * of the save conflicts with what is there.
 */
async function storeBase({ root, blobs }: Workspace, { path, base }: Save): Promise<Entry | undefined> {
  if (!base) return undefined;
  const { oid } = base;
  const sources = [
    async () => blobs.read(oid),
    async () => [look(root, path)].find((found) => typeof found === 'object')?.bytes,
    async () => (await readBlobs(root, [oid])).get(oid),
  ];
  for (const read of sources) {
    const bytes = await read().catch(() => undefined);
    if (bytes && blobId(bytes) === oid) return { ...base, oid: await blobs.write(bytes) };
  }
  return undefined;
}
