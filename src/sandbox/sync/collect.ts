import { LIMITS } from '../../config/limits.ts';
import { grouped } from '../../config/text.ts';
import { describeError, errorCode, PlankError } from '../../errors.ts';
import { blobId, changeKind, type Entry, FILE, sameEntry, type Version } from '../../vfs/changeset.ts';
import { readFromDisk, statOnDisk } from '../../vfs/disk.ts';
import { ancestors } from '../../vfs/paths.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { lstat } from '../files.ts';
import { isUnderAny } from '../layers/scratch.ts';
import { versionId } from '../layers/times.ts';
import { listed } from '../notes.ts';
import type { Effects, RunOptions, Written } from '../options.ts';
import { type Contents, DELETED, OUTDATED, pendingId, UNREAD } from './contents.ts';
import { namesIn } from './project-index.ts';
import { scan } from './scan.ts';
import { parentOf } from './tree.ts';

const RACED = 'changed in the project while the command ran';
/** Stands for the version that both writers started from, which is gone. Unlike both, it makes their changes conflict. */
const UNKNOWN_BASE: Version = { bytes: Buffer.from('the version before both changes\n'), mode: FILE };

/** Gives the files that a sparse checkout has taken out of the sandbox. They are not deleted. */
export type FindSparse = () => Promise<ReadonlySet<string> | undefined>;

/**
 * Finds what the sandbox has written since it was last asked, and makes that pending if `keep` says so. What is not
 * kept is taken back by the next `update`.
 */
export async function collect(
  contents: Contents,
  workspace: Workspace,
  keep: RunOptions['keep'],
  findSparse?: FindSparse,
): Promise<Effects> {
  const { files, deleted, directories, output, hidden } = await scan(contents, workspace);
  const notes = hidden.length > 0 ? [`Hidden files are never kept or deleted: ${listed(hidden)}.`] : [];
  const sparse = deleted.length > 0 ? await findSparse?.() : undefined;
  const gone = new Set(deleted.filter((path) => !sparse?.has(path)));
  const { written, isWhole } = findChanges(contents, workspace, gone, files, notes);
  const wanted = typeof keep === 'function' ? written.length > 0 && (await keep(written)) : keep === true;
  const kept = wanted && isWhole && hasRoom(workspace, written, notes);
  if (kept) {
    for (const { path } of written) await makePending(contents, workspace, path, notes);
    for (const path of directories) if (!workspace.kind(path)) contents.directories.add(path);
  }
  written.sort((a, b) => (a.path < b.path ? -1 : 1));
  return { written, kept: kept && written.length > 0, scratch: output, notes };
}

/**
 * Which of these paths really differ from the workspace. Notes what the sandbox has at each, and the time that it gave.
 * The changes are not whole if one of the project's files was moved or deleted, and cannot be.
 */
function findChanges(
  contents: Contents,
  workspace: Workspace,
  deleted: ReadonlySet<string>,
  files: readonly string[],
  notes: string[],
): { written: Written[]; isWhole: boolean } {
  const { root, tree, copies } = contents;
  const written: Written[] = [];
  const narrowed: string[] = [];
  const unkept: string[] = [];
  for (const path of [...deleted, ...files]) {
    const [last, pending] = [copies.get(path), pendingId(workspace, path)];
    try {
      const stat = deleted.has(path) ? undefined : tree.stat(path);
      const file = stat?.isFile() || stat?.isSymbolicLink() ? entryOf(tree.read(path)) : undefined;
      const id = versionId(file) ?? DELETED;
      copies.set(path, { ...last, id, ...(id !== last?.id && { disk: undefined, unkept: false }) });
      // A change to the workspace that the sandbox has not been given yet is the newer one.
      if (pending !== last?.pending) continue;
      const known = workspace.changes.get(path);
      const base = known ? known.file : entryOf(readFromDisk(root, path));
      const isNew = known !== undefined && !known.base;
      if (file && base && !isNew && isAccessChanged(file, base)) narrowed.push(path);
      const isSame =
        (id === last?.id || sameEntry(base, file)) && !(isNew && file && base && isAccessChanged(file, base));
      if (!isSame) written.push({ path, change: changeKind({ base, file }) });
      if (!isSame || known)
        contents.shown.set(path, { id: versionId(file), size: stat?.size ?? 0, mtimeMs: stat?.mtimeMs ?? 0 });
    } catch (error) {
      const isClosed = errorCode(error) === 'EACCES';
      if (!(error instanceof PlankError) && !isClosed) throw error;
      if (last?.id !== UNREAD) notes.push(`Not kept: ${isClosed ? describeError(error) : (error as Error).message}`);
      copies.set(path, { id: UNREAD, pending: last?.pending, unkept: true });
      if (last?.id !== UNREAD) unkept.push(path);
    }
  }
  if (narrowed.length > 0) {
    notes.push(`Of a file's permissions only the executable bit is applied, so not the others of ${listed(narrowed)}.`);
  }
  const isWhole = !unkept.some((path) => deleted.has(path));
  if (!isWhole) {
    // The next update takes these back with the rest.
    for (const path of unkept) copies.set(path, { id: OUTDATED, pending: copies.get(path)?.pending });
    notes.push('Nothing else that the command wrote was kept either, since part of a move or a deletion is of no use.');
  }
  return { written, isWhole };
}

