import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { statOnDisk } from '../../vfs/disk.ts';
import { children, lstat, makeDirectory, stamp, unlock } from '../files.ts';
import { type Contents, OUTDATED } from '../sync/contents.ts';
import { remember, withAncestors } from '../sync/ignored.ts';
import type { Tree } from '../sync/tree.ts';
import { CARGO_MARK, isBytecodePath, stripCargoTarget } from './caches.ts';
import { layerWith, listInLayers, statInLayers, type Writer } from './pool.ts';
import { isUnderAny, outermost, type Scratch } from './scratch.ts';

/** A change to an ignored path. `written` is a file, or a directory that is new as a whole. */
export interface OutputChange {
  root: string;
  path: string;
  kind: 'written' | 'directory' | 'removed';
}

/** What a sandbox with no process left has done to ignored paths. `parent` is the tree that it started from, if any. */
export function findOutput(contents: Contents, parent?: Tree): OutputChange[] {
  const { root: project, top, tree, scratch, copies, firstStamps } = contents;
  const changes: OutputChange[] = [];
  const holdsCopy = withAncestors(copies.keys());
  const isMasked = isUnderAny(contents.masked);
  const layers = (path: string): readonly string[] => (isMasked(path) ? scratch : [project, ...scratch]);
  const wasThere = (path: string): boolean =>
    (parent ? parent.stat(path) : layerWith(layers(path), path)) !== undefined;
  const namesBefore = (path: string): string[] =>
    (parent?.list(path) ?? listInLayers(layers(path), path)).map(({ name }) => name);

  const visit = (root: string, path: string, isShown: boolean): void => {
    const own = lstat(`${top}/${path}`);
    if (copies.has(path) || contents.isHidden(own?.isDirectory() ? `${path}/` : path)) return;
    if (!isShown) {
      if (wasThere(path)) changes.push({ root, path, kind: 'removed' });
    } else if (own?.isFile() || own?.isSymbolicLink()) {
      unlock(`${top}/${path}`, own);
      if (firstStamps.get(path) !== stamp(own)) changes.push({ root, path, kind: 'written' });
    } else if (own?.isDirectory()) {
      unlock(`${top}/${path}`, own);
      const isNew = !wasThere(path);
      // Where hidden files showed, a build may have copied one, so each file is looked at.
      if (isNew && !holdsCopy.has(path) && !contents.showsHidden)
        return void changes.push({ root, path, kind: 'written' });
      if (isNew) changes.push({ root, path, kind: 'directory' });
      const written = children(`${top}/${path}`).flatMap((entry) => (entry.isCharacterDevice() ? [] : entry.name));
      const present = new Set(isNew ? written : [...written, ...tree.list(path).map(({ name }) => name)]);
      for (const name of new Set(isNew ? [] : namesBefore(path)))
        if (!present.has(name)) visit(root, `${path}/${name}`, false);
      for (const name of written) visit(root, `${path}/${name}`, true);
    }
  };
  for (const root of outermost(contents.outputs)) visit(root, root, tree.stat(root) !== undefined);
  return changes;
}

/** Those of a check's changes that cannot alter the result of a later check: Python's bytecode, and Cargo's caches. */
export function reusableOutput({ top, tree }: Contents, changes: readonly OutputChange[]): OutputChange[] {
  const isCargo = remember((root) => tree.stat(`${root}/${CARGO_MARK}`) !== undefined);
  for (const root of new Set(changes.map((change) => change.root)))
    if (isCargo(root) && statOnDisk(top, root)?.isDirectory()) stripCargoTarget(join(top, root));
  return changes.filter(({ root, path, kind }) =>
    kind === 'removed' ? isCargo(root) : (isCargo(root) || isBytecodePath(path)) && statOnDisk(top, path),
  );
}

/** Moves a sandbox's output into the scratch layer, with what else that must remember. */
export function moveToScratch(
  contents: Contents,
  changes: readonly OutputChange[],
  scratch: Scratch,
  by: Writer,
): void {
  for (const path of [...scratch.directories, ...contents.directories]) {
    if (contents.tree.stat(path)?.isDirectory()) scratch.directories.add(path);
    else scratch.directories.delete(path);
  }
  if (changes.length > 0) scratch.giveWay();
  const removed = changes.flatMap(({ path, kind }) => (kind === 'removed' ? path : []));
  const added = changes.filter(({ kind }) => kind !== 'removed');
  scratch.discard([...removed, ...replacedByOtherType(scratch.files, contents.top, added)]);
  for (const path of removed) if (statOnDisk(contents.root, path)) scratch.removed.add(path);
  const fill = (layer: string): void => {
    for (const { path, kind } of added) {
      makeDirectory(join(layer, kind === 'written' ? dirname(path) : path));
      if (kind === 'written') renameSync(`${contents.top}/${path}`, join(layer, path));
    }
  };
  if (added.length > 0) scratch.addLayer({ kind: 'output', by }, fill);
  scratch.settle(new Set(changes.map(({ root }) => root)));
  for (const [path, shown] of contents.shown) scratch.shown.set(path, shown);
  for (const rule of contents.ignore) scratch.ignore.add(rule);
}

/** The paths at which `layers` have a file and `top` a directory, or the reverse. Layers must never disagree on that. */
function replacedByOtherType(layers: readonly string[], top: string, added: readonly OutputChange[]): string[] {
  if (layers.length === 0) return [];
  return [...withAncestors(added.map(({ path }) => path))].filter((path) => {
    const old = statInLayers(layers, path);
    return old && old.isDirectory() !== lstat(`${top}/${path}`)?.isDirectory();
  });
}

/** Copies a sandbox's output into the living one that it started from, which has the branch's output for now. */
export function copyToParent(contents: Contents, changes: readonly OutputChange[], parent: Contents): void {
  for (const { root, path, kind } of changes) {
    if (kind === 'removed') parent.tree.remove(path);
    else if (kind === 'directory') parent.tree.makeDirectory(path);
    else parent.tree.copy(path, `${contents.top}/${path}`);
    parent.outputs.add(root);
  }
  // The output was built from these versions, so the parent's must be written again, to be newer than it.
  for (const [path, { id }] of changes.length > 0 ? contents.copies : []) {
    const copy = parent.copies.get(path);
    if (copy?.id !== id && !copy?.unkept) parent.copies.set(path, { id: OUTDATED, pending: copy?.pending });
  }
}
