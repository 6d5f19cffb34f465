import { diffArrays } from 'diff/lib/diff/array.js';
import type { Span } from './highlight/syntax.ts';

/** Two lines that share less than this part of the longer one are different lines, not one line edited. */
const MIN_SHARED = 0.5;
const MAX_LINE = 1000;
const MAX_EDITS = 24;

/** Where a removed line and the added line in its place are alike, marks the words of each that differ. */
export function markChangedWords(removed: readonly { spans: Span[] }[], added: readonly { spans: Span[] }[]): void {
  for (const [index, before] of removed.entries()) {
    const after = added[index];
    if (!after) return;
    const [oldText, newText] = [textOf(before.spans), textOf(after.spans)];
    if (Math.max(oldText.length, newText.length) > MAX_LINE) continue;
    const parts = diffArrays(wordsOf(oldText), wordsOf(newText), { maxEditLength: MAX_EDITS }) ?? [];
    const shared = parts.flatMap((part) => (part.added || part.removed ? [] : part.value)).join('');
    if (shared.trim().length < MIN_SHARED * Math.max(oldText.trim().length, newText.trim().length)) continue;
    const flags = (own: 'added' | 'removed', other: 'added' | 'removed'): string =>
      parts.map((part) => (part[other] ? '' : (part[own] ? 'x' : ' ').repeat(part.value.join('').length))).join('');
    before.spans = mark(before.spans, flags('removed', 'added'));
    after.spans = mark(after.spans, flags('added', 'removed'));
  }
}

export function textOf(spans: readonly Span[]): string {
  return spans.map(({ text }) => text).join('');
}

function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}\p{M}_]+|\s+|./gsu) ?? [];
}

/** `flags` has an `x` under each changed character of the line. A gap of one character is closed. */
function mark(spans: readonly Span[], flags: string): Span[] {
  const closed = flags.replace(/(?<=x) (?=x)/g, 'x');
  let end = 0;
  return spans.flatMap(({ text, kind }) => {
    end += text.length;
    return [...closed.slice(end - text.length, end).matchAll(/x+| +/g)].map(({ 0: run, index }) => ({
      text: text.slice(index, index + run.length),
      kind,
      changed: run.startsWith('x') || undefined,
    }));
  });
}
