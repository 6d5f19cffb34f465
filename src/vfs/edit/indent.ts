const TAB_WIDTHS = [4, 2, 8, 3];
const NEARBY_LINES = 30;

export interface Sighting {
  /** The file's lines, and the one at which the wanted lines were found. */
  lines: readonly string[];
  line: number;
  wanted: readonly string[];
  replacement: string;
  midLine: boolean;
}

export interface Fit {
  /** Whether the first line's indentation is part of the match. Text is often quoted from its first word on. */
  withFirst: boolean;
  reindent(line: string, index: number): string;
}

export function indentOf(line: string): string {
  return /^[ \t]*/.exec(line)?.[0] ?? '';
}

/** How to indent new lines, if the wanted lines differ from the file's by one shift, or by tabs against spaces. */
export function fitIndentation({ lines, line, wanted, replacement, midLine }: Sighting): Fit | undefined {
  const nearby = lines.slice(Math.max(0, line - NEARBY_LINES), line + wanted.length + NEARBY_LINES);
  const firstIndent = (some: readonly string[]): string | undefined =>
    some.map((text) => (text.trim() ? indentOf(text) : '')).find(Boolean);
  const tabs = (firstIndent(lines.slice(line, line + wanted.length)) ?? firstIndent(nearby))?.startsWith('\t');
  const step = indentStep(tabs ? [...wanted, ...replacement.split('\n')] : nearby);

  for (const withFirst of midLine ? [false] : [true, false]) {
    if (!withFirst && wanted[0]?.trim() && indentOf(wanted[0]) !== '') break;
    const pairs = wanted
      .map((text, index) => ({ given: text, real: lines[line + index] ?? '' }))
      .filter(({ given }, index) => given.trim() !== '' && (withFirst || index > 0));
    const fits = [...step, ...TAB_WIDTHS].flatMap((tab) => {
      const [shift = 0, ...others] = new Set(pairs.map(({ given, real }) => width(real, tab) - width(given, tab)));
      return others.length === 0 ? [{ tab, shift }] : [];
    });
    const fit = (step.length === 0 && fits.find(({ shift }) => shift === 0)) || fits[0];
    if (!fit) continue;
    const known = new Map(pairs.map(({ given, real }) => [indentOf(given), indentOf(real)]));
    const reindent = (text: string, index: number): string => {
      if (text.trim() === '' || (index === 0 && !withFirst)) return text;
      const columns = Math.max(0, width(text, fit.tab) + fit.shift);
      const made = tabs ? '\t'.repeat(columns / fit.tab) + ' '.repeat(columns % fit.tab) : ' '.repeat(columns);
      return (known.get(indentOf(text)) ?? made) + text.slice(indentOf(text).length);
    };
    return { withFirst, reindent };
  }
  return undefined;
}

function width(line: string, tab: number): number {
  return [...indentOf(line)].reduce((sum, space) => sum + (space === '\t' ? tab : 1), 0);
}

/** The spaces to a level, if these lines show it. A step of one is a block comment's. */
function indentStep(lines: readonly string[]): number[] {
  const spaced = lines.filter((line) => line.trim() !== '' && !/^\s*\*|^ *\t/.test(line));
  const widths = [...new Set(spaced.map((line) => indentOf(line).length))].sort((a, b) => a - b);
  const steps = widths.slice(1).map((wider, index) => wider - (widths[index] ?? 0));
  return steps
    .filter((step) => TAB_WIDTHS.includes(step))
    .sort((a, b) => a - b)
    .slice(0, 1);
}
