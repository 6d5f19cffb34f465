import { deflateSync } from 'node:zlib';

const DIGITS = Buffer.from('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~');
const LINE_BYTES = 52;

/** The body of git's binary patch: the new content, then the old, so that it also applies in reverse. */
export function binaryPatch(before: Buffer, after: Buffer): string {
  return `GIT binary patch\n${literal(after)}${literal(before)}`;
}

function literal(bytes: Buffer): string {
  const packed = deflateSync(bytes);
  const lines = [`literal ${bytes.length}`];
  for (let at = 0; at < packed.length; at += LINE_BYTES) lines.push(encodeLine(packed.subarray(at, at + LINE_BYTES)));
  return `${lines.join('\n')}\n\n`;
}

/** The length as a letter (A-Z, then a-z), then each four bytes as five digits of git's base 85. */
function encodeLine(bytes: Buffer): string {
  const words = Math.ceil(bytes.length / 4);
  const padded = bytes.length % 4 === 0 ? bytes : Buffer.concat([bytes], words * 4);
  const line = Buffer.allocUnsafe(1 + words * 5);
  line[0] = DIGITS.readUInt8(9 + bytes.length);
  for (let word = 0; word < words; word++) {
    let value = padded.readUInt32BE(word * 4);
    for (let digit = 5; digit > 0; digit--, value = Math.floor(value / 85)) {
      line[word * 5 + digit] = DIGITS.readUInt8(value % 85);
    }
  }
  return line.toString('latin1');
}
