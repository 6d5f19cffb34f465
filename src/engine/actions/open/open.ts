// Keeps a real folder and a branch in step, in both directions.

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onceEach } from '../../../config/user.ts';
import { describeError, hint, operation, PlankError } from '../../../errors.ts';
import { children, lstat, removeTree, treeBytes } from '../../../sandbox/files.ts';
import { UNUSED_DAYS } from '../../../sandbox/layers/free.ts';
import { SaveWatcher } from '../../../sandbox/network/preview.ts';
import { indexProject, type ProjectIndex } from '../../../sandbox/sync/project-index.ts';
import { tryLock } from '../../../store/locks.ts';
import { keepCurrent } from '../../../store/plans.ts';
import { branchRef } from '../../../store/refs.ts';
import { ownSession } from '../../../store/sessions.ts';
import { Folder, type Save } from '../../plans/open/folder.ts';
import { folderDir, foldersDir } from '../../plans/open/left-saves.ts';
import { findPlace, type Place, type Project, tipId } from '../../plans/place.ts';
import { namePaths, openDraft } from '../../plans/record.ts';
import { openProject } from '../../plans/recovery/open.ts';
import { recordSaves } from './saves.ts';

const LOOK_EVERY_MS = 100;
/** The watchers do not see everything, so all is compared this often, and in at most one part in `SCAN_SHARE` of the time. */
const SCAN_EVERY_MS = 3000;
const SCAN_SHARE = 30;
const DAY_MS = 24 * 60 * 60 * 1000;

export interface OpenFolder {
  path: string;
  /** The paths whose saves have become pending. */
  saved: ReadonlySet<string>;
  /** How many times a look has found a save. */
  saves(): number;
  /** Follows until `signal` aborts. It then takes in the last saves, unless a running turn keeps them waiting. */
  follow(signal: AbortSignal): Promise<void>;
  /** Follows until no save is waiting any more, or `signal` aborts. Gives the paths that still wait. */
  finish(signal: AbortSignal): Promise<string[]>;
}

/** Brings a branch's folder up to date, and lends it to `work`. Saves that were left there become pending first. */
export async function withFolder<T>(place: Place, work: (folder: OpenFolder) => Promise<T>): Promise<T> {
  const dir = await folderDir(place);
  const folder = new Folder(place, dir);
  const lock = await tryLock(place.store.stateDir, dir, 'open');
  if ('holder' in lock) {
    throw new PlankError('failed', `${place.plan}/${place.branch} is already kept in step by ${lock.holder}.`, {
      next: `Its folder is ${folder.path}.`,
    });
  }
  const watchers = [new TreeWatcher(folder.path), new TreeWatcher(place.root)];
  try {
    await freeFolders(place, UNUSED_DAYS);
    if (!(await folder.load())) await folder.create();
    const project = await openProject({ ...place, asked: {}, session: ownSession('open') });
    keepCurrent(project.store, place);
    const follower = newFollower(project, folder, watchers);
    await follower.follow(AbortSignal.abort());
    return await work(follower);
  } finally {
    for (const watcher of watchers) watcher.close();
    lock.release();
  }
}

class TreeWatcher extends SaveWatcher {
  #index: ProjectIndex;

  constructor(root: string) {
    super();
    this.#index = { root, patterns: '', listings: new Map() };
  }

