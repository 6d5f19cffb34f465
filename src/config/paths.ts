import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { ifExists } from '../errors.ts';
import { environment, userHome } from './environment.ts';

/** The user's settings, models and logs. */
export function plankHome(): string {
  return resolve(environment().PLANK_HOME || join(userHome(), '.plank'));
}

/** The user's own Claude Code setup. */
export function claudeHome(): string {
  return resolve(environment().CLAUDE_CONFIG_DIR || join(userHome(), '.claude'));
}

/** The stores of all projects. */
export function stateHome(): string {
  return resolve(environment().XDG_STATE_HOME || join(userHome(), '.local', 'state'), 'plank');
}

/** In hexadecimal, as the files that are named after their subject have it. */
export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

/** What Plank keeps about one project. `root` is its real path. */
export function projectStateDir(root: string): string {
  return join(stateHome(), 'projects', sha256(root).slice(0, 16));
}

/** The real path of the project around `cwd`: the nearest ancestor with `.git` or `.plank`, else `cwd` itself. */
export function findProject(cwd: string): string {
  const start = realpathSync(cwd);
  const homes = [plankHome(), join(userHome(), '.plank')].map(realPathIfAny);
  const isRoot = (dir: string): boolean => {
    const marker = realPathIfAny(join(dir, '.plank'));
    return existsSync(join(dir, '.git')) || (marker !== undefined && !homes.includes(marker));
  };
  return findUp(start, isRoot) ?? start;
}

/** Looking first is much quicker than making an error for a path that does not exist. */
export function realPathIfAny(path: string): string | undefined {
  return existsSync(path) ? ifExists(() => realpathSync(path)) : undefined;
}

export function isDirectory(path: string): boolean {
  return ifExists(() => statSync(path))?.isDirectory() === true;
}

/** Where a project keeps its worktrees. */
export const WORKTREES = '.plank/worktrees';

/** The project that a worktree belongs to. Any other project is its own. */
export function mainProject(root: string): string {
  const at = root.lastIndexOf(`/${WORKTREES}/`);
  return at === -1 ? root : root.slice(0, at);
}

let installation: string | undefined;

/** A file of Plank's own installation, such as `bin/run.js`. */
export function installedFile(path: string): string {
  installation ??= findUp(import.meta.dirname, (dir) => existsSync(join(dir, 'package.json'))) ?? import.meta.dirname;
  return join(installation, path);
}

function findUp(dir: string, matches: (dir: string) => boolean): string | undefined {
  if (matches(dir)) return dir;
  return dirname(dir) === dir ? undefined : findUp(dirname(dir), matches);
}

export function plankVersion(): string {
  return JSON.parse(readFileSync(installedFile('package.json'), 'utf8')).version;
}

export async function inTemporaryDir<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(tmpdir(), 'plank-'));
  try {
    return await work(dir);
  } finally {
    await rm(dir, { recursive: true, force: true }).catch(() => {});
  }
}
