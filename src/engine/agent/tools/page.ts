import { PlankError } from '../../../errors.ts';
import { counted } from '../../../render/text.ts';
import { cutToBytes, linesThatFit, NOTE_BYTES } from '../../base/fit.ts';

export interface Page {
  content: string;
  /** The lines that it holds in full: from `from` up to `to`, counting from 0. */
  from: number;
  to: number;
  whole: boolean;
}

export interface Paging {
  start_line?: number;
  max_lines?: number;
}

/** Some lines of a text, within `bytes`, and a note that says how to go on. `more` starts the call that does so. */
export function pageOf(text: string, paging: Paging, bytes: number, more = 'Go on with'): Page {
  if (text === '') return { content: '[The file is empty.]', from: 0, to: 0, whole: true };
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const { start_line: start = 1, max_lines: count = 0 } = paging;
  if (start > lines.length) {
    throw new PlankError('failed', `start_line ${start} is past the end: there are ${counted(lines.length, 'line')}.`);
  }
  const from = Math.max(0, start < 0 ? lines.length + Math.trunc(start) : Math.trunc(start) - 1);
  const asked = lines.slice(from, count >= 1 ? from + count : undefined);
  if (asked.length === lines.length && Buffer.byteLength(text) <= bytes) {
    return { content: text.replaceAll('\r\n', '\n'), from, to: lines.length, whole: true };
  }

  const shown = linesThatFit(asked, bytes - NOTE_BYTES);
  const last = from + Math.max(1, shown.length);
  const next = last < lines.length ? ` ${more} start_line=${last + 1}.` : '';
  const content =
    shown.length > 0
      ? `${shown.join('\n')}\n[Lines ${from + 1}-${last} of ${lines.length}.${next}]`
      : `${cutToBytes(asked[0] ?? '', bytes - NOTE_BYTES)}\n[Line ${last} is too long to show whole; search shows other parts of it.${next}]`;
  return { content, from, to: from + shown.length, whole: false };
}
