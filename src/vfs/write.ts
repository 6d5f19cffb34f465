import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { open, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pMap from 'p-map';
import { errorCode, ifExists, PlankError } from '../errors.ts';
import { type Blobs, blobId, type Changeset, type Entry, EXECUTABLE, LINK, sameEntry } from './changeset.ts';
import { readFromDisk, statOnDisk, syncDirectory } from './disk.ts';
import { ancestors, isAtOrUnder, isSafePath } from './paths.ts';

const AT_ONCE = { concurrency: 16 };

/** Changes to write to the project. `token` names their drafts, so that whoever finds it in a journal can clear them. */
export interface Writes {
  root: string;
  blobs: Blobs;
  changes: Changeset;
  token: string;
}

/** Refuses a path that leads out of the project or under a `.git`, whoever made the changeset. */
export function requireInside(root: string, changes: Changeset): void {
  const isLink = (path: string): boolean =>
    changes.has(path) ? changes.get(path)?.file?.mode === LINK : statOnDisk(root, path)?.isSymbolicLink() === true;
  for (const [path, { file }] of changes) {
    if (!isSafePath(path) || (file && ancestors(path).some(isLink))) {
      throw new PlankError('failed', `write path escapes workspace: ${path}`);
    }
  }
}

/** Writes each new version in full as a draft near its place. No file of the project changes. */
export async function stageWrites({ root, blobs, changes, token }: Writes): Promise<Map<string, string>> {
  const drafts = new Map<string, string>();
  const stage = async ([path, { file }]: [string, { file?: Entry }]): Promise<void> => {
    if (!file) return;
    const directory = ancestors(path).findLast((at) => statOnDisk(root, at)?.isDirectory()) ?? '';
    const draft = join(root, directory, draftName(token, path));
    drafts.set(path, draft);
    const bytes = await blobs.read(file.oid);
    if (file.mode === LINK) await symlink(bytes, draft);
    else await writeDraft(draft, bytes, file, statOnDisk(root, path));
  };
  // Every write must have ended before a failure lets the caller clear the drafts.
  await pMap(changes, stage, { ...AT_ONCE, stopOnError: false }).catch((all: AggregateError) => {
    throw all.errors[0];
  });
  return drafts;
}

async function writeDraft(draft: string, bytes: Buffer, entry: Entry, old: fs.Stats | undefined): Promise<void> {
  const executable = entry.mode === EXECUTABLE;
  const permissions = old?.isFile() ? withExecutable(old.mode & 0o7777, executable) : entry.permissions;
  const file = await open(draft, 'wx', permissions === undefined ? (executable ? 0o777 : 0o666) : 0o600);
  try {
    await file.writeFile(bytes);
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

/** The first path where the project no longer holds the version that its change starts from. */
export function findMoved({ root, changes }: Writes): string | undefined {
  return [...changes].find(([path, { base }]) => {
    const version = readFromDisk(root, path);
    return !sameEntry(base, version && { mode: version.mode, oid: blobId(version.bytes) });
  })?.[0];
}

/** Deletes, then renames the drafts into place. */
export async function placeWrites({ root, changes }: Writes, drafts: ReadonlyMap<string, string>): Promise<void> {
  const deleted = [...changes.keys()].filter((path) => !drafts.has(path));
  for (const path of deleted) fs.unlinkSync(join(root, path));
  for (const [path, draft] of drafts) {
    if (statOnDisk(root, path)?.isDirectory()) removeEmptyTree(join(root, path));
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.renameSync(draft, join(root, path));
  }
  removeEmptied(root, deleted);
  const directories = new Set(['', ...[...changes.keys()].flatMap(ancestors)]);
  await pMap(directories, (directory) => syncIfDirectory(join(root, directory)), AT_ONCE);
}

/** Removes the drafts that are left. */
export function clearDrafts({ root, changes, token }: Writes): void {
  for (const path of changes.keys()) {
    for (const directory of ['', ...ancestors(path)]) {
      const draft = join(directory, draftName(token, path));
      if (statOnDisk(root, draft)) fs.unlinkSync(join(root, draft));
    }
  }
}

/** After placing was cut short: removes the drafts, and the directories that only the changes had filled. */
export function clearLeftovers(writes: Writes): void {
  clearDrafts(writes);
  removeEmptied(writes.root, [...writes.changes.keys()]);
}

function draftName(token: string, path: string): string {
  return `.plank-${token}-${createHash('sha1').update(path).digest('hex').slice(0, 16)}`;
}

/** As in git, a directory goes with its last file, unless the user is standing in it. */
function removeEmptied(root: string, paths: readonly string[]): void {
  const deepestFirst = [...new Set(paths.flatMap(ancestors))].sort((a, b) => b.length - a.length);
  for (const directory of deepestFirst) {
    if (!statOnDisk(root, directory)?.isDirectory() || isAtOrUnder(process.cwd(), join(root, directory))) continue;
    try {
      fs.rmdirSync(join(root, directory));
    } catch (error) {
      if (!errorCode(error)) throw error;
    }
  }
}

function removeEmptyTree(directory: string): void {
  for (const child of fs.readdirSync(directory, { withFileTypes: true })) {
    if (child.isDirectory()) removeEmptyTree(join(directory, child.name));
  }
  fs.rmdirSync(directory);
}

async function syncIfDirectory(path: string): Promise<void> {
  if (ifExists(() => fs.lstatSync(path))?.isDirectory()) await syncDirectory(path);
}
