// Writes to the user's own work in the home, such as another project. They are no cache, and no apply would make them.
import { join } from 'node:path';
import { childPath, children, lstat } from '../files.ts';

const CACHE = /^caches?$/i;
/** What git and Python write when they only read a project. */
const INCIDENTAL = ['.git', '__pycache__'];

/**
 * The paths of the home's top layer that lie in a git work tree or replace a real file, outside dot-directories, caches
 * and `spared`. Only directories that the real home has too are looked into.
 */
export function findStrayWrites(home: string, upper: string, spared: ReadonlySet<string>, directory = ''): string[] {
  const isWorkTree = directory !== '' && lstat(join(home, directory, '.git')) !== undefined;
  return children(join(upper, directory)).flatMap((entry) => {
    const path = childPath(directory, entry.name);
    if (spared.has(path)) return [];
    if (isWorkTree) return [path];
    const real = entry.name.startsWith('.') || CACHE.test(entry.name) ? undefined : lstat(join(home, path));
    if (!real) return [];
    return real.isDirectory() && entry.isDirectory() ? findStrayWrites(home, upper, spared, path) : [path];
  });
}

/** The first file that was written at or under a stray path, as the user would name it. */
export function nameStrayWrite(upper: string, path: string): string | undefined {
  if (INCIDENTAL.includes(path.slice(path.lastIndexOf('/') + 1))) return undefined;
  if (!lstat(join(upper, path))?.isDirectory()) return `~/${path}`;
  for (const { name } of children(join(upper, path))) {
    const found = nameStrayWrite(upper, `${path}/${name}`);
    if (found) return found;
  }
  return undefined;
}
