import { PlankError } from '../../errors.ts';
import { sharedEdges, splitLines } from '../lines.ts';
import { findLines } from './match.ts';
import type { PatchHunk } from './patch-format.ts';
import { replaceText } from './replace.ts';

/** A text with LF line endings, after the hunks. Each takes the first place that fits after the one before it. */
export function patchText(path: string, text: string, hunks: readonly PatchHunk[]): string {
  const isOpenEnded = text !== '' && !text.endsWith('\n');
  const lines = splitLines(text).map((line) => line.replace(/\n$/, ''));
  const joined = (some: readonly string[]): string => some.map((line) => `${line}\n`).join('');
  let result = '';
  let done = 0;
  for (const given of hunks) {
    const { at, hunk } = locate(path, lines, given, done);
    const end = at + hunk.old.length;
    const [found, old, replacement] = [joined(lines.slice(at, end)), joined(hunk.old), joined(hunk.new)];
    result += joined(lines.slice(done, at)) + (old === replacement ? found : replaceText(found, old, replacement).text);
    done = end;
  }
  result += joined(lines.slice(done));
  return isOpenEnded ? result.replace(/\n$/, '') : result;
}

function locate(path: string, lines: string[], hunk: PatchHunk, done: number): { at: number; hunk: PatchHunk } {
  const missing = (wanted: readonly string[]): PlankError =>
    new PlankError(
      'failed',
      `Nothing was changed: ${path} lacks these lines${done > 0 ? ' after the hunk before' : ''}.`,
      {
        next: `Read the file, copy its lines exactly, and keep the hunks in order.\n${wanted.join('\n')}`,
      },
    );
  let from = done;
  for (const anchor of hunk.anchors) {
    const at = lines.findIndex((line, index) => index >= from && line.trim() === anchor);
    const start = at >= 0 ? at : lines.findIndex((line, index) => index >= from && line.trim().startsWith(anchor));
    if (start < 0) throw missing([anchor]);
    // The hunk's own lines may begin with its anchor.
    from = hunk.old[0]?.trim() === lines[start]?.trim() ? start : start + 1;
  }
  if (hunk.old.length === 0) return { at: hunk.anchors.length > 0 && !hunk.atEnd ? from : lines.length, hunk };
  const at = findLines(lines, hunk.old, hunk.atEnd ? Math.max(from, lines.length - hunk.old.length) : from);
  if (at !== undefined) return { at, hunk };
  // An empty line at a hunk's end is often only a separator.
  if (hunk.old.length < 2 || hunk.old.at(-1) !== '' || hunk.new.at(-1) !== '') throw missing(hunk.old);
  return locate(path, lines, { ...hunk, old: hunk.old.slice(0, -1), new: hunk.new.slice(0, -1) }, done);
}

/** The one edit that makes `before` into `after`: all their differing lines, and enough around them to occur once. */
export function asOneEdit(before: string, after: string): { old: string; new: string } {
  const [old, fresh] = [splitLines(before), splitLines(after)];
  const { head, tail } = sharedEdges(old, fresh);
  for (let margin = 1; ; margin *= 2) {
    const span = (lines: string[]): string =>
      lines.slice(Math.max(0, head - margin), lines.length - Math.max(0, tail - margin)).join('');
    const edit = { old: span(old), new: span(fresh) };
    if (before.indexOf(edit.old) === before.lastIndexOf(edit.old)) return edit;
  }
}
