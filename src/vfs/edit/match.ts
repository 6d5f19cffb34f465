import { PlankError } from '../../errors.ts';
import { splitLines, withoutEnding } from '../lines.ts';
import { fitIndentation, indentOf } from './indent.ts';

/** A span of the file that stands for the text sought, line for line. */
export interface Match {
  start: number;
  end: number;
  /** Counts from 0. */
  line: number;
  /** Indents line `index` of the replacement the file's way. */
  reindent?: (line: string, index: number) => string;
}

/** What a comparison overlooks, beyond line endings. */
interface Tolerance {
  trailing?: boolean;
  indentation?: boolean;
  punctuation?: boolean;
}

interface Sought {
  wanted: string[];
  replacement: string;
  all: boolean;
}

const TOLERANCES: Tolerance[] = [
  {},
  { trailing: true },
  { trailing: true, indentation: true },
  { trailing: true, punctuation: true },
  { trailing: true, indentation: true, punctuation: true },
];

/** One character for one, so that columns stay where they are. */
const PLAIN: [RegExp, string][] = [
  [/[\u2018-\u201b\u2032]/g, "'"],
  [/[\u201c-\u201f\u2033]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, '-'],
  [/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, ' '],
];

const ENOUGH = 20;
/** Bounds the work on a file in which nearly every line starts a loose match that then fails. */
const MOST_WASTED_LINES = 200_000;

/**
 * Where `old` occurs, under the strictest comparison that finds it. With `all`, every match that overlaps no earlier
 * one; otherwise enough of them to show that it is not unique. `replacement` only helps to tell how wide a tab is.
 */
export function findMatches(text: string, old: string, replacement: string, all: boolean): Match[] {
  const lines = splitLines(text);
  if (text.endsWith('\n')) lines.push('');
  for (const tolerance of TOLERANCES) {
    const found: Match[] = [];
    for (const match of candidates(lines, { wanted: old.split(/\r?\n/), replacement, all }, tolerance)) {
      if (!all || match.start >= (found.at(-1)?.end ?? 0)) found.push(match);
      if (!all && found.length === ENOUGH) return found;
    }
    const exact = all ? [] : found.filter(({ start, end }) => text.slice(start, end) === old);
    if (found.length > 0) return exact.length > 0 ? exact : found;
  }
  return [];
}

/** The first line from `from` on at which the `wanted` lines stand whole, under the strictest comparison that finds them. */
export function findLines(lines: readonly string[], wanted: readonly string[], from: number): number | undefined {
  for (const tolerance of TOLERANCES) {
    const framed = (some: readonly string[]): string => `\n${some.map(simplifier(tolerance)).join('\n')}\n`;
    const haystack = framed(lines.slice(from));
    const at = from < lines.length ? haystack.indexOf(framed(wanted)) : -1;
    if (at >= 0) return from + haystack.slice(0, at).split('\n').length - 1;
  }
  return undefined;
}

function* candidates(lines: string[], { wanted, replacement, all }: Sought, tolerance: Tolerance): Generator<Match> {
  const simplify = simplifier(tolerance);
  const simple = lines.map((line) => simplify(withoutEnding(line)));
  const haystack = simple.join('\n');
  const needle = wanted.map(simplify).join('\n');
  if (needle === '' || (tolerance.trailing && needle.trim() === '')) return;
  const [simpleStarts, starts] = [offsets(simple, 1), offsets(lines, 0)];
  const skipped = (line: number): number => (tolerance.indentation ? indentOf(lines[line] ?? '').length : 0);
  const [first = '', last = ''] = [wanted[0], wanted.at(-1)];
  const endsInSpace = tolerance.trailing && last !== last.trimEnd();

  let line = 0;
  let wasted = 0;
  for (let at = haystack.indexOf(needle); at !== -1; at = haystack.indexOf(needle, at + 1)) {
    wasted += wanted.length;
    if (wasted > MOST_WASTED_LINES + lines.length) {
      throw new PlankError('failed', 'old nearly matches in too many places.', { next: 'Copy it exactly.' });
    }
    while ((simpleStarts[line + 1] ?? Infinity) <= at) line++;
    const lastLine = line + wanted.length - 1;
    const column = at - (simpleStarts[line] ?? 0);
    const endColumn = at + needle.length - (simpleStarts[lastLine] ?? 0);
    // Space that was overlooked must really lie at the edge of a line, or `a ` would be found in `ab`.
    if (endsInSpace && endColumn !== simple[lastLine]?.length) continue;
    if (tolerance.indentation && column > 0 && first.trim() !== '' && indentOf(first) !== '') continue;

    let start = (starts[line] ?? 0) + skipped(line) + column;
    const rest = endsInSpace ? withoutEnding(lines[lastLine] ?? '').length : endColumn && endColumn + skipped(lastLine);
    const end = (starts[lastLine] ?? 0) + rest;
    const fit = tolerance.indentation
      ? fitIndentation({ lines, line, wanted, replacement, midLine: column > 0 })
      : undefined;
    if (tolerance.indentation && !fit) continue;
    if (fit?.withFirst) start = starts[line] ?? 0;
    yield { start, end, line, reindent: fit?.reindent };
    wasted -= wanted.length;
    if (all) at += needle.length - 1;
  }
}

function simplifier({ trailing, indentation, punctuation }: Tolerance): (line: string) => string {
  return (line) => {
    const rest = indentation ? line.slice(indentOf(line).length) : line;
    const plain = punctuation ? PLAIN.reduce((text, [fancy, ascii]) => text.replace(fancy, ascii), rest) : rest;
    return trailing ? plain.trimEnd() : plain;
  };
}

function offsets(lines: readonly string[], gap: number): Uint32Array {
  const starts = new Uint32Array(lines.length);
  for (let index = 1; index < lines.length; index++) {
    starts[index] = (starts[index - 1] ?? 0) + (lines[index - 1]?.length ?? 0) + gap;
  }
  return starts;
}
