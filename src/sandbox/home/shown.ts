// What a sandbox is shown of the user's home.
import { statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { realPath } from '../../vfs/disk.ts';
import { ancestors } from '../../vfs/paths.ts';
import { contains, keyStores, type Reach, realPaths } from '../confine/reach.ts';
import { ifReadable, lstat, makeDirectory } from '../files.ts';
import { maskLayer } from '../layers/overlay.ts';
import { isUnderAny, outermost } from '../layers/scratch.ts';
import type { Grant } from '../options.ts';
import { settingsFiles } from './settings.ts';

/** The real path of the home, or why no layer can lie over it. */
export function findHome(root: string): { home: string } | { why: string } {
  const [home] = realPaths([userHome()]);
  if (home === undefined || home === '/') return { why: 'you have no home directory' };
  if (contains(root, home)) return { why: 'the project holds it' };
  return statSync(home).uid === process.getuid?.() ? { home } : { why: 'it has another owner' };
}

export interface HomeRules {
  home: string;
  reach: Reach;
  settings: ReadonlyMap<string, string>;
  grant?: Grant;
  /** The sandbox's own directory, and the file that stands for a deletion in a layer. */
  dir: string;
  deletion: string;
}

export interface ShownHome {
  /** The overlay layers that make up the home before any command has written to it, lowest first. */
  layers: string[];
  /** Paths relative to the home: those whose writes are never kept, and an outside agent's own. */
  secrets: string[];
  own: string[];
}

export function showHome({ home, reach, settings, grant, dir, deletion }: HomeRules): ShownHome {
  const inHome = (path: string): string[] => (path !== home && contains(home, path) ? [relative(home, path)] : []);
  const own = grant?.paths.map(realPath) ?? [];
  const isOpen = (path: string): boolean => reach.writable.includes(path) || own.includes(path);
  const mayCome = [...keyStores(), ...settingsFiles()].flatMap((path) => ifReadable(() => realPath(path)) ?? []);
  const secrets = [...reach.private, ...mayCome].filter((path) => !isOpen(path)).flatMap(inHome);
  // What is not there yet is hidden too, from its outermost missing directory, in case the user signs in meanwhile.
  const firstMissing = (path: string): string =>
    ancestors(path).find((at) => !lstat(join(home, at))?.isDirectory()) ?? path;
  const masked = secrets.filter((path) => !settings.has(join(home, path))).map(firstMissing);
  const mask = maskLayer(join(dir, 'home-mask'), outermost(masked), deletion);
  const isMasked = isUnderAny(new Set(masked));
  for (const [file, text] of settings) {
    for (const path of inHome(file).filter((path) => !isMasked(path))) {
      makeDirectory(join(mask, dirname(path)));
      writeFileSync(join(mask, path), text);
    }
  }

  return { layers: [home, mask], secrets, own: own.flatMap(inHome) };
}
