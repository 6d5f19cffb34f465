import { basename, dirname, join } from 'node:path';
import { groupBy } from '../../config/collections.ts';
import { ifPossible, orUndefined } from '../../errors.ts';
import { splitRecords, tryGit } from '../../git/run.ts';
import { children } from '../../sandbox/files.ts';
import type { StoredTurn } from '../../store/format.ts';
import { type Blobs, blobId, type Change, type Changeset, filterChanges } from '../../vfs/changeset.ts';
import { CLOCK_LAG_MS, readFromDisk, statOnDisk } from '../../vfs/disk.ts';
import { hiddenRules } from '../../vfs/hidden.ts';
import { ancestors, isSafePath } from '../../vfs/paths.ts';
import { findRenames } from '../../vfs/renames.ts';
import type { Workspace } from '../../vfs/workspace.ts';

/** How much is read of the files whose origin git does not know. */
const CANDIDATE_BYTES = 32 * 1024 * 1024;

/**
 * Where the files of these changes have gone since a turn: old paths by their new ones. A deletion follows only a rename
 * that is committed, since the user may have moved the file to save it. `stranded` are new files whose directory is gone.
 */
export async function findRenamed(
  { root, blobs }: Workspace,
  { record, changes }: StoredTurn,
  missing: Changeset,
  stranded: readonly string[] = [],
): Promise<Map<string, string>> {
  const ask = (...args: string[]): Promise<string | undefined> => tryGit(root, args);
  const since = record.head?.commit ?? 'HEAD';
  const gone = [...new Set(stranded.flatMap(ancestors))].filter((at) => !statOnDisk(root, at));
  const list = [
    '--literal-pathspecs',
    'ls-tree',
    '-r',
    '-z',
    since,
    '--',
    ...gone.filter((at) => !gone.includes(dirname(at))),
  ];
  const listing = splitRecords((gone.length > 0 && (await ask(...list))) || '');
  // A directory that the plan itself makes was never in git.
  if (missing.size + listing.length === 0) return new Map();
  const options = ['-M', '-z', '--relative', '--name-status', '--diff-filter=AR'];
  const [inTree, committed, untracked] = await Promise.all([
    ask('diff-index', ...options, since, '--').then((found) => found ?? ask('diff-index', ...options, 'HEAD', '--')),
    ask('diff-tree', '-r', ...options, since, 'HEAD', '--'),
    ask('ls-files', '-z', '--others', '--exclude-standard'),
  ]);
  const hidden = hiddenRules(root);
  const isFree = (path: string): boolean => isSafePath(path) && !changes.has(path) && !hidden(path);
  const isCommitted = new Set(parseStatus(committed).map(({ from }) => from));
  const renamed = new Map<string, string>();
  const filesIn = (at: string): string[] => children(join(root, at)).map(({ name }) => join(at, name));
  const nearby = (): string[] => [...new Set([...missing.keys()].map(dirname))].flatMap(filesIn);
  const added = untracked === undefined ? nearby() : splitRecords(untracked);
  for (const { from, to } of parseStatus(inTree)) {
    if (from === undefined) added.push(to);
    else if (missing.has(from) && isFree(to) && (missing.get(from)?.file || isCommitted.has(from)))
      renamed.set(to, from);
  }
  const followed = new Set(renamed.values());
  const edits = filterChanges(missing, (path) => !followed.has(path) && missing.get(path)?.file !== undefined);
  const after = Date.parse(record.time) - CLOCK_LAG_MS;
  const matched = edits.size > 0 ? await matchByContent(root, blobs, edits, added.filter(isFree), after) : [];
  for (const [to, from] of matched) renamed.set(to, from);

  const directories = movedDirectories(root, renamed);
  const arrived = [...new Set([...added, ...parseStatus(inTree).map(({ to }) => to)])];
  for (const directory of listing.length > 0 ? gone.filter((at) => !directories.has(at)) : []) {
    const target = findDirectory(root, directory, listing, arrived);
    if (target) directories.set(directory, target);
  }
  for (const [path, { base }] of directories.size > 0 ? changes : []) {
    const old = base ? undefined : ancestors(path).findLast((directory) => directories.has(directory));
    const to = old && directories.get(old) + path.slice(old.length);
    if (to && isFree(to) && !renamed.has(to) && !statOnDisk(root, to)) renamed.set(to, path);
  }
  return renamed;
}

/** The new paths of the directories that are gone, going by the files that kept their names in a rename. */
function movedDirectories(root: string, renamed: ReadonlyMap<string, string>): Map<string, string> {
  const moved = new Map<string, string>();
  for (let [to, from] of renamed) {
    while (basename(to) === basename(from)) {
      [to, from] = [dirname(to), dirname(from)];
      if (to === '.' || from === '.' || statOnDisk(root, from)) break;
      moved.set(from, to);
    }
  }
  return moved;
}

/** The one directory in which most of the files in a listing of `git ls-tree` have arrived, some of them unchanged. */
function findDirectory(
  root: string,
  old: string,
  listing: readonly string[],
  arrived: readonly string[],
): string | undefined {
  const entries = listing.map((line) => /(\w+)\t(.*)/s.exec(line) ?? []);
  const oids = new Map(
    entries.flatMap(([, oid, path = '']) => (path.startsWith(`${old}/`) ? [[path.slice(old.length), oid]] : [])),
  );
  const matches = arrived.flatMap((path) =>
    ancestors(path).flatMap((directory) => (oids.has(path.slice(directory.length)) ? { directory, path } : [])),
  );
  const isUnchanged = ({ directory, path }: (typeof matches)[number]): boolean => {
    const bytes = orUndefined(() => readFromDisk(root, path)?.bytes);
    return bytes !== undefined && bytes.length > 0 && blobId(bytes) === oids.get(path.slice(directory.length));
  };
  const [only, rival] = [...groupBy(matches, ({ directory }) => directory)].filter(
    ([, files]) => files.length > oids.size / 2 && files.some(isUnchanged),
  );
  return rival ? undefined : only?.[0];
}

function parseStatus(output?: string): { from?: string; to: string }[] {
  const records = splitRecords(output);
  const found: { from?: string; to: string }[] = [];
  for (let at = 0; at < records.length; at += 2) {
    const from = records[at]?.startsWith('R') ? records[++at] : undefined;
    found.push({ from, to: records[at + 1] ?? '' });
  }
  return found;
}

/** A rename changes a file's ctime, which tells it from a copy that was there all along. */
async function matchByContent(
  root: string,
  stored: Blobs,
  edits: Changeset,
  paths: readonly string[],
  after: number,
): Promise<Map<string, string>> {
  const pairs = new Map<string, Change>([...edits].map(([path, { base }]) => [path, { base }]));
  const contents = new Map<string, Buffer>();
  let room = CANDIDATE_BYTES;
  for (const path of paths) {
    ifPossible(() => {
      const stat = statOnDisk(root, path);
      const version = stat?.isFile() && stat.ctimeMs >= after && stat.size <= room && readFromDisk(root, path);
      if (!version || version.bytes.length === 0) return;
      room -= version.bytes.length;
      contents.set(blobId(version.bytes), version.bytes);
      pairs.set(path, { file: { mode: version.mode, oid: blobId(version.bytes) } });
    });
  }
  return findRenames(pairs, { ...stored, read: async (oid) => contents.get(oid) ?? stored.read(oid) });
}
