// For where no layer can lie over the home: another directory as `$HOME`, with links to what is readable in the real one.
import { dirname, join, relative, resolve } from 'node:path';
import { environment, userHome } from '../../config/environment.ts';
import { FILE, LINK } from '../../vfs/changeset.ts';
import { realPath } from '../../vfs/disk.ts';
import { contains } from '../confine/paths.ts';
import { accessTo, type Reach } from '../confine/reach.ts';
import { children, lstat, makeDirectory } from '../files.ts';
import { outermost } from '../layers/scratch.ts';
import { Tree } from '../sync/tree.ts';

export interface HomeCopy {
  dir: string;
  /** The variables that lead programs there. */
  env: Record<string, string>;
  /** Where it has one of the user's paths, from `dir`. */
  pathOf(path: string): string;
}

export interface StandIn {
  dir: string;
  reach: Reach;
  settings: ReadonlyMap<string, string>;
  /** An outside agent's own paths, of which it gets copies that it can change. */
  own: readonly string[];
}

export function standInHome({ dir, reach, settings, own }: StandIn): HomeCopy {
  const homes = [userHome(), reach.home ?? userHome()];
  const homeOf = (path: string): string | undefined => homes.find((home) => contains(home, path));
  const pathOf = (path: string): string => relative(homeOf(path) ?? '', homeOf(path) ? path : join('.elsewhere', path));
  const copied = new Set([...own, ...settings.keys()].map(pathOf));
  const holdsCopy = (path: string): boolean =>
    pathOf(path) === '' || [...copied].some((copy) => contains(pathOf(path), copy));
  const tree = new Tree(makeDirectory(dir));
  const write = (path: string, text: string, mode: typeof FILE | typeof LINK): void =>
    tree.write(pathOf(path), { bytes: Buffer.from(text), mode, mtimeMs: Date.now() });
  const link = (path: string): void => {
    if (copied.has(pathOf(path)) || pathOf(path) === '.cache' || accessTo(reach, path) === 'private') return;
    if (holdsCopy(path)) for (const { name } of children(path)) link(join(path, name));
    else if (!tree.stat(pathOf(path))) write(path, path, LINK);
  };
  try {
    for (const [path, text] of settings) write(path, text, FILE);
    for (const path of [...reach.readable, ...reach.writable].filter(homeOf)) link(path);
    for (const [path, target] of reach.links.filter(([at]) => homeOf(at) && !holdsCopy(at))) {
      const real = resolve(dirname(path), target);
      write(path, homeOf(real) || holdsCopy(real) ? join(dir, pathOf(real)) : real, LINK);
    }
    for (const path of outermost(own)) {
      const [source, copy] = [realPath(path), pathOf(path)];
      tree.makeDirectory(pathOf(dirname(path)));
      tree.copy(copy, source, (at, isDirectory) => {
        const real = join(source, relative(copy, at));
        if (reach.private.includes(real)) return false;
        return isDirectory || (lstat(real)?.ctimeMs ?? 0) > (tree.stat(at)?.ctimeMs ?? 0);
      });
    }
  } finally {
    tree.close();
  }
  const isMoved = (value: string): boolean => value.startsWith('/') && value !== '/' && holdsCopy(value);
  const moved = Object.entries(environment()).flatMap(([name, value = '']) =>
    isMoved(value) && (/_(HOME|DIR)$/.test(name) || settings.has(value)) ? [[name, join(dir, pathOf(value))]] : [],
  );
  return { dir, pathOf, env: { ...Object.fromEntries(moved), HOME: dir } };
}
