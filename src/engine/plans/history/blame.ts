import { resolve } from 'node:path';
import { PlankError } from '../../../errors.ts';
import { agentOf, kindIs, type TurnKind } from '../../../store/format.ts';
import { Outline } from '../../../store/outline.ts';
import { readTurn } from '../../../store/turns.ts';
import { type Blobs, type Changeset, type Entry, filterChanges } from '../../../vfs/changeset.ts';
import { realPath } from '../../../vfs/disk.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { between } from '../../../vfs/lay-over.ts';
import { keptLines, splitLines, withoutEnding } from '../../../vfs/lines.ts';
import type { Place } from '../place.ts';
import { askedOf, openDraft } from '../record.ts';

interface Author {
  turn: string;
  kind: TurnKind;
  prompt: string;
  /** The outside agent that made the turn, if one did. */
  agent?: string;
}

export interface BlamedLine extends Author {
  /** Counted from 1. */
  line: number;
  text: string;
}

/** A version of the file, with who wrote each line. The user's lines have nobody. */
interface Credited {
  lines: string[];
  authors: (Author | undefined)[];
}

/** The file after a turn, and the change to it that the turn left pending. */
interface Stage {
  now: Credited;
  pending: Changeset;
}

const START: Stage = { now: { lines: [], authors: [] }, pending: new Map() };

/** What is known so far of one file's history. */
interface Trace {
  place: Place;
  path: string;
  /** A reject, for one, brings back an earlier version, whose lines keep the authors that they had. */
  byBlob: Map<string | undefined, Credited>;
  byTurn: Map<string | undefined, Stage>;
}

/** The lines of a workspace file that the branch's turns wrote, applied or not. */
export async function blameFile(place: Place, given: string): Promise<{ path: string; lines: BlamedLine[] }> {
  const { store } = place;
  const { tip, workspace } = await openDraft(place);
  const path = await workspace.resolve(resolve(realPath(place.cwd), given));
  if (path === undefined) throw new PlankError('usage', `${given} is outside the project.`);
  if (workspace.kind(path) !== 'file') throw new PlankError('usage', `${given} is not a file in the workspace.`);
  const shown = await workspace.entry(path);
  if (!(await linesOf(store.blobs, shown))) throw new PlankError('usage', `${given} is binary, so it has no lines.`);

  const trace: Trace = { place, path, byBlob: new Map(), byTurn: new Map() };
  const now = await become(trace, await creditedAt(trace, tip.id), shown);
  const lines = now.authors.flatMap((author, at) =>
    author ? [{ line: at + 1, text: now.lines[at] ?? '', ...author }] : [],
  );
  return { path, lines };
}

/** The file as a turn left it. Lines that a merge brought keep the authors that they had on the other branch. */
async function creditedAt(trace: Trace, tip: string): Promise<Credited> {
  const { place, path, byTurn } = trace;
  const { store, plan } = place;
  const way = (await new Outline(store, plan).path(tip, (id) => byTurn.has(id))).reverse();
  let { now, pending }: Stage = byTurn.get(way[0] ? way[0].parent : tip) ?? START;
  for (const { id, kind } of way) {
    const turn = await readTurn(store, id);
    const before = pending;
    pending = filterChanges(turn.changes, (other) => other === path);
    const change = kindIs(kind, 'inert') ? undefined : (await between(store.blobs, before, pending)).get(path);
    if (change) {
      const author =
        kind === 'reject'
          ? undefined
          : { turn: id, kind, prompt: await askedOf(place, turn), agent: agentOf(turn.record) };
      const merged = kind === 'merge' && turn.keeps ? await creditedAt(trace, turn.keeps) : undefined;
      now = await become(trace, await become(trace, now, change.base), change.file, author, merged);
    }
    byTurn.set(id, { now, pending });
  }
  return now;
}

/** The next version of the file. Its new lines are credited to whoever wrote them in `merged`, or else to `author`. */
async function become(
  { place, byBlob }: Trace,
  before: Credited,
  entry: Entry | undefined,
  author?: Author,
  merged?: Credited,
): Promise<Credited> {
  const known = author ? undefined : byBlob.get(entry?.oid);
  if (known) return known;
  const lines = (await linesOf(place.store.blobs, entry)) ?? [];
  const elsewhere = merged ? credit(merged, lines) : [];
  const authors = credit(before, lines, author).map((one, at) => (one === author ? (elsewhere[at] ?? one) : one));
  byBlob.set(entry?.oid, { lines, authors });
  return { lines, authors };
}

/** Lines that stay keep their authors, and the others get `author`. */
function credit({ lines: before, authors }: Credited, after: string[], author?: Author): Credited['authors'] {
  const credited = after.map(() => author);
  for (const [old, at] of keptLines(before, after).entries()) if (at !== undefined) credited[at] = authors[old];
  return credited;
}

/** Without their endings, so that a change of those alone is no authorship. */
async function linesOf(blobs: Blobs, entry: Entry | undefined): Promise<string[] | undefined> {
  const text = entry ? decodeFile(await blobs.read(entry.oid))?.text : '';
  return text === undefined ? undefined : splitLines(text).map(withoutEnding);
}
