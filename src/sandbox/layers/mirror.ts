import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { statOnDisk } from '../../vfs/disk.ts';
import { ancestors } from '../../vfs/paths.ts';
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
} from '../files.ts';
import { isInstalled } from '../sync/project-index.ts';
import type { Tree } from '../sync/tree.ts';
import { layFile, type View } from './view.ts';

/** A larger file is mirrored only where the file system can share its blocks. */
export const MAX_COPIED_BYTES = 512 * 1024 * 1024;
const CLONED_AT_ONCE = 200;

/** For each file in the mirror, the stamp of what it was copied from, and its own. */
type Stamps = Map<string, [source: string, copy: string]>;

/** One directory to mirror. */
export interface Mirroring extends Partial<View> {
  root: string;
  /** A living sandbox's version of it, to copy in its place. */
  from?: Tree;
  /** Directories in it that are mirrored by themselves. */
  apart: readonly string[];
  /** Leaves installed packages out, for the caller to show as they are. */
  skipsInstalled?: boolean;
  /** Where the mirror does not appear at the real paths: gives the mirror's own path for one. */
  relocate?(path: string): string;
}

export interface Mirror {
  /** The stamp of each file. */
  stamps: Map<string, string>;
  /** What could not be copied, and of that, the files that are too large. */
  leftOut: string[];
  tooLarge: string[];
  installed: string[];
}

/** What belongs at a path: a directory with those that it merges, lowest first, or a file. */
type Source = { kind: 'directory'; layers: string[] } | { kind: 'file'; layer?: string };

/** The mirror in `dir` keeps each directory at its own absolute path, so that git's relative links between them hold. */
export const mirrored = (dir: string, path: string): string => join(dir, 'copy', path);

/** Makes the copy in `dir` equal to what is mirrored, copying only what differs. No process may be using it. */
export function updateMirror(dir: string, mirroring: Mirroring): Mirror {
  const { root, from, files = new Map(), masked = new Set(), apart } = mirroring;
  const tree = mirrored(dir, root);
  for (const at of ancestors(root.slice(1))) ensureDirectory(mirrored(dir, at));
  const record = join(dir, `${createHash('sha1').update(root).digest('hex')}.json`);
  const known: Stamps = new Map(loadRecord<[string, [string, string]][]>(record));
  const stamps: Stamps = new Map();
  const laid = laidEntries(files, mirroring.directories ?? []);
  const mirror: Mirror = { stamps: new Map(), leftOut: [], tooLarge: [], installed: [] };
  const lowest = from?.path ?? root;
  let copied = false;

  const updateFiles = (directory: string, wanted: [path: string, layer: string | undefined][]): void => {
    const outdated = wanted.flatMap(([path, layer]) => {
      const file = layer ? undefined : files.get(path);
      const stat = layer ? lstat(`${layer}/${path}`) : undefined;
      const source = file
        ? `${file.id}:${file.permissions}:${file.mtimeMs}`
        : `${stamp(stat)}${mirroring.relocate ? ':moved' : ''}`;
      const last = known.get(path);
      if (last?.[0] !== source || last[1] !== stamp(lstat(`${tree}/${path}`)))
        return [{ path, layer, file, stat, source }];
      stamps.set(path, last);
      return [];
    });
    for (const { path } of outdated) removeTree(`${tree}/${path}`);
    const clones = outdated.filter(({ stat, path }) => stat?.isFile() && !path.endsWith('.git'));
    const cloned = cloneFiles(
      clones.map(({ layer, path }) => `${layer}/${path}`),
      join(tree, directory),
    );
    for (const entry of outdated) {
      const { path, layer = lowest, file, stat, source } = entry;
      if (file) layFile(`${tree}/${path}`, file);
      else if (
        !(cloned && clones.includes(entry)) &&
        !(stat && ifReadable(() => copyFile(mirroring, layer, path, tree, stat)))
      ) {
        mirror.leftOut.push(path);
        if (stat && stat.size > MAX_COPIED_BYTES) mirror.tooLarge.push(path);
        continue;
      }
      copied = true;
      stamps.set(path, [source, stamp(lstat(`${tree}/${path}`))]);
    }
  };

  const update = (directory: string, layers: readonly string[]): void => {
    const at = join(tree, directory);
    ensureDirectory(at);
    if (apart.includes(join(root, directory))) return;
    const wanted = new Map<string, Source>();
    const add = (name: string, isDirectory: boolean, layer?: string): void => {
      const below = wanted.get(name);
      const merged = [...(below?.kind === 'directory' ? below.layers : []), ...(layer ? [layer] : [])];
      wanted.set(name, isDirectory ? { kind: 'directory', layers: merged } : { kind: 'file', layer });
    };
    for (const layer of layers) {
      const entries = children(`${layer}/${directory}`);
      if (mirroring.skipsInstalled && directory && isInstalled(directory.split('/').at(-1) ?? '', entries)) {
        return void mirror.installed.push(join(root, directory));
      }
      for (const entry of entries) {
        if (layer === root && masked.has(childPath(directory, entry.name))) continue;
        if (entry.isDirectory() || entry.isFile() || entry.isSymbolicLink())
          add(entry.name, entry.isDirectory(), layer);
      }
    }
    for (const [name, isDirectory] of laid.get(directory) ?? []) add(name, isDirectory);
    for (const { name } of children(at)) if (!wanted.has(name)) removeTree(join(at, name));
    const entries = [...wanted].map(([name, source]) => [childPath(directory, name), source] as const);
    updateFiles(
      directory,
      entries.flatMap(([path, source]) => (source.kind === 'file' ? [[path, source.layer]] : [])),
    );
    for (const [path, source] of entries) if (source.kind === 'directory') update(path, source.layers);
  };

  update('', [lowest, ...(mirroring.scratch ?? [])]);
  if (copied || stamps.size !== known.size) saveRecord(record, [...stamps]);
  for (const [path, [, copy]] of stamps) mirror.stamps.set(path, copy);
  return mirror;
}

