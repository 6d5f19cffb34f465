import * as fs from 'node:fs';
import { join } from 'node:path';
import pMap from 'p-map';
import { errorCode, explained, PlankError } from '../../errors.ts';
import { type Change, type Changeset, deletionsFirst, LINK, loadVersion } from '../changeset.ts';
import { lstatIfAny, removeFile, statOnDisk } from '../disk.ts';
import { ancestors, isSafePath } from '../paths.ts';
import {
  AT_ONCE,
  dropOrKeep,
  findTemporaries,
  look,
  makeDirectories,
  matches,
  moveIfFree,
  removeEmptyTree,
  removeIfEmpty,
  syncDirectories,
  temporaryPaths,
  type Writes,
  writeStaged,
} from './files.ts';

/** What an operation fails with when the user has just added, removed or replaced something. */
const RACED = ['ENOENT', 'ENOTDIR', 'EEXIST', 'ENOTEMPTY', 'EISDIR'];

/** Refuses a path that leads out of the project or under a `.git`, whoever made the changeset. */
export function requireInside(root: string, changes: Changeset): void {
  const written = [...changes].flatMap(([path, { file }]) => (file ? path : []));
  const isLink = (path: string): boolean =>
    changes.has(path) ? changes.get(path)?.file?.mode === LINK : statOnDisk(root, path)?.isSymbolicLink() === true;
  const unsafe = [...changes.keys()].find((path) => !isSafePath(path));
  const links = new Set(unsafe === undefined ? [...new Set(written.flatMap(ancestors))].filter(isLink) : []);
  const escaping = unsafe ?? written.find((path) => ancestors(path).some((directory) => links.has(directory)));
  if (escaping !== undefined) throw new PlankError('failed', `write path escapes workspace: ${escaping}`);
}

/** The directories that new files need, and that are not there. */
export function missingDirectories(root: string, changes: Changeset): string[] {
  const needed = new Set([...changes].flatMap(([path, { base }]) => (base ? [] : ancestors(path))));
  return [...needed].filter((directory) => !statOnDisk(root, directory)?.isDirectory());
}

/**
 * Writes each new version in full as a staged file near its place, and refuses if a file is no longer the version that its
 * change starts from. No file of the project changes.
 */
export async function stageWrites(writes: Writes): Promise<Map<string, string>> {
  const { root, blobs, changes } = writes;
  const temporary = temporaryPaths(writes);
  const stagedFiles = new Map<string, string>();
  const stage = async ([path, { file }]: [string, Change]): Promise<void> => {
    const version = await loadVersion(blobs, file);
    if (!version) return;
    const staged = temporary(path, 'staged');
    stagedFiles.set(path, staged);
    await writeStaged(join(root, staged), version, lstatIfAny(join(root, path))).catch((error: unknown) => {
      throw failureAt(root, path, error);
    });
  };
  // Every write must have ended before a failure lets the caller clear the staged files.
  await pMap(changes, stage, { ...AT_ONCE, stopOnError: false }).catch((all: AggregateError) => {
    throw all.errors[0];
  });
  for (const [path, { base }] of changes) if (!matches(look(root, path), base)) throw changedOnDisk(path);
  return stagedFiles;
}

/**
 * Takes each old file aside, and puts the staged one in its place only if that is still free. Then it compares what it took
 * aside, so a save is noticed however late it came. After a failure, roll back.
 */
export async function placeWrites(writes: Writes, stagedFiles: ReadonlyMap<string, string>): Promise<void> {
  const { root, changes } = writes;
  const temporary = temporaryPaths(writes);
  const asides = new Map([...changes].flatMap(([path, { base }]) => (base ? [[path, temporary(path, 'old')]] : [])));
  for (const [path, { file }] of deletionsFirst(changes)) {
    const [aside, staged] = [asides.get(path), stagedFiles.get(path)];
    try {
      if (aside) fs.renameSync(join(root, path), join(root, aside));
      else if (!makeDirectories(root, path, file)) throw changedOnDisk(path);
      else if (lstatIfAny(join(root, path))?.isDirectory()) removeEmptyTree(join(root, path));
      if (staged && !moveIfFree(root, staged, path)) throw changedOnDisk(path);
    } catch (error) {
      throw failureAt(root, path, error);
    }
  }
  await syncDirectories(writes);
  for (const [path, aside] of asides)
    if (!matches(look(root, aside), changes.get(path)?.base)) throw changedOnDisk(path);
}

/** Clears the temporary files away. As in git, a directory goes with its last file, if the files were `placed`. */
export function clearTemporaries(writes: Writes, { placed }: { placed: boolean }): void {
  const { root, changes } = writes;
  for (const [path, { staged, restored, old, undone }] of findTemporaries(writes)) {
    const { base, file } = changes.get(path) ?? {};
    for (const own of [staged, restored]) if (own) removeFile(join(root, own));
    // A program that holds the old file open may have written to it since it was compared.
    for (const aside of [old, undone]) if (aside) dropOrKeep(writes, path, aside, [base, file]);
  }
  if (placed)
    removeIfEmpty(
      root,
      [...changes].flatMap(([path, { file }]) => (file ? [] : ancestors(path))),
    );
}

function changedOnDisk(path: string): PlankError {
  return new PlankError('conflict', `${path} has just changed on disk, so the write was taken back.`, {
    next: 'Try again.',
  });
}

function failureAt(root: string, path: string, error: unknown): unknown {
  return RACED.includes(errorCode(error) ?? '') ? changedOnDisk(path) : explained(error, { path: join(root, path) });
}
