import { mkdirSync, mkdtempSync, readlinkSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { userHome } from '../config/environment.ts';
import { projectStateDir } from '../config/paths.ts';
import { errorCode, ifExists } from '../errors.ts';
import { isRunning, processName } from '../store/locks.ts';
import { children, makeDirectory, removeTree } from './files.ts';

/** Where the sandbox keeps what it has for a project. All of it can be deleted while no command runs. */
export function sandboxDir(root: string): string {
  const dir = join(projectStateDir(root), 'sandbox');
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  return realpathSync(dir);
}

/** What commands have written under the home directory. */
export function cacheDir(root: string): string {
  return join(sandboxDir(root), 'cache');
}

/** A directory for one shell, which its caller removes. Those of killed processes are removed here. */
export function createRunDir(root: string): string {
  const runs = makeDirectory(join(sandboxDir(root), 'runs'));
  for (const { name } of children(runs)) {
    if (!isRunning(name.split('.')[0] ?? '')) ifExists(() => removeTree(join(runs, name)));
  }
  return mkdtempSync(join(runs, `${processName(process.pid)}.`));
}

/**
 * On macOS commands see a mirror's own path, and some servers refuse to send a file that lies under a dot-directory,
 * as Plank's state does.
 */
export function mirrorsDir(root: string): string {
  if (process.platform !== 'darwin') return join(sandboxDir(root), 'mirrors');
  const dir = join(userHome(), 'Library/Caches/plank', basename(projectStateDir(root)), 'mirrors');
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  return realpathSync(dir);
}

/** Removes the mirrors that no command is using. The next one copies the project again. */
export function removeMirrors(root: string): void {
  const claimed = children(mirrorsDir(root)).map(() => claimMirror(root));
  for (const { dir, release } of claimed) {
    for (const { name } of children(dir)) if (name !== 'lock') removeTree(join(dir, name));
    release();
  }
}

/** Takes a mirror that no command is using. Branches share mirrors, so there are only as many as run at once. */
export function claimMirror(root: string): { dir: string; release(): void } {
  for (let slot = 0; ; slot++) {
    const dir = makeDirectory(join(mirrorsDir(root), String(slot)));
    const lock = join(dir, 'lock');
    const release = (): void => rmSync(lock, { force: true });
    const owner = ifExists(() => readlinkSync(lock));
    if (owner && !isRunning(owner)) release();
    try {
      symlinkSync(processName(process.pid), lock);
      return { dir, release };
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
}
