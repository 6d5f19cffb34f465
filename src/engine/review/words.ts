import { sharedEdges } from '../../vfs/lines.ts';
import type { Span } from './syntax.ts';

/** Two lines that share less than this part of the longer one are different lines, not one line edited. */
const MIN_SHARED = 0.35;
const MAX_LINE = 1000;

/** Where a removed line and the added line in its place are alike, marks the stretch of each that differs. */
export function markChangedWords(removed: readonly { spans: Span[] }[], added: readonly { spans: Span[] }[]): void {
  for (const [index, before] of removed.entries()) {
    const after = added[index];
    if (!after) return;
    const [oldText, newText] = [textOf(before.spans), textOf(after.spans)];
    const longest = Math.max(oldText.length, newText.length);
    if (longest > MAX_LINE) continue;
    const words = wordsOf(oldText);
    const { head, tail } = sharedEdges(words, wordsOf(newText));
    const [start, end] = [words.slice(0, head).join(''), words.slice(words.length - tail).join('')];
    const indent = start.length - start.trimStart().length;
    if (start.length + end.length - indent < MIN_SHARED * (longest - indent)) continue;
    before.spans = mark(before.spans, start.length, oldText.length - end.length);
    after.spans = mark(after.spans, start.length, newText.length - end.length);
  }
}

export function textOf(spans: readonly Span[]): string {
  return spans.map(({ text }) => text).join('');
}

function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{N}\p{M}_]+|./gsu) ?? [];
}

function mark(spans: readonly Span[], from: number, to: number): Span[] {
  let offset = 0;
  return spans.flatMap(({ text, kind }) => {
    const [start, end] = [Math.max(0, from - offset), Math.max(0, to - offset)];
    offset += text.length;
    return [
      { text: text.slice(0, start), kind },
      { text: text.slice(start, end), kind, changed: true },
      { text: text.slice(end), kind },
    ].filter((span) => span.text !== '');
  });
}
