import { FILE } from '../../src/vfs/changeset.ts';
import { memoryBlobs } from './blobs.ts';

/** A changeset from `{path: [before, after]}`. A side is its content, `{bytes, mode}`, or `null` where there is no file. */
export async function changesOf(pairs, blobs = memoryBlobs()) {
  const entry = async (side) =>
    side === null ? undefined : { oid: await blobs.write(Buffer.from(side.bytes ?? side)), mode: side.mode ?? FILE };
  const changes = new Map();
  for (const [path, [before, after]] of Object.entries(pairs)) {
    changes.set(path, { base: await entry(before), file: await entry(after) });
  }
  return { changes, blobs };
}

/** `count` lines, `line 1` and so on, with some of them replaced: `numbered(9, {2: 'two'})`. */
export function numbered(count, replaced = {}, ending = '\n') {
  return Array.from({ length: count }, (_, index) => (replaced[index + 1] ?? `line ${index + 1}`) + ending).join('');
}
