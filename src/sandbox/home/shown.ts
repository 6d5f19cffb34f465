// What a sandbox is shown of the user's home: the readable paths, copies of settings files, and otherwise an empty place.
import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { realPath, statOnDisk } from '../../vfs/disk.ts';
import { ancestors } from '../../vfs/paths.ts';
import { contains, innermost, realPaths } from '../confine/paths.ts';
import { accessTo, keyStores, type Reach } from '../confine/reach.ts';
import { ifReadable, lstat, makeDirectory } from '../files.ts';
import { maskLayer, type Overlay } from '../layers/overlay.ts';
import { outermost } from '../layers/scratch.ts';
import type { Grant } from '../options.ts';
import { remember } from '../sync/ignored.ts';
import { Tree } from '../sync/tree.ts';
import { settingsFiles } from './settings.ts';

/** Tools make their own directories in these, and some count on them to exist. */
const USUAL_DIRECTORIES = ['.cache', '.config', '.local/share'];

/** The real path of the home, or why no layer can lie over it. */
export function findHome(root: string): { home: string } | { why: string } {
  const [home] = realPaths([userHome()]);
  if (home === undefined || home === '/') return { why: 'you have no home directory' };
  return contains(root, home) ? { why: 'the project holds it' } : { home };
}

export interface HomeRules {
  home: string;
  reach: Reach;
  settings: ReadonlyMap<string, string>;
  grant?: Grant;
  /** Whether its commands may have keys, as the user's own and an outside agent's do, and so save one in a settings file. */
  hasKeys: boolean;
  /** The sandbox's own directory, and the file that stands for a deletion in a layer. */
  dir: string;
  deletion: string;
}

export interface ShownHome {
  /** The real home, and the directory that Plank prepares over it. `splitHome` uses only the readable parts of the first. */
  layers: string[];
  /** Paths relative to the home: those whose writes are never kept, and an outside agent's own. */
  secrets: string[];
  own: string[];
}

/** The directory that Plank prepares as a sandbox's home. */
export const baseHome = (dir: string): string => makeDirectory(join(dir, 'home-base'));

export function showHome({ home, reach, settings, grant, hasKeys, dir, deletion }: HomeRules): ShownHome {
  const inHome = (path: string): string[] =>
    path !== home && contains(home, path) ? [path.slice(home.length + 1)] : [];
  const own = grant?.paths.map(realPath) ?? [];
  const isOpen = (path: string): boolean => [reach.writable, reach.readable, own].some((some) => some.includes(path));
  // Most of these paths are missing, and share a few directories. `reach` has the real paths of those that exist.
  const realDirectory: (directory: string) => string = remember((directory) =>
    directory === '' || lstat(directory)
      ? (ifReadable(() => realPath(directory || '/')) ?? directory).replace(/^\/$/, '')
      : inRealDirectory(directory),
  );
  const inRealDirectory = (path: string): string => {
    const slash = path.lastIndexOf('/');
    return realDirectory(path.slice(0, slash)) + path.slice(slash);
  };
  const keys = [...reach.private, ...keyStores().map(inRealDirectory)].filter((path) => !isOpen(path));
  const secrets = [...new Set([...keys, ...settingsFiles().map(inRealDirectory), ...settings.keys()])].filter(
    (path) => !isOpen(path),
  );

  // What is not there yet is hidden too, from its outermost missing directory, in case the user signs in meanwhile.
  const firstMissing = (path: string): string =>
    ancestors(path).find((at) => !lstat(join(home, at))?.isDirectory()) ?? path;
  const wouldShow = (path: string): boolean => contains(home, innermost(reach.readable, path) ?? '/');
  const masked = secrets.filter((path) => wouldShow(path) && !settings.has(path)).flatMap(inHome);
  const base = maskLayer(baseHome(dir), outermost(masked.map(firstMissing)), deletion);
  prepareHome(base, reach, settings);

  const files = own.filter((path) => lstat(path)?.isFile() && !innermost(reach.readable, dirname(path)));
  if (files.length > 0) inTree(base, (tree) => files.flatMap(inHome).map((path) => tree.copy(path, join(home, path))));
  return { layers: [home, base], secrets: (hasKeys ? secrets : keys).flatMap(inHome), own: own.flatMap(inHome) };
}

/** Puts the copies of settings files, and the links that lead to what is readable, in a new directory. */
export function prepareHome(base: string, reach: Reach, settings: ReadonlyMap<string, string>): void {
  const { home } = reach;
  const place = (path: string): string | undefined => {
    if (!home || !contains(home, path) || accessTo(reach, path) === 'private') return undefined;
    const target = join(base, relative(home, path));
    makeDirectory(dirname(target));
    return lstat(target) ? undefined : target;
  };
  for (const [path, text] of settings) {
    const copy = place(path);
    if (copy) writeFileSync(copy, text);
  }
  for (const [path, target] of reach.links) {
    const link = place(path);
    if (link) symlinkSync(target, link);
  }
  for (const name of USUAL_DIRECTORIES) {
    const directory = home && statOnDisk(home, name)?.isDirectory() && place(join(home, name));
    if (directory) makeDirectory(directory);
  }
}

/**
 * The overlays that make up the home. Its top has no part of the real home beneath it, so nothing that the user saves
 * there can show. Each readable directory has an overlay of its own, made from the same path in each layer. These come
 * first, since the kernel warns of a layer that lies inside one that is mounted already.
 */
export function splitHome({ at: home, layers, upper }: Overlay, readable: readonly string[]): Overlay[] {
  if (readable.includes(home)) return [{ at: home, layers, upper }];
  const top = { at: home, layers: layers.slice(1), upper };
  const parts = inTree(upper, (tree) =>
    readable.map((at) => {
      const path = relative(home, at);
      tree.makeDirectory(path);
      // A command may have left a link in a layer, which must not be followed.
      const below = top.layers.filter((layer) => statOnDisk(layer, path)?.isDirectory());
      return { at, layers: [at, ...below.map((layer) => join(layer, path))], upper: join(upper, path) };
    }),
  );
  return [...parts, top];
}

function inTree<T>(directory: string, use: (tree: Tree) => T): T {
  const tree = new Tree(directory);
  try {
    return use(tree);
  } finally {
    tree.close();
  }
}
