import { join } from 'node:path';
import { LIMITS } from '../../config/limits.ts';
import { blobId, type Entry, LINK, loadVersion, type Version } from '../../vfs/changeset.ts';
import { readFromDisk, statOnDisk } from '../../vfs/disk.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { lstat, stamp } from '../files.ts';
import type { Scratch, Shown } from './scratch.ts';

/** A file that is laid over the project. */
export interface LaidFile extends Version {
  id: string;
  mtimeMs: number;
}

export const versionId = (entry: Entry | undefined): string | undefined => entry && `${entry.oid}:${entry.mode}`;

/**
 * The files to lay over the project, with times that keep build tools right: a file keeps its time while its content
 * stays, and is newer than all output once that changes. So a file whose change was taken back is laid over too, since
 * the project's own is older than what was built from the change. `isTakenBack` says that there is such a change.
 */
export async function filesToLay(
  workspace: Workspace,
  scratch: Scratch,
): Promise<{ files: Map<string, LaidFile>; isTakenBack: boolean }> {
  const files = new Map<string, LaidFile>();
  if (scratch.roots.size === 0) renew(scratch.shown);
  const now = Date.now();
  let isTakenBack = false;
  const lay = (path: string, id: string, version: Version, disk?: string): void => {
    const last = scratch.shown.get(path);
    const size = version.bytes.length;
    const own = disk ? undefined : lstat(join(workspace.root, path));
    const mtimeMs = last?.id === id ? last.mtimeMs : distinctTime(now, size, [last, own]);
    scratch.shown.set(path, { id, size, mtimeMs, disk });
    const permissions = version.permissions ?? (own?.isFile() ? sameAccess(own.mode, version) : undefined);
    files.set(path, { ...version, permissions, id, mtimeMs });
  };

  for (const [path, { file }] of [...workspace.changes]) {
    const version = await loadVersion(workspace.blobs, file);
    const last = scratch.shown.get(path);
    if (version) lay(path, versionId(file) ?? '', version);
    else scratch.shown.set(path, { size: 0, mtimeMs: now });
    if (version && last && last.id === undefined) isTakenBack = true;
  }

  for (const [path, last] of scratch.shown) {
    if (workspace.changes.has(path)) continue;
    const stat = statOnDisk(workspace.root, path);
    const isReadable = stat && (stat.isSymbolicLink() || (stat.isFile() && stat.size <= LIMITS.changedFileBytes));
    const version = isReadable ? readFromDisk(workspace.root, path) : undefined;
    const id = versionId(version && { oid: blobId(version.bytes), mode: version.mode });
    const isStale = last.disk ? last.disk === stamp(stat) : id !== last.id;
    isTakenBack ||= isStale && !last.disk;
    if (version && id && isStale && last.id && scratch.roots.size > 0) lay(path, id, version, stamp(stat));
    else scratch.shown.delete(path);
  }
  return { files, isTakenBack };
}

/** Makes every file newer than whatever the user has built in the project, and keeps their order. */
export function renew(shown: Map<string, Shown>): void {
  const times = [...new Set([...shown.values()].map(({ mtimeMs }) => mtimeMs))].sort((a, b) => b - a);
  const ranks = new Map(times.map((time, rank) => [time, rank]));
  const latest = Math.max(Date.now() - 1, times[0] ?? 0);
  for (const file of shown.values()) file.mtimeMs = latest - (ranks.get(file.mtimeMs) ?? 0) / 100;
}

/** Python trusts its compiled copy of a file that has the same size and whole second, so one of them must differ. */
export function distinctTime(
  now: number,
  size: number,
  others: ({ size: number; mtimeMs: number } | undefined)[],
): number {
  const seconds = others.map((other) => (other?.size === size ? Math.floor(other.mtimeMs / 1000) : 0));
  return Math.max(now, (Math.max(...seconds) + 1) * 1000 + 1);
}

/** The project's permissions, where the pending change leaves them as they are. */
export function sameAccess(mode: number, version: Version): number | undefined {
  return version.mode !== LINK && (mode & 0o100) === (Number.parseInt(version.mode, 8) & 0o100)
    ? mode & 0o777
    : undefined;
}
