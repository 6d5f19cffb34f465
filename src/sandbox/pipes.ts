import { execFile } from 'node:child_process';
import { chmodSync, constants, openSync, renameSync } from 'node:fs';
import { Socket } from 'node:net';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { ifExists } from '../errors.ts';
import { children, helperEnvironment, makeDirectory } from './files.ts';
import { sandboxDir } from './places.ts';

export const OUTPUTS = ['stdout', 'stderr'] as const;

const spares = (root: string): string => makeDirectory(join(sandboxDir(root), 'pipes'));

/**
 * Gives a directory in `runDir` with a named pipe for each output. Node's own pipes are sockets, through which Linux
 * cannot open `/dev/stdout`. Making real ones takes a process, so they are used again.
 */
export async function takePipes(root: string, runDir: string): Promise<string | undefined> {
  if (process.platform !== 'linux') return undefined;
  const dir = join(runDir, `pipes-${basename(runDir)}`);
  const take = (name: string): true => {
    renameSync(join(spares(root), name), dir);
    return true;
  };
  if (children(spares(root)).some(({ name }) => ifExists(() => take(name)))) return dir;
  const made = promisify(execFile)('mkfifo', OUTPUTS, { cwd: makeDirectory(dir), env: helperEnvironment() });
  return made.then(
    () => dir,
    () => undefined,
  );
}

/** Only pipes that no process can still hold may be given back. */
export function giveBackPipes(root: string, dir: string): void {
  renameSync(dir, join(spares(root), basename(dir)));
}

/** The reading end, and the descriptor of the writing end, which the caller closes. */
export function openPipe(path: string): { reader: Socket; writer: number } {
  chmodSync(path, 0o600);
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  return { writer: openSync(path, 'w'), reader: new Socket({ fd, readable: true, writable: false }) };
}
