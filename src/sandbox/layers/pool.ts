// A project's layers. Each is a directory of files that never changes once it is made, so any number of turns and
// running sandboxes can use it at once, and going back to a turn only means using its list of layers again.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { processName } from '../../store/locks.ts';
import { statOnDisk } from '../../vfs/disk.ts';
import { childPath, children, lstat, makeDirectory } from '../files.ts';
import { sandboxDir } from '../places.ts';

/** Whose command wrote a layer. */
export type Writer = 'model' | 'user' | 'setup' | 'check' | `agent ${string}`;

export interface Layer {
  /** Starts with the name of the process that made it, which may not have saved a list with it yet. */
  id: string;
  /**
   * `output` holds ignored paths of the project. The others hold paths of the home: the `downloads` that a package
   * manager verifies before it uses them, other `caches`, packages that are `installed` there, and the rest of the
   * `home`.
   */
  kind: 'output' | 'downloads' | 'caches' | 'installed' | 'home';
  by: Writer;
}

export const poolDir = (project: string): string => join(sandboxDir(project), 'layers');

export function makeLayer(pool: string, { kind, by }: Omit<Layer, 'id'>): Layer {
  const id = `${processName()}.${randomUUID().slice(0, 8)}`;
  makeDirectory(join(pool, id));
  return { id, kind, by };
}

/**
 * Fills the directory `to` with hard links to what `layers` show together, lowest first. Where `leavesOut` accepts a
 * path, it is left out with all under it.
 */
export function linkLayers(layers: readonly string[], to: string, leavesOut: (path: string) => boolean): void {
  const link = (directory: string, sources: readonly string[]): void => {
    const found = new Map<string, { entry: fs.Dirent; layers: string[] }>();
    for (const layer of sources) {
      for (const entry of children(join(layer, directory))) {
        const below = found.get(entry.name);
        const merged = below?.entry.isDirectory() && entry.isDirectory() ? below.layers : [];
        found.set(entry.name, { entry, layers: [...merged, layer] });
      }
    }
    for (const [name, { entry, layers: holders }] of found) {
      const path = childPath(directory, name);
      if (leavesOut(path)) continue;
      const [source, target] = [join(holders.at(-1) ?? '', path), join(to, path)];
      if (entry.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, 'buffer'), target);
      else if (entry.isDirectory()) {
        fs.mkdirSync(target);
        link(path, holders);
      } else if (lstat(source)) fs.linkSync(source, target);
    }
  };
  link('', layers);
}

/** The highest of `layers` that has a path. */
export function layerWith(layers: readonly string[], path: string): string | undefined {
  return layers.findLast((layer) => statOnDisk(layer, path));
}

export function statInLayers(layers: readonly string[], path: string): fs.Stats | undefined {
  const layer = layerWith(layers, path);
  return layer === undefined ? undefined : statOnDisk(layer, path);
}

/** A directory's entries in all of `layers`. No link is followed on the way there. */
export function listInLayers(layers: readonly string[], directory: string): fs.Dirent[] {
  const entries = layers.flatMap((layer) =>
    directory === '' || statOnDisk(layer, directory)?.isDirectory() ? children(join(layer, directory)) : [],
  );
  return [...new Map(entries.map((entry) => [entry.name, entry])).values()];
}
