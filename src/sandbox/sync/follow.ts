// Follows a program that runs for long: its writes become pending as it goes, and it is shown what the user saves.

import { readlinkSync } from 'node:fs';
import { relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError, ifPossible } from '../../errors.ts';
import { REPOSITORY_DIRECTORIES } from '../../vfs/paths.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { childPath, children, lstat, stamp } from '../files.ts';
import type { GitWatch } from '../git/watch.ts';
import { SaveWatcher } from '../network/preview.ts';
import type { Effects, Follower } from '../options.ts';
import type { Sandbox } from '../sandbox.ts';

const LOOK_EVERY_MS = 200;
/** A look at a large mirror is slow, and may take one part in this many of the time. */
const LOOKING_SHARE = 10;
/** The files have settled once nothing was written for this long, or for the longer time if one is still open. */
const QUIET_MS = 1000;
const OPEN_FILE_MS = 10_000;
/** Writes that have not settled are collected all the same after this long. */
const UNSAVED_MS = 1000;
/** Where not every directory can be watched, the whole project is compared once in this many looks. */
const LOOKS_PER_SCAN = 10;

/** The running program's sandbox, and what its shell does for it. */
export interface Followed {
  sandbox: Sandbox;
  git?: GitWatch;
  collect(): Promise<Effects>;
  /** Shows it the user's saves, without ever starting it again. `wake` names the saved files, if they are known. */
  showSaves(wake?: readonly string[]): Promise<void>;
  note(text: string): void;
}

/** Runs until `ended` settles, and gives all that it collected. Whatever fails here is a note, and ends no program. */
export async function followFiles(
  followed: Followed,
  workspace: Workspace,
  ended: Promise<unknown>,
  follower: Follower,
): Promise<Effects[]> {
  const { sandbox, git } = followed;
  const over = new AbortController();
  void ended.finally(() => over.abort());
  const all: Effects[] = [];
  const saves = new SaveWatcher();
  const unsettled = new Set<string>();
  let [seen, collected] = ['', ''];
  let [changedAt, collectedAt] = [performance.now(), performance.now()];
  let pause = LOOK_EVERY_MS;

  const collect = async (): Promise<void> => {
    const effects = await followed.collect();
    [collected, collectedAt] = [seen, performance.now()];
    if (effects.written.length + effects.notes.length + effects.scratch.length > 0) all.push(effects);
    if (!effects.kept) return;
    for (const { path } of effects.written) unsettled.add(path);
    await follower.wrote();
  };

  const look = async (count: number): Promise<void> => {
    const began = performance.now();
    const now = stampsOf(sandbox);
    pause = Math.max(LOOK_EVERY_MS, (performance.now() - began) * LOOKING_SHARE);
    if (now !== seen) [seen, changedAt] = [now, began];
    const saved = saves.take();
    // The watchers start with the first look, so that a short run does not pay for them.
    const isScan = count === 1 || (saves.isIncomplete && count % LOOKS_PER_SCAN === 0);
    const isDue = changedAt !== began || began - collectedAt >= UNSAVED_MS;
    if (seen !== collected && (isDue || isScan || saved.length > 0)) await collect();
    if (isScan || saved.length > 0) {
      saves.follow(sandbox.contents.index);
      await followed.showSaves(isScan ? undefined : saved);
      saves.follow(sandbox.contents.index);
    }
    await git?.follow(sandbox, workspace);
    const quiet = began - changedAt;
    if (unsettled.size === 0 || quiet < QUIET_MS || stampsOf(sandbox) !== seen) return;
    if (quiet < OPEN_FILE_MS && openForWriting(sandbox).some((path) => unsettled.has(path))) return;
    await git?.read(sandbox, workspace);
    git?.record(
      workspace,
      all.flatMap(({ written }) => written),
    );
    await follower.settled?.();
    unsettled.clear();
  };

  try {
    for (let count = 1; await sleep(pause, true, { signal: over.signal }).catch(() => false); count++) {
      await look(count).catch((error: unknown) =>
        followed.note(`Following the program's files failed for a while. ${describeError(error)}`),
      );
    }
    return all;
  } finally {
    saves.close();
  }
}

/** A text that changes whenever the sandbox writes to the workspace. Ignored output that is known as such is left out. */
function stampsOf({ contents: { top, outputs } }: Sandbox): string {
  const under = (directory: string): string[] =>
    children(`${top}/${directory}`).flatMap((entry) => {
      const path = childPath(directory, entry.name);
      if (outputs.has(path) || REPOSITORY_DIRECTORIES.includes(entry.name)) return [];
      return entry.isDirectory() ? [path, ...under(path)] : `${path}:${stamp(lstat(`${top}/${path}`))}`;
    });
  return under('').join('\0');
}

/** The project paths that the sandbox's processes hold open for writing. Only bubblewrap's sandbox can tell. */
function openForWriting({ supervisor, contents }: Sandbox): string[] {
  const processes = supervisor.outside('/proc');
  const paths: string[] = [];
  for (const { name: id } of processes === '/proc' ? [] : children(processes)) {
    ifPossible(() => {
      for (const { name } of /^\d+$/.test(id) ? children(`${processes}/${id}/fd`) : []) {
        const link = `${processes}/${id}/fd/${name}`;
        if ((lstat(link)?.mode ?? 0) & 0o200) paths.push(relative(contents.root, readlinkSync(link)));
      }
    });
  }
  return paths;
}
