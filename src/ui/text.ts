import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { grouped, safe } from '../config/text.ts';

export { grouped, safe };

const LINE_LENGTH = 160;

export type Style = 'bold' | 'dim' | 'italic' | 'red' | 'green' | 'yellow' | 'cyan' | 'magenta' | 'blue';
export type Paint = (style: Style, text: string) => string;

/** Lines to print, in which `false` and `undefined` stand for those that are left out. */
export type Lines = string | false | undefined | readonly Lines[];

export function linesOf(lines: Lines): string[] {
  return typeof lines === 'string' ? [lines] : (lines || []).flatMap(linesOf);
}

/** Like `safe`, for a path or a summary that must stay on one line. */
export function safeLine(text: string): string {
  return safe(text).replaceAll('\n', '\\n');
}

/** The start of a text, safe and short enough for one line of a report. */
export function firstLine(text: string): string {
  const [line = ''] = text.trim().slice(0, LINE_LENGTH).split('\n', 1);
  return safeLine(line === text.trim() ? line : `${line.toWellFormed()}…`);
}

function usesColour(stream: NodeJS.WriteStream): boolean {
  return Boolean(stream.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

/** Styles text for a stream, or leaves it plain where the stream takes no colour. */
export function painter(stream: NodeJS.WriteStream): Paint {
  return usesColour(stream) ? (style, text) => styleText(style, text, { validateStream: false }) : (_, text) => text;
}

export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** The columns that safe text takes on a terminal. */
export function width(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

/** Rows as lines with aligned columns. Cells must be safe already, and may be styled. `figures` line up at the right. */
export function table(rows: readonly (readonly string[])[], figures: readonly number[] = []): string[] {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width(cell));
  const pad = (cell: string, column: number): string => {
    const spaces = ' '.repeat((widths[column] ?? 0) - width(cell));
    return figures.includes(column) ? spaces + cell : cell + spaces;
  };
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}
