// Shows the file tools what commands wrote to ignored paths, which is in no changeset.

import type { Stats } from 'node:fs';
import { readFromDisk, statOnDisk } from '../../vfs/disk.ts';
import { ancestors } from '../../vfs/paths.ts';
import type { IgnoredOutput } from '../../vfs/workspace.ts';
import type { Sandbox } from '../sandbox.ts';
import { layerWith, listInLayers } from './pool.ts';
import { isUnderAny, Scratch } from './scratch.ts';

/** The output as a living sandbox has it. */
export function sandboxOutput({ contents, scratchRoots }: Sandbox): IgnoredOutput {
  const { root, tree, outputs, copies } = contents;
  const isOutput = isUnderAny({
    has: (path) => outputs.has(path) || scratchRoots.has(path) || copies.get(path)?.unkept === true,
  });
  const isSavedSince = (stat: Stats | undefined): boolean =>
    stat?.isFile() === true && stat.ctimeMs > contents.indexedMs;
  return {
    covers: (path) => isOutput(path) && !isSavedSince(statOnDisk(root, path)),
    stat: (path) => tree.stat(path),
    read: (path, limit) => tree.read(path, limit),
    list: (directory) => tree.list(directory),
  };
}

/** The output as the scratch layer in `dir` has it, over the project's own. */
export function scratchOutput(dir: string, root: string): IgnoredOutput {
  const scratch = new Scratch(dir, root);
  const isCurrent = new Map<string, boolean>();
  const isRemoved = isUnderAny(scratch.removed);
  const layerOf = (path: string): string | undefined =>
    layerWith(scratch.files, path) ?? (isRemoved(path) ? undefined : root);
  const stat = (path: string): Stats | undefined => {
    const layer = layerOf(path);
    return layer === undefined ? undefined : statOnDisk(layer, path);
  };
  return {
    covers(path) {
      const at = [...ancestors(path), path].find((one) => scratch.roots.has(one));
      if (at !== undefined && !isCurrent.has(at)) isCurrent.set(at, !scratch.isStale(at));
      return at !== undefined && isCurrent.get(at) === true;
    },
    stat,
    read: (path, limit) => (stat(path) ? readFromDisk(layerOf(path) ?? root, path, limit) : undefined),
    list(directory) {
      const own = listInLayers([root], directory).filter(({ name }) => !isRemoved(`${directory}/${name}`));
      return [
        ...new Map([...own, ...listInLayers(scratch.files, directory)].map((entry) => [entry.name, entry])).values(),
      ];
    },
  };
}
