import { distance } from 'fastest-levenshtein';

const COMPARED = 120;
const MOST_LINES = 20;

/** The lines that look most like `old`, or `undefined` if none is close. `line` counts from 0. */
export function nearestLines(text: string, old: string): { line: number; lines: string[] } | undefined {
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const key = (line: string): string => line.trim().slice(0, COMPARED);
  const [keys, wanted] = [lines.map(key), old.trim().split('\n').map(key)];
  const start = startByEqualLines(keys, wanted) ?? startBySimilarLine(keys, wanted);
  if (start === undefined) return undefined;
  // Of a long text, show the part where it first goes wrong.
  const wrong = wanted.findIndex((line, index) => line !== keys[start + index]);
  const from = Math.max(0, start - 1, wanted.length > MOST_LINES ? start + wrong - 3 : 0);
  return { line: from, lines: lines.slice(from, Math.min(from + MOST_LINES, start + wanted.length + 1)) };
}

/** Each line that both hold votes, by its length, for where the text would start. */
function startByEqualLines(lines: string[], wanted: string[]): number | undefined {
  const positions = new Map(wanted.map((line, index) => [line, index]));
  const votes = new Map<number, number>();
  let best: number | undefined;
  for (const [index, line] of lines.entries()) {
    const position = line.length > 3 ? positions.get(line) : undefined;
    if (position === undefined) continue;
    const total = (votes.get(index - position) ?? 0) + line.length;
    if (best === undefined || total > (votes.get(best) ?? 0)) best = index - position;
    votes.set(index - position, total);
  }
  return best;
}

function startBySimilarLine(lines: string[], wanted: string[]): number | undefined {
  const longest = wanted.reduce((a, b) => (b.length > a.length ? b : a));
  let best: number | undefined;
  let least = longest.length * 0.7;
  for (const [index, line] of lines.entries()) {
    // The text may be a part of a line, so what a longer line has over it costs little.
    const cost = distance(longest, line) - 0.8 * Math.max(0, line.length - longest.length);
    if (cost < least) [best, least] = [index - wanted.indexOf(longest), cost];
  }
  return best;
}
