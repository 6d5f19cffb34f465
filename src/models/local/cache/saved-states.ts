import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, mkdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { logError } from '../../../config/logs.ts';
import { ifExists } from '../../../errors.ts';
import type { ModelState } from '../runtime/state.ts';
import { sharedLength } from '../shared-length.ts';
import { cacheDir, collect, type Entry, entryPath, listEntries, removeEntry, type StateRecord } from './entries.ts';

/** Whose states these are, and how much disk all saved states may take. */
export interface Owner extends Pick<StateRecord, 'key' | 'model' | 'label'> {
  maxBytes?: number;
}

/** Fewer tokens than this are read about as quickly as a file is. */
const FEW_TOKENS = 32;
/** A state is written whole. Between two steps, that pays only for a good part of it that would be lost. */
const WORTH_SAVING = { tokens: 128, share: 1 / 20 };

/** Makes the state the longest start of `tokens` that memory or disk has. What memory loses is saved first. */
export async function reuse(state: ModelState, tokens: readonly number[], owner: Owner): Promise<void> {
  const kept = state.reusable(tokens);
  const isClose = tokens.length - kept < FEW_TOKENS && state.length - kept < WORTH_SAVING.tokens;
  const entries = isClose ? [] : entriesOf(owner);
  const unsaved = state.length - Math.max(kept, savedLength(state, entries, state.tokens));
  if (unsaved >= Math.max(WORTH_SAVING.tokens, state.length * WORTH_SAVING.share)) await write(state, owner);

  const offered = (entry: Entry): number => usableLength(state, entry, tokens);
  const better = entries.filter((entry) => offered(entry) >= kept + FEW_TOKENS);
  for (const entry of better.sort((a, b) => offered(b) - offered(a) || a.bytes - b.bytes)) {
    if (await restore(state, entry)) break;
    removeEntry(entry.id);
  }
  await state.cut(state.reusable(tokens));
}

/** Saves the state, unless the disk has nearly all of it. */
export async function persist(state: ModelState, owner: Owner): Promise<void> {
  if (state.length - savedLength(state, entriesOf(owner), state.tokens) >= FEW_TOKENS) await write(state, owner);
}

/** Puts the state aside for the length of `work`, and then brings it back bit for bit. */
export async function withStateAside(state: ModelState, work: () => Promise<void>): Promise<void> {
  const { tokens } = state;
  if (tokens.length === 0) return work().then(() => state.cut(0));
  const path = scratchFile();
  try {
    await state.save(path).catch((error: unknown) => logError("Saving a local model's state", error));
    await work();
    if (!(await state.load(path, tokens))) await state.read(tokens);
  } finally {
    rmSync(path, { force: true });
  }
}

function entriesOf({ key }: Owner): Entry[] {
  return listEntries().filter((entry) => entry.key === key);
}

/** A model that cannot cut its state back can use a saved one only whole. */
function usableLength(state: ModelState, entry: Entry, tokens: readonly number[]): number {
  const shared = sharedLength(entry.tokens, tokens);
  return state.cuts || shared === entry.tokens.length ? shared : 0;
}

function savedLength(state: ModelState, entries: readonly Entry[], tokens: readonly number[]): number {
  return entries.reduce((most, entry) => Math.max(most, usableLength(state, entry, tokens)), 0);
}

async function restore(state: ModelState, entry: Entry): Promise<boolean> {
  const path = entryPath(entry.id, 'state');
  if ((await checksumOf(path).catch(() => undefined)) !== entry.checksum) return false;
  if (!(await state.load(path, entry.tokens))) return false;
  ifExists(() => utimesSync(entryPath(entry.id, 'json'), new Date(), new Date()));
  await state.checkpoint();
  return true;
}

/** A cache that cannot be written costs time, and never the reply. */
async function write(state: ModelState, { maxBytes, ...owner }: Owner): Promise<void> {
  if (maxBytes === 0) return;
  const { tokens } = state;
  const id = createHash('sha256').update(`${owner.key}${tokens}`).digest('hex').slice(0, 12);
  let scratch: string | undefined;
  try {
    scratch = scratchFile();
    await state.save(scratch);
    const record: StateRecord = {
      ...owner,
      tokens,
      bytes: statSync(scratch).size,
      checksum: await checksumOf(scratch),
    };
    if (record.bytes > (maxBytes ?? record.bytes)) return;
    const isCovered = (entry: Entry): boolean => entry.tokens.length - sharedLength(entry.tokens, tokens) < FEW_TOKENS;
    const covered = state.cuts ? entriesOf(owner).filter((entry) => !entry.pinned && isCovered(entry)) : [];
    for (const entry of covered) removeEntry(entry.id);
    renameSync(scratch, entryPath(id, 'state'));
    writeFileSync(entryPath(id, 'json'), JSON.stringify(record));
    collect(maxBytes);
  } catch (error) {
    logError("Saving a local model's state", error);
  } finally {
    if (scratch) rmSync(scratch, { force: true });
  }
}

/** A state holds the conversation, so only its owner may look into the folder. */
function scratchFile(): string {
  mkdirSync(cacheDir(), { recursive: true, mode: 0o700 });
  return entryPath(randomUUID(), 'state');
}

async function checksumOf(path: string): Promise<number> {
  let checksum = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 22 })) checksum = crc32(chunk, checksum);
  return checksum;
}
