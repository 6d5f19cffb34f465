// A weak check passes with many numbers, so those that the prompt states are tried before any that the model guesses.

import type { Suspect } from '../../faults/suspects.ts';
import type { Edit } from './doubts.ts';

const NUMBER = /(?<![\p{L}\p{N}_$.])(?!0\d)\d+(?:_\d+)*(?:\.\d+)?(?![\p{L}\p{N}_$]|\.\d)/gu;
const THOUSANDS_COMMA = /(?<=\d),(?=\d{3}\b)/g;
const MOST_EDITS = 20;

/** Each number on a suspect line gives way to each that `wish` states. The scores add up to 1 at most. */
export function statedNumbers({ body, prose, lines }: Suspect, wish: string): Edit[] {
  const stated = [...new Set(wish.replace(THOUSANDS_COMMA, '').match(NUMBER))];
  if (stated.length === 0) return [];
  const edits = [...body.matchAll(NUMBER)]
    .flatMap(({ 0: old, index: at }) => {
      const score = lines[body.slice(0, at).split('\n').length - 2] ?? 0;
      if (score === 0 || prose.some(([start, stop]) => at >= start && at < stop)) return [];
      return stated
        .filter((number) => number !== old)
        .map((number) => ({ body: body.slice(0, at) + number + body.slice(at + old.length), score }));
    })
    .sort((a, b) => b.score - a.score)
    .slice(0, MOST_EDITS);
  return edits.map((edit) => ({ ...edit, score: edit.score / edits.length }));
}
