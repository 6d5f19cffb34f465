import { createHash } from 'node:crypto';
import type { PendingCommits } from '../git/repository.ts';

export const FILE = '100644';
export const EXECUTABLE = '100755';
export const LINK = '120000';
export type Mode = typeof FILE | typeof EXECUTABLE | typeof LINK;

/** One version of a file, named by its git blob. A link's blob holds its target. */
export interface Entry {
  oid: string;
  mode: Mode;
  /** Permission bits that git's modes cannot hold, such as 0o600. They matter only when the file is made anew. */
  permissions?: number;
  /** Likewise for the directories above the file, by their paths, where they are not 0o755. */
  directories?: Record<string, number>;
}

/** One version of a file, with its content. */
export interface Version extends Omit<Entry, 'oid'> {
  bytes: Buffer;
}

/** `base` is absent for a new file, and `file` for a deletion. */
export interface Change {
  base?: Entry;
  file?: Entry;
}

/** Changes by path. A path is relative to the project, with `/` between its parts. */
export type Changeset = ReadonlyMap<string, Change>;

/** One side of a merge: a version, and what it was made from. The first side has no base, since the others are laid over it. */
export interface Side<T> {
  label: string;
  base?: T;
  file?: T;
}

/**
 * A `marked` conflict lies between pending versions, which are its `sides`. The last of them is the pending file. Without
 * `sides`, that file's own text holds markers. Any other conflict lies between a pending change and the user's own edit,
 * and is worked out afresh from the project.
 */
export interface Conflict {
  path: string;
  marked: boolean;
  sides?: readonly Side<Entry>[];
}

/** What a turn stores for a path in place of what the workspace shows there. */
export interface StoredConflict extends Omit<Conflict, 'path'> {
  change?: Change;
}

/** A conflict in a workspace. Its `sides` include the project's present version, if that takes part. */
export interface OpenConflict {
  sides?: readonly Side<Entry>[];
  stored: StoredConflict;
}

/** How the two sides are named when a pending change meets the user's own edit. */
export const AGAINST_PROJECT = { ours: 'project', theirs: 'plan' };

/** What is pending at a turn. */
export interface Pending {
  changes: Changeset;
  conflicts: readonly Conflict[];
  /** The changes that are kept as they were made on a git branch, while the project is on another. */
  elsewhere?: readonly { path: string; gitBranch: string }[];
  commits?: PendingCommits;
}

/** Where the contents of entries are kept. */
export interface Blobs {
  /** Rejects, naming the blob, if it is missing or damaged. */
  read(oid: string): Promise<Buffer>;
  write(bytes: Buffer): Promise<string>;
}

export type ChangeKind = 'added' | 'modified' | 'deleted';

export function changeKind({ base, file }: Change): ChangeKind {
  if (!base) return 'added';
  return file ? 'modified' : 'deleted';
}

export function listChanges(changes: Changeset): { path: string; change: ChangeKind }[] {
  return sortedChanges(changes).map(([path, change]) => ({ path, change: changeKind(change) }));
}

export function sortedChanges(changes: Changeset): [string, Change][] {
  return [...changes].sort(([a], [b]) => (a < b ? -1 : 1));
}

export function filterChanges(changes: Changeset, keep: (path: string) => boolean): Changeset {
  return new Map([...changes].filter(([path]) => keep(path)));
}

/** The changes at these paths. */
export function changesIn(changes: Changeset, paths: { has(path: string): boolean }): Changeset {
  return filterChanges(changes, (path) => paths.has(path));
}

/** The order in which to make changes: a deletion may be what makes room for another path. */
export function deletionsFirst(changes: Changeset): [string, Change][] {
  return [...changes].sort(([, a], [, b]) => Number(Boolean(a.file)) - Number(Boolean(b.file)));
}

export function invert(changes: Changeset): Changeset {
  return new Map([...changes].map(([path, { base, file }]) => [path, { base: file, file: base }]));
}

export function sameEntry<T extends { oid: string; mode: string }>(a: T | undefined, b: T | undefined): boolean {
  return a?.oid === b?.oid && a?.mode === b?.mode;
}

export function sameChange(a: Change, b: Change | undefined): boolean {
  return b !== undefined && sameEntry(a.base, b.base) && sameEntry(a.file, b.file);
}

export function sameChanges(a: Changeset, b: Changeset): boolean {
  return a.size === b.size && [...a].every(([path, change]) => sameChange(change, b.get(path)));
}

export function blobId(bytes: Buffer): string {
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

export async function storeVersion(blobs: Blobs, version: Version | undefined): Promise<Entry | undefined> {
  if (!version) return undefined;
  const { bytes, ...rest } = version;
  return { ...rest, oid: await blobs.write(bytes) };
}

export async function loadVersion(blobs: Blobs, entry: Entry | undefined): Promise<Version | undefined> {
  if (!entry) return undefined;
  const { oid, ...rest } = entry;
  return { ...rest, bytes: await blobs.read(oid) };
}

/** Git's own test: a NUL byte near the start. */
export function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, 8000).includes(0);
}
