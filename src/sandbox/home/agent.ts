// What an outside agent writes in the home lasts apart from the project's cache, so that other commands can neither read
// it nor leave anything there for the agent to run with its keys.
import { join } from 'node:path';
import { mainProject } from '../../config/paths.ts';
import { childPath, children, lstat, makeDirectory, removeTree } from '../files.ts';
import type { Grant } from '../options.ts';
import { sandboxDir } from '../places.ts';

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
