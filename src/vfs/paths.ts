import { isAbsolute, relative, resolve } from 'node:path';

// macOS ignores letter case and some invisible characters, and Windows trailing dots, so all of these name `.git`.
const GIT_DIRECTORY = /^(\.git|git~1)[. ]*(:.*)?$/i;
const INVISIBLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** The directories in which git and jj keep a repository. */
export const REPOSITORY_DIRECTORIES = ['.git', '.jj'];

/** Whether a change may be made at this path: relative, in normal form, and under no `.git` or `.jj`. */
export function isSafePath(path: string): boolean {
  return isStorablePath(path) && !/(^|\/)\.jj(\/|$)/i.test(path.replace(INVISIBLE, ''));
}

/** Whether a stored turn may hold this path. Format 1 allowed `.jj`. */
export function isStorablePath(path: string): boolean {
  const unsafe = (part: string): boolean => part === '' || part === '.' || part === '..';
  const namesGit = (part: string): boolean => GIT_DIRECTORY.test(part.replace(INVISIBLE, ''));
  return !path.includes('\0') && !path.split('/').some(unsafe) && !path.split(/[/\\]/).some(namesGit);
}

/** `path` relative to the project ('' for the project itself), or `undefined` if it lies outside. Links are not followed. */
export function withinProject(root: string, path: string): string | undefined {
  const inside = relative(root, resolve(root, path));
  return inside === '..' || inside.startsWith('../') || isAbsolute(inside) ? undefined : inside;
}

/** The directories above a path, outermost first: `a` and `a/b` for `a/b/c`. */
export function ancestors(path: string): string[] {
  const found: string[] = [];
  for (let end = path.indexOf('/'); end !== -1; end = path.indexOf('/', end + 1)) found.push(path.slice(0, end));
  return found;
}

export function isAtOrUnder(path: string, directory: string): boolean {
  return directory === '' || path === directory || path.startsWith(`${directory}/`);
}
