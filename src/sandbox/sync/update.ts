import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '../../config/limits.ts';
import { loadVersion, sameEntry } from '../../vfs/changeset.ts';
import { readFromDisk, statOnDisk } from '../../vfs/disk.ts';
import { layAgain } from '../../vfs/git-branches.ts';
import { hiddenRules } from '../../vfs/hidden.ts';
import { ancestors, isSafePath } from '../../vfs/paths.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { childPath, ifReadable, lstat, stamp } from '../files.ts';
import { distinctTime, sameAccess, versionId } from '../layers/times.ts';
import { entryOf } from './collect.ts';
import { type Contents, DELETED, pendingId, UNREAD } from './contents.ts';
import { findHidden, namesIn, type ProjectIndex } from './project-index.ts';

export interface Updating {
  /** The project as it is now, and the file system's time just before it was indexed. */
  index: ProjectIndex;
  indexedMs: number;
  /** Looks at every file, as a mirror must: a save in place shows through an overlay by itself. */
  everyFile: boolean;
  /** Saved files to write in even if they show already, so that a watcher is woken. */
  wake?: readonly string[];
}

/**
 * Makes a living sandbox show the workspace as it is now. All goes through the sandbox's own mount, since a layer
 * beneath one may not be changed, and since that is where its watchers look.
 */
export async function update(contents: Contents, workspace: Workspace, updating: Updating): Promise<void> {
  const { tree, copies } = contents;
  const wake = new Set(updating.wake);
  const saved = [...findSaves(contents, updating), ...wake];
  if (updating.index.patterns !== contents.index.patterns) followHiddenRules(contents);
  Object.assign(contents, { index: updating.index, indexedMs: updating.indexedMs });
  if (!contents.showsHidden) {
    for (const path of findHidden(contents.index, contents.isHidden)) {
      if (copies.get(path)?.unkept || contents.standIns.has(path)) continue;
      contents.masked.add(path);
      tree.remove(path);
    }
  }

  const isGone = (path: string): boolean =>
    !(workspace.changes.get(path) ?? { file: statOnDisk(contents.root, path) }).file;
  const paths = [...new Set([...saved, ...workspace.changes.keys(), ...copies.keys()])].filter((path) => {
    const [copy, pending] = [copies.get(path), pendingId(workspace, path)];
    if (copy?.unkept && copy.pending === pending) return false;
    if (pending === undefined)
      return copy?.disk !== stamp(statOnDisk(contents.root, path)) || copy?.pending !== undefined;
    if (copy?.id === pending) copy.pending = pending;
    return copy?.id !== pending;
  });
  // A deletion may be what makes room for another path.
  for (const path of [...paths.filter(isGone), ...paths.filter((path) => !isGone(path))]) {
    const isDirectory = statOnDisk(contents.root, path)?.isDirectory() === true;
    if (!isSafePath(path) || (!contents.showsHidden && contents.isHidden(isDirectory ? `${path}/` : path))) {
      if (copies.delete(path)) tree.remove(path);
    } else if (workspace.changes.has(path)) await showPending(contents, workspace, path);
    else if (!ancestors(path).some((at) => workspace.changes.get(at)?.file))
      showProject(contents, workspace, path, wake.has(path));
  }
}

/** Takes up a `.plankignore` that was saved while the sandbox lives. A pending file that it hides stays pending. */
function followHiddenRules(contents: Contents): void {
  const matches = hiddenRules(contents.root);
  contents.isHidden = (path) => matches(path) || contents.isSecret(path);
  for (const [path, { unkept }] of contents.showsHidden ? [] : contents.copies) {
    if (unkept || !contents.isHidden(path)) continue;
    contents.copies.delete(path);
    contents.masked.add(path);
    contents.tree.remove(path);
  }
}

/** The paths that the user has saved, made or removed since the last update. */
function findSaves({ root, index: before, indexedMs }: Contents, { index, everyFile }: Updating): string[] {
  if (index === before && !everyFile) return [];
  const saved: string[] = [];
  const gone = (path: string): void => {
    for (const name of namesIn(before, path) ?? []) gone(`${path}/${name}`);
    saved.push(path);
  };
  for (const [directory, listing] of index.listings) {
    const earlier = before.listings.get(directory);
    if (listing === earlier && !everyFile) continue;
    const missing = new Set(namesIn(before, directory));
    for (const name of namesIn(index, directory) ?? []) {
      const path = childPath(directory, name);
      const isKnown = missing.delete(name) && earlier?.inode === listing.inode;
      const stat = lstat(`${root}/${path}`);
      if (before.listings.has(path) && !index.listings.has(path)) gone(path);
      else if (stat && (!isKnown || (stat.ctimeMs >= indexedMs && !(stat.isDirectory() && before.listings.has(path)))))
        saved.push(path);
    }
    for (const name of missing) gone(childPath(directory, name));
  }
  return saved;
}