/** A group's right to write is left out, since that follows the umask of whatever rewrote the file. */
function isAccessChanged(a: Entry, b: Entry): boolean {
  return (((a.permissions ?? 0o644) ^ (b.permissions ?? 0o644)) & 0o244) !== 0;
}

/** Whether the changeset has room for these. If not, none is kept, since half of a command's work is of no use. */
function hasRoom(workspace: Workspace, written: readonly Written[], notes: string[]): boolean {
  const total = workspace.changes.size + written.filter(({ path }) => !workspace.changes.has(path)).length;
  if (total <= LIMITS.changedFiles) return true;
  notes.push(
    `Nothing that the command wrote was kept: at most ${grouped(LIMITS.changedFiles)} files can be pending. Add generated files to .gitignore.`,
  );
  return false;
}

async function makePending(contents: Contents, workspace: Workspace, path: string, notes: string[]): Promise<void> {
  try {
    const version = contents.copies.get(path)?.id === DELETED ? undefined : contents.tree.read(path);
    const shown = await workspace.entry(path);
    if (!hasRaced(contents, workspace, path)) await workspace.replace(path, shown, version);
    else if (!(await keepBoth(workspace, path, version))) notes.push(`Not kept: ${path} ${RACED}.`);
    else if (workspace.isConflicted(path)) notes.push(`${path} ${RACED}. Conflict markers hold both versions.`);
    contents.copies.set(path, { id: versionId(entryOf(version)) ?? DELETED, pending: pendingId(workspace, path) });
  } catch (error) {
    if (!(error instanceof PlankError)) throw error;
    notes.push(`Not kept: ${describeError(error)}`);
  }
}

/** Whether the user has saved, removed or swapped what the command took for the project's version of a path. */
function hasRaced({ root, index, indexedMs, masked }: Contents, workspace: Workspace, path: string): boolean {
  if (workspace.changes.has(path)) return false;
  const stat = statOnDisk(root, path);
  if (stat?.isDirectory()) return false;
  if (stat && stat.ctimeMs > indexedMs) return true;
  const isSwapped = (directory: string): boolean => {
    const inode = index.listings.get(directory)?.inode;
    return inode !== undefined && inode !== lstat(`${root}/${directory}`)?.ino;
  };
  if (stat) return ancestors(path).some(isSwapped);
  const directory = parentOf(path);
  if (lstat(`${root}/${directory}`)?.ctimeMs === index.listings.get(directory)?.changed || isUnderAny(masked)(path))
    return false;
  return namesIn(index, directory)?.includes(path.slice(path.lastIndexOf('/') + 1)) === true;
}

/** Merges the command's version with the user's, as two new files would be, or as an edit with a deletion. */
async function keepBoth(workspace: Workspace, path: string, theirs: Version | undefined): Promise<boolean> {
  if (!theirs) return false;
  const { mergeVersions } = await import('../../vfs/merge.ts');
  const ours = readFromDisk(workspace.root, path);
  const base = ours ? undefined : { ...UNKNOWN_BASE, mode: theirs.mode };
  const { version, conflicted } = mergeVersions({ base, ours, theirs }, { ours: 'project', theirs: 'command' });
  if (conflicted && version?.bytes === theirs.bytes) return false;
  await workspace.replace(path, ours, version);
  if (conflicted) await workspace.markConflict(path);
  return true;
}

export function entryOf(version: Version | undefined): Entry | undefined {
  return version && { oid: blobId(version.bytes), mode: version.mode, permissions: version.permissions };
}
