import { lstatSync } from 'node:fs';
import { basename } from 'node:path';
import { sha256 } from '../../../config/paths.ts';
import { orUndefined } from '../../../errors.ts';
import { projectHead } from '../../../git/head.ts';
import { joinRenames, type ShownChange, type ShownKind, shownKind } from '../../../render/renames.ts';
import { isPrompt } from '../../../store/format.ts';
import { Outline } from '../../../store/outline.ts';
import { listBranches } from '../../../store/plans.ts';
import { readHeader } from '../../../store/turns.ts';
import { type Blobs, sameChange } from '../../../vfs/changeset.ts';
import { diffStats, type FileStat } from '../../../vfs/patch.ts';
import { findRenames } from '../../../vfs/renames.ts';
import { isCheckOutdated } from '../../plans/checked.ts';
import { type CommitsStatus, readCommitsStatus } from '../../plans/commits.ts';
import { otherBranches } from '../../plans/history/names.ts';
import { planTree, type TreeRow } from '../../plans/history/tree.ts';
import type { Place } from '../../plans/place.ts';
import { openDraft } from '../../plans/record.ts';
import { type Comparison, changesBetween, findComparison } from './changes.ts';
import { type CheckStatus, checkStatus } from './check.ts';
import { type PlacedComment, placeComments } from './comments.ts';
import { type Comment, readReview, type StoredReview } from './stored.ts';
import { undoableVerdicts } from './undo.ts';

export interface ListedFile extends FileStat {
  change: ShownKind;
  versions: ShownChange;
  /** The names of the sides of its conflict. */
  sides?: string[];
}

export interface Overview extends Pick<StoredReview, 'revision' | 'viewed'> {
  project: string;
  plan: string;
  branch: string;
  /** Tells this plan from any other, in any project. */
  planId: string;
  /** Absent when the files are the pending ones. */
  comparison?: Comparison;
  files: ListedFile[];
  conflicts: string[];
  commits?: CommitsStatus;
  turns: TreeRow[];
  /** What else there is to compare with, as `plan/branch`. */
  otherBranches?: string[];
  /** The ids of the turns that have an Undo. */
  verdicts: string[];
  comments: PlacedComment[];
  check?: CheckStatus;
  /** The turn that holds the check's last result. */
  checkedIn?: string;
  /** The last exchange that led to the files. */
  latest?: { prompt: string; answer?: string };
}

export interface OverviewOptions {
  /** Two branches, checkpoints or turns to compare, by name. */
  ends?: Comparison;
  /** Comments that may not be saved yet. */
  drafts?: readonly Comment[];
  /** Files that are as they were in this overview are not read again. */
  earlier?: Overview;
}

/** Changes whenever one of the plan's branches moves. */
export function planStamp({ store, plan }: Place): string {
  return [...listBranches(store, plan)].join();
}

/** Changes whenever one of these files is saved in the project, or git's HEAD moves. Saves `since` a time are left out. */
export async function diskStamp({ root }: Place, files: readonly ListedFile[], since = Infinity): Promise<string> {
  const changedAt = ({ path, versions }: ListedFile): number | undefined => {
    const time = orUndefined(() => lstatSync(`${root}/${versions.from ?? path}`, { throwIfNoEntry: false })?.ctimeMs);
    return time && time < since ? time : undefined;
  };
  return sha256(JSON.stringify([await projectHead(root), files.map(changedAt)]));
}

/** Whether the files have changed since a turn's check ran. This looks at the whole project. */
export async function isResultOutdated(place: Place, turn: string): Promise<boolean> {
  return isCheckOutdated((await openDraft(place)).workspace, (await readHeader(place.store, turn)).record);
}

/** What a review starts from: the changed files without their lines, and the plan around them. */
export async function reviewOverview(place: Place, { ends, drafts, earlier }: OverviewOptions = {}): Promise<Overview> {
  const { store, root, plan, branch } = place;
  const comparison = ends && (await findComparison(place, `${ends.from}..${ends.to}`));
  const draft = await openDraft(place);
  const { workspace, tip } = draft;
  const renames = await findRenames(workspace.changes, store.blobs);
  const { changes, conflicts } = comparison
    ? { changes: await changesBetween(place, comparison), conflicts: [] }
    : workspace;
  const shown = joinRenames(changes, comparison ? await findRenames(changes, store.blobs) : renames);

  const outline = new Outline(store, plan);
  const log = await outline.path(tip.id);
  const asked = (comparison ? await outline.path(comparison.to) : log).find(isPrompt);
  const record = asked && (await readHeader(store, asked.id)).record;
  const { revision, viewed } = readReview(place);
  return {
    ...{ project: basename(root), plan, branch, comparison, conflicts, revision, viewed },
    planId: sha256(`${root} ${log.at(-1)?.id}`),
    files: (await listFiles(shown, store.blobs, earlier?.files ?? [])).map((file) => ({
      ...file,
      sides: workspace.conflictAt(file.path)?.sides?.map(({ label }) => label),
    })),
    commits: comparison ? undefined : await readCommitsStatus(workspace),
    turns: await planTree(place),
    otherBranches: comparison && otherBranches(place),
    verdicts: undoableVerdicts(log).map(({ id }) => id),
    comments: await placeComments(place, workspace, renames, drafts),
    check: await checkStatus(place, draft, log),
    checkedIn: log.find(({ check }) => check)?.id,
    latest: record && { prompt: record.prompt?.text || record.summary, answer: record.answer },
  };
}

async function listFiles(
  changes: ReadonlyMap<string, ShownChange>,
  blobs: Blobs,
  earlier: readonly ListedFile[],
): Promise<ListedFile[]> {
  const same = earlier.filter(
    ({ path, versions }) => sameChange(versions, changes.get(path)) && versions.from === changes.get(path)?.from,
  );
  const unread = new Map(changes);
  for (const { path } of same) unread.delete(path);
  const fresh = (await diffStats(unread, blobs)).map((stat): ListedFile => {
    const versions = changes.get(stat.path) ?? {};
    return { ...stat, versions, change: shownKind(versions) };
  });
  return [...same, ...fresh].sort((a, b) => (a.path < b.path ? -1 : 1));
}
