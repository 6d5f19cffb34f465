import { join } from 'node:path';
import { decodeUserText } from '../config/text.ts';
import { findExcludes } from '../git/excludes.ts';
import { readFromDisk, statOnDisk } from '../vfs/disk.ts';
import { ancestors, isSafePath } from '../vfs/paths.ts';
import type { Workspace } from '../vfs/workspace.ts';
import { children } from './files.ts';
import { type IgnoredRoot, ignoreRules, trackedFiles } from './ignored.ts';
import { isUnderAny } from './scratch.ts';
import type { View, Writes } from './view.ts';

/** An ignored path, and the outermost ignored path at or above it. */
export interface Output {
  path: string;
  root: string;
  kind: 'file' | 'directory' | 'removed';
}

/** A command's writes, by where they belong. */
export interface SortedWrites {
  /** For the changeset. */
  deleted: string[];
  files: string[];
  /** For the scratch layer. */
  directories: string[];
  output: Output[];
  /** Dropped. */
  git: string[];
  hidden: string[];
}

export async function sortWrites(
  workspace: Workspace,
  view: View,
  writes: Writes,
  isHidden: (path: string) => boolean,
): Promise<SortedWrites> {
  const sorted: SortedWrites = { deleted: [], files: [], directories: [], output: [], git: [], hidden: [] };
  const [before, after] = await rulesAround(workspace, view, writes);
  const either: IgnoredRoot = (path, isDirectory) => before(path, isDirectory) ?? after(path, isDirectory);
  const isDropped = (path: string, isDirectory: boolean): boolean => {
    const reason = isSafePath(path) ? isHidden(isDirectory ? `${path}/` : path) && 'hidden' : 'git';
    if (reason && !isDirectory) sorted[reason].push(path);
    return Boolean(reason);
  };

  const removals = (path: string, isDirectory: boolean, isSource: (path: string) => boolean): void => {
    if (view.masked.has(path) || isDropped(path, isDirectory)) return;
    const root = isSource(path) ? undefined : either(path, isDirectory);
    if (root) sorted.output.push({ path, root, kind: 'removed' });
    else if (!isDirectory) sorted.deleted.push(path);
    else {
      for (const entry of children(join(view.root, path))) {
        const isSpecial = !entry.isDirectory() && !entry.isFile() && !entry.isSymbolicLink();
        if (!isSpecial) removals(`${path}/${entry.name}`, entry.isDirectory(), isSource);
      }
    }
  };
  const isMasked = isUnderAny(view.masked);
  for (const path of writes.removed) {
    const stat = isMasked(path) ? undefined : statOnDisk(view.root, path);
    if (stat) removals(path, stat.isDirectory(), () => false);
  }
  for (const kind of ['directory', 'file'] as const) {
    for (const path of kind === 'file' ? writes.files : writes.directories) {
      if (isDropped(path, kind === 'directory')) continue;
      const root = workspace.changes.get(path) ? undefined : after(path, kind === 'directory');
      if (root) sorted.output.push({ path, root, kind });
      else sorted[kind === 'file' ? 'files' : 'directories'].push(path);
    }
  }

  const inProject = [...new Set(sorted.output.map(({ root }) => root))].filter((root) => statOnDisk(view.root, root));
  const tracked = new Set((await trackedFiles(view.root, inProject)).flatMap((path) => [path, ...ancestors(path)]));
  for (const output of sorted.output.splice(0)) {
    const { path, kind } = output;
    if (!tracked.has(path)) sorted.output.push(output);
    else if (kind === 'file') sorted.files.push(path);
    else if (kind === 'removed')
      removals(path, statOnDisk(view.root, path)?.isDirectory() === true, (at) => tracked.has(at));
  }

  const isRemoved = isUnderAny(new Set(writes.removed));
  const written = new Set(sorted.files);
  const pending = [...view.files.keys()].filter(isRemoved);
  sorted.deleted = [...new Set([...sorted.deleted, ...pending])].filter((path) => !written.has(path));
  return sorted;
}

/** The ignore rules as they stood before the command, and as it left them. */
async function rulesAround(workspace: Workspace, view: View, writes: Writes): Promise<[IgnoredRoot, IgnoredRoot]> {
  const excludes = await findExcludes(view.root);
  const written = new Set(writes.files);
  const isRemoved = isUnderAny(new Set(writes.removed));
  const from = (tree: string, path: string): Buffer | undefined =>
    statOnDisk(tree, path)?.isFile() ? readFromDisk(tree, path)?.bytes : undefined;
  const before = (path: string): Buffer | undefined =>
    workspace.changes.has(path) ? view.files.get(path)?.bytes : (from(view.scratch, path) ?? from(view.root, path));
  const after = (path: string): Buffer | undefined => {
    if (written.has(path)) return from(writes.top, path);
    return isRemoved(path) ? undefined : before(path);
  };
  const rules = (read: typeof before): IgnoredRoot =>
    ignoreRules(excludes, (path) => decodeUserText(read(path) ?? Buffer.alloc(0)));
  return [rules(before), rules(after)];
}
