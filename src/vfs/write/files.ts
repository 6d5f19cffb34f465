// The steps on single files that writing to the project and rolling back are made of. None overwrites anything.
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { open, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import pMap from 'p-map';
import { errorCode, ifExists, PlankError } from '../../errors.ts';
import { type Blobs, blobId, type Changeset, type Entry, EXECUTABLE, LINK, type Version } from '../changeset.ts';
import { lstatIfAny, readFromDisk, removeFile, statOnDisk, syncDirectory } from '../disk.ts';
import { foldCase, ignoresCase } from '../letter-case.ts';
import { ancestors, isAtOrUnder } from '../paths.ts';

export const AT_ONCE = { concurrency: 16 };
/** How a file system refuses a hard link that it does not offer, or does not allow to this file. */
const NO_HARD_LINK = ['EPERM', 'ENOTSUP', 'ENOSYS', 'EMLINK'];

/** Changes to write to the project. */
export interface Writes {
  root: string;
  blobs: Blobs;
  changes: Changeset;
  /** Names the temporary files, so that whoever finds it in a journal can find them. */
  token: string;
  /** The directories that writing has to make. */
  newDirectories: readonly string[];
  /** Tells the user of a version that could be neither put back nor dropped. */
  notice(text: string): void;
}

/**
 * A path's temporary files: its `staged` new version, and the `old` file while it is aside. A rollback takes the
 * new file aside as `undone`, and stages what it puts there as `restored`.
 */
export type Role = 'staged' | 'old' | 'undone' | 'restored';
export type Temporaries = Partial<Record<Role, string>>;

function stem(token: string, path: string): string {
  return `.plank-${token}-${createHash('sha1').update(path).digest('hex').slice(0, 16)}`;
}

/** Gives paths in the project for temporary files: in the nearest directory that is there, and is no change itself. */
export function temporaryPaths({ root, changes, token }: Writes): (path: string, role: Role) => string {
  const usable = new Map<string, boolean>();
  // A directory whose name changes only in its letter case is removed and made again.
  const spelled = new Map<string, string>();
  for (const at of ignoresCase(root) ? [...directoriesOf(changes), ...changes.keys()] : []) {
    const twin = spelled.get(foldCase(at)) ?? at;
    if (twin !== at) usable.set(at, false).set(twin, false);
    spelled.set(foldCase(at), at);
  }
  return (path, role) => {
    let nearest = '';
    for (const at of ancestors(path)) {
      if (!usable.has(at)) usable.set(at, !changes.has(at) && statOnDisk(root, at)?.isDirectory() === true);
      if (!usable.get(at)) break;
      nearest = at;
    }
    return join(nearest, stem(token, path) + (role === 'staged' ? '' : `.${role}`));
  };
}

/** The temporary files that are there now, by the path that they belong to. */
export function findTemporaries({ root, changes, token }: Writes): Map<string, Temporaries> {
  const owners = new Map([...changes.keys()].map((path) => [stem(token, path), path]));
  const found = new Map<string, Temporaries>();
  for (const directory of directoriesOf(changes)) {
    if (!statOnDisk(root, directory)?.isDirectory()) continue;
    for (const name of ifExists(() => fs.readdirSync(join(root, directory))) ?? []) {
      const [, start, role = 'staged'] = name.split('.');
      const path = owners.get(`.${start}`);
      if (path !== undefined) found.set(path, { ...found.get(path), [role]: join(directory, name) });
    }
  }
  return found;
}

function directoriesOf(changes: Changeset): Set<string> {
  return new Set(['', ...[...changes.keys()].flatMap(ancestors)]);
}

export async function syncDirectories({ root, changes }: Writes): Promise<void> {
  const sync = async (directory: string): Promise<void> => {
    if (!lstatIfAny(join(root, directory))?.isDirectory()) return;
    await syncDirectory(join(root, directory)).catch((error: unknown) => {
      // The user may remove it at any moment.
      if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') throw error;
    });
  };
  await pMap(directoriesOf(changes), sync, AT_ONCE);
}

/** What lies at a path, or `other` for what no changeset can hold, such as a pipe or a huge file. */
export function look(root: string, path: string): Version | 'other' | undefined {
  try {
    return readFromDisk(root, path);
  } catch (error) {
    if (error instanceof PlankError) return 'other';
    throw error;
  }
}

export function matches(found: Version | 'other' | undefined, known: Entry | Version | undefined): boolean {
  if (!found || !known || found === 'other') return found === known;
  return (
    found.mode === known.mode && ('oid' in known ? blobId(found.bytes) === known.oid : found.bytes.equals(known.bytes))
  );
}

/** Writes a version in full, with the owner and the permissions of the file that it is to replace. */
export async function writeStaged(staged: string, version: Version, old: fs.Stats | undefined): Promise<void> {
  if (version.mode === LINK) return symlink(version.bytes, staged);
  const executable = version.mode === EXECUTABLE;
  const permissions = old?.isFile() ? withExecutable(old.mode & 0o7777, executable) : version.permissions;
  const file = await open(staged, 'wx', permissions === undefined ? (executable ? 0o777 : 0o666) : 0o600);
  try {
    await file.writeFile(version.bytes);
    // Only root may give a file away; anyone else's rewrite is theirs, as with any editor.
    if (old?.isFile()) await file.chown(old.uid, old.gid).catch(() => {});
    if (permissions !== undefined) await file.chmod(withExecutable(permissions, executable));
    await file.sync();
  } finally {
    await file.close();
  }
}

function withExecutable(permissions: number, executable: boolean): number {
  if (Boolean(permissions & 0o100) === executable) return permissions;
  return executable ? permissions | 0o100 | ((permissions & 0o044) >> 2) : permissions & ~0o111;
}

/** Moves a file to a path, unless something is there or in its way. Unlike a rename, a link never replaces. */
export function moveIfFree(root: string, from: string, path: string): boolean {
  const [source, target] = [join(root, from), join(root, path)];
  const stat = fs.lstatSync(source);
  try {
    if (stat.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, 'buffer'), target);
    else fs.linkSync(source, target);
  } catch (error) {
    const code = errorCode(error) ?? '';
    if (['EEXIST', 'ENOENT', 'ENOTDIR'].includes(code)) return false;
    if (!NO_HARD_LINK.includes(code)) throw error;
    if (lstatIfAny(target)) return false;
    fs.renameSync(source, target);
    return true;
  }
  removeFile(source);
  return true;
}

