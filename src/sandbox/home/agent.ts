// What an outside agent writes in the home lasts apart from the project's cache, so that other commands can neither read
// it nor leave anything there for the agent to run with its keys.
import { dirname, join, relative } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { mainProject } from '../../config/paths.ts';
import { LINK } from '../../vfs/changeset.ts';
import { realPath } from '../../vfs/disk.ts';
import { contains, type Reach } from '../confine/reach.ts';
import { childPath, children, lstat, makeDirectory, removeTree } from '../files.ts';
import { outermost } from '../layers/scratch.ts';
import type { Grant } from '../options.ts';
import { sandboxDir } from '../places.ts';
import { Tree } from '../sync/tree.ts';

/** SQLite reads these with the database that they are named after, so all must come from one side. */
const BESIDE_DATABASE = ['', '-wal', '-shm', '-journal'];
const databaseOf = (path: string): string => path.replace(/-(wal|shm|journal)$/, '');

export function agentDir(root: string, agent: string): string {
  return join(sandboxDir(mainProject(root)), 'agents', agent);
}

/** The agent's lasting layer over the home. Where the user has written a file since the agent did, theirs shows again. */
export function agentLayer(root: string, { agent }: Grant, home: string): string {
  const layer = makeDirectory(join(agentDir(root, agent), 'layer'));
  const giveWay = (directory: string): void => {
    const users = new Set(children(join(home, directory)).map(({ name }) => databaseOf(name)));
    for (const entry of children(join(layer, directory)).filter(({ name }) => users.has(databaseOf(name)))) {
      const path = childPath(directory, entry.name);
      if (entry.isDirectory()) {
        if (lstat(join(home, path))?.isDirectory()) giveWay(path);
        continue;
      }
      const group = BESIDE_DATABASE.map((ending) => databaseOf(path) + ending);
      const latest = (dir: string, time: 'ctimeMs' | 'mtimeMs'): number =>
        Math.max(...group.map((one) => lstat(join(dir, one))?.[time] ?? 0));
      if (latest(home, 'ctimeMs') > latest(layer, 'mtimeMs')) for (const one of group) removeTree(join(layer, one));
    }
  };
  giveWay('');
  return layer;
}

export interface HomeCopy {
  dir: string;
  /** The variables that lead the agent there. */
  env: Record<string, string>;
  /** Where it has one of the agent's paths, from `dir`. */
  pathOf(path: string): string;
}

/** For where no layer can lie over the agent's paths: a home with copies of those, and links to all else in the real one. */
export function copyHome(root: string, { agent, paths }: Grant, reach: Reach, env: NodeJS.ProcessEnv): HomeCopy {
  const home = userHome();
  const dir = makeDirectory(join(agentDir(root, agent), 'copy'));
  const pathOf = (path: string): string => (contains(home, path) ? relative(home, path) : join('.elsewhere', path));
  const holdsOwn = (path: string): boolean => paths.some((own) => contains(path, own));
  const tree = new Tree(dir);
  const link = (directory: string): void => {
    tree.makeDirectory(pathOf(directory));
    for (const { name } of children(directory)) {
      const path = join(directory, name);
      if (paths.includes(path) || pathOf(path) === '.cache') continue;
      if (holdsOwn(path)) link(path);
      else if (!tree.stat(pathOf(path))) tree.write(pathOf(path), { bytes: Buffer.from(path), mode: LINK, mtimeMs: 0 });
    }
  };
  try {
    link(home);
    for (const path of outermost(paths)) {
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
  const moved = Object.entries(env).flatMap(([name, value = '']) =>
    /_(HOME|DIR)$/.test(name) && value.startsWith('/') && holdsOwn(value) ? [[name, join(dir, pathOf(value))]] : [],
  );
  return { dir, pathOf, env: { ...Object.fromEntries(moved), HOME: dir } };
}
