// Draws a diff for the review page and for exports. It also runs in the browser, so it imports nothing of Node's.
import type { DiffLine, Section } from './file-diff.ts';
import type { Span } from './highlight/syntax.ts';
import { type Content, codePoint, html, type Markup } from './markup.ts';
import type { ShownKind } from './renames.ts';

const SIDES = { ' ': 'same', '-': 'removed', '+': 'added' };
const ENDINGS = { crlf: 'CRLF', none: 'no newline at end' };
// biome-ignore lint/suspicious/noControlCharactersInRegex: these would hide or reorder the code around them
const INVISIBLE = /([\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069])/;

/** A section's lines as a table, in the unified layout. */
export function sectionHtml({ lines }: Section): Markup {
  const rowHtml = (line: DiffLine): Markup => {
    const side = sideOf(line);
    const numbers = [line.old, line.new].map(
      (number) => html`<td class="number ${side}" data-number="${number}"></td>`,
    );
    return html`<tr>${numbers}<td class="code ${side}">${codeHtml(line)}</td></tr>`;
  };
  return html`<table class="diff unified">${lines.map(rowHtml)}</table>`;
}

/** The class that colours a line's cells. */
export function sideOf(line: DiffLine | undefined): string {
  return line ? SIDES[line.sign] : 'absent';
}

export function codeHtml({ spans, ending }: DiffLine): Markup {
  return html`${spansHtml(spans)}${ending && html`<span class="ending" data-ending="${ENDINGS[ending]}"></span>`}`;
}

export function spansHtml(spans: readonly Span[]): Content {
  return spans.map(({ text, kind, changed }) => {
    const coloured = kind ? html`<span class="t-${kind}">${visible(text)}</span>` : visible(text);
    return changed ? html`<mark>${coloured}</mark>` : coloured;
  });
}

/** The start of a file's heading: how it changes, its path, and its counts of lines. */
export function fileTitleHtml(file: { path: string; change: ShownKind; added: number; removed: number }): Markup {
  const name = file.path.lastIndexOf('/') + 1;
  return html`${changeHtml(file.change)}<span class="path" title="${file.path}"><span class="cut">${visible(file.path.slice(0, name))}</span><span>${visible(
    file.path.slice(name),
  )}</span></span>${countsHtml(file)}`;
}

export function changeHtml(change: ShownKind): Markup {
  return html`<span class="change ${change}" title="${change}">${change.charAt(0).toUpperCase()}</span>`;
}

export function countsHtml({ added, removed }: { added: number; removed: number }): Markup {
  return html`<span class="counts">${added > 0 && html`<ins>+${added}</ins>`} ${
    removed > 0 && html`<del>−${removed}</del>`
  }</span>`;
}

/** One line of text, with its control characters spelled out. */
export function visible(text: string): Content {
  const spelled = (character: string): Markup => html`<span class="control">${codePoint(character)}</span>`;
  return text.split(INVISIBLE).map((piece, index) => (index % 2 === 1 ? spelled(piece) : piece));
}

/** Puts each added line beside the removed line in its place. */
export function pairLines(lines: readonly DiffLine[]): [DiffLine | undefined, DiffLine | undefined][] {
  const rows: [DiffLine | undefined, DiffLine | undefined][] = [];
  let unpaired = 0;
  for (const line of lines) {
    if (line.sign === ' ') unpaired = rows.push([line, line]);
    else if (line.sign === '-') rows.push([line, undefined]);
    else rows[unpaired] = [rows[unpaired++]?.[0], line];
  }
  return rows;
}
