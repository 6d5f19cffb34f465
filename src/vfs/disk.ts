import * as fs from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { LIMITS, tooLarge } from '../config/limits.ts';
import { atPath, errorCode, explained, ifExists, ifPossible, PlankError } from '../errors.ts';
import { EXECUTABLE, FILE, LINK, type Version } from './changeset.ts';
import { spellingOnDisk } from './letter-case.ts';
import { ancestors, withinProject } from './paths.ts';

/** The kernel stamps files by a clock that lags. */
export const CLOCK_LAG_MS = 20;

export function lstatIfAny(path: string): fs.Stats | undefined {
  return ifExists(() => fs.lstatSync(path, { throwIfNoEntry: false }));
}

/** What lies at a path, seen as git sees it: nothing lies beyond a link, or under a name in another letter case. */
export function statOnDisk(root: string, path: string): fs.Stats | undefined {
  return unusualDirectories(root, path) && lstatExactly(root, path);
}

function lstatExactly(root: string, path: string): fs.Stats | undefined {
  const stat = lstatIfAny(path ? `${root}/${path}` : root);
  return stat && spellingOnDisk(root, path) === path ? stat : undefined;
}

/** The directories above a path that are not 0o755, with their permissions. `undefined` if one is no directory. */
function unusualDirectories(root: string, path: string): [string, number][] | undefined {
  const unusual: [string, number][] = [];
  for (const directory of ancestors(path)) {
    const stat = lstatExactly(root, directory);
    if (!stat?.isDirectory()) return undefined;
    if ((stat.mode & 0o777) !== 0o755) unusual.push([directory, stat.mode & 0o777]);
  }
  return unusual;
}

/** The file or link at a path under `root`. A directory counts as nothing; a pipe or a device is refused unopened. */
export function readFromDisk(root: string, path: string, limit: number = LIMITS.changedFileBytes): Version | undefined {
  const file = join(root, path);
  const unusual = unusualDirectories(root, path);
  const stat = unusual && lstatExactly(root, path);
  if (!stat || stat.isDirectory()) return undefined;
  const isLink = stat.isSymbolicLink();
  if (!isLink && !stat.isFile()) throw new PlankError('failed', `${path} is not a regular file.`);
  if (!isLink && stat.size > limit) throw tooLarge(path, limit);
  let bytes: Buffer | undefined;
  try {
    // The user may remove it at any moment, or put another kind of thing in its place.
    bytes = ifExists(() => (isLink ? fs.readlinkSync(file, 'buffer') : fs.readFileSync(file)));
  } catch (error) {
    if (errorCode(error) === (isLink ? 'EINVAL' : 'EISDIR') && lstatIfAny(file)?.mode !== stat.mode) {
      return readFromDisk(root, path, limit);
    }
    throw explained(error, { path: file });
  }
  if (!bytes) return undefined;
  const above = unusual.length > 0 && { directories: Object.fromEntries(unusual) };
  if (isLink) return { bytes, mode: LINK, ...above };
  const permissions = stat.mode & 0o777;
  return {
    bytes,
    mode: permissions & 0o100 ? EXECUTABLE : FILE,
    ...(permissions !== 0o644 && permissions !== 0o755 && { permissions }),
    ...above,
  };
}

/** Writes `content`, if any, makes the file durable and closes it. Only the wait for the disk leaves this thread, so that several overlap. */
export async function syncAndClose(descriptor: number, content?: Buffer): Promise<void> {
  try {
    if (content) fs.writeFileSync(descriptor, content);
    await promisify(fs.fsync)(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Makes the names in a directory durable. */
export function syncDirectory(path: string): Promise<void> {
  return atPath(path, async () => syncAndClose(fs.openSync(path, 'r')));
}

/** Removes a file if it is there. `rmSync` would load Node's code for removing trees, and look at the file twice. */
export function removeFile(path: string): void {
  ifExists(() => fs.unlinkSync(path));
}

export function syncDirectorySync(path: string): void {
  const directory = fs.openSync(path, 'r');
  try {
    atPath(path, () => fs.fsyncSync(directory));
  } finally {
    ifPossible(() => fs.closeSync(directory));
  }
}

/**
 * Like `withinProject`, also for a path that reaches the project by another spelling: through a link outside it, a bind
 * mount, or in another letter case. Links inside the project are not followed.
 */
export function projectPath(root: string, given: string): string | undefined {
  let found = withinProject(root, given);
  const path = resolve(root, given);
  for (const start of found === undefined ? [...ancestors(path).slice(1), path] : []) {
    ifPossible(() => {
      const [ours, theirs] = [fs.statSync(root, { bigint: true }), fs.statSync(start, { bigint: true })];
      const isRoot = ours.dev === theirs.dev && ours.ino === theirs.ino;
      const inside = isRoot ? '' : withinProject(root, fs.realpathSync(start));
      if (inside !== undefined) found = withinProject(root, join(inside, relative(start, path)));
    });
    if (found !== undefined) break;
  }
  return found;
}

/** An absolute path with the links resolved in as much of it as exists. */
export function realPath(path: string): string {
  // An exception costs more than a look, and most of the paths at which keys could lie are missing.
  const isThere = lstatIfAny(path);
  return (isThere && ifExists(() => fs.realpathSync.native(path))) ?? join(realPath(dirname(path)), basename(path));
}
