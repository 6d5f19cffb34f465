import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { statOnDisk } from '../vfs/disk.ts';
import { ancestors } from '../vfs/paths.ts';
import {
  childPath,
  children,
  ifReadable,
  loadRecord,
  lstat,
  makeDirectory,
  removeTree,
  saveRecord,
  stamp,
  unlock,
} from './files.ts';
import { layFile, type View, type Writes } from './view.ts';

/** A larger file is mirrored only where the file system can share its blocks. */
export const MAX_COPIED_BYTES = 512 * 1024 * 1024;

/** For each file in the mirror, the stamp of what it was copied from, and its own. */
type Stamps = Map<string, [source: string, copy: string]>;

export interface Mirror {
  tree: string;
  /** Files of the project that are too large to copy. */
  leftOut: string[];
  /** Compares the mirror with how it stood when it was brought up to date. */
  readWrites(): Writes;
}

/** What belongs at a path: a directory with those that it merges, lowest first, or a file. */
type Source = { kind: 'directory'; layers: string[] } | { kind: 'file'; layer?: string };

/** Makes the copy in `dir` equal to the view, copying only what differs. */
export function updateMirror(view: View, dir: string): Mirror {
  const tree = makeDirectory(join(dir, 'tree'));
  const record = join(dir, 'stamps.json');
  const known: Stamps = new Map(loadRecord<[string, [string, string]][]>(record));
  const stamps: Stamps = new Map();
  const listings = new Map<string, Map<string, Source>>();
  const laid = laidEntries(view);
  const leftOut: string[] = [];
  let copied = false;

  const updateFile = (path: string, layer: string | undefined): boolean => {
    const target = `${tree}/${path}`;
    const file = layer ? undefined : view.files.get(path);
    const stat = layer ? lstat(`${layer}/${path}`) : undefined;
    const source = file ? `${file.id}:${file.permissions}:${file.mtimeMs}` : stamp(stat);
    const last = known.get(path);
    if (last?.[0] === source && last[1] === stamp(lstat(target))) return Boolean(stamps.set(path, last));
    removeTree(target);
    if (file) layFile(target, file);
    else if (!stat || !ifReadable(() => copyFile(`${layer}/${path}`, target, stat))) {
      if (stat && stat.size > MAX_COPIED_BYTES) leftOut.push(path);
      return false;
    }
    copied = true;
    return Boolean(stamps.set(path, [source, stamp(lstat(target))]));
  };

  const update = (directory: string, layers: readonly string[]): void => {
    const at = join(tree, directory);
    const stat = lstat(at);
    if (stat?.isDirectory()) unlock(at, stat);
    else {
      removeTree(at);
      fs.mkdirSync(at);
    }
    const wanted = mergedEntries(view, directory, layers, laid.get(directory));
    for (const { name } of children(at)) if (!wanted.has(name)) removeTree(join(at, name));
    for (const [name, source] of wanted) {
      if (source.kind === 'directory') update(childPath(directory, name), source.layers);
      else if (!updateFile(childPath(directory, name), source.layer)) wanted.delete(name);
    }
    listings.set(directory, wanted);
  };

  update('', [view.root, view.scratch]);
  if (copied || stamps.size !== known.size) saveRecord(record, [...stamps]);
  return { tree, leftOut, readWrites: () => compare(tree, listings, stamps) };
}

/** Leaves no copy of these paths. A link that a command left on the way to one is not followed. */
export function removeFromMirror(dir: string, paths: readonly string[]): void {
  const tree = join(dir, 'tree');
  if (!lstat(tree)?.isDirectory()) return;
  for (const path of paths) if (statOnDisk(tree, path)) removeTree(join(tree, path));
}

/** For each directory, the names that the view lays in it, and whether each is a directory. */
function laidEntries({ files, directories }: View): Map<string, Map<string, boolean>> {
  const laid = new Map<string, Map<string, boolean>>();
  for (const path of [...directories, ...files.keys()]) {
    for (const at of [...ancestors(path), path]) {
      const parent = at.includes('/') ? dirname(at) : '';
      laid.set(parent, (laid.get(parent) ?? new Map()).set(at.slice(at.lastIndexOf('/') + 1), !files.has(at)));
    }
  }
  return laid;
}

function mergedEntries(
  view: View,
  directory: string,
  layers: readonly string[],
  laid: ReadonlyMap<string, boolean> = new Map(),
): Map<string, Source> {
  const merged = new Map<string, Source>();
  const add = (name: string, isDirectory: boolean, layer?: string): void => {
    const below = merged.get(name);
    const layers = [...(below?.kind === 'directory' ? below.layers : []), ...(layer ? [layer] : [])];
    merged.set(name, isDirectory ? { kind: 'directory', layers } : { kind: 'file', layer });
  };
  for (const layer of layers) {
    for (const entry of children(join(layer, directory))) {
      if (layer === view.root && view.masked.has(childPath(directory, entry.name))) continue;
      if (entry.isDirectory() || entry.isFile() || entry.isSymbolicLink()) add(entry.name, entry.isDirectory(), layer);
    }
  }
  for (const [name, isDirectory] of laid) add(name, isDirectory);
  return merged;
}

function copyFile(source: string, target: string, stat: fs.Stats): boolean {
  if (stat.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, 'buffer'), target);
  else if (stat.size <= MAX_COPIED_BYTES) fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
  else {
    try {
      fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE_FORCE);
    } catch {
      return false;
    }
  }
  fs.lutimesSync(target, stat.atimeMs / 1000, stat.mtimeMs / 1000);
  return true;
}

function compare(tree: string, listings: ReadonlyMap<string, Map<string, Source>>, stamps: Stamps): Writes {
  const writes: Writes = { top: tree, removed: [], files: [], directories: [] };
  const visit = (directory: string): void => {
    const before = listings.get(directory);
    const missing = new Map(before);
    for (const { name } of children(join(tree, directory))) {
      const path = childPath(directory, name);
      const stat = lstat(`${tree}/${path}`);
      if (!stat || !(stat.isDirectory() || stat.isFile() || stat.isSymbolicLink())) continue;
      if (before?.get(name)?.kind === (stat.isDirectory() ? 'directory' : 'file')) missing.delete(name);
      if (stamps.get(path)?.[1] === stamp(stat)) continue;
      unlock(`${tree}/${path}`, stat);
      if (stat.isDirectory()) visit(path);
      else writes.files.push(path);
    }
    for (const name of missing.keys()) writes.removed.push(childPath(directory, name));
    if (directory && (!before || missing.size > 0)) writes.directories.push(directory);
  };
  const top = lstat(tree);
  if (top?.isDirectory()) {
    unlock(tree, top);
    visit('');
  } else writes.removed = [...(listings.get('')?.keys() ?? [])];
  return writes;
}
