import { type Dirent, readFileSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { decodeUserText } from '../../config/text.ts';
import { findExcludes } from '../../git/excludes.ts';
import { readFromDisk, statOnDisk } from '../../vfs/disk.ts';
import { isSafePath, REPOSITORY_DIRECTORIES } from '../../vfs/paths.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { CLOCK_TICK_MS, childPath, children, ifReadable, lstat, stamp } from '../files.ts';
import { holdsOnlyCaches } from '../layers/caches.ts';
import { listInLayers, statInLayers } from '../layers/pool.ts';
import { isUnderAny } from '../layers/scratch.ts';
import { type Contents, DELETED, UNREAD } from './contents.ts';
import { type IgnoredRoot, ignoreRules, remember, trackedPaths, withAncestors } from './ignored.ts';
import { namesIn } from './project-index.ts';
import { pendingRules } from './rule-files.ts';
import { parentOf } from './tree.ts';

/** What has happened in a sandbox since it was last scanned. */
export interface Scan {
  /** Files of the workspace that may have been written, and those that are gone. */
  files: string[];
  deleted: string[];
  directories: string[];
  /** The ignored paths whose top was written to, apart from caches. */
  output: string[];
  hidden: string[];
}

/** Each sandbox's written directories as they were last listed. One is listed again only when its stamp has changed. */
const listingsOf = new WeakMap<Contents, Map<string, { stamp?: string; entries: Dirent[] }>>();

/** Finds what commands wrote. On the overlay this costs a `stat` for each file of the workspace that the sandbox has written. */
export async function scan(contents: Contents, workspace: Workspace): Promise<Scan> {
  const { root, top, tree, copies, outputs, stamps: before } = contents;
  const found: Scan = { files: [], deleted: [], directories: [], output: [], hidden: [] };
  const stamps = new Map<string, string>();
  const sorter = outputSorter(contents, workspace);
  const isMasked = isUnderAny(contents.masked);
  const wasOutput = isUnderAny(outputs);
  // A file that changed this recently could change again and keep its stamp, so it is read once more.
  const recently = Date.now() - CLOCK_TICK_MS;
  const isFresh = (stat: Stats): boolean => stat.ctimeMs >= contents.freshMs;

  const namesPresent = remember((directory) => new Set(tree.list(directory).map(({ name }) => name)));
  const namesShown = (directory: string): string[] => [
    ...(namesIn(contents.index, directory) ?? namesOnDisk([root], directory)),
    ...namesOnDisk(contents.scratch, directory),
  ];

  /** Whatever the project or the scratch layer has at `path` is no longer in the sandbox. */
  const removed = async (path: string): Promise<void> => {
    const stat = isMasked(path) ? undefined : statOnDisk(root, path);
    const known = stat ?? statInLayers(contents.scratch, path);
    if (!known || !isSafePath(path)) return;
    const isDirectory = known.isDirectory();
    if (contents.isHidden(isDirectory ? `${path}/` : path)) return void found.hidden.push(path);
    const output = await sorter.outputAt(path, isDirectory, 'gone');
    if (output || (!stat && !isDirectory)) outputs.add(output ?? path);
    else if (isDirectory) for (const name of new Set(namesShown(path))) await removed(`${path}/${name}`);
    else if (!copies.has(path) && (known.isFile() || known.isSymbolicLink())) found.deleted.push(path);
  };

  const listings = listingsOf.get(contents) ?? new Map();
  listingsOf.set(contents, listings);
  const entriesIn = (directory: string): Dirent[] => {
    const [known, now] = [listings.get(directory), stamps.get(directory)];
    const entries = now && known?.stamp === now ? known.entries : children(`${top}/${directory}`);
    listings.set(directory, { stamp: now, entries });
    return entries;
  };

  const visitDirectory = async (directory: string, hasChanged: boolean): Promise<void> => {
    if (hasChanged) {
      const present = namesPresent(directory);
      for (const name of new Set(namesShown(directory)))
        if (!present.has(name)) await removed(childPath(directory, name));
      if (directory) found.directories.push(directory);
    }
    for (const entry of entriesIn(directory)) {
      const path = childPath(directory, entry.name);
      // A Python project has hundreds of these, and sorting each again would read the ignore rules after every command.
      if (entry.name === '__pycache__' && entry.isDirectory() && outputs.has(path)) continue;
      const stat = lstat(`${top}/${path}`);
      if (!stat || !(stat.isDirectory() || stat.isFile() || stat.isSymbolicLink())) continue;
      const now = stamp(stat);
      if (before.get(path) === now && !stat.isDirectory()) stamps.set(path, now);
      else await visit(path, stat, before.get(path) !== now);
    }
  };

  const visit = async (path: string, stat: Stats, hasChanged: boolean): Promise<void> => {
    const isDirectory = stat.isDirectory();
    const isGit = !isSafePath(path);
    if (isGit || contents.isHidden(isDirectory ? `${path}/` : path)) {
      const isOwnLayer = REPOSITORY_DIRECTORIES.includes(path) && statOnDisk(root, path);
      if (!isFresh(stat) || isOwnLayer) return;
      copies.set(path, { id: UNREAD, unkept: true });
      if (!isGit) found.hidden.push(path);
      return;
    }
    if (!isDirectory || !before.has(path)) {
      // What was written while a rule ignored it stays output for now, since a checkout may bring that rule back.
      if (!isDirectory && !isFresh(stat) && !copies.has(path) && wasOutput(path) && !(await sorter.isSource(path)))
        return;
      const output = await sorter.outputAt(path, isDirectory, 'written');
      if (output) {
        if (isFresh(stat)) found.output.push(output);
        outputs.add(output);
        copies.delete(path);
        return;
      }
    }
    stamps.set(path, stat.ctimeMs > recently ? '' : stamp(stat));
    if (hasChanged && statOnDisk(root, path)?.isDirectory() === !isDirectory) await removed(path);
    if (!isDirectory) return void found.files.push(path);
    if ((stat.mode & 0o500) !== 0o500) ifReadable(() => tree.unlock(path));
    await visitDirectory(path, hasChanged);
  };

  const own = lstat(`${top}/.`);
  if (own && (own.mode & 0o500) !== 0o500) tree.unlock('');
  stamps.set('', own && own.ctimeMs <= recently ? stamp(own) : '');
  await visitDirectory('', before.get('') !== stamp(own));
  contents.stamps = stamps;

  // By its exact name, since a file system that ignores case would find a file that was renamed to another.
  const isListed = (path: string): boolean =>
    path === '' || (namesPresent(parentOf(path)).has(basename(path)) && isListed(parentOf(path)));
  for (const [path, copy] of copies) {
    if (copy.id === DELETED) continue;
    const stat = stamps.has(path) ? lstat(`${top}/${path}`) : isListed(path) ? tree.stat(path) : undefined;
    if (copy.id === UNREAD) {
      if (!stat) copies.delete(path);
    } else if (!stat || !(stat.isFile() || stat.isSymbolicLink())) found.deleted.push(path);
  }
  return { ...found, output: [...new Set(found.output)].filter((path) => !holdsOnlyCaches([top], path)).sort() };
}

function namesOnDisk(layers: readonly string[], directory: string): string[] {
  return listInLayers(layers, directory).map(({ name }) => name);
}

interface OutputSorter {
  /** The outermost ignored path at or above this one, unless it is or holds a file that is pending or tracked. */
  outputAt(path: string, isDirectory: boolean, how: 'written' | 'gone'): Promise<string | undefined>;
  isSource(path: string): Promise<boolean>;
}

/** Nothing is read, and git is not asked, until a path needs sorting. */
function outputSorter(contents: Contents, workspace: Workspace): OutputSorter {
  const { root, tree, parseIgnores } = contents;
  let rules: Promise<{ before: IgnoredRoot; after: IgnoredRoot }> | undefined;
  let pending: Set<string> | undefined;

  const readRules = async (): Promise<{ before: IgnoredRoot; after: IgnoredRoot }> => {
    const excludes = { ...(await findExcludes(root)), rules: contents.ignore };
    const changed = await pendingRules(workspace);
    const from = (read: (path: string) => Buffer | undefined): IgnoredRoot =>
      ignoreRules(excludes, parseIgnores, (path) => decodeUserText(read(path) ?? Buffer.alloc(0)));
    const onDisk = (path: string): Buffer | undefined =>
      statOnDisk(root, path)?.isFile() ? ifReadable(() => readFromDisk(root, path))?.bytes : undefined;
    return {
      before: from((path) => (changed.has(path) ? changed.get(path) : onDisk(path))),
      after: from((path) =>
        tree.stat(path)?.isFile() ? tree.withFile(path, (file) => readFileSync(file)) : undefined,
      ),
    };
  };

  const isPending = (path: string): boolean => {
    pending ??= withAncestors(workspace.changes.keys());
    return pending.has(path);
  };

  const isSource = async (path: string): Promise<boolean> => {
    if (isPending(path)) return true;
    if (!statOnDisk(root, path)) return false;
    contents.tracked ??= trackedPaths(root);
    return (await contents.tracked).has(path);
  };

  const outputAt = async (path: string, isDirectory: boolean, how: 'written' | 'gone'): Promise<string | undefined> => {
    if (isPending(path)) return undefined;
    rules ??= readRules();
    const { before, after } = await rules;
    const output = (how === 'gone' ? before(path, isDirectory) : undefined) ?? after(path, isDirectory);
    return output === undefined || (await isSource(path)) ? undefined : output;
  };
  return { outputAt, isSource };
}
