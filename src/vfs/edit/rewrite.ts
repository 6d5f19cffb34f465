import { decodeFile, encodeFile } from '../file-text.ts';
import { applyHunks, diffLines, endingAt, endingOf, splitLines, withoutEnding } from '../lines.ts';
import { refuseElision } from './elision.ts';

/**
 * The bytes of a file whose text becomes `content`. Its encoding and mark stay, lines that did not change keep their
 * bytes, and new lines take the local ending.
 */
export function rewriteFile(bytes: Buffer, content: string): Buffer {
  const file = decodeFile(bytes);
  if (!file) return Buffer.from(content);
  const text = file.encoding === 'utf8' ? content : content.replace(/^\ufeff/, '');
  refuseElision(file.text, text);
  return encodeFile({ ...file, text: carryOver(file.text, text) });
}

function carryOver(before: string, content: string): string {
  // A model is never shown carriage returns, so one that brings them to a file without any means them.
  if (!before.includes('\n') || (content.includes('\r\n') && !before.includes('\r\n'))) return content;
  const old = splitLines(before);
  const after = withOldEnd(before.replaceAll('\r\n', '\n'), content.replaceAll('\r\n', '\n'));
  const hunks = diffLines(old.map(withoutEnding), splitLines(after).map(withoutEnding)).map((hunk) => {
    const local = (index: number): string | undefined => endingAt(old, Math.min(hunk.start + index, hunk.end - 1));
    return { ...hunk, lines: hunk.lines.map((line, index) => line + local(index)) };
  });
  const text = applyHunks(old, hunks)
    .map((line) => (endingOf(line) ? line : line + endingAt(old, old.length - 1)))
    .join('');
  return after.endsWith('\n') ? text : withoutEnding(text);
}

/** A change further up leaves the line breaks after the last line as they were. */
function withOldEnd(before: string, after: string): string {
  const body = (text: string): string => {
    let end = text.length;
    while (text[end - 1] === '\n') end--;
    return text.slice(0, end);
  };
  const lastLine = (text: string): string => text.slice(text.lastIndexOf('\n') + 1);
  const [old, fresh] = [body(before), body(after)];
  return old !== fresh && lastLine(old) === lastLine(fresh) ? fresh + before.slice(old.length) : after;
}