/** Whether the user has renamed a directory, which an overlay that has seen it under its old name cannot follow. */
export function hasRenamedDirectory(before: ProjectIndex, after: ProjectIndex): boolean {
  if (before === after) return false;
  const isNew = ([path, { inode }]: [string, { inode: number }]): boolean => before.listings.get(path)?.inode !== inode;
  const appeared = new Set([...after.listings].filter(isNew).map(([, { inode }]) => inode));
  return appeared.size > 0 && [...before.listings.values()].some(({ inode }) => appeared.has(inode));
}

async function showPending(contents: Contents, workspace: Workspace, path: string): Promise<void> {
  const { tree, copies, shown } = contents;
  const pending = pendingId(workspace, path) ?? DELETED;
  const version = await loadVersion(workspace.blobs, workspace.changes.get(path)?.file);
  copies.set(path, { id: pending, pending });
  if (!version) {
    shown.set(path, { size: 0, mtimeMs: Date.now() });
    return removeFile(contents, workspace, path);
  }
  const [present, size] = [tree.stat(path), version.bytes.length];
  const mtimeMs = distinctTime(Date.now(), size, [present, shown.get(path)]);
  const permissions = version.permissions ?? (present?.isFile() ? sameAccess(present.mode, version) : undefined);
  tree.write(path, { ...version, permissions, mtimeMs }, true);
  shown.set(path, { id: pending, size, mtimeMs });
  noteWrite(contents, path);
}

/** Shows what the project has at a path where nothing is pending. */
function showProject(contents: Contents, workspace: Workspace, path: string, wake: boolean): void {
  const { root, tree, copies, shown } = contents;
  const [copy, stat, present] = [copies.get(path), statOnDisk(root, path), tree.stat(path)];
  const disk = stamp(stat);
  if (!stat?.isFile() && !stat?.isSymbolicLink()) {
    if (copy || present?.isDirectory() === false) copies.set(path, { id: DELETED, disk });
    if (!stat && !copy && !workspace.kind(path)) tree.remove(path);
    else removeFile(contents, workspace, path);
    if (!stat?.isDirectory() || present?.isDirectory() || !workspace.kind(path)) return;
    // Installed packages are not in the index, so nothing else brings their files in.
    if (contents.index.listings.has(path)) tree.makeDirectory(path);
    else
      tree.copy(
        path,
        join(root, path),
        (at, isDirectory) => contents.showsHidden || !contents.isHidden(isDirectory ? `${at}/` : at),
      );
    return;
  }
  if (workspace.kind(path) === 'directory' || (!copy && !wake && isSameFile(stat, present))) return;

  const version = stat.size <= LIMITS.changedFileBytes ? ifReadable(() => readFromDisk(root, path)) : undefined;
  const id = versionId(entryOf(version)) ?? UNREAD;
  copies.set(path, { id, disk });
  if (version && id === copy?.id) return;
  if (version) {
    // The project's file may be older than what was built from the version that it replaces.
    const mtimeMs = copy ? distinctTime(Date.now(), stat.size, [present]) : stat.mtimeMs;
    tree.write(path, { ...version, mtimeMs }, copy !== undefined);
    if (copy) shown.set(path, { id, size: stat.size, mtimeMs, disk });
  } else tree.copy(path, join(root, path));
  noteWrite(contents, path);
}

function isSameFile(a: Stats, b: Stats | undefined): boolean {
  return a.ctimeMs === b?.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.mode === b.mode;
}

/** Removes a file, and each directory above it that was there only to hold it. */
function removeFile({ tree, directories }: Contents, workspace: Workspace, path: string): void {
  if (tree.stat(path)?.isDirectory() === false) tree.remove(path);
  for (const directory of ancestors(path).reverse()) {
    if (directories.has(directory) || workspace.kind(directory) || tree.list(directory).length > 0) return;
    if (tree.stat(directory)?.isDirectory()) tree.remove(directory);
  }
}

/** So that the next scan does not take Plank's own write for a command's. */
function noteWrite({ top, stamps }: Contents, path: string): void {
  stamps.set(path, stamp(lstat(`${top}/${path}`)));
}

/**
 * Merges into the workspace what the user has saved to files that have a change pending, as the next turn would.
 * `stamps` remembers which versions are in already. Gives the paths that now conflict.
 */
export async function mergeSaves(workspace: Workspace, stamps: Map<string, string>): Promise<string[]> {
  const { root } = workspace;
  const outdated = [...workspace.changes].filter(([path, { base }]) => {
    const stat = statOnDisk(root, path);
    if (stamps.get(path) === stamp(stat)) return false;
    stamps.set(path, stamp(stat));
    const isReadable = !stat || stat.isSymbolicLink() || (stat.isFile() && stat.size <= LIMITS.changedFileBytes);
    return isReadable && !sameEntry(base, entryOf(ifReadable(() => readFromDisk(root, path))));
  });
  if (outdated.length === 0) return [];
  return layAgain(workspace, new Set(outdated.map(([path]) => path)), workspace.pending());
}
