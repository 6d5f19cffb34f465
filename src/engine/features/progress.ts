import { type Changeset, changesIn } from '../../vfs/changeset.ts';
import { between } from '../../vfs/lay-over.ts';
import { diffStats } from '../../vfs/patch.ts';
import type { TurnPart } from '../agent/turn.ts';

/** Reports each file that a call changed, with its lines against the start of the turn. */
export function progressPart(): TurnPart {
  return {
    async aroundCall({ id, tool }, { workspace, before, emit }, run) {
      if (tool.effect === 'reads') return run();
      const earlier = new Map(workspace.changes);
      const result = await run();
      const paths = new Set([...earlier.keys(), ...workspace.changes.keys()]);
      for (const path of paths) if (earlier.get(path) === workspace.changes.get(path)) paths.delete(path);
      const touched = (changes: Changeset): Changeset => changesIn(changes, paths);
      const edits = await between(workspace.blobs, touched(before), touched(workspace.changes));
      const stats = new Map((await diffStats(edits, workspace.blobs)).map((stat) => [stat.path, stat]));
      const own = await between(workspace.blobs, touched(earlier), touched(workspace.changes));
      for (const path of paths) {
        const { base, file } = own.get(path) ?? {};
        const stat = { path, added: 0, removed: 0, binary: false, ...stats.get(path) };
        emit({ type: 'file.changed', ...stat, call: id, before: base?.oid, after: file?.oid });
      }
      return result;
    },
  };
}