  /** The paths that have been touched since the last call. This also starts watching new directories. */
  touched(isScan: boolean): string[] {
    const paths = this.take();
    if (paths.length === 0 && !isScan) return paths;
    this.#index = indexProject(this.#index.root, this.#index);
    this.follow(this.#index);
    return paths;
  }
}

function newFollower(project: Project, folder: Folder, watchers: readonly TreeWatcher[]): OpenFolder {
  const { user } = project;
  const saved = new Set<string>();
  const sayOnce = onceEach(user.notice);
  const keyOf = ({ path, stamp }: Save): string => `${path}\0${stamp}`;
  /** The saves that cannot be pending, and those that are not yet. */
  const refused = new Set<string>();
  let waiting: Save[] = [];
  let shownTip: string | undefined;
  let scanAt = 0;
  let saves = 0;

  async function look(): Promise<void> {
    const place = findPlace(await openProject(project));
    if (!place || !lstat(folder.path)) {
      throw new PlankError('usage', `${place ? 'The folder' : "The plan's branch"} has been deleted.`, {
        next: place ? hint`Run ${operation('open')} for a new one.` : `Your files are still in ${folder.path}.`,
      });
    }
    const began = performance.now();
    const isScan = began >= scanAt;
    // Whatever a failure leaves unseen is found by the next look.
    const nextScan = scanAt;
    scanAt = 0;
    const [inFolder = [], inProject = []] = watchers.map((watcher) => watcher.touched(isScan));
    const touched = [...inFolder, ...waiting.map(({ path }) => path)];
    if (isScan || touched.length > 0) await takeSaves(place, isScan ? undefined : touched);
    const tip = tipId(place);
    if (isScan || inProject.length > 0 || tip !== shownTip)
      await folder.show((await openDraft(place)).workspace, isScan ? undefined : inProject);
    shownTip = tip;
    scanAt = isScan ? began + Math.max(SCAN_EVERY_MS, (performance.now() - began) * SCAN_SHARE) : nextScan;
  }

  /** A file counts as saved once two looks have found it the same. Deletions wait until no more are happening. */
  async function takeSaves(place: Place, touched?: readonly string[]): Promise<void> {
    const seen = new Set(waiting.map(keyOf));
    waiting = (await folder.findSaves(touched)).filter((save) => !refused.has(keyOf(save)));
    saves += waiting.length;
    const isDeleting = waiting.some((save) => !save.version && !seen.has(keyOf(save)));
    const settled = waiting.filter((save) => seen.has(keyOf(save)) && !isDeleting);
    if (settled.length === 0) return;
    const holding = branchRef(place.plan, place.branch);
    const lock = await tryLock(place.store.stateDir, holding, 'adding a save from the editor');
    if ('holder' in lock) return;
    try {
      folder.noteRecording(settled);
      const outcome = await recordSaves({ ...place, holding }, settled);
      folder.noteRecorded(outcome.recorded);
      for (const { path } of outcome.recorded) saved.add(path);
      for (const [save, why] of outcome.refused) {
        refused.add(keyOf(save));
        sayOnce(`Your change to ${save.path} stays in the folder and is not pending: ${why}.`);
      }
      waiting = waiting.filter((save) => !settled.includes(save));
    } finally {
      lock.release();
    }
  }

  /** Any failure but the loss of the branch or the folder may pass, and the saves wait meanwhile. */
  async function lookAfterPause(): Promise<void> {
    await sleep(LOOK_EVERY_MS);
    await look().catch((error: unknown) => {
      if (error instanceof PlankError && error.kind === 'usage') throw error;
      sayOnce(`The folder is out of step for now. ${describeError(error)}`);
    });
  }

  const waitingPaths = (): string[] => waiting.map(({ path }) => path).sort();
  return {
    path: folder.path,
    saved,
    saves: () => saves,
    async follow(signal) {
      while (!signal.aborted) await lookAfterPause();
      scanAt = 0;
      await look();
      if (waiting.length > 0) await lookAfterPause();
    },
    async finish(signal) {
      if (waiting.length > 0 && !signal.aborted)
        user.notice(`Waiting for the branch to be free, to add your saves of ${namePaths(waitingPaths())}.`);
      while (waiting.length > 0 && !signal.aborted) await lookAfterPause();
      return waitingPaths();
    },
  };
}

/** Removes the folders that have not been used for some days, are not open and hold no save. Gives the bytes freed. */
export async function freeFolders(project: Project, days: number): Promise<number> {
  let freed = 0;
  for (const { name } of children(foldersDir(project))) {
    const dir = join(foldersDir(project), name);
    if (name.endsWith('.kept') || Date.now() - (lstat(dir)?.mtimeMs ?? 0) < days * DAY_MS) continue;
    const lock = await tryLock(project.store.stateDir, dir, 'a clean-up');
    if ('holder' in lock) continue;
    try {
      const folder = new Folder(project, dir);
      if (!(await folder.load()) || (await folder.findSaves()).length > 0) continue;
      freed += treeBytes(dir);
      // With the record gone first, what a kill leaves is never taken for deletions.
      for (const part of ['record.json', '']) removeTree(join(dir, part));
    } finally {
      lock.release();
    }
  }
  return freed;
}
