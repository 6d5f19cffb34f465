import { appendFileSync, lstatSync, mkdirSync, readFileSync, type Stats } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import pMap from 'p-map';
import { saveFile } from '../../../config/save.ts';
import { ifExists } from '../../../errors.ts';
import { parseLines } from '../../../store/store.ts';
import { blobId, LINK } from '../../../vfs/changeset.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import type { Project } from '../../plans/place.ts';
import { languageOf } from '../syntax/languages.ts';
import type { FileContext } from '../tools/access.ts';
import { listFiles } from '../tools/list.ts';
import { drawMap, type MappedFile } from './rank.ts';
import { type FileSymbols, NO_SYMBOLS, type Source, symbolsInAll } from './symbols.ts';

/** The number changes whenever a file would give other symbols than before. */
const FILE_NAME = 'map-cache-1.jsonl';
const LARGEST_FILE = 1 << 20;
/** A file that is younger may change again with no change to its times, so its content is compared. */
const SETTLED_MS = 2000;
/** An interrupted map keeps the batches that it has finished. */
const BATCH = 100;
const MOST_PARSERS = 6;

type Unknown = Pick<CachedFile, 'path' | 'stamp'>;
type MapContext = FileContext & { place: Pick<Project, 'store' | 'user'> };

/** The symbols that the workspace defines under a directory, within `bytes`. Only changed files are parsed again. */
export async function mapOf(context: MapContext, directory: string, bytes: number): Promise<string> {
  const { workspace, place, signal } = context;
  const cache = openMapCache(place.store.stateDir);
  const paths = await listFiles(context, directory);
  const files = new Map<string, MappedFile>(paths.map((path) => [path, { path, ...NO_SYMBOLS }]));
  const unknown: Unknown[] = [];
  for (const path of paths.filter(languageOf)) {
    const isPending = workspace.changes.has(path);
    const stat = isPending ? undefined : lstatSync(join(workspace.root, path), { throwIfNoEntry: false });
    if (!isPending && (!stat?.isFile() || stat.size > LARGEST_FILE)) continue;
    const [stamp, cached] = [stat && stampOf(stat), cache.get(path)];
    if (stamp && cached?.stamp === stamp) files.set(path, cached);
    else unknown.push({ path, stamp });
  }

  const isMany = unknown.length > 2 * BATCH;
  const progress = isMany ? place.user.progress('Mapping', unknown.length, 'items') : undefined;
  const parsers = isMany && availableParallelism() > 1 ? (await import('./parsers.ts')).openParsers() : undefined;
  let done = 0;
  const mapBatch = async (start: number): Promise<void> => {
    const batch = unknown.slice(start, start + BATCH);
    const found = await examine(context, batch, cache, parsers?.parse ?? symbolsInAll);
    for (const file of found) files.set(file.path, file);
    cache.add(found.filter((file) => file !== cache.get(file.path)));
    done += batch.length;
    progress?.update(done);
    await setImmediate(undefined, { signal });
  };
  const starts = Array.from({ length: Math.ceil(unknown.length / BATCH) }, (_, index) => index * BATCH);
  const concurrency = parsers ? Math.min(availableParallelism(), MOST_PARSERS) : 1;
  await pMap(starts, mapBatch, { concurrency }).finally(() => parsers?.close());
  progress?.finish();
  return drawMap([...files.values()], bytes);
}

function stampOf({ size, mtimeMs, ctimeMs, ino }: Stats): string | undefined {
  return Date.now() - ctimeMs > SETTLED_MS ? [size, mtimeMs, ctimeMs, ino].join(' ') : undefined;
}

/** Gives the cache's own entry where that is current. A file that cannot be read has none, and is only named in the map. */
async function examine(
  { workspace }: MapContext,
  batch: readonly Unknown[],
  cache: MapCache,
  parse: (sources: Source[]) => Promise<FileSymbols[]>,
): Promise<CachedFile[]> {
  const unchanged: CachedFile[] = [];
  const changed: (Source & Unknown & { hash: string })[] = [];
  for (const { path, stamp } of batch) {
    const version = await workspace.read(path, LARGEST_FILE).catch(() => undefined);
    if (!version || version.mode === LINK) continue;
    const [hash, cached] = [blobId(version.bytes), cache.get(path)];
    if (cached?.hash === hash) unchanged.push(cached.stamp === stamp ? cached : { ...cached, stamp });
    else changed.push({ path, stamp, hash, text: decodeFile(version.bytes)?.text ?? '' });
  }
  const symbols = changed.length > 0 ? await parse(changed) : [];
  return [
    ...unchanged,
    ...changed.map(({ text: _, ...file }, index) => ({ ...file, ...(symbols[index] ?? NO_SYMBOLS) })),
  ];
}

export interface CachedFile extends FileSymbols {
  path: string;
  /** Of its content. */
  hash: string;
  /** Of its size and times, where those can be trusted to change with its content. */
  stamp?: string;
}

export interface MapCache {
  get(path: string): CachedFile | undefined;
  /** Appends. The file is written afresh only once half of it is outdated. */
  add(files: readonly CachedFile[]): void;
}

/** The symbols of a project's files. Deleting the cache loses nothing. */
function openMapCache(stateDir: string): MapCache {
  const file = join(stateDir, FILE_NAME);
  const stored = parseLines<CachedFile>(ifExists(() => readFileSync(file, 'utf8')));
  const latest = new Map(stored.map((entry) => [entry.path, entry]));
  let lineCount = stored.length;
  const asLines = (files: readonly CachedFile[]): string => files.map((one) => `\n${JSON.stringify(one)}`).join('');
  return {
    get: (path) => latest.get(path),
    add(files) {
      if (files.length === 0) return;
      for (const entry of files) latest.set(entry.path, entry);
      lineCount += files.length;
      mkdirSync(stateDir, { recursive: true, mode: 0o700 });
      if (lineCount <= 2 * latest.size) return appendFileSync(file, asLines(files), { mode: 0o600 });
      saveFile(file, asLines([...latest.values()]), 0o600);
      lineCount = latest.size;
    },
  };
}
