// Passing is not being right, so the search keeps as little of a change as it can.
import { applyHunks, diffLines, splitLines } from '../../../../vfs/lines.ts';
import { isNoWorse, type Outcome } from '../../faults/outcome.ts';
import type { EditBuffer } from '../rewrite/edit-buffer.ts';
import type { Trial } from './trial.ts';

const MOST_HUNKS = 8;

export const piecesOf = (text = ''): string[] => text.match(/\w+|[^\w\s]+/g) ?? [];

/** How many words and signs a candidate takes out and puts in. A deletion counts for all that it takes. */
export function sizeOf(buffer: EditBuffer): number {
  const hunks = buffer.changes().flatMap(({ before, after }) => diffLines(piecesOf(before), piecesOf(after)));
  return hunks.reduce((sum, { start, end, lines }) => sum + Math.max(end - start, lines.length), 0);
}

/**
 * Takes back each change that the result does not need, those of earlier steps included. `originals` has the files that
 * the search has changed, as they were, and gains those of `found`.
 */
export async function withoutNeedlessHunks(
  trial: Trial,
  originals: Map<string, string>,
  found: EditBuffer,
  result: Outcome,
): Promise<[EditBuffer, Outcome]> {
  let [buffer, outcome] = [found, result];
  for (const { path, before } of found.changes())
    if (before !== undefined && !originals.has(path)) originals.set(path, before);
  const files = [];
  for (const [path, original] of originals) {
    const lines = splitLines(original);
    files.push({ path, lines, hunks: diffLines(lines, splitLines((await buffer.read(path)) ?? original)) });
  }
  let count = files.reduce((sum, { hunks }) => sum + hunks.length, 0);
  for (const file of count > MOST_HUNKS ? [] : files) {
    for (const hunk of file.hunks) {
      if (count === 1) break;
      const [without, others] = [buffer.copy(), file.hunks.filter((other) => other !== hunk)];
      without.write(file.path, applyHunks(file.lines, others).join(''));
      const next = await trial.run(without);
      if (isNoWorse(next, outcome)) [buffer, outcome, file.hunks, count] = [without, next, others, count - 1];
    }
  }
  return [buffer, outcome];
}
