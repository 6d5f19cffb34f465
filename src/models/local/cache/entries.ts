import { existsSync, readdirSync, readFileSync, rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { plankHome } from '../../../config/paths.ts';
import { hint, ifExists, operation, orUndefined, PlankError } from '../../../errors.ts';

/** `ID.json`, which is written once its `ID.state` is whole. Its time is that of the last use. `ID.pin` pins it. */
export interface StateRecord {
  key: string;
  model: string;
  /** The start of the last prompt, by which a person can tell states apart. */
  label: string;
  tokens: number[];
  bytes: number;
  checksum: number;
}

export interface Entry extends StateRecord {
  id: string;
  usedAt: number;
  pinned: boolean;
}

const DEFAULT_BYTES = 20 * 1024 ** 3;
const DISK_SHARE = 1 / 4;
/** A file with no record that is younger than this may still be being written. */
const STRAY_MS = 10 * 60_000;

export function cacheDir(): string {
  return join(plankHome(), 'kvcache');
}

export function entryPath(id: string, kind: 'json' | 'state' | 'pin'): string {
  return join(cacheDir(), `${id}.${kind}`);
}

/** The saved states, most recently used first. */
export function listEntries(): Entry[] {
  const ids = fileNames().flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
  return ids.flatMap((id) => orUndefined(() => readEntry(id)) ?? []).sort((a, b) => b.usedAt - a.usedAt);
}

export function findEntry(prefix: string): Entry {
  const [entry, other] = listEntries().filter(({ id }) => prefix !== '' && id.startsWith(prefix));
  if (entry && !other) return entry;
  const problem = entry ? `More than one saved state starts with ${prefix}.` : `There is no saved state "${prefix}".`;
  throw new PlankError('usage', problem, { next: hint`Run ${operation('kvcache')} for the list.` });
}

export function setPinned(id: string, pinned: boolean): void {
  if (pinned) writeFileSync(entryPath(id, 'pin'), '');
  else rmSync(entryPath(id, 'pin'), { force: true });
}

export function removeEntry(id: string): void {
  for (const kind of ['json', 'state', 'pin'] as const) rmSync(entryPath(id, kind), { force: true });
}

export function totalBytes(entries: readonly Entry[]): number {
  return entries.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** The setting, or else 20 GiB or a quarter of the room that the cache has on its disk, whichever is less. */
export function cacheLimit(setting: number | undefined, entries: readonly Entry[]): number {
  if (setting !== undefined) return setting;
  const disk = ifExists(() => statfsSync(cacheDir())) ?? ifExists(() => statfsSync(plankHome()));
  const room = disk ? disk.bavail * disk.bsize + totalBytes(entries) : Number.POSITIVE_INFINITY;
  return Math.floor(Math.min(DEFAULT_BYTES, room * DISK_SHARE));
}

/** Removes stray files, and the least recently used states until the rest fit. Pinned ones stay, and count. */
export function collect(setting: number | undefined): Entry[] {
  const entries = listEntries();
  let excess = totalBytes(entries) - cacheLimit(setting, entries);
  const removed: Entry[] = [];
  for (const entry of entries.filter(({ pinned }) => !pinned).reverse()) {
    if (excess <= 0) break;
    removeEntry(entry.id);
    removed.push(entry);
    excess -= entry.bytes;
  }
  for (const name of fileNames().filter((file) => !entries.some(({ id }) => file.startsWith(`${id}.`)))) {
    const path = join(cacheDir(), name);
    const stats = ifExists(() => statSync(path));
    if (stats?.isFile() && Date.now() - stats.mtimeMs > STRAY_MS) rmSync(path, { force: true });
  }
  return removed;
}

function fileNames(): string[] {
  return ifExists(() => readdirSync(cacheDir())) ?? [];
}

/** Throws on any doubt, which is a miss. */
function readEntry(id: string): Entry | undefined {
  const record = JSON.parse(readFileSync(entryPath(id, 'json'), 'utf8')) as StateRecord;
  if (!Array.isArray(record.tokens) || statSync(entryPath(id, 'state')).size !== record.bytes) return undefined;
  return { ...record, id, usedAt: statSync(entryPath(id, 'json')).mtimeMs, pinned: existsSync(entryPath(id, 'pin')) };
}
