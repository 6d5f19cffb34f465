import {
  type Blobs,
  type Change,
  type ChangeKind,
  changeKind,
  type Entry,
  EXECUTABLE,
  FILE,
  LINK,
} from '../vfs/changeset.ts';
import { decodeFile, type Encoding, type FileText } from '../vfs/file-text.ts';
import { diffLines, endingOf, groupHunks, splitLines, withoutEnding } from '../vfs/lines.ts';
import { markChangedWords } from './changed-words.ts';
import { type Span, tokenize } from './highlight/syntax.ts';
import type { ShownChange } from './renames.ts';

/** The two sides of a text file's change, as lines with their endings. */
export interface Compared {
  before: string[];
  after: string[];
  encodings: [Encoding | undefined, Encoding | undefined];
  /** Whether some of its hunks can be taken without the others. */
  divisible: boolean;
}

/** The change as text, or `undefined` if either side is binary. */
export async function compareText({ base, file }: Change, blobs: Blobs): Promise<Compared | undefined> {
  const read = async (entry: Entry | undefined): Promise<Partial<FileText> | undefined> =>
    entry ? decodeFile(await blobs.read(entry.oid)) : {};
  const [before, after] = await Promise.all([read(base), read(file)]);
  if (!before || !after) return undefined;
  return {
    before: splitLines(before.text ?? ''),
    after: splitLines(after.text ?? ''),
    encodings: [before.encoding, after.encoding],
    divisible: before.encoding === after.encoding && base?.mode !== LINK && file?.mode !== LINK,
  };
}

const CONTEXT = 3;
const MODE_NAMES = { [FILE]: 'a plain file', [EXECUTABLE]: 'executable', [LINK]: 'a symbolic link' };

/** The old lines from `start` up to `end` give way to the new ones from `newStart` up to `newEnd`. All count from 0. */
export interface Edit {
  start: number;
  end: number;
  newStart: number;
  newEnd: number;
}

export interface DiffLine {
  sign: ' ' | '-' | '+';
  /** Its numbers in the old and the new text, from 1. */
  old?: number;
  new?: number;
  spans: Span[];
  /** Set where the line's ending would otherwise be an invisible difference. */
  ending?: 'crlf' | 'none';
}

/** What a patch shows under one `@@`. */
export interface Section {
  header: string;
  edits: Edit[];
  lines: DiffLine[];
}

/** One file's change, ready for a terminal or a page to draw. Nothing in it is escaped. */
export interface FileDiff {
  path: string;
  change: ChangeKind;
  binary: boolean;
  added: number;
  removed: number;
  /** Whether its sections can be applied or rejected one at a time. */
  divisible: boolean;
  /** What changes besides the lines, in words. */
  notes: string[];
  sections: Section[];
}

export async function fileDiff(path: string, change: ShownChange, blobs: Blobs): Promise<FileDiff> {
  const compared = await compareText(change, blobs);
  const diff = { path, change: changeKind(change), notes: notesOn(change, compared) };
  if (!compared) return { ...diff, binary: true, added: 0, removed: 0, divisible: false, sections: [] };
  const groups = groupHunks(diffLines(compared.before, compared.after), CONTEXT).map((group) =>
    group.map(({ start, end, newStart, lines }) => ({ start, end, newStart, newEnd: newStart + lines.length })),
  );
  const sections = sectionsOf(path, compared, groups);
  const added = groups.flat().reduce((sum, edit) => sum + edit.newEnd - edit.newStart, 0);
  const removed = groups.flat().reduce((sum, edit) => sum + edit.end - edit.start, 0);
  const divisible = compared.divisible && sections.length > 0 && change.from === undefined;
  return { ...diff, binary: false, added, removed, divisible, sections };
}

/** A section's edits, each in a section of its own, with the context that lies around it. */
export function splitSection({ edits, lines }: Section): Section[] {
  return edits.map((edit, index) => {
    const [previous, next] = [edits[index - 1], edits[index + 1]];
    const isInside = (line: DiffLine): boolean =>
      line.old === undefined
        ? Number(line.new) > edit.newStart && Number(line.new) <= edit.newEnd
        : line.old > (previous?.end ?? 0) && line.old <= (next?.start ?? Infinity);
    const own = lines.filter(isInside);
    return { header: headerOf(edit, own), edits: [edit], lines: own };
  });
}

function notesOn({ base, file, from: oldPath }: ShownChange, compared: Compared | undefined): string[] {
  const [from, to] = compared?.encodings ?? [];
  return [
    oldPath !== undefined && `Renamed from ${oldPath}`,
    file && file.mode !== (base?.mode ?? FILE) && `${base ? 'Now' : 'It is'} ${MODE_NAMES[file.mode]}`,
    !compared && base?.oid !== file?.oid && 'Binary content',
    from && to && from !== to && `The encoding changes from ${from} to ${to}`,
    compared?.before.length === 0 && compared.after.length === 0 && 'Empty file',
  ].filter((note) => typeof note === 'string');
}

function sectionsOf(path: string, { before, after }: Compared, groups: Edit[][]): Section[] {
  // Highlighting starts at the top, so that a hunk inside a comment or a string is coloured as one.
  const last = groups.at(-1)?.at(-1);
  const oldSpans = tokenize(before.slice(0, last?.end ?? 0).map(withoutEnding), path);
  const newSpans = tokenize(after.slice(0, (last?.newEnd ?? 0) + CONTEXT).map(withoutEnding), path);

  const line = (sign: DiffLine['sign'], old: number | undefined, at: number | undefined, showCr = false): DiffLine => {
    const [text, spans] = at === undefined ? [before[old ?? 0], oldSpans[old ?? 0]] : [after[at], newSpans[at]];
    const ending = !endingOf(text) ? 'none' : showCr && endingOf(text) === '\r\n' ? 'crlf' : undefined;
    const number = (index: number | undefined): number | undefined => (index === undefined ? undefined : index + 1);
    return { sign, old: number(old), new: number(at), spans: spans ?? [], ending };
  };
  const context = (from: number, to: number, shift: number): DiffLine[] =>
    range(from, to).map((old) => line(' ', old, old + shift));
  const changed = ({ start, end, newStart, newEnd }: Edit): DiffLine[] => {
    const endings = [...before.slice(start, end), ...after.slice(newStart, newEnd)].map(endingOf);
    const showCr = endings.includes('\n');
    const removed = range(start, end).map((old) => line('-', old, undefined, showCr));
    const added = range(newStart, newEnd).map((at) => line('+', undefined, at, showCr));
    markChangedWords(removed, added);
    return removed.concat(added);
  };

  return groups.map((edits) => {
    const lines = edits.flatMap((edit, index) => [
      ...context(edits[index - 1]?.end ?? Math.max(0, edit.start - CONTEXT), edit.start, edit.newStart - edit.start),
      ...changed(edit),
      ...(edits[index + 1]
        ? []
        : context(edit.end, Math.min(before.length, edit.end + CONTEXT), edit.newEnd - edit.end)),
    ]);
    return { header: headerOf(edits[0], lines), edits, lines };
  });
}

function headerOf(first: Edit | undefined, lines: readonly DiffLine[]): string {
  const side = (key: 'old' | 'new', whenEmpty = 0): string => {
    const numbers = lines.flatMap((line) => line[key] ?? []);
    return numbers.length === 1 ? `${numbers[0]}` : `${numbers[0] ?? whenEmpty},${numbers.length}`;
  };
  return `@@ -${side('old', first?.start)} +${side('new', first?.newStart)} @@`;
}

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, index) => from + index);
}
