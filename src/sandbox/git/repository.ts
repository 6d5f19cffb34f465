import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { stateHome } from '../../config/paths.ts';
import { contains, realPaths } from '../confine/reach.ts';
import { ifReadable, lstat } from '../files.ts';

/** Where a repository lies, by real paths. The two git directories differ for a linked worktree. */
export interface Repository {
  workTree: string;
  gitDir: string;
  commonDir: string;
}

/** The repository around a directory, found as git finds it, but with no process. */
export function findRepository(directory: string): Repository | undefined {
  const entry = join(directory, '.git');
  if (!lstat(entry)) return directory === '/' ? undefined : findRepository(dirname(directory));
  const follow = (file: string, form: RegExp): string | undefined => {
    const target = lstat(file)?.isFile()
      ? form.exec(ifReadable(() => readFileSync(file, 'utf8')) ?? '')?.[1]
      : undefined;
    return target && realPaths([resolve(dirname(file), target)])[0];
  };
  const isRepository = (dir: string): boolean => lstat(join(dir, 'HEAD')) !== undefined;
  const gitDir = follow(entry, /^gitdir: (.*)/) ?? realPaths([entry])[0];
  if (!gitDir || !isRepository(gitDir)) return undefined;
  const commonDir = follow(join(gitDir, 'commondir'), /^(.+)/) ?? gitDir;
  return isRepository(commonDir) ? { workTree: directory, gitDir, commonDir } : undefined;
}

/**
 * The directories beside the project's own files that git writes to, which a sandbox gets a private version of. They
 * include the rest of a monorepo, since a checkout changes that too.
 */
export function gitPlaces(root: string, repository: Repository | undefined): string[] {
  if (!repository) return [];
  const { workTree, gitDir, commonDir } = repository;
  const isTooMuch = realPaths([userHome(), stateHome(), '/tmp']).some((path) => contains(workTree, path));
  const around = workTree === root || isTooMuch ? [] : [workTree];
  const places = [...new Set([...around, commonDir, gitDir])];
  return places.filter(
    (path) => !places.some((other) => other !== path && contains(other, path) && !contains(root, path)),
  );
}
