import { html, nothing, type TemplateResult } from 'lit-html';
import { guard } from 'lit-html/directives/guard.js';
import { live } from 'lit-html/directives/live.js';
import { ref } from 'lit-html/directives/ref.js';
import { repeat } from 'lit-html/directives/repeat.js';
import { codeHtml, fileTitleHtml, pairLines, sideOf } from '../../../../render/diff.ts';
import { spelledOut } from '../../../../render/markup.ts';
import { counted } from '../../../../render/text.ts';
import type { Choice, ConflictHunk, DiffLine, Origin, PlacedComment, Verdict } from '../../protocol.ts';
import { showTurn, toggleFold, toggleViewed } from '../actions.ts';
import { current, lineKey, point } from '../cursor.ts';
import { commentOn } from '../drafts.ts';
import {
  type Card,
  type Hunk,
  isConflicted,
  isFolded,
  isShown,
  isViewed,
  type Layout,
  openConflicts,
  state,
  visibleHunks,
} from '../state.ts';
import { isLarge, load, watchCard } from '../sync.ts';
import { mayClick, settle, settleConflict } from '../verdicts.ts';
import { commentView, looseComments } from './comments.ts';

const LINE_HEIGHT = 21;
const HEAD_HEIGHT = 44;
/** After this many cards, one whose lines have not arrived is only a box with its path, which costs far less to draw. */
const FIRST_CARDS = 10;
/** A screen with no room for two columns. The styles ask the same. */
export const PHONE = matchMedia('(max-width: 800px)');

export function cardsView(comments: ReadonlyMap<string, PlacedComment[]>): unknown {
  const layout = PHONE.matches ? 'unified' : state.layout;
  const cursor = current();
  return repeat(
    state.cards.values(),
    ({ file }) => file.path,
    (card, index) => {
      const { path } = card.file;
      const own = comments.get(path);
      const isPlain = !(card.review || card.failure || own || isLarge(card) || isFolded(card) || isConflicted(card));
      if (isPlain && index >= FIRST_CARDS && card !== cursor.card) {
        return guard([card, isShown(card)], () => placeholderView(card));
      }
      // A card is worked out again only if something that it shows has changed.
      const facts = [
        ...[card, card.review, card.failure, card.review && layout, state.fresh.has(path), JSON.stringify(own)],
        ...[
          isShown(card),
          isFolded(card),
          isViewed(card),
          isConflicted(card),
          openConflicts(card).length,
          card.review && visibleHunks(card).length,
        ],
        card === cursor.card && `${cursor.hunk?.index} ${state.cursor.line}`,
      ];
      return guard(facts, () => cardView(card, own ?? [], layout));
    },
  );
}

function placeholderView(card: Card): TemplateResult {
  return html`<section class="file placeholder" data-path=${card.file.path} ?hidden=${!isShown(card)}
    .style=${`height: ${HEAD_HEIGHT + likelyHeight(card)}px`} ${ref(watchCard)}></section>`;
}

function likelyHeight({ file }: Card): number {
  return (file.added + file.removed + 5) * LINE_HEIGHT;
}

function cardView(card: Card, comments: readonly PlacedComment[], layout: Layout): TemplateResult {
  const { file } = card;
  const hunks = visibleHunks(card);
  const drawn = new Set(comments.length > 0 ? hunks.flatMap(({ section }) => section.lines.map(lineKey)) : []);
  const isOnLine = ({ anchor, outdated }: PlacedComment): boolean =>
    anchor !== undefined &&
    !outdated &&
    anchor.blob === (anchor.side === 'old' ? file.versions.base : file.versions.file)?.oid &&
    drawn.has(`${anchor.side}:${anchor.line}`);
  const classes = ['file', current().card === card && 'cursor', state.fresh.has(file.path) && 'fresh'];
  const onClick = ({ target }: Event): void => {
    if (current().card !== card && !(target as Element).closest('button, label, .hunk')) point(card);
  };
  return html`<section class=${classes.filter(Boolean).join(' ')} aria-label=${file.path} data-path=${file.path}
    ?hidden=${!isShown(card)} @click=${onClick} ${ref(watchCard)}>
    <header class="file-head row">
      <button class="fold" aria-expanded=${!isFolded(card)} aria-label="Fold" @click=${() => toggleFold(card)}></button>
      <span class="title row" .innerHTML=${fileTitleHtml(file).markup}></span>
      ${isConflicted(card) ? html`<b class="badge high">Conflict</b>` : nothing}
      ${
        state.data?.comparison
          ? nothing
          : html`<span class="verdicts">
        <label class="row"><input type="checkbox" .checked=${live(isViewed(card))} @change=${() => toggleViewed(card)}>Viewed</label>
        ${verdictButtons(card)}
      </span>`
      }
    </header>
    ${looseComments(comments.filter((comment) => !isOnLine(comment)))}
    ${isFolded(card) ? nothing : bodyView(card, hunks, comments.filter(isOnLine), layout)}
  </section>`;
}

