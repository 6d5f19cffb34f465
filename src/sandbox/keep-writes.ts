import { dirname, join } from 'node:path';
import { LIMITS } from '../config/limits.ts';
import { describeError, PlankError } from '../errors.ts';
import { blobId, changeKind, type Entry, sameEntry, type Version } from '../vfs/changeset.ts';
import { readFromDisk, statOnDisk } from '../vfs/disk.ts';
import { mergeVersions } from '../vfs/merge.ts';
import type { Workspace } from '../vfs/workspace.ts';
import { lstat } from './files.ts';
import type { Written } from './options.ts';
import type { Scratch } from './scratch.ts';
import type { SortedWrites } from './sort-writes.ts';
import { versionId } from './times.ts';
import type { Writes } from './view.ts';

const RACED = 'changed in the project while the command ran';

/** Stores ignored output in the scratch layer, and gives the roots of what was written there. */
export function storeOutput(scratch: Scratch, writes: Writes, { output }: SortedWrites): string[] {
  scratch.discard(writes.removed);
  for (const { path, kind } of output) {
    if (kind === 'removed') scratch.removed.add(path);
    else scratch.add(writes.top, path, kind === 'directory');
  }
  scratch.settle(new Set(output.map(({ root }) => root)));
  return [...new Set(output.filter(({ kind }) => kind !== 'removed').map(({ root }) => root))].sort();
}

/** Finds which writes really change the workspace, deletions first, and notes the times that the command gave them. */
export function findChanges(
  workspace: Workspace,
  scratch: Scratch,
  top: string,
  { deleted, files }: SortedWrites,
  notes: string[],
): Written[] {
  const written: Written[] = [];
  for (const path of deleted) {
    written.push({ path, change: 'deleted' });
    scratch.shown.set(path, { size: 0, mtimeMs: 0 });
  }
  for (const path of files) {
    try {
      const file = entryOf(readFromDisk(top, path));
      const known = workspace.changes.get(path);
      const base = known ? known.file : entryOf(readFromDisk(workspace.root, path));
      const stat = lstat(join(top, path));
      if (!stat || sameEntry(base, file)) continue;
      written.push({ path, change: changeKind({ base, file }) });
      scratch.shown.set(path, { id: versionId(file), size: stat.size, mtimeMs: stat.mtimeMs });
    } catch (error) {
      if (!(error instanceof PlankError)) throw error;
      notes.push(`Not kept: ${error.message}`);
    }
  }
  return written;
}

/** Whether the changeset has room for these. If not, a note says so, since half of a command's work is of no use. */
export function hasRoom(workspace: Workspace, written: readonly Written[], notes: string[]): boolean {
  const total = workspace.changes.size + written.filter(({ path }) => !workspace.changes.has(path)).length;
  if (total <= LIMITS.changedFiles) return true;
  notes.push(
    `Nothing that the command wrote was kept: a changeset holds at most ${LIMITS.changedFiles.toLocaleString('en')} files. Add generated files to .gitignore.`,
  );
  return false;
}

/** Makes the writes pending. `startedMs` is the file system's time when the command started. */
export async function makePending(
  workspace: Workspace,
  top: string,
  written: readonly Written[],
  startedMs: number,
  notes: string[],
): Promise<void> {
  for (const { path, change } of written) {
    const version = change === 'deleted' ? undefined : readFromDisk(top, path);
    const changedMs = workspace.changes.has(path) ? 0 : (statOnDisk(workspace.root, path)?.ctimeMs ?? 0);
    try {
      if (changedMs <= startedMs) await workspace.write(path, version);
      else if (!(await keepBoth(workspace, path, version))) notes.push(`Not kept: ${path} ${RACED}.`);
      else if (workspace.conflicts.includes(path)) notes.push(`${path} ${RACED}. Conflict markers hold both versions.`);
    } catch (error) {
      if (!(error instanceof PlankError)) throw error;
      notes.push(`Not kept: ${describeError(error)}`);
    }
  }
}

/** Remembers the directories that would otherwise vanish before the next command. */
export function keepDirectories(workspace: Workspace, scratch: Scratch, { directories, deleted }: SortedWrites): void {
  const thinned = new Set(deleted.map(dirname));
  for (const path of directories) if (thinned.has(path) || !workspace.kind(path)) scratch.directories.add(path);
}

/** The version that both writers started from is gone, so they are merged as two new files would be. */
async function keepBoth(workspace: Workspace, path: string, theirs: Version | undefined): Promise<boolean> {
  const ours = await workspace.read(path);
  if (!ours || !theirs) return false;
  const { version, conflicted } = mergeVersions({ ours, theirs }, { ours: 'project', theirs: 'command' });
  if (conflicted && version?.bytes === theirs.bytes) return false;
  await workspace.write(path, version);
  if (conflicted) workspace.markConflict(path);
  return true;
}

function entryOf(version: Version | undefined): Entry | undefined {
  return version && { oid: blobId(version.bytes), mode: version.mode };
}