/** Leaves no copy of these paths. A link that a command left on the way to one is not followed. */
export function removeFromMirror(dir: string, paths: readonly string[]): void {
  for (const path of paths) if (statOnDisk(mirrored(dir, ''), path.slice(1))) removeTree(mirrored(dir, path));
}

function ensureDirectory(path: string): void {
  const stat = lstat(path);
  if (stat?.isDirectory()) unlock(path, stat);
  else {
    removeTree(path);
    makeDirectory(path);
  }
}

/** For each directory, the names that the view lays in it, and whether each is a directory. */
function laidEntries(files: View['files'], directories: readonly string[]): Map<string, Map<string, boolean>> {
  const laid = new Map<string, Map<string, boolean>>();
  for (const path of [...directories, ...files.keys()]) {
    for (const at of [...ancestors(path), path]) {
      const parent = at.includes('/') ? dirname(at) : '';
      laid.set(parent, (laid.get(parent) ?? new Map()).set(at.slice(at.lastIndexOf('/') + 1), !files.has(at)));
    }
  }
  return laid;
}

/** Node makes no clones on macOS, where `cp` does. Gives whether the files are now in `directory`. */
function cloneFiles(sources: readonly string[], directory: string): boolean {
  if (process.platform !== 'darwin') return false;
  try {
    for (let at = 0; at < sources.length; at += CLONED_AT_ONCE) {
      execFileSync('/bin/cp', ['-cpRP', ...sources.slice(at, at + CLONED_AT_ONCE), directory], { stdio: 'ignore' });
    }
    return true;
  } catch {
    return false;
  }
}

function copyFile({ from, relocate }: Mirroring, layer: string, path: string, tree: string, stat: fs.Stats): boolean {
  const [source, target] = [`${layer}/${path}`, `${tree}/${path}`];
  const copy = (file: string): boolean => {
    try {
      if (relocate && /(^|\/)\.git$/.test(path)) {
        fs.writeFileSync(target, fs.readFileSync(file, 'utf8').replace(/(?<=^gitdir: )\/.*/, relocate));
      } else {
        const { COPYFILE_FICLONE, COPYFILE_FICLONE_FORCE } = fs.constants;
        fs.copyFileSync(file, target, stat.size <= MAX_COPIED_BYTES ? COPYFILE_FICLONE : COPYFILE_FICLONE_FORCE);
      }
      return true;
    } catch (error) {
      if (stat.size <= MAX_COPIED_BYTES) throw error;
      return false;
    }
  };
  if (stat.isSymbolicLink()) {
    const link = from ? from.read(path)?.bytes : fs.readlinkSync(source, 'buffer');
    if (!link) return false;
    fs.symlinkSync(relocate && String(link).startsWith('/') ? relocate(String(link)) : link, target);
  } else if (!(from ? from.withFile(path, copy) : copy(source))) return false;
  fs.lutimesSync(target, stat.atimeMs / 1000, stat.mtimeMs / 1000);
  return true;
}
