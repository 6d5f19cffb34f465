import type { Dirent } from 'node:fs';
import { join } from 'node:path';
import { mainProject, WORKTREES } from '../../config/paths.ts';
import { hiddenPatterns, hiddenRules, mayBeHidden } from '../../vfs/hidden.ts';
import { REPOSITORY_DIRECTORIES } from '../../vfs/paths.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';
import { childPath, children, loadRecord, lstat, saveRecord } from '../files.ts';
import { sandboxDir } from '../places.ts';

const INSTALLED = [...REPOSITORY_DIRECTORIES, 'node_modules', '__pycache__'];
const MARKS_INSTALLED = ['CACHEDIR.TAG', 'pyvenv.cfg'];
/** A directory that changed this recently could change again and keep its time. Some file systems count only seconds. */
const settleMs = (changed: number): number => (changed % 1000 === 0 ? 2000 : 100);

interface Listing {
  changed: number;
  inode: number;
  /** Joined by slashes, since one string loads far sooner than a list of them. */
  names: string;
  /** The entries that a pattern hides. A directory's name ends with a slash. */
  hidden: string[];
  /** The directories in it to look into. */
  below: string[];
}

/** The project's directories at one moment, outermost first, less the insides of installed packages and caches. */
export interface ProjectIndex {
  root: string;
  patterns: string;
  listings: ReadonlyMap<string, Listing>;
}

/**
 * A directory is listed again only when it has changed, so this costs one `stat` a directory and nothing a file. One
 * that has not keeps the very listing that it had in `earlier`, and if none has, this returns `earlier` itself.
 */
export function indexProject(root: string, earlier?: ProjectIndex): ProjectIndex {
  const file = (): string => join(sandboxDir(root), 'listings.json');
  const patterns = hiddenPatterns(root).join('\n');
  const last = earlier ?? loadRecord<{ patterns: string; listings: [string, Listing][] }>(file());
  const known =
    earlier?.patterns === patterns ? earlier.listings : new Map(last?.patterns === patterns ? last.listings : []);
  const listings = new Map<string, Listing>();
  const directories = [''];
  let list: ReturnType<typeof lister> | undefined;
  let learnt = false;
  for (const directory of directories) {
    const { ctimeMs: changed = 0, ino: inode = 0 } = lstat(`${root}/${directory}`) ?? {};
    let listing = known.get(directory);
    if (listing?.changed !== changed || listing.inode !== inode) {
      const settled = Date.now() - changed > settleMs(changed);
      list ??= lister(root, patterns);
      listing = { changed: settled ? changed : -1, inode, ...list(directory) };
      learnt ||= settled;
    }
    listings.set(directory, listing);
    for (const name of listing.below) directories.push(childPath(directory, name));
  }
  if (earlier && !list) return earlier;
  if (learnt && !earlier) saveRecord(file(), { patterns, listings: [...listings] });
  return { root, patterns, listings };
}

/** The names in a directory, or `undefined` if the index does not look into it. */
export function namesIn({ listings }: ProjectIndex, directory: string): string[] | undefined {
  return listings.get(directory)?.names.split('/').filter(Boolean);
}

/** The project's hidden files and directories. Installed packages are searched only if a rule names them. */
export function findHidden({ root, listings }: ProjectIndex, isHidden = hiddenRules(root)): string[] {
  const matching: string[] = [];
  listings.forEach(({ hidden }, directory) => {
    for (const name of hidden) matching.push(childPath(directory, name));
  });
  const found = matching.filter((path) => isHidden(path)).map((path) => path.replace(/\/$/, ''));
  if (mainProject(root) === root) filterFor(root).watch(found);
  return found;
}

/**
 * The hidden files, as absolute paths, of the project around a worktree, or of the rest of a monorepo. `gitPlaces` are
 * the directories beside the project that commands are shown.
 */
export function findHiddenAround(
  root: string,
  gitPlaces: readonly string[],
  earlier?: ProjectIndex,
): { index: ProjectIndex; hidden: string[] } | undefined {
  const main = mainProject(root);
  const outer = main === root ? gitPlaces.find((place) => root.startsWith(`${place}/`)) : main;
  if (outer === undefined) return undefined;
  const index = indexProject(outer, earlier);
  const paths = findHidden(index).flatMap((path) => (path === WORKTREES ? [] : join(outer, path)));
  return { index, hidden: paths.filter((path) => !`${path}/`.startsWith(`${root}/`) && !root.startsWith(`${path}/`)) };
}

/** The directories below the project's root that are repositories of their own, such as submodules. */
export function findNestedRepositories({ listings }: ProjectIndex): string[] {
  const found: string[] = [];
  listings.forEach(({ names }, directory) => {
    if (directory && names.includes('.git') && names.split('/').includes('.git')) found.push(directory);
  });
  return found;
}

/** Whether a directory with this name and these entries holds installed packages or a cache. */
export function isInstalled(name: string, entries: readonly Dirent[]): boolean {
  return (
    (!REPOSITORY_DIRECTORIES.includes(name) && INSTALLED.includes(name)) ||
    entries.some((entry) => MARKS_INSTALLED.includes(entry.name))
  );
}

function lister(root: string, patterns: string): (directory: string) => Pick<Listing, 'names' | 'hidden' | 'below'> {
  const matches = mayBeHidden(patterns.split('\n'));
  const named = new Set(patterns.split(/[\n/]/));
  return (directory) => {
    const hidden: string[] = [];
    const below: string[] = [];
    const entries = children(join(root, directory));
    const isPassedOver = directory !== '' && isInstalled('', entries);
    for (const entry of entries) {
      const { name } = entry;
      const marked = entry.isDirectory() ? `${name}/` : name;
      if (matches(childPath(directory, marked))) hidden.push(marked);
      else if (entry.isDirectory() && (named.has(name) || !(isPassedOver || INSTALLED.includes(name))))
        below.push(name);
    }
    return { names: entries.map(({ name }) => name).join('/'), hidden, below };
  };
}
