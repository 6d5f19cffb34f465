import { existsSync, mkdirSync, mkdtempSync, readlinkSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { userHome } from '../config/environment.ts';
import { projectStateDir } from '../config/paths.ts';
import { errorCode, ifExists } from '../errors.ts';
import { isRunning, processName } from '../store/locks.ts';
import { children, makeDirectory, removeTree, saveRecord } from './files.ts';

/** Names the project in its sandbox directory, so that a deleted project's can be freed. */
export const PROJECT_PATH_FILE = 'project.json';

/** Where the sandbox keeps what it has for a project, whether or not that exists yet. */
export const sandboxPath = (root: string): string => join(projectStateDir(root), 'sandbox');

/** The same directory by its real path, made if need be. All of it can be deleted while no command runs. */
export function sandboxDir(root: string): string {
  const dir = sandboxPath(root);
  if (!existsSync(join(dir, PROJECT_PATH_FILE))) {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    saveRecord(join(dir, PROJECT_PATH_FILE), { root });
  }
  return realpathSync(dir);
}

/** A directory for one shell, which its caller removes. Those of killed processes are removed here. */
export function createRunDir(root: string): string {
  const sandbox = sandboxDir(root);
  removeEndedRuns(sandbox);
  return mkdtempSync(join(makeDirectory(join(sandbox, 'runs')), `${processName()}.`));
}

export function removeEndedRuns(sandbox: string): void {
  for (const { name } of children(join(sandbox, 'runs'))) {
    if (!isRunning(name.split('.')[0] ?? '')) ifExists(() => removeTree(join(sandbox, 'runs', name)));
  }
}

/**
 * On macOS commands see a mirror's own path, and some servers refuse to send a file that lies under a dot-directory,
 * as Plank's state does.
 */
export function mirrorsDir(sandbox: string): string {
  if (process.platform !== 'darwin') return join(sandbox, 'mirrors');
  const dir = join(userHome(), 'Library/Caches/plank', basename(dirname(sandbox)), 'mirrors');
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  return realpathSync(dir);
}

/** Removes the mirrors that no command is using. The next one copies the project again. */
export function removeMirrors(sandbox: string): void {
  const claimed = children(mirrorsDir(sandbox)).map(() => claimMirror(sandbox));
  for (const { dir, release } of claimed) {
    for (const { name } of children(dir)) if (name !== 'lock') removeTree(join(dir, name));
    release();
  }
}

/** Takes a mirror that no command is using. Branches share mirrors, so there are only as many as run at once. */
export function claimMirror(sandbox: string): { dir: string; release(): void } {
  for (let slot = 0; ; slot++) {
    const dir = makeDirectory(join(mirrorsDir(sandbox), String(slot)));
    const lock = join(dir, 'lock');
    const release = (): void => rmSync(lock, { force: true });
    const owner = ifExists(() => readlinkSync(lock));
    if (owner && !isRunning(owner)) release();
    try {
      symlinkSync(processName(), lock);
      return { dir, release };
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
}
