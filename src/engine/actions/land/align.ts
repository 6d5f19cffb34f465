// Finds out what one side of a merge has made of each part in a list.
import { diffLines } from '../../../vfs/lines.ts';
import { descendants, type Part } from './parts.ts';

const MIN_LIKENESS = 0.45;
/** Past this many pairs in one changed stretch, its parts count as replaced. */
const MAX_PAIRS = 10_000;

export interface Alignment {
  /** What was added before each of the base's parts, and after the last. */
  added: Part[][];
  /** What stands for each. The replacement of several parts stands for the first of them. */
  kept: Part[][];
  /** Whether each is still there, perhaps edited. */
  isKept: boolean[];
}

export function align(base: readonly Part[], side: readonly Part[]): Alignment {
  const alignment: Alignment = { added: [], kept: [], isKept: [] };
  let [at, sideAt] = [0, 0];
  for (const [next, sideNext] of [...pairUp(base, side), [base.length, side.length] as const]) {
    const between = side.slice(sideAt, sideNext);
    if (next > at) alignment.kept[at] = between;
    else alignment.added[at] = between;
    alignment.kept[next] = side.slice(sideNext, sideNext + 1);
    alignment.isKept[next] = true;
    [at, sideAt] = [next + 1, sideNext + 1];
  }
  return alignment;
}

type Pair = readonly [number, number];

/** Equal parts are paired first, and then those between them that are most alike. */
function pairUp(base: readonly Part[], side: readonly Part[]): Pair[] {
  const isOnly = (parts: readonly Part[], type: string): boolean =>
    parts.filter((part) => part.type === type).length === 1;
  const score = (a: Part, b: Part): number => {
    if (a.type !== b.type) return 0;
    if (a.name !== undefined && a.name === b.name) return 2;
    const alike = likeness(a, b);
    return alike >= MIN_LIKENESS ? alike : isOnly(base, a.type) && isOnly(side, a.type) ? MIN_LIKENESS : 0;
  };
  const pairs: Pair[] = [];
  let [at, sideAt] = [0, 0];
  const keysOf = (parts: readonly Part[]): string[] => parts.map(({ key }) => key);
  for (const { start, end, newStart, lines } of diffLines(keysOf(base), keysOf(side))) {
    while (at < start) pairs.push([at++, sideAt++]);
    const [old, fresh] = [base.slice(start, end), side.slice(newStart, newStart + lines.length)];
    for (const [a, b] of bestPairs(old, fresh, score)) pairs.push([start + a, newStart + b]);
    [at, sideAt] = [end, newStart + lines.length];
  }
  while (at < base.length) pairs.push([at++, sideAt++]);
  return pairs;
}

/** The pairs, in order, whose scores add up to the most. */
function bestPairs(old: readonly Part[], fresh: readonly Part[], score: (a: Part, b: Part) => number): Pair[] {
  type Best = { total: number; pairs: Pair[] };
  const none: Best = { total: 0, pairs: [] };
  let above: Best[] = [];
  for (const [a, part] of old.length * fresh.length > MAX_PAIRS ? [] : old.entries()) {
    const row: Best[] = [];
    for (const [b, other] of fresh.entries()) {
      const [gain, before] = [score(part, other), above[b - 1] ?? none];
      const paired: Best = gain > 0 ? { total: before.total + gain, pairs: [...before.pairs, [a, b]] } : none;
      row.push(
        [above[b] ?? none, row[b - 1] ?? none, paired].reduce((best, one) => (one.total > best.total ? one : best)),
      );
    }
    above = row;
  }
  return above.at(-1)?.pairs ?? [];
}

/** From 0 to 1. What the newer part has gained counts for less than what it has lost. */
function likeness(old: Part, fresh: Part): number {
  const [before, after] = [wordsOf(old), wordsOf(fresh)];
  const shared = [...before].filter((word) => after.has(word)).length;
  return shared === 0 ? 0 : shared / before.size / 2 + shared / (before.size + after.size);
}

const words = new WeakMap<Part, Set<string>>();

function wordsOf(part: Part): Set<string> {
  const known =
    words.get(part) ??
    new Set(descendants([part]).flatMap(({ text, isNamed }) => (isNamed && text.match(/[\p{L}\p{N}_]+/gu)) || []));
  words.set(part, known);
  return known;
}
