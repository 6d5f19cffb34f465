import { isUtf8 } from 'node:buffer';
import { PlankError } from '../errors.ts';
import { isBinary } from './changeset.ts';

const MARKS = {
  'utf8-bom': Buffer.from([0xef, 0xbb, 0xbf]),
  utf16le: Buffer.from([0xff, 0xfe]),
  utf16be: Buffer.from([0xfe, 0xff]),
};

/** `latin1` stands for any bytes that are not UTF-8: one character a byte, so that none is lost. */
export type Encoding = 'utf8' | 'latin1' | keyof typeof MARKS;

/** A file's text, without its byte-order mark. `encodeFile` gives back the very bytes that it came from. */
export interface FileText {
  text: string;
  encoding: Encoding;
}

/** The text in a file's bytes, or `undefined` if they are binary. */
export function decodeFile(bytes: Buffer): FileText | undefined {
  const marked = (encoding: keyof typeof MARKS): boolean => bytes.subarray(0, 3).indexOf(MARKS[encoding]) === 0;
  if (bytes.length % 2 === 0 && (marked('utf16le') || marked('utf16be'))) {
    const encoding = marked('utf16le') ? 'utf16le' : 'utf16be';
    const text = (encoding === 'utf16le' ? bytes : Buffer.from(bytes).swap16()).toString('utf16le', 2);
    return text.includes('\0') ? undefined : { text, encoding };
  }
  if (isBinary(bytes)) return undefined;
  if (!isUtf8(bytes)) return { text: bytes.toString('latin1'), encoding: 'latin1' };
  if (marked('utf8-bom')) return { text: bytes.toString('utf8', 3), encoding: 'utf8-bom' };
  return { text: bytes.toString('utf8'), encoding: 'utf8' };
}

/** Refuses text that the encoding cannot hold. */
export function encodeFile({ text, encoding }: FileText): Buffer {
  if (encoding === 'utf8') return Buffer.from(text);
  if (encoding === 'utf8-bom') return Buffer.concat([MARKS[encoding], Buffer.from(text)]);
  if (encoding === 'latin1') {
    const foreign = /[\u0100-\u{10ffff}]/u.exec(text)?.[0];
    if (foreign === undefined) return Buffer.from(text, 'latin1');
    throw new PlankError('failed', `The file is not UTF-8, and its encoding cannot hold "${foreign}".`, {
      next: 'Use edit to change only the lines that must change, with ASCII or an escape for that character.',
    });
  }
  const units = Buffer.from(text, 'utf16le');
  return Buffer.concat([MARKS[encoding], encoding === 'utf16be' ? units.swap16() : units]);
}
