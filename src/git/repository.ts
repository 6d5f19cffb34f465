// Finds a repository as git does, but with no process.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { orUndefined } from '../errors.ts';

/** Where a repository lies. The two git directories are real paths, and differ for a linked worktree. */
export interface Repository {
  workTree: string;
  gitDir: string;
  commonDir: string;
}

/** The nearest directory that has a `.git`, from this one upwards. */
export function findWorkTree(directory: string): string | undefined {
  if (existsSync(join(directory, '.git'))) return directory;
  return dirname(directory) === directory ? undefined : findWorkTree(dirname(directory));
}

/** The repository around a directory, unless its `.git` cannot be read or leads to none. */
export function findRepository(directory: string): Repository | undefined {
  const workTree = findWorkTree(directory);
  if (workTree === undefined) return undefined;
  const follow = (file: string, form: RegExp): string | undefined => {
    const target = statSync(file, { throwIfNoEntry: false })?.isFile() && form.exec(readFileSync(file, 'utf8'))?.[1];
    return target ? resolve(dirname(file), target) : undefined;
  };
  return orUndefined(() => {
    const gitDir = realpathSync.native(follow(join(workTree, '.git'), /^gitdir: (.*)/) ?? join(workTree, '.git'));
    const commonDir = realpathSync.native(follow(join(gitDir, 'commondir'), /^(.+)/) ?? gitDir);
    return [gitDir, commonDir].every((dir) => existsSync(join(dir, 'HEAD')))
      ? { workTree, gitDir, commonDir }
      : undefined;
  });
}

/** The user's repository as git describes it, seen from a project that may be one of its subdirectories. */
export interface OpenRepository {
  top: string;
  gitDir: string;
  /** The project's path from `top`, ending in a slash, or empty. */
  prefix: string;
  /** Absent on a branch that has no commit yet. */
  head: string | undefined;
  /** Sends git to objects or an index that are not the repository's own. */
  env?: NodeJS.ProcessEnv;
}

/** A move of the user's git branch that commands have made in a sandbox. */
export interface PendingCommits {
  /** The user's HEAD at the time, unless it had no commit yet. */
  base?: string;
  tip: string;
  /** The blobs that hold the new objects, as git packs. Each may build on those before it. */
  packs: string[];
  /** The id of the user's merge, rebase or cherry-pick, if this ends one. */
  concludes?: string;
  /** Set once the files have been applied without the commits. A commit of the user's then takes their place. */
  written?: boolean;
}
