// Changes several of the store's files as one step, beside stock git.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, explained, ifExists, ifPossible, PlankError } from '../errors.ts';
import { lstatIfAny, removeFile, syncDirectorySync } from '../vfs/disk.ts';
import { withLock } from './locks.ts';
import { makeDirectoryFor, parseLines, readStoreFile, type Store, writeTemporary } from './store.ts';

const JOURNAL = 'plank/transaction.json';
const GIT_PATIENCE_MS = 1000;
const ABANDONED_MS = 60 * 60 * 1000;

/** New texts by their paths in the store; `undefined` deletes. */
export type StoreFiles = Map<string, string | undefined>;

/** A file, and the temporary file that replaces it. Without one, it is deleted. */
interface Step {
  path: string;
  temporary?: string;
}

/** Runs `work` as Plank's only writer of refs, once any transaction that was cut short is finished. */
export function withRefsLock<T>(store: Store, work: () => T | Promise<T>): Promise<T> {
  return withLock(store.stateDir, 'moving refs', () => {
    const journal = readStoreFile(store, JOURNAL);
    if (journal !== undefined) carryOut(store, parseLines<Step>(journal), true);
    return work();
  });
}

export async function finishTransaction(store: Store): Promise<void> {
  if (lstatIfAny(join(store.dir, JOURNAL))) await withRefsLock(store, () => {});
}

/**
 * Replaces all of the files or none. All that needs space comes first. Then one rename decides: that of the only file,
 * or that of a journal which lists the rest. An error after it says so. Hold the refs' lock.
 */
export function replaceFiles(store: Store, files: StoreFiles): void {
  const steps: Step[] = [];
  const isJournaled = files.size > 1;
  try {
    for (const [path, text] of files) {
      steps.push({ path, temporary: text === undefined ? undefined : writeTemporary(store, path, text) });
    }
    const listed = steps.map((step) => JSON.stringify(step)).join('\n');
    if (isJournaled) steps.unshift({ path: JOURNAL, temporary: writeTemporary(store, JOURNAL, listed) });
    if (steps[0]) take(store, steps[0]);
  } catch (error) {
    for (const { temporary } of steps) if (temporary) ifPossible(() => fs.rmSync(join(store.dir, temporary)));
    throw error;
  }
  try {
    if (isJournaled) syncDirectorySync(join(store.dir, 'plank'));
    carryOut(store, isJournaled ? steps.slice(1) : steps, isJournaled);
  } catch (error) {
    throw explained(error, { outcome: 'The change is still recorded, and the next command completes it.' });
  }
}

/** Steps that have been taken already are passed over. */
function carryOut(store: Store, steps: readonly Step[], isJournaled: boolean): void {
  for (const step of steps) if (!step.temporary || lstatIfAny(join(store.dir, step.temporary))) take(store, step);
  for (const directory of new Set(steps.map(({ path }) => dirname(join(store.dir, path))))) {
    ifExists(() => syncDirectorySync(directory));
  }
  if (!isJournaled) return;
  for (const { path } of steps) unlockForGit(join(store.dir, `${path}.lock`));
  fs.unlinkSync(join(store.dir, JOURNAL));
  syncDirectorySync(join(store.dir, 'plank'));
}

function take({ dir }: Store, { path, temporary }: Step): void {
  if (temporary) fs.renameSync(join(dir, temporary), join(dir, path));
  else removeFile(join(dir, path));
}

/**
 * Runs `work` while holding git's own `.lock` on each of these files. Plank's is a symbolic link and git's never is, so
 * one that a killed Plank left is known, and taken over. Hold the refs' lock.
 */
export async function withGitLocks(store: Store, paths: Iterable<string>, work: () => void): Promise<void> {
  const held: string[] = [];
  try {
    for (const path of paths) {
      const lock = join(store.dir, `${path}.lock`);
      for (const deadline = Date.now() + GIT_PATIENCE_MS; !lockForGit(store, path); await sleep(20)) {
        if (Date.now() < deadline) continue;
        throw new PlankError('failed', `A git process holds ${lock}.`, {
          next: 'Wait for it to end. If none is running, remove that file.',
        });
      }
      held.push(lock);
    }
    work();
  } finally {
    for (const lock of held) ifPossible(() => unlockForGit(lock));
  }
}

function lockForGit(store: Store, path: string): boolean {
  const lock = join(store.dir, `${path}.lock`);
  makeDirectoryFor(store, path);
  try {
    fs.symlinkSync('plank', lock);
    return true;
  } catch (error) {
    // Git removes a directory of refs once it is empty.
    if (errorCode(error) !== 'EEXIST' && errorCode(error) !== 'ENOENT') throw explained(error, { path: lock });
    return lstatIfAny(lock)?.isSymbolicLink() === true;
  }
}

function unlockForGit(lock: string): void {
  if (lstatIfAny(lock)?.isSymbolicLink()) fs.unlinkSync(lock);
}

/** Removes the locks and the old temporary files that killed commands left. Hold the refs' lock. */
export function clearAbandoned({ dir }: Store): void {
  const refs = fs.readdirSync(join(dir, 'refs'), { recursive: true, encoding: 'utf8' }).map((name) => `refs/${name}`);
  for (const name of [...fs.readdirSync(dir), ...refs]) if (name.endsWith('.lock')) unlockForGit(join(dir, name));
  for (const name of fs.readdirSync(join(dir, 'plank')).filter((name) => name.startsWith('tmp-'))) {
    const temporary = join(dir, 'plank', name);
    if (Date.now() - (lstatIfAny(temporary)?.mtimeMs ?? 0) > ABANDONED_MS) fs.rmSync(temporary, { force: true });
  }
}
