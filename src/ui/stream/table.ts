import { visibleWidth } from '@earendil-works/pi-tui';
import type { Paint } from '../text.ts';
import { renderInline } from './inline.ts';
import { type Line, pad, wrap } from './lines.ts';

const MAX_ROW = 2000;
const RULE = /^[\s|:-]+$/;
/** The columns of the terminal between two cells. */
const GAP = 3;
const NARROWEST = 4;

export function isTableRow(line: string): boolean {
  return line.length <= MAX_ROW && /^\s*\|.*\|$/.test(line.trimEnd());
}

/** Safe rows of a Markdown table. Where it is too wide, the text of its widest columns wraps inside them. */
export function renderTable(lines: readonly string[], paint: Paint): Line[] {
  const rows = lines.map((line) => (RULE.test(line) && line.includes('---') ? undefined : cellsOf(line, paint)));
  const natural: number[] = [];
  for (const [column, cell] of rows.flatMap((row) => [...(row ?? []).entries()])) {
    natural[column] = Math.max(natural[column] ?? 0, visibleWidth(cell));
  }
  return rows.map((row, index) => {
    const isHead = index + 1 < rows.length && !rows[index + 1];
    const cells = row?.map((cell) => (isHead ? paint('bold', cell) : cell));
    const draw = (widths: readonly number[]): string[] =>
      cells ? drawRow(cells, widths, paint) : [paint('dim', widths.map((width) => '─'.repeat(width)).join('─┼─'))];
    return { text: draw(natural).join(''), indent: '', reflow: (width) => draw(narrowed(natural, width)) };
  });
}

function cellsOf(line: string, paint: Paint): string[] {
  const cells = line
    .trim()
    .slice(1, -1)
    .split(/(?<!\\)\|/);
  return cells.map((cell) => renderInline(cell.trim().replaceAll('\t', ' '), paint));
}

function narrowed(widths: readonly number[], width: number): number[] {
  const room = width - GAP * (widths.length - 1);
  const capped = (most: number): number[] => widths.map((own) => Math.min(own, most));
  let most = room;
  while (most > NARROWEST && capped(most).reduce((sum, own) => sum + own, 0) > room) most--;
  return capped(Math.max(NARROWEST, most));
}

function drawRow(cells: readonly string[], widths: readonly number[], paint: Paint): string[] {
  // A style that a cell's row leaves open must not run on into the next cell.
  const closed = (row: string, _: number, all: string[]): string =>
    all.length > 1 && row.includes('\x1b') ? `${row}\x1b[0m` : row;
  const columns = cells.map((text, column) => wrap({ text }, widths[column] ?? 0).map(closed));
  return Array.from({ length: Math.max(...columns.map(({ length }) => length)) }, (_, row) =>
    columns
      .map((rows, column) => pad(rows[row] ?? '', widths[column] ?? 0))
      .join(paint('dim', ' │ '))
      .trimEnd(),
  );
}