function bodyView(card: Card, hunks: Hunk[], comments: readonly PlacedComment[], layout: Layout): TemplateResult {
  const { file, review, failure } = card;
  if (!review && (failure || isLarge(card))) {
    const label = failure ? 'Try again' : `Show ${counted(file.added + file.removed, 'changed line')}`;
    return html`<p class="note">${failure} <button @click=${() => load(card)}>${label}</button></p>`;
  }
  if (!review) return html`<div .style=${`height: ${likelyHeight(card)}px`}></div>`;
  const { diff, origins } = review;
  const cursor = current();
  const byHunk = diff.divisible && hunks.length > 1 && !state.data?.comparison && !isConflicted(card);
  const hunkOf = (hunk: Hunk, at: number): unknown => {
    const isAtCursor = cursor.card === card && cursor.hunk?.key === hunk.key;
    const facts = [card, at, byHunk, layout, JSON.stringify(comments), isAtCursor && `at ${state.cursor.line}`];
    return guard(facts, () => {
      const onClick = ({ target }: Event): void => {
        const cell = (target as Element).closest<HTMLElement>('[data-line]');
        const line = hunk.section.lines.find((each) => lineKey(each) === cell?.dataset.line);
        if (!(target as Element).closest('button')) point(card, at, line);
        if (line && cell?.matches('.number') && !state.data?.comparison) commentOn(card, line);
      };
      const rows = rowsView(hunk.section.lines, diff.change === 'modified' ? layout : 'unified', comments, isAtCursor);
      return html`<div class="hunk ${isAtCursor ? 'cursor' : ''}" @click=${onClick}>
        <div class="hunk-head row">
          <code>${hunk.section.header}</code>${originsView(origins[hunk.index])}
          ${byHunk ? html`<span class="verdicts">${verdictButtons(card, hunk)}</span>` : nothing}
        </div>
        ${rows}
      </div>`;
    });
  };
  return html`
    ${openConflicts(card).map((hunk) => conflictView(card, hunk))}
    ${diff.notes.map((note) => html`<p class="note">${spelledOut(note)}${diff.sections.length === 0 ? originsView(origins[0]) : nothing}</p>`)}
    ${repeat(hunks, ({ key }) => key, hunkOf)}`;
}

function rowsView(
  lines: DiffLine[],
  layout: Layout,
  comments: readonly PlacedComment[],
  hasCursor: boolean,
): TemplateResult {
  const under = (...shown: (DiffLine | undefined)[]): unknown => {
    const own = comments.filter(({ anchor }) =>
      shown.some((line) => line && lineKey(line) === `${anchor?.side}:${anchor?.line}`),
    );
    if (own.length === 0) return nothing;
    const row = (comment: PlacedComment): TemplateResult =>
      html`<tr class="comment"><td colspan=${layout === 'split' ? 4 : 3}>${commentView(comment)}</td></tr>`;
    return repeat(own, ({ id }) => id, row);
  };
  const key = (line: DiffLine | undefined): string | typeof nothing => (line ? lineKey(line) : nothing);
  const code = (line: DiffLine | undefined): TemplateResult => {
    const isAtCursor = hasCursor && key(line) === state.cursor.line;
    return html`<td class="code ${sideOf(line)}${isAtCursor ? ' cursor' : ''}" data-line=${key(line)} .innerHTML=${line ? codeHtml(line).markup : ''}></td>`;
  };
  const row = (left: DiffLine | undefined, right: DiffLine | undefined): TemplateResult =>
    html`<tr><td class="number ${sideOf(left)}" data-line=${key(left)} data-number=${left?.old ?? ''}></td>${
      layout === 'split' ? code(left) : nothing
    }<td class="number ${sideOf(right)}" data-line=${key(right)} data-number=${right?.new ?? ''}></td>${code(right)}</tr>${under(left, right)}`;
  const rows = layout === 'split' ? pairLines(lines).map((pair) => row(...pair)) : lines.map((line) => row(line, line));
  return html`<table class="diff ${layout}"><tbody>${rows}</tbody></table>`;
}

/** With no `hunk`, the conflict is not one that markers show, and the whole file takes one side. */
function conflictView(card: Card, hunk: ConflictHunk | undefined): TemplateResult {
  const button = (choice: Choice, name: string): TemplateResult =>
    html`<button class="cut" @click=${(event: MouseEvent) => mayClick(event) && settleConflict(card, hunk, choice)}>Keep ${name}</button>`;
  const sides: { label: string; lines?: string[] }[] =
    hunk?.sides ?? (card.file.sides ?? ['project', 'plan']).map((label) => ({ label }));
  const sideView = ({ label, lines }: (typeof sides)[number], index: number): TemplateResult => {
    const name = label === 'project' ? 'mine' : label === 'plan' ? "the plan's" : spelledOut(label);
    return html`<div>${button(index, name)}${lines ? html`<pre class="box">${spelledOut(lines.join('')) || html`<i>No lines</i>`}</pre>` : nothing}</div>`;
  };
  return html`<div class="conflict">
    <p class="row">${hunk ? html`Conflict at line ${hunk.start + 1} ${button('both', sides.length > 2 ? 'all' : 'both')}` : 'The versions of this file cannot be merged.'}</p>
    ${sides.map(sideView)}
  </div>`;
}

function originsView(origins: readonly Origin[] = []): TemplateResult {
  const button = ({ id, text }: Origin): TemplateResult =>
    html`<button class="origin cut" title=${text} @click=${() => showTurn(id)}>${spelledOut(text)}</button>`;
  return html`<span class="origins">${origins.map(button)}</span>`;
}

function verdictButtons(card: Card, hunk?: Hunk): TemplateResult {
  const on = (verdict: Verdict) => (event: MouseEvent) => mayClick(event) && settle(verdict, card, hunk);
  const noun = hunk ? 'hunk' : 'file';
  return html`<button class="danger" @click=${on('reject')}>Reject ${noun}</button><button class="good" ?disabled=${isConflicted(card)} @click=${on('apply')}>Apply ${noun}</button>`;
}
