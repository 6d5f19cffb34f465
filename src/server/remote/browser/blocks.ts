// The transcript as blocks of HTML that fit the screen at hand.

import { sectionHtml } from '../../../render/diff.ts';
import type { DiffLine } from '../../../render/file-diff.ts';
import { tokenize } from '../../../render/highlight/syntax.ts';
import { markdownHtml } from '../../../render/markdown.ts';
import { type Content, html, type Markup } from '../../../render/markup.ts';
import type { PageLine, Source } from '../protocol.ts';

/** A block is drawn anew whenever it grows, so none grows past these. */
const MOST_LINES = { plain: 100, output: 1000, markdown: 1000, patch: 3000, none: 1000 };

export interface Block {
  /** The number of its first line. */
  first: number;
  kind: Source['kind'] | 'plain';
  lines: PageLine[];
  /** What `blockHtml` last gave. */
  drawn?: Markup;
}

/** The blocks with more lines after them, of which the first has the number `from`. No block is changed. */
export function withLines(blocks: readonly Block[], lines: readonly PageLine[], from: number): Block[] {
  const all = [...blocks];
  for (const [index, line] of lines.entries()) {
    const { kind: wanted = 'plain', starts } = line.source ?? {};
    let last = all.at(-1);
    const goesOn = !starts && last?.kind === wanted && last.lines.length < MOST_LINES[wanted];
    // The rest of a block whose start is missing could be taken for something else.
    const kind = goesOn || starts || wanted === 'output' || wanted === 'none' ? wanted : 'plain';
    if (last && (goesOn || (kind === 'plain' && last.kind === kind && last.lines.length < MOST_LINES.plain))) {
      if (last === blocks.at(-1)) last = { ...last, lines: [...last.lines], drawn: undefined };
      last.lines.push(line);
      all[all.length - 1] = last;
    } else all.push({ first: from + index, kind, lines: [line] });
  }
  return all;
}

export function blockHtml(block: Block): Markup {
  block.drawn ??= html`${draw(block)}`;
  return block.drawn;
}

function draw({ kind, lines }: Block): Content {
  const sources = lines.map(({ source }) => source?.text ?? '');
  if (kind === 'none') return undefined;
  if (kind === 'markdown') return html`<div class="prose">${markdownHtml(sources.join('\n'))}</div>`;
  if (kind === 'patch') return patchHtml(sources);
  const rows = lines.map(({ text, source }) => html`<div>${styled(text || (source?.text ?? ''))}</div>`);
  // Aligned columns scroll, except on a phone, where the last of them would never be seen.
  const hasColumns = kind === 'output' && sources.filter((text) => /\S {2,}\S/.test(text)).length > 1;
  return hasColumns
    ? html`<div class="lines columns" tabindex="0">${rows}</div>`
    : html`<div class="lines">${rows}</div>`;
}

/** One file's part of a patch in git's format. */
function patchHtml(lines: readonly string[]): Markup {
  const [head = [], ...hunks] = lines
    .join('\n')
    .split(/\n(?=@@ -\d)/)
    .map((part) => part.split('\n'));
  const path = unquoted(head[0]?.match(/^diff --git "?a\/(.*?)"? "?b\/\1"?$/)?.[1] ?? head[0] ?? '');
  const notes = head.slice(1).filter((line) => /^(new|deleted|old) |^GIT binary/.test(line));
  const hunkHtml = ([header = '', ...body]: string[]): Markup => {
    let [old = 0, now = 0] = (header.match(/^@@ -(\d+)\S* \+(\d+)/) ?? []).slice(1).map(Number);
    const signed = body.filter((line) => /^[ +-]/.test(line));
    const spans = tokenize(
      signed.map((line) => line.slice(1)),
      path,
    );
    const diffLines = signed.map((line, index): DiffLine => {
      const sign = line[0] as DiffLine['sign'];
      return {
        sign,
        old: sign === '+' ? undefined : old++,
        new: sign === '-' ? undefined : now++,
        spans: spans[index] ?? [],
      };
    });
    const remarks = body.filter((line) => /^[^ +-]/.test(line)).map((line) => html`<p class="note">${line}</p>`);
    return html`<p class="hunk-head"><code>${header}</code></p>${sectionHtml({ header, edits: [], lines: diffLines })}${remarks}`;
  };
  return html`<details class="file" open><summary><code>${path}</code></summary>${notes.map((note) => html`<p class="note">${note}</p>`)}${hunks.map(hunkHtml)}</details>`;
}

/** In a patch, a name has its quotes escaped, and each byte that is not plain ASCII in octal. */
function unquoted(name: string): string {
  const decode = (run: string): string =>
    new TextDecoder().decode(Uint8Array.from(run.slice(1).split('\\'), (byte) => Number.parseInt(byte, 8)));
  return name.replace(/\\(["\\])|(?:\\[0-7]{3})+/g, (run, sign) => sign ?? decode(run));
}

/** For each colour code that Plank uses: what it sets, and to which class. */
const CODES: Record<string, [string, string]> = {
  1: ['weight', 'bold'],
  2: ['weight', 'dim'],
  22: ['weight', ''],
  3: ['slant', 'italic'],
  23: ['slant', ''],
  31: ['colour', 'red'],
  32: ['colour', 'green'],
  33: ['colour', 'yellow'],
  34: ['colour', 'blue'],
  35: ['colour', 'magenta'],
  36: ['colour', 'cyan'],
  39: ['colour', ''],
};

/** A line with a terminal's colour codes. */
export function styled(line: string): Markup {
  const style = new Map<string, string>();
  const spans: Markup[] = [];
  let hasBegun = false;
  // A gap between columns can be narrowed, and an indent cannot.
  const markGaps = (piece: string): Content[] =>
    piece.split(/( {3,})/).map((part, index) => {
      hasBegun ||= part.trim() !== '';
      return index % 2 === 1 && hasBegun ? html`<span class="gap">${part}</span>` : part;
    });
  // biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes begin with an escape
  for (const [index, piece] of line.split(/\x1b\[([\d;]*)m/).entries()) {
    if (index % 2 === 0) {
      if (piece) spans.push(html`<span class="${[...style.values()].join(' ')}">${markGaps(piece)}</span>`);
    } else if (Number(piece) === 0) style.clear();
    else if (CODES[piece]) style.set(...CODES[piece]);
  }
  return html`${spans}`;
}
