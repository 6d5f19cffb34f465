// An outside agent's own files, such as its sessions, belong to no turn. They last in a directory of the agent's.
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../../errors.ts';
import { statOnDisk } from '../../vfs/disk.ts';
import { childPath, children, lstat, makeDirectory, removeTree, unlock } from '../files.ts';
import { isUnderAny } from '../layers/scratch.ts';
import { withAncestors } from '../sync/ignored.ts';
import type { Tree } from '../sync/tree.ts';

interface AgentFiles {
  home: string;
  lasting: string;
  /** What the sandbox wrote, and the home as it showed it. */
  upper: string;
  shown: Tree;
  /** The agent's own paths, relative to the home. */
  own: readonly string[];
  startedMs: number;
}

/** Moves the agent's own files from `upper` into `lasting`, a whole directory at a time where it is new. */
export function keepAgentFiles({ home, lasting, upper, shown, own, startedMs }: AgentFiles): void {
  const [isOwn, leadsToOwn] = [isUnderAny(new Set(own)), withAncestors(own)];
  const keepDirectory = (directory: string): void => {
    const earlier = children(join(lasting, directory));
    const names = new Set(earlier.length > 0 ? shown.list(directory).map(({ name }) => name) : []);
    for (const { name } of earlier.filter((entry) => !names.has(entry.name) && !entry.isCharacterDevice())) {
      // A newer one came from a sandbox that ran beside this one.
      const at = join(lasting, directory, name);
      if ((lstat(at)?.ctimeMs ?? 0) < startedMs) removeTree(at);
    }
    for (const { name } of children(join(upper, directory))) {
      try {
        keepEntry(childPath(directory, name));
      } catch (error) {
        // Another sandbox is moving the same path in, and either version will do.
        if (!['ENOENT', 'ENOTEMPTY', 'EEXIST'].includes(errorCode(error) ?? '')) throw error;
      }
    }
  };
  const keepEntry = (path: string): void => {
    const [from, to] = [join(upper, path), join(lasting, path)];
    const [written, real, earlier] = [lstat(from), statOnDisk(home, path), lstat(to)];
    if (!written || !(isOwn(path) || (leadsToOwn.has(path) && written.isDirectory()))) return;
    if (written.isDirectory()) unlock(from, written);
    if (written.isDirectory() && (earlier?.isDirectory() || real?.isDirectory() || !isOwn(path))) {
      if (earlier?.isDirectory()) unlock(to, earlier);
      else removeTree(to);
      makeDirectory(to);
      keepDirectory(path);
      return;
    }
    removeTree(to);
    if (real || !written.isCharacterDevice()) renameSync(from, to);
  };
  keepDirectory('');
}
