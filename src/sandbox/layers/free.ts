// Frees the disk space that sandboxes use. All of it is a cache: whatever is missing is built or installed again.
import { readFileSync, renameSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stateHome } from '../../config/paths.ts';
import { ifExists, ifPossible, orUndefined } from '../../errors.ts';
import { isRunning, processName } from '../../store/locks.ts';
import { children, loadRecord, lstat, removeTree, treeBytes } from '../files.ts';
import { PROJECT_PATH_FILE, removeEndedRuns, removeMirrors } from '../places.ts';
import { type SavedScratch, SCRATCH_RECORD } from './scratch.ts';

const HOUR_MS = 60 * 60 * 1000;
export const UNUSED_DAYS = 14;
/** All projects' layers together may take this much, or this share of the disk if that is less. */
const [MOST_BYTES, MOST_SHARE] = [20e9, 0.1];
/** The directories in a project's sandbox directory that are in use. Any other is removed. */
const KEPT_DIRECTORIES = ['agents', 'fifos', 'layers', 'mirrors', 'runs', 'scratch', 'trial'];

interface Listing {
  file: string;
  usedMs: number;
  layers: string[];
}

/** The scratch records under a directory. */
function findRecords(dir: string): string[] {
  return children(dir).flatMap((entry) => {
    if (entry.isDirectory()) return entry.name === 'tools' ? [] : findRecords(join(dir, entry.name));
    return entry.name === SCRATCH_RECORD ? join(dir, entry.name) : [];
  });
}

function readListing(sandbox: string, file: string): Listing {
  const layers = loadRecord<Partial<SavedScratch>>(file)?.layers ?? [];
  return { file, usedMs: lstat(file)?.mtimeMs ?? 0, layers: layers.map(({ id }) => join(sandbox, 'layers', id)) };
}

/** Removes the layers of a project's sandbox directory that no turn and no running command uses. It writes nothing. */
export function sweepLayers(sandbox: string): void {
  removeEndedRuns(sandbox);
  const pool = join(sandbox, 'layers');
  const names = children(pool).map(({ name }) => name);
  if (names.length === 0) return;
  const runs = children(join(sandbox, 'runs')).map(({ name }) => join(sandbox, 'runs', name));
  const running = runs.flatMap((run) => [join(run, SCRATCH_RECORD), join(run, 'mounted.json')]);
  const records = [...running, ...findRecords(join(sandbox, 'scratch'))];
  const used = new Set(records.flatMap((file) => readListing(sandbox, file).layers));
  for (const name of names) {
    const [path, maker = ''] = [join(pool, name), name.split('.')[0]];
    if (used.has(path.replace(/\.size$/, '')) || (maker !== processName() && isRunning(maker))) continue;
    // A layer that is partly removed must not be taken for a whole one. On a full disk, renaming may fail.
    let doomed = path;
    ifPossible(() => {
      renameSync(path, `${path}.unused`);
      doomed = `${path}.unused`;
    });
    ifExists(() => removeTree(doomed));
  }
}

/** Frees all that a project's sandboxes keep, but for what is running. It writes nothing, so it works on a full disk. */
export function freeSandbox(sandbox: string): void {
  forgetScratch(join(sandbox, 'scratch'));
  removeUnknown(sandbox);
  sweepLayers(sandbox);
  ifPossible(() => removeMirrors(sandbox));
}

/** Empties the scratch layers under a directory. What else is there, such as a warning about a stash, stays. */
export function forgetScratch(dir: string): void {
  for (const entry of children(dir)) {
    const path = join(dir, entry.name);
    if (entry.name === SCRATCH_RECORD || entry.name === 'tools') removeTree(path);
    else if (entry.isDirectory()) forgetScratch(path);
  }
}

function removeUnknown(sandbox: string): void {
  for (const entry of children(sandbox)) {
    if (entry.isDirectory() && !KEPT_DIRECTORIES.includes(entry.name)) removeTree(join(sandbox, entry.name));
  }
}

/** A layer never changes, so it is measured once. */
function layerBytes(layer: string): number {
  const known = Number(orUndefined(() => readFileSync(`${layer}.size`, 'utf8')));
  if (known > 0) return known;
  const bytes = treeBytes(layer);
  ifPossible(() => writeFileSync(`${layer}.size`, String(bytes)));
  return bytes;
}

/** What a project's sandbox directory takes. A file that several layers share counts for each of them. */
export function sandboxBytes(sandbox: string): number {
  const layers = children(join(sandbox, 'layers')).filter((entry) => entry.isDirectory());
  const others = children(sandbox).filter((entry) => entry.isDirectory() && entry.name !== 'layers');
  return [
    ...layers.map(({ name }) => layerBytes(join(sandbox, 'layers', name))),
    ...others.map(({ name }) => treeBytes(join(sandbox, name))),
  ].reduce((sum, bytes) => sum + bytes, 0);
}

export function allSandboxDirs(): string[] {
  const projects = join(stateHome(), 'projects');
  return children(projects)
    .map(({ name }) => join(projects, name, 'sandbox'))
    .filter((dir) => lstat(dir));
}

/** `freeUnused`, at most once an hour. */
export function freeUnusedIfDue(): void {
  const mark = join(stateHome(), 'layers-freed');
  if (Date.now() - (lstat(mark)?.mtimeMs ?? 0) < HOUR_MS) return;
  ifPossible(() => {
    writeFileSync(mark, '');
    freeUnused();
  });
}

/** In every project: frees what belongs to a deleted project, what has long been unused, and then the oldest if too much is left. */
export function freeUnused(): void {
  const oldest = Date.now() - UNUSED_DAYS * 24 * HOUR_MS;
  const sandboxes = allSandboxDirs();
  for (const sandbox of sandboxes) {
    const project = loadRecord<{ root: string }>(join(sandbox, PROJECT_PATH_FILE))?.root;
    const isDeleted = project !== undefined && !lstat(project);
    if (isDeleted || (lstat(join(sandbox, 'runs'))?.mtimeMs ?? Infinity) < oldest) freeSandbox(sandbox);
    else removeUnknown(sandbox);
  }
  const listings = sandboxes
    .flatMap((sandbox) => findRecords(join(sandbox, 'scratch')).map((file) => readListing(sandbox, file)))
    .sort((a, b) => b.usedMs - a.usedMs);
  const disk = ifExists(() => statfsSync(stateHome()));
  let room = Math.min(MOST_BYTES, disk ? disk.blocks * disk.bsize * MOST_SHARE : Infinity);
  const counted = new Set<string>();
  for (const { file, usedMs, layers } of listings) {
    for (const layer of usedMs < oldest ? [] : layers.filter((one) => !counted.has(one))) {
      counted.add(layer);
      room -= layerBytes(layer);
    }
    // Work of the last hour stays, however large it is.
    if (usedMs < oldest || (room < 0 && usedMs < Date.now() - HOUR_MS)) {
      rmSync(file, { force: true });
      removeTree(join(dirname(file), 'tools'));
    }
  }
  for (const sandbox of sandboxes) sweepLayers(sandbox);
}
