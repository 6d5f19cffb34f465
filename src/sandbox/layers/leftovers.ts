// What commands have left behind that an apply would not bring to the project, as the user would name it.
import { constants, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { childPath, lstat, makeDirectory } from '../files.ts';
import type { Sandbox } from '../sandbox.ts';
import { parentOf, Tree } from '../sync/tree.ts';
import { HOME_CACHES, isCachePath, VERIFIED_DOWNLOADS } from './caches.ts';
import { findOutput } from './keep-output.ts';
import { listInLayers } from './pool.ts';
import { isUnderAny, type Scratch } from './scratch.ts';

const isHomeCache = isUnderAny(new Set([...VERIFIED_DOWNLOADS, ...HOME_CACHES]));
/** A directory with more changes than this is named as a whole. */
const MOST_NAMED_INSIDE = 3;

/** The leftovers in a scratch layer and in the living sandbox above it, apart from caches and the output of `setup`. */
export function findLeftovers(scratch: Scratch, living: Sandbox | undefined): string[] {
  const own = scratch.layers.filter(({ by }) => by !== 'setup');
  const dirsOf = (isWanted: (kind: string) => boolean): string[] =>
    own.filter(({ kind }) => isWanted(kind)).map((layer) => scratch.dirOf(layer));
  const output = dirsOf((kind) => kind === 'output');
  const home = [
    ...dirsOf((kind) => kind === 'home' || kind === 'installed'),
    ...(living?.layout.home ? [living.layout.home.upper] : []),
  ];
  const saved = [...scratch.roots.keys()].filter((root) => output.some((dir) => lstat(join(dir, root))));
  const { contents } = living ?? {};
  const written = contents ? findOutput(contents).filter(({ path }) => !isCachePath(path)) : [];
  const unsaved = [...new Set(written.map(({ root }) => root))].flatMap((root) => {
    const paths = written.filter((change) => change.root === root).map(({ path }) => path);
    return paths.length > MOST_NAMED_INSIDE
      ? root
      : paths.flatMap((path) => narrow([contents?.top ?? ''], path, isCachePath));
  });
  const unkept = [...(contents?.copies ?? [])].flatMap(([path, copy]) => (copy.unkept ? path : []));
  const empty = [...scratch.directories, ...(contents?.directories ?? [])].filter(
    (path) => contents?.tree.stat(path) ?? !contents,
  );
  const inHome = listInLayers(home, '').flatMap(({ name }) => narrow(home, name, isHomeCache));
  return [
    ...new Set([
      ...saved.flatMap((root) => narrow(output, root, isCachePath)),
      ...unsaved,
      ...unkept,
      ...[...scratch.removed].filter((path) => !isCachePath(path)),
      ...empty.map((path) => `${path}/`),
      ...inHome.filter((path) => !path.endsWith('/')).map((path) => `~/${path}`),
    ]),
  ];
}

/** The files at or under a path, or the deepest directory that holds them where they are many. An empty one ends with a slash. */
function narrow(layers: readonly string[], path: string, isCache: (path: string) => boolean): string[] {
  if (isCache(path)) return [];
  if (!layers.some((layer) => lstat(join(layer, path))?.isDirectory())) return [path];
  const entries = listInLayers(layers, path);
  if (entries.length === 0) return [`${path}/`];
  const found = new Set<string>();
  for (const { name } of entries) {
    const inside = narrow(layers, childPath(path, name), isCache);
    for (const one of inside) found.add(one);
    if ([...found].filter((one) => !one.endsWith('/')).length > MOST_NAMED_INSIDE) return [path];
  }
  return [...found];
}

/** Copies a living sandbox's verified downloads into a new layer. Its processes may be changing them meanwhile. */
export function copyDownloads({ layout }: Sandbox, scratch: Scratch): void {
  if (!layout.home) return;
  const written = new Tree(layout.home.upper);
  const copy = (layer: string, path: string): void => {
    const stat = written.stat(path);
    if (stat?.isDirectory()) for (const { name } of written.list(path)) copy(layer, childPath(path, name));
    if (!stat?.isFile()) return;
    makeDirectory(join(layer, parentOf(path)));
    written.withFile(path, (file) => copyFileSync(file, join(layer, path), constants.COPYFILE_FICLONE));
  };
  try {
    const paths = VERIFIED_DOWNLOADS.filter((path) => written.list(path).length > 0);
    if (paths.length === 0) return;
    scratch.addLayer({ kind: 'downloads', by: 'model' }, (layer) => {
      for (const path of paths) copy(layer, path);
    });
  } finally {
    written.close();
  }
}
