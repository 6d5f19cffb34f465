import { type FileDiff, fileDiff } from '../../../render/file-diff.ts';
import type { ShownChange } from '../../../render/renames.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { Outline } from '../../../store/outline.ts';
import { readTurn } from '../../../store/turns.ts';
import type { ConflictHunk } from '../../../vfs/markers.ts';
import { type Place, tipId } from '../../plans/place.ts';
import type { Comparison } from './changes.ts';
import { conflictHunks } from './conflicts.ts';
import { type Origin, originsAt, traceFile, undoneBy } from './origins.ts';

export interface FileReview {
  diff: FileDiff;
  /** The turns behind each section, or behind the whole change if it has no sections. */
  origins: Origin[][];
  /** What looks like a conflict in the new text. It is one only if the overview names the file. */
  conflicts: ConflictHunk[];
}

export type FileReviewer = (path: string, versions: ShownChange, comparison?: Comparison) => Promise<FileReview>;

/** Gives one file's lines and the turns behind them. Files of one overview share the reading of its history. */
export function fileReviewer(place: Place): FileReviewer {
  const { blobs } = place.store;
  let last: { key: string; sides: Promise<Sides> } | undefined;
  return async (path, versions, comparison) => {
    const key = comparison ? `${comparison.from}..${comparison.to}` : tipId(place);
    if (last?.key !== key) {
      const sides = comparison ? sinceFork(place, comparison) : sincePending(place, key, last?.sides);
      last = { key, sides };
      sides.catch(() => {
        last = undefined;
      });
    }
    const sides = await last.sides;
    const diff = await fileDiff(path, versions, blobs);
    const before = await traceFile(sides.before, versions.from ?? path, versions.base, blobs);
    const after = await traceFile(sides.after, path, versions.file, blobs);
    const origins = diff.sections.map(({ edits }) => {
      const written = edits.map(({ newStart, newEnd }) => ({ start: newStart, end: newEnd }));
      return [...originsAt(before, edits), ...originsAt(after, written)];
    });
    const whole = originsAt([...before, ...after], [{ start: 0, end: Infinity }]);
    return { diff, origins: origins.length > 0 ? origins : [whole], conflicts: await conflictHunks(versions, blobs) };
  };
}

/** The turns that made each side of a diff, oldest first, after the one that they start from. */
interface Sides {
  before: StoredTurn[];
  after: StoredTurn[];
}

/** Each verdict adds one turn, so all but that one are taken from the `earlier` reading. */
async function sincePending({ store }: Place, tip: string, earlier?: Promise<Sides>): Promise<Sides> {
  const known = new Map((await earlier)?.after.map((turn) => [turn.id, turn]));
  const read = async (id: string): Promise<StoredTurn> => known.get(id) ?? readTurn(store, id);
  const turns = [await read(tip)];
  // What an undo makes pending again was written before the verdict that it undoes.
  const undone = new Set<string | undefined>();
  for (let turn = turns[0]; turn?.parent && (turn.changes.size > 0 || undone.size > 0); turn = turns.at(-1)) {
    const parent = await read(turn.parent);
    turns.push(parent);
    undone.add(undoneBy(turn, parent)).delete(undefined);
    undone.delete(turn.id);
  }
  return { before: [], after: turns.reverse() };
}

async function sinceFork(place: Place, { from, to }: Comparison): Promise<Sides> {
  const { store, plan } = place;
  const outline = new Outline(store, plan);
  const shared = await outline.reach([from]);
  const fork = (await outline.path(to)).find(({ id }) => shared.has(id))?.id;
  if (!fork) return { before: (await sincePending(place, from)).after, after: (await sincePending(place, to)).after };
  const since = async (tip: string): Promise<StoredTurn[]> => {
    const turns = [await readTurn(store, fork)];
    for (const { id } of (await outline.path(tip, (id) => id === fork)).reverse())
      turns.push(await readTurn(store, id));
    return turns;
  };
  return { before: await since(from), after: await since(to) };
}
