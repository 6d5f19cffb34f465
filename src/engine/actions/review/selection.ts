import { PlankError } from '../../../errors.ts';
import { compareText, type Edit } from '../../../render/file-diff.ts';
import { type Blobs, type Change, type Changeset, type Entry, sameEntry } from '../../../vfs/changeset.ts';
import { encodeFile } from '../../../vfs/file-text.ts';
import { applyHunks } from '../../../vfs/lines.ts';

/** Parts of a changeset, by path: a file's whole change, or some of the edits that `fileDiff` gave for it, in order. */
export type Selection = ReadonlyMap<string, 'whole' | readonly Edit[]>;

/** Both parts start from the changes' own bases. A change of mode is chosen only with its whole file. */
export interface Divided {
  /** What applying the selection writes. */
  chosen: Changeset;
  /** What stays pending when the selection is rejected. */
  others: Changeset;
}

export async function divideChanges(changes: Changeset, selection: Selection, blobs: Blobs): Promise<Divided> {
  const chosen = new Map<string, Change>();
  const others = new Map(changes);
  for (const [path, edits] of selection) {
    const change = changes.get(path);
    if (!change) throw new PlankError('usage', `Nothing is pending for ${path}.`);
    const { base } = change;
    const [taken, left] = edits === 'whole' ? [change.file, base] : await divideFile(path, change, edits, blobs);
    if (!sameEntry(base, taken)) chosen.set(path, { base, file: taken });
    if (sameEntry(base, left)) others.delete(path);
    else others.set(path, { base, file: left });
  }
  return { chosen, others };
}

/** The file with only these edits, and the file with all but them. */
async function divideFile(path: string, change: Change, edits: readonly Edit[], blobs: Blobs): Promise<[Entry, Entry]> {
  const { base, file } = change;
  const compared = await compareText(change, blobs);
  const encoding = compared?.encodings[0];
  if (!base || !file || !compared?.divisible || !encoding) {
    throw new PlankError('usage', `${path} can only be taken whole.`);
  }
  const { before, after } = compared;
  const fits = ({ start, end, newStart, newEnd }: Edit, index: number): boolean =>
    isRising(edits[index - 1]?.end ?? 0, start, end, before.length) &&
    isRising(edits[index - 1]?.newEnd ?? 0, newStart, newEnd, after.length);
  if (!edits.every(fits)) throw new PlankError('usage', `Those hunks are not part of the change to ${path}.`);

  const patched = (from: string[], to: string[], parts: readonly Edit[]): Promise<string> => {
    const hunks = parts.map((edit) => ({ ...edit, lines: to.slice(edit.newStart, edit.newEnd) }));
    return blobs.write(encodeFile({ text: applyHunks(from, hunks).join(''), encoding }));
  };
  return [
    { ...base, oid: await patched(before, after, edits) },
    { ...file, oid: await patched(after, before, edits.map(reversed)) },
  ];
}

function reversed({ start, end, newStart, newEnd }: Edit): Edit {
  return { start: newStart, end: newEnd, newStart: start, newEnd: end };
}

function isRising(...numbers: number[]): boolean {
  return numbers.every((number, index) => number >= (numbers[index - 1] ?? 0));
}
