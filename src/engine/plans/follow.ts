// Pending changes follow the project through renames, and through visits to other git branches.
import { join } from 'node:path';
import { projectHead } from '../../git/head.ts';
import type { StoredTurn } from '../../store/format.ts';
import { type Change, filterChanges, type Pending } from '../../vfs/changeset.ts';
import { CLOCK_LAG_MS, lstatIfAny, statOnDisk } from '../../vfs/disk.ts';
import { branchOf, keepElsewhere } from '../../vfs/git-branches.ts';
import { openWorkspace } from '../../vfs/lay-over.ts';
import { ancestors } from '../../vfs/paths.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import type { Project } from './place.ts';

export interface Followed {
  workspace: Workspace;
  /** Old paths by their new ones. */
  renamed: Map<string, string>;
}

/** The project as it is now, seen through what a turn left pending. */
export async function followProject({ root, store }: Project, turn: StoredTurn): Promise<Followed> {
  const before = await projectHead(root);
  let pending: Pending = turn;
  let workspace = await openWorkspace(root, store.blobs, pending);
  const missing = filterChanges(turn.changes, (path) => hasLostItsFile(workspace, path, turn.changes.get(path)));
  const stranded = [...turn.changes].flatMap(([path, { base }]) =>
    !base && mayHaveLostItsDirectory(root, path, turn) ? path : [],
  );
  const renamed =
    missing.size + stranded.length > 0
      ? await (await import('./renamed.ts')).findRenamed(workspace, turn, missing, stranded)
      : new Map();
  if (renamed.size > 0) {
    pending = withRenames(turn, renamed);
    workspace = await openWorkspace(root, store.blobs, pending);
  }

  // The user may switch branches while the files are being read.
  const visited = [before, await projectHead(root)].map(branchOf);
  keepElsewhere(workspace, pending, branchOf(turn.record.head), visited);
  workspace.gitBranch = visited[0];
  const { commits } = turn;
  workspace.commits = commits?.written && commits.base !== before?.commit ? undefined : commits;
  return { workspace, renamed };
}

function hasLostItsFile(workspace: Workspace, path: string, { base, file }: Change = {}): boolean {
  if (!base || workspace.changes.get(path)?.base || workspace.unreadable.has(path)) return false;
  return (!file || workspace.isConflicted(path)) && !statOnDisk(workspace.root, path);
}

/** Whether a new file's directory is not there, and the one above has been changed since the turn, as a move would do. */
function mayHaveLostItsDirectory(root: string, path: string, { record }: StoredTurn): boolean {
  const absent = record.head && ancestors(path).find((directory) => !statOnDisk(root, directory));
  return Boolean(
    absent && Number(lstatIfAny(join(root, absent, '..'))?.mtimeMs) >= Date.parse(record.time) - CLOCK_LAG_MS,
  );
}

function withRenames({ changes, conflicts, elsewhere }: Pending, renamed: ReadonlyMap<string, string>): Pending {
  const targets = new Map([...renamed].map(([to, from]) => [from, to]));
  const moved = <T extends { path: string }>(item: T): T => ({ ...item, path: targets.get(item.path) ?? item.path });
  return {
    changes: new Map([...changes].map(([path, change]) => [targets.get(path) ?? path, change])),
    conflicts: conflicts.map(moved),
    elsewhere: elsewhere?.map(moved),
  };
}
