import { lstatSync, readFileSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { LIMITS, tooLarge } from '../config/limits.ts';
import { ifExists, PlankError } from '../errors.ts';
import { EXECUTABLE, FILE, LINK, type Version } from './changeset.ts';
import { ancestors } from './paths.ts';

/** What lies at a path, seen as git sees it: nothing lies beyond a link. */
export function statOnDisk(root: string, path: string): Stats | undefined {
  const stat = (at: string): Stats | undefined => ifExists(() => lstatSync(join(root, at), { throwIfNoEntry: false }));
  return ancestors(path).every((directory) => stat(directory)?.isDirectory()) ? stat(path) : undefined;
}

/** The file or link at a path under `root`. A directory counts as nothing; a pipe or a device is refused unopened. */
export function readFromDisk(root: string, path: string, limit: number = LIMITS.changedFileBytes): Version | undefined {
  const stat = statOnDisk(root, path);
  if (!stat || stat.isDirectory()) return undefined;
  if (stat.isSymbolicLink()) return { bytes: readlinkSync(join(root, path), 'buffer'), mode: LINK };
  if (!stat.isFile()) throw new PlankError('failed', `${path} is not a regular file.`);
  if (stat.size > limit) throw tooLarge(path, limit);
  const permissions = stat.mode & 0o777;
  return {
    bytes: readFileSync(join(root, path)),
    mode: permissions & 0o100 ? EXECUTABLE : FILE,
    ...(permissions !== 0o644 && permissions !== 0o755 && { permissions }),
  };
}

/** Makes the names in a directory durable. */
export async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path);
  await directory.sync().finally(() => directory.close());
}

/** An absolute path with the links resolved in as much of it as exists. */
export function realPath(path: string): string {
  return ifExists(() => realpathSync(path)) ?? join(realPath(dirname(path)), basename(path));
}
