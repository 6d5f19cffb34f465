import { diffArrays } from 'diff/lib/diff/array.js';

const DIFF_TIMEOUT_MS = 1000;

/** The old lines from `start` up to `end` become `lines`, which begin at `newStart` in the new text. All count from 0. */
export interface Hunk {
  start: number;
  end: number;
  newStart: number;
  lines: string[];
}

export type LineEnding = '\n' | '\r\n';

/** Lines with their endings. Bytes are read as Latin-1, one character each, so that none is lost. */
export function splitLines(content: Buffer | string): string[] {
  const text = typeof content === 'string' ? content : content.toString('latin1');
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function endingOf(line: string | undefined): LineEnding | undefined {
  if (!line?.endsWith('\n')) return undefined;
  return line.endsWith('\r\n') ? '\r\n' : '\n';
}

export function withoutEnding(line: string): string {
  return line.slice(0, line.length - (endingOf(line)?.length ?? 0));
}

/** The ending in use at a line: its own, or else that of the line before. */
export function endingAt(lines: readonly string[], index: number): LineEnding | undefined {
  const at = Math.max(0, Math.min(index, lines.length - 1));
  return endingOf(lines[at]) ?? endingOf(lines[at - 1]);
}

/** How many lines two texts share at their start and, of the rest, at their end. */
export function sharedEdges(a: readonly string[], b: readonly string[]): { head: number; tail: number } {
  const most = Math.min(a.length, b.length);
  let head = 0;
  while (head < most && a[head] === b[head]) head++;
  let tail = 0;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}

/** What differs, in order, without context. Where finding out takes too long, one hunk spans all that may differ. */
export function diffLines(before: string[], after: string[], timeout: number = DIFF_TIMEOUT_MS): Hunk[] {
  const parts = diffArrays(before, after, { timeout });
  if (!parts) return wholeHunk(before, after);
  const hunks: Hunk[] = [];
  let open: Hunk | undefined;
  let start = 0;
  let newStart = 0;
  for (const { added, removed, value } of parts) {
    if (!added && !removed) open = undefined;
    else if (!open) {
      open = { start, end: start, newStart, lines: [] };
      hunks.push(open);
    }
    if (!added) start += value.length;
    if (!removed) newStart += value.length;
    if (open) open.end = start;
    if (open && added) open.lines = open.lines.concat(value);
  }
  return hunks;
}

/** The lines with these hunks applied. Any subset of one diff's hunks will do, in order. */
export function applyHunks(before: readonly string[], hunks: readonly Hunk[]): string[] {
  const pieces = hunks.flatMap((hunk, index) => [before.slice(hunks[index - 1]?.end ?? 0, hunk.start), hunk.lines]);
  return [...pieces, before.slice(hunks.at(-1)?.end ?? 0)].flat();
}

/** Hunks in the groups that a patch shows under one `@@`: those whose `context` lines would meet. */
export function groupHunks(hunks: readonly Hunk[], context: number): Hunk[][] {
  const groups: Hunk[][] = [];
  for (const [index, hunk] of hunks.entries()) {
    if (hunk.start - (hunks[index - 1]?.end ?? -Infinity) > 2 * context) groups.push([]);
    groups.at(-1)?.push(hunk);
  }
  return groups;
}

function wholeHunk(before: readonly string[], after: readonly string[]): Hunk[] {
  const { head, tail } = sharedEdges(before, after);
  if (head === before.length && head === after.length) return [];
  return [{ start: head, end: before.length - tail, newStart: head, lines: after.slice(head, after.length - tail) }];
}

/** For each old line, its index among the new ones if it is still there. */
export function keptLines(before: string[], after: string[]): (number | undefined)[] {
  const kept: (number | undefined)[] = [];
  let shift = 0;
  for (const { start, end, newStart, lines } of diffLines(before, after)) {
    while (kept.length < end) kept.push(kept.length < start ? kept.length + shift : undefined);
    shift = newStart + lines.length - end;
  }
  while (kept.length < before.length) kept.push(kept.length + shift);
  return kept;
}
