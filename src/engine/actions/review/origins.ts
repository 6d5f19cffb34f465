import { compareText } from '../../../render/file-diff.ts';
import { applyAt, isPrompt, kindIs, type StoredTurn, withAgent } from '../../../store/format.ts';
import type { Blobs, Entry } from '../../../vfs/changeset.ts';
import { between } from '../../../vfs/lay-over.ts';
import { diffLines, type Hunk } from '../../../vfs/lines.ts';
import { findRenames } from '../../../vfs/renames.ts';

/** The turn behind a change, and the words that asked for it. */
export interface Origin {
  id: string;
  text: string;
}

/** Lines from `start` up to `end`, counted from 0, that a turn wrote. It is empty where the turn only removed lines. */
export interface Trace {
  start: number;
  end: number;
  origin: Origin;
}

/** The traces in one version of a file. */
interface Traced {
  traces: Trace[];
  version?: Entry;
}

/**
 * Where each turn's work on a file lies in its version `shown`. `turns` is a stretch of history, oldest first, whose
 * first turn is only the starting point.
 */
export async function traceFile(
  turns: readonly StoredTurn[],
  path: string,
  shown: Entry | undefined,
  blobs: Blobs,
): Promise<Trace[]> {
  const advance = async ({ traces, version }: Traced, file: Entry | undefined, origin?: Origin): Promise<Traced> => {
    if (!origin && (traces.length === 0 || version?.oid === file?.oid)) return { traces, version: file };
    const compared = await compareText({ base: version, file }, blobs);
    const hunks = compared ? diffLines(compared.before, compared.after) : [];
    // A change with no lines, such as a rename or a binary one, belongs to the whole file and to none of its hunks.
    const written = hunks.length > 0 ? hunks : [{ newStart: Infinity, lines: [] }];
    const own = origin ? written.map((h) => ({ start: h.newStart, end: h.newStart + h.lines.length, origin })) : [];
    return { traces: traces.flatMap((trace) => carry(trace, hunks)).concat(own), version: file };
  };

  let now: Traced = { traces: [] };
  const before = new Map<string | undefined, Traced>();
  let asked: string | undefined;
  for (const [index, turn] of turns.entries()) {
    const { id, record, changes } = turn;
    const parent = turns[index - 1];
    before.set(id, now);
    if (isPrompt(record)) asked = record.prompt?.text ?? record.summary;
    const [change, previous] = [changes.get(path), parent?.changes.get(path)];
    if (!parent || !change || (previous && previous.file?.oid === change.file?.oid)) continue;
    const undone = undoneBy(turn, parent);
    if (undone) {
      const [restored, kept] = [await advance(before.get(undone) ?? now, change.file), await advance(now, change.file)];
      const known = new Set(restored.traces.map(({ origin }) => origin));
      now = { ...restored, traces: restored.traces.concat(kept.traces.filter(({ origin }) => !known.has(origin))) };
      continue;
    }
    const renamed = previous?.file || change.base ? undefined : (await renamesIn(turn, parent, blobs)).get(path);
    now = renamed
      ? { traces: await traceFile(turns.slice(0, index), renamed.from, renamed.base, blobs), version: renamed.base }
      : await advance(now, previous ? previous.file : change.base);
    const text = record.prompt?.text || (kindIs(record.kind, 'carriesOn') && asked) || record.summary;
    const isVerdict = record.kind === 'apply' || record.kind === 'reject';
    now = await advance(now, change.file, isVerdict ? undefined : { id, text: withAgent(record, text) });
  }
  return (await advance(now, shown)).traces;
}

type Renames = Map<string, { from: string; base?: Entry }>;
const renamesByTurn = new WeakMap<StoredTurn, Promise<Renames>>();

/** The files that a turn itself renamed, by their new paths. All files of a review share the answer. */
function renamesIn(turn: StoredTurn, parent: StoredTurn, blobs: Blobs): Promise<Renames> {
  const find = async (): Promise<Renames> => {
    const own = await between(blobs, parent.changes, turn.changes);
    const renames = await findRenames(own, blobs);
    return new Map([...renames].map(([to, from]) => [to, { from, base: own.get(from)?.base }]));
  };
  const renames = renamesByTurn.get(turn) ?? find();
  renamesByTurn.set(turn, renames);
  return renames;
}

/** The id of the verdict that a turn takes back. */
export function undoneBy({ record }: StoredTurn, parent: StoredTurn): string | undefined {
  return record.kind === 'unapply' ? applyAt(parent) : record.undoes;
}

/** The turns whose traces meet any of these stretches of lines, oldest first. */
export function originsAt(traces: readonly Trace[], stretches: readonly { start: number; end: number }[]): Origin[] {
  const meets = (trace: Trace): boolean => stretches.some(({ start, end }) => trace.start <= end && start <= trace.end);
  return [...new Set(traces.filter(meets).map(({ origin }) => origin))];
}

/** Moves a trace through a later change. One whose lines were all rewritten is gone. */
function carry({ start, end, origin }: Trace, hunks: readonly Hunk[]): Trace[] {
  if (start < end && hunks.some((hunk) => hunk.start <= start && end <= hunk.end)) return [];
  const moved = (line: number): number => {
    const hunk = hunks.findLast((candidate) => candidate.start < line);
    return hunk ? hunk.newStart + hunk.lines.length + Math.max(0, line - hunk.end) : line;
  };
  return [{ start: moved(start), end: moved(end), origin }];
}