/** Makes the directories above a path, as they were if `entry` knows. Gives false if a file or a link is in the way. */
export function makeDirectories(root: string, path: string, entry: Entry | undefined): boolean {
  return ancestors(path).every((directory) => {
    const at = join(root, directory);
    const stat = lstatIfAny(at);
    if (stat && (!stat.isDirectory() || statOnDisk(root, directory))) return stat.isDirectory();
    // It is there in another letter case.
    if (stat && !removeEmptyTree(at)) return false;
    const known = entry?.directories?.[directory];
    const permissions = typeof known === 'number' ? known | 0o700 : undefined;
    fs.mkdirSync(at, { mode: permissions, recursive: true });
    if (permissions !== undefined) fs.chmodSync(at, (fs.statSync(at).mode & 0o7000) | permissions);
    return true;
  });
}

/** Drops a file that was taken aside from `path` if it is one of the `known` versions, and else keeps it in sight. */
export function dropOrKeep(writes: Writes, path: string, aside: string, known: (Entry | Version | undefined)[]): void {
  const { root } = writes;
  const found = look(root, aside);
  if (found && known.some((version) => matches(found, version))) {
    removeFile(join(root, aside));
  } else if (lstatIfAny(join(root, aside))) {
    const name = [...basename(path)].slice(-56).join('');
    const copy = join(dirname(aside), `${name}.kept-${randomBytes(4).toString('hex')}`);
    fs.renameSync(join(root, aside), join(root, copy));
    writes.notice(`${path} was saved while Plank was writing it. Your other version of it is kept as ${copy}.`);
  }
}

/** Removes a directory that holds nothing but directories. Gives false if it holds more. */
export function removeEmptyTree(directory: string): boolean {
  const children = fs.readdirSync(directory, { withFileTypes: true });
  if (!children.every((child) => child.isDirectory() && removeEmptyTree(join(directory, child.name)))) return false;
  fs.rmdirSync(directory);
  return true;
}

/** Removes those of these directories that are empty, unless the user is standing in one. */
export function removeIfEmpty(root: string, directories: Iterable<string>): void {
  for (const directory of [...new Set(directories)].sort((a, b) => b.length - a.length)) {
    if (!statOnDisk(root, directory)?.isDirectory() || isAtOrUnder(process.cwd(), join(root, directory))) continue;
    try {
      fs.rmdirSync(join(root, directory));
    } catch (error) {
      // It is not empty, or is not Plank's to remove. Only a fault that may pass is worth another try.
      if (['EIO', 'ENOSPC', undefined].includes(errorCode(error))) throw error;
    }
  }
}
