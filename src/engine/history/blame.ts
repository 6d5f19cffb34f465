import { resolve } from 'node:path';
import { PlankError } from '../../errors.ts';
import type { StoredTurn, TurnKind } from '../../store/format.ts';
import { readTurn } from '../../store/turns.ts';
import { type Blobs, type Entry, filterChanges } from '../../vfs/changeset.ts';
import { realPath } from '../../vfs/disk.ts';
import { decodeFile } from '../../vfs/file-text.ts';
import { between } from '../../vfs/lay-over.ts';
import { diffLines, splitLines, withoutEnding } from '../../vfs/lines.ts';
import type { Place } from '../plans/place.ts';
import { openDraft } from '../plans/record.ts';
import { askedOf } from './asked.ts';
import { readLog } from './names.ts';
import { LEAVES_WORKSPACE } from './tree.ts';

interface Author {
  turn: string;
  kind: TurnKind;
  prompt: string;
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

/** The lines of a workspace file that the branch's turns wrote, applied or not. */
export async function blameFile(place: Place, given: string): Promise<{ path: string; lines: BlamedLine[] }> {
  const { store } = place;
  const { workspace } = await openDraft(place);
  const path = await workspace.resolve(resolve(realPath(place.cwd), given));
  if (path === undefined) throw new PlankError('usage', `${given} is outside the project.`);
  if (workspace.kind(path) !== 'file') throw new PlankError('usage', `${given} is no file in the workspace.`);
  const shown = await workspace.entry(path);
  if (!(await linesOf(store.blobs, shown))) throw new PlankError('usage', `${given} is binary, so it has no lines.`);

  // A reject, for one, brings back an earlier version, whose lines keep the authors that they had.
  const known = new Map<string | undefined, Credited['authors']>();
  let now: Credited = { lines: [], authors: [] };
  const become = async (entry: Entry | undefined, author?: Author): Promise<void> => {
    const lines = (await linesOf(store.blobs, entry)) ?? [];
    now = { lines, authors: (author ? undefined : known.get(entry?.oid)) ?? credit(now, lines, author) };
    known.set(entry?.oid, now.authors);
  };
  let previous: StoredTurn['changes'] = new Map();
  for (const { id, kind } of (await readLog(place)).reverse()) {
    const turn = await readTurn(store, id);
    const pending = filterChanges(turn.changes, (other) => other === path);
    const change = LEAVES_WORKSPACE.includes(kind)
      ? undefined
      : (await between(store.blobs, previous, pending)).get(path);
    previous = pending;
    if (!change) continue;
    await become(change.base);
    await become(change.file, kind === 'reject' ? undefined : { turn: id, kind, prompt: await askedOf(place, turn) });
  }
  await become(shown);
  const lines = now.authors.flatMap((author, at) =>
    author ? [{ line: at + 1, text: now.lines[at] ?? '', ...author }] : [],
  );
  return { path, lines };
}

/** Lines that stay keep their authors, and the others get `author`. */
function credit({ lines: before, authors }: Credited, after: string[], author?: Author): Credited['authors'] {
  const hunks = diffLines(before, after);
  const pieces = hunks.flatMap(({ start, lines }, index) => [
    authors.slice(hunks[index - 1]?.end ?? 0, start),
    lines.map(() => author),
  ]);
  return [...pieces, authors.slice(hunks.at(-1)?.end ?? 0)].flat();
}

/** Without their endings, so that a change of those alone is no authorship. */
async function linesOf(blobs: Blobs, entry: Entry | undefined): Promise<string[] | undefined> {
  const text = entry ? decodeFile(await blobs.read(entry.oid))?.text : '';
  return text === undefined ? undefined : splitLines(text).map(withoutEnding);
}
