import { basename } from 'node:path';
import { PlankError } from '../../errors.ts';
import { isPrompt, type StoredTurn } from '../../store/format.ts';
import { Outline } from '../../store/outline.ts';
import { listBranches } from '../../store/plans.ts';
import { readHeader, readTurn } from '../../store/turns.ts';
import type { Change } from '../../vfs/changeset.ts';
import { type Place, tipId } from '../plans/place.ts';
import { type Comparison, changesToShow, type DescribedChange, describeChanges } from './changes.ts';
import { type FileDiff, fileDiff } from './file-diff.ts';
import { type Origin, originsAt, traceFile } from './origins.ts';
import { planTree, type TreeRow } from './plan-tree.ts';

export interface ListedFile extends DescribedChange {
  versions: Change;
}

export interface Overview {
  project: string;
  plan: string;
  branch: string;
  /** Absent when the files are the pending ones. */
  comparison?: Comparison;
  files: ListedFile[];
  conflicts: string[];
  turns: TreeRow[];
  /** The last exchange that led to the files. */
  latest?: { prompt: string; answer?: string };
}

export interface FileReview {
  diff: FileDiff;
  /** The turns behind each section, or behind the whole change if it has no sections. */
  origins: Origin[][];
}

/** Changes whenever one of the plan's branches moves. */
export function planStamp({ store, plan }: Place): string {
  return [...listBranches(store, plan)].join();
}

/** What a review starts from: the changed files without their lines, and the plan around them. */
export async function reviewOverview(place: Place, comparison?: Comparison): Promise<Overview> {
  const { store, root, plan, branch } = place;
  const { changes, conflicts } = await changesToShow(place, comparison);
  const described = await describeChanges(changes, store.blobs, false);
  const files = described.map((file) => ({ ...file, versions: changes.get(file.path) ?? {} }));
  const asked = (await new Outline(store, plan).path(comparison?.to ?? tipId(place))).find(isPrompt);
  const record = asked && (await readHeader(store, asked.id)).record;
  const latest = record && { prompt: record.prompt?.text || record.summary, answer: record.answer };
  return { project: basename(root), plan, branch, comparison, files, conflicts, turns: await planTree(place), latest };
}

export type FileReviewer = (path: string, versions: Change, comparison?: Comparison) => Promise<FileReview>;

/** Gives one file's lines and the turns behind them. Files of one overview share the reading of its history. */
export function fileReviewer(place: Place): FileReviewer {
  const { blobs } = place.store;
  let last: { key: string; sides: Promise<Sides> } | undefined;
  return async (path, versions, comparison) => {
    const key = comparison ? `${comparison.from}..${comparison.to}` : tipId(place);
    if (last?.key !== key) last = { key, sides: comparison ? sinceFork(place, comparison) : sincePending(place, key) };
    const sides = await last.sides;
    const diff = await fileDiff(path, versions, blobs);
    const before = await traceFile(sides.before, path, versions.base, blobs);
    const after = await traceFile(sides.after, path, versions.file, blobs);
    const origins = diff.sections.map(({ edits }) => [
      ...originsAt(before, edits),
      ...originsAt(
        after,
        edits.map(({ newStart, newEnd }) => ({ start: newStart, end: newEnd })),
      ),
    ]);
    const whole = originsAt([...before, ...after], [{ start: 0, end: Infinity }]);
    return { diff, origins: origins.length > 0 ? origins : [whole] };
  };
}

/** The turns that made each side of a diff, oldest first, after the one that they start from. */
interface Sides {
  before: StoredTurn[];
  after: StoredTurn[];
}

async function sincePending({ store }: Place, tip: string): Promise<Sides> {
  const turns = [await readTurn(store, tip)];
  for (let turn = turns[0]; turn?.parent && turn.changes.size > 0; turn = turns.at(-1)) {
    turns.push(await readTurn(store, turn.parent));
  }
  return { before: [], after: turns.reverse() };
}

async function sinceFork({ store, plan }: Place, { from, to }: Comparison): Promise<Sides> {
  const outline = new Outline(store, plan);
  const shared = await outline.reach([from]);
  const fork = (await outline.path(to)).find(({ id }) => shared.has(id))?.id;
  if (!fork) throw new PlankError('usage', 'Those turns are not in one plan.');
  const since = async (tip: string): Promise<StoredTurn[]> => {
    const turns = [await readTurn(store, fork)];
    for (const { id } of (await outline.path(tip, (id) => id === fork)).reverse())
      turns.push(await readTurn(store, id));
    return turns;
  };
  return { before: await since(from), after: await since(to) };
}
