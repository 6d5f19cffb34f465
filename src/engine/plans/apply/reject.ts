import { PlankError } from '../../../errors.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { type Changeset, changesIn, loadVersion, sameEntry } from '../../../vfs/changeset.ts';
import { openWorkspace } from '../../../vfs/lay-over.ts';
import type { Place } from '../place.ts';
import { namePaths, recordTurn, tellModel } from '../record.ts';
import { changesAt } from '../status.ts';

export interface RejectOptions {
  /** From the command line. With none, all that is pending. */
  paths?: readonly string[];
  /** Drops the pending commits, and no file. */
  commits?: boolean;
  /** Gives what is to stay pending of these changes. Each keeps its base, and may hold only some of its hunks. */
  keep?(changes: Changeset): Promise<Changeset>;
}

/** Drops pending changes, as a turn, so that going back brings them back. The model is told. */
export async function rejectPending(
  place: Place,
  options: RejectOptions = {},
): Promise<{ turn?: StoredTurn; paths: string[]; commits: boolean }> {
  let paths: string[] = [];
  let commits = false;
  const turn = await recordTurn(place, 'reject', async ({ workspace, state }) => {
    const named: Changeset = options.commits
      ? new Map()
      : changesAt(place, workspace.pending().changes, options.paths ?? []);
    const shown = changesIn(workspace.changes, named);
    const kept: Changeset = (await options.keep?.(shown)) ?? new Map();
    const isUntouched = (path: string): boolean =>
      kept.has(path) && sameEntry(kept.get(path)?.file, shown.get(path)?.file);
    paths = [...(options.keep ? shown : named).keys()].filter((path) => !isUntouched(path)).sort();
    const isAll =
      kept.size === 0 && paths.length === workspace.pending().changes.size && (paths.length > 0 || !options.keep);
    const holdsRejected = async (): Promise<boolean> =>
      paths.length > 0 && (await import('./commit-guards.ts')).commitsHoldAny(place, workspace, paths);
    commits = workspace.commits !== undefined && (options.commits === true || isAll || (await holdsRejected()));
    if (commits) workspace.commits = undefined;
    if (paths.length === 0 && !commits) return undefined;

    const conflicts = new Set(workspace.conflicts);
    for (const path of paths) {
      const part = kept.get(path);
      if (part) await workspace.write(path, await loadVersion(workspace.blobs, part.file));
      else workspace.drop(path);
      delete state.seen[path];
    }
    // A deletion may have been what made room for a new file.
    const after = await openWorkspace(place.root, place.store.blobs, workspace.pending());
    const stranded = after.conflicts.filter((path) => !conflicts.has(path));
    if (stranded.length > 0) {
      throw new PlankError('usage', `${namePaths(stranded)} cannot stay pending without that.`, {
        next: 'Reject them together.',
      });
    }
    state.undoing = state.undoing.filter((path) => workspace.changes.has(path));
    const what = kept.size > 0 ? 'some of the changes' : 'the changes';
    const content = [
      ...(paths.length > 0
        ? [`The user rejected ${what} to ${namePaths(paths, 20)}. Read a file again before you edit it.`]
        : []),
      ...(commits ? ['The user dropped your git commits.'] : []),
    ].join(' ');
    return { summary: `Reject ${namePaths(paths) || 'the commits'}`, messages: tellModel(content) };
  });
  return { turn, paths, commits };
}
