import * as fs from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { environment } from '../config/environment.ts';
import { errorCode, ifExists, orUndefined } from '../errors.ts';

/** The longest that the file system's clock stands still. */
export const CLOCK_TICK_MS = 20;

export const childPath = (directory: string, name: string): string => (directory ? `${directory}/${name}` : name);

/** Runs a file operation, and gives `undefined` if its path is missing, may not be read, or was an ended process's. */
export function ifReadable<T>(operation: () => T): T | undefined {
  try {
    return ifExists(operation);
  } catch (error) {
    if (['EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG', 'ESRCH'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

export function lstat(path: string): fs.Stats | undefined {
  return ifReadable(() => fs.lstatSync(path, { throwIfNoEntry: false }));
}

export function children(directory: string): fs.Dirent[] {
  return ifReadable(() => fs.readdirSync(directory, { withFileTypes: true })) ?? [];
}

/** Changes whenever the file does. */
export function stamp(stat: fs.Stats | undefined): string {
  return stat ? `${stat.ino}:${stat.size}:${stat.mode}:${stat.mtimeMs}:${stat.ctimeMs}` : '';
}

/** Gives the owner back the use of something that a command locked. */
export function unlock(path: string, stat: fs.Stats): void {
  const needed = stat.isDirectory() ? 0o700 : 0o400;
  if (!stat.isSymbolicLink() && (stat.mode & needed) !== needed) fs.chmodSync(path, stat.mode | needed);
}

/** Removes a tree, with its read-only directories. */
export function removeTree(path: string): void {
  const stat = lstat(path);
  if (!stat?.isDirectory()) {
    if (stat) fs.unlinkSync(path);
    return;
  }
  unlock(path, stat);
  const inside = Buffer.from(`${path}/`);
  for (const name of fs.readdirSync(path, 'buffer')) {
    if (Buffer.from(String(name)).equals(name)) removeTree(`${path}/${name}`);
    else fs.rmSync(Buffer.concat([inside, name]), { recursive: true });
  }
  fs.rmdirSync(path);
}

/** The bytes of the files in a tree. */
export function treeBytes(path: string): number {
  const stat = lstat(path);
  if (!stat?.isDirectory()) return stat?.size ?? 0;
  return children(path).reduce((sum, { name }) => sum + treeBytes(join(path, name)), 0);
}

/** The time as the file system gives it to a change, which lags behind the clock. */
export function fileSystemTime(ownPath: string): number {
  fs.utimesSync(ownPath, new Date(), new Date());
  return fs.statSync(ownPath).ctimeMs;
}

/** The same, once that clock has moved on, so that no earlier change has this time. Since 6.13, Linux moves it at once. */
export async function nextFileSystemTime(ownPath: string): Promise<number> {
  const earlier = fileSystemTime(ownPath);
  let now = fileSystemTime(ownPath);
  for (let waited = 0; now === earlier && waited < CLOCK_TICK_MS; waited++) {
    await sleep(1);
    now = fileSystemTime(ownPath);
  }
  return now;
}

export function makeDirectory(path: string): string {
  fs.mkdirSync(path, { recursive: true });
  return path;
}

/** Reads what `saveRecord` wrote. Records are caches, so a damaged one counts as none. */
export function loadRecord<T>(path: string): T | undefined {
  return orUndefined(() => JSON.parse(fs.readFileSync(path, 'utf8')));
}

export function saveRecord(path: string, record: object): void {
  const temporary = `${path}.${process.pid}`;
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  fs.writeFileSync(temporary, JSON.stringify(record));
  fs.renameSync(temporary, path);
}

export function searchPath(): string[] {
  return (environment().PATH ?? '').split(delimiter).filter((directory) => isAbsolute(directory));
}

export function findProgram(name: string): string | undefined {
  return searchPath()
    .map((directory) => join(directory, name))
    .find((path) => fs.existsSync(path));
}

/** For the programs that Plank itself runs around a command. */
export function helperEnvironment(): NodeJS.ProcessEnv {
  return { PATH: `/usr/bin:/bin:${environment().PATH}` };
}
