// How a conflict is shown as text, and how text that someone has edited is read back.
import type { Side } from './changeset.ts';
import { endingAt, endingOf, sharedEdges, splitLines, withoutEnding } from './lines.ts';

/** Lines on which the sides of a merge disagree. */
export type Dispute = readonly Side<string>[];
/** A merged text is a list of these. */
export type Piece = string | Dispute;

/** The lines between one set of markers. `start` and `end` span the markers too, and count from 0. */
export interface ConflictHunk {
  start: number;
  end: number;
  sides: { label: string; lines: string[] }[];
}

const USUAL_SIZE = 7;
/** Markers grow by enough to be told at a glance from the lines that resemble them. */
const SIZE_STEP = 4;

/** The length of the markers in a text, or 0 if it has none. Lines that only resemble markers are always shorter. */
export function markerSize(text: string): number {
  return (text.match(/^(<{7,}|>{7,})(?= )/gm) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
}

/** The text with git's markers around each dispute. They are longer than usual if a line could be mistaken for one. */
export function withMarkers(pieces: readonly Piece[], ending: string): string {
  const disputed = pieces
    .flatMap((piece) => (typeof piece === 'string' ? [] : piece.map(({ file }) => file)))
    .join('\n');
  if (disputed === '') return pieces.join('');
  const longest = markerSize([disputed, ...pieces.filter((piece) => typeof piece === 'string')].join('\n'));
  let size = USUAL_SIZE;
  while (size <= longest || new RegExp(`^={${size}}( |$)`, 'm').test(disputed)) size += SIZE_STEP;
  return pieces
    .map((piece) => (typeof piece === 'string' ? piece : show(piece, size, ending).flat().join('')))
    .join('');
}

/** The lines that all sides start with, the markers around what differs, and the lines that all sides end with. */
function show(dispute: Dispute, size: number, usualEnding: string): [string[], string, string[]] {
  const texts = dispute.map(({ file = '' }) => splitLines(file));
  const [first = []] = texts;
  const head = Math.min(...texts.map((lines) => sharedEdges(first, lines).head));
  const tail = Math.min(
    ...texts.map((lines) => sharedEdges(first.slice(head).reverse(), lines.slice(head).reverse()).head),
  );
  const own = texts.map((lines) => lines.slice(head, lines.length - tail));
  const ending = own.map((lines) => endingAt(lines, 0)).find(Boolean) ?? usualEnding;
  const marker = (sign: string, label?: string): string =>
    `${sign.repeat(size)}${label === undefined ? '' : ` ${label}`}${ending}`;
  // As in git, the last side is named by the closing marker.
  const blocks = own.map((lines, index) => {
    const opening = marker(index === 0 ? '<' : '=', index === own.length - 1 ? undefined : dispute[index]?.label);
    return opening + lines.join('') + (lines.length > 0 && !endingOf(lines.at(-1)) ? ending : '');
  });
  return [first.slice(0, head), blocks.join('') + marker('>', dispute.at(-1)?.label), first.slice(first.length - tail)];
}

/** The complete sets of markers in some lines. */
export function findHunks(lines: readonly string[], size: number = markerSize(lines.join(''))): ConflictHunk[] {
  const pattern = new RegExp(`^(?:([<=>])\\1{${size - 1}} (.*)|={${size}})$`);
  const marks = lines.flatMap((line, at) => {
    const [found, sign = '|', label = ''] = pattern.exec(withoutEnding(line)) ?? [];
    return found ? [{ sign, label, at }] : [];
  });
  const signs = marks.map(({ sign }) => sign).join('');
  return [...signs.matchAll(/<=*\|>/g)].flatMap(({ index, 0: { length } }) => {
    const own = marks.slice(index, index + length);
    const sides = own.slice(1).map((next, side) => ({
      label: next.sign === '>' ? next.label : (own[side]?.label ?? ''),
      lines: lines.slice(Number(own[side]?.at) + 1, next.at),
    }));
    const isDistinct = new Set(sides.map(({ label }) => label)).size === sides.length;
    return isDistinct ? [{ start: Number(own[0]?.at), end: Number(own.at(-1)?.at) + 1, sides }] : [];
  });
}

/** Reads a text with markers. A dispute that is `known` and shown unchanged is given as it was, and any other has no bases. */
export function readMarkers(text: string, size: number, known: readonly Piece[]): Piece[] {
  const lines = splitLines(text);
  const waiting = known.filter((piece) => typeof piece !== 'string');
  const pieces: Piece[] = [];
  let done = 0;
  for (const { start, end, sides } of findHunks(lines, size)) {
    const isShownHere = (dispute: Dispute): boolean => {
      const [head, marked, tail] = show(dispute, size, endingOf(lines[start]) ?? '\n');
      const isLast = dispute.some(({ file }) => file && !endingOf(file));
      const here = lines.slice(Math.max(done, start - head.length), isLast ? undefined : end + tail.length);
      return here.join('') === [head, marked, tail].flat().join('');
    };
    const at = waiting.findIndex(isShownHere);
    const [same] = at === -1 ? [] : waiting.splice(at, 1);
    const [head, , tail] = same ? show(same, size, '') : [[], '', []];
    const edited = sides.map(({ label, lines }) => ({ label, file: lines.join('') }));
    pieces.push(lines.slice(done, start - head.length).join(''), same ?? edited);
    done = end + tail.length;
  }
  return [...pieces, lines.slice(done).join('')];
}
