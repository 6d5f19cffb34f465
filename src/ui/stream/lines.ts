import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from '@earendil-works/pi-tui';

const TAB = '    ';
const ONE_COLUMN_EACH = /^[ -~]*$/;

/** One line of safe, styled text, before it is wrapped to a width. */
export interface Line {
  text: string;
  /** What its further rows start with. Without this it is code, which is copied best when the terminal wraps it. */
  indent?: string;
}

export const BLANK: Line = { text: '' };

/** The rows that a line takes, none wider than `width`. */
export function wrap({ text, indent = '' }: Line, width: number): string[] {
  const spaced = text.replaceAll('\t', TAB);
  if (fits(spaced, width)) return [spaced];
  const hanging = visibleWidth(indent) < width / 2 ? indent : '';
  const rows = wrapTextWithAnsi(spaced, Math.max(2, width - visibleWidth(hanging)));
  return rows.map((row, index) => (index === 0 ? row : hanging + row));
}

/** Lines as they are written for good, each with its line break. */
export function printable(lines: readonly Line[], width: number): string {
  return lines.map((line) => `${line.indent === undefined ? line.text : wrap(line, width).join('\n')}\n`).join('');
}

/** Text cut to one row. */
export function fit(text: string, width: number): string {
  const spaced = text.replaceAll('\t', TAB);
  return fits(spaced, width) ? spaced : truncateToWidth(spaced, width, '…');
}

export function pad(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - visibleWidth(text)));
}

/** The first of `choices` that fits the width, else the last, cut. */
export function widest(choices: readonly string[], width: number): string {
  return choices.find((choice) => fits(choice, width)) ?? fit(choices.at(-1) ?? '', width);
}

/** One row with text at both ends. The right one is left out where there is no room for it. */
export function spread(left: string, right: string, width: number): string {
  const room = width - visibleWidth(right);
  return right && visibleWidth(left) < room ? pad(left, room) + right : fit(left, width);
}

function fits(text: string, width: number): boolean {
  return (text.length <= width && ONE_COLUMN_EACH.test(text)) || visibleWidth(text) <= width;
}
