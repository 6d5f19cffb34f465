import { html, nothing, type TemplateResult } from 'lit-html';
import { guard } from 'lit-html/directives/guard.js';
import { live } from 'lit-html/directives/live.js';
import { repeat } from 'lit-html/directives/repeat.js';
import { groupBy } from '../../../../config/collections.ts';
import { changeHtml, countsHtml, visible } from '../../../../render/diff.ts';
import { html as markup, spelledOut } from '../../../../render/markup.ts';
import { counted } from '../../../../render/text.ts';
import type { PageData, PlacedComment, TreeRow } from '../../protocol.ts';
import { compare, showTurn } from '../actions.ts';
import { goToFile, setFilter } from '../cursor.ts';
import { type Card, isConflicted, isViewed, state } from '../state.ts';
import { mayClick, undo } from '../verdicts.ts';

const MAX_LANES = 8;

type Comments = ReadonlyMap<string, PlacedComment[]>;

export function sidebarView(cards: readonly Card[], comments: Comments): TemplateResult {
  const { data } = state;
  const sum = (key: 'added' | 'removed'): number => cards.reduce((total, { file }) => total + file[key], 0);
  const viewed = cards.filter(isViewed).length;
  const total = markup`${counted(cards.length, 'file')}${viewed > 0 && `, ${viewed} viewed`}${countsHtml({ added: sum('added'), removed: sum('removed') })}`;
  return html`<aside class="side ${state.drawer ? 'open' : ''}">
    <nav class="side-files" aria-label="Files">
      <h2 id="total" .innerHTML=${total.markup}></h2>
      <input id="filter" type="search" placeholder="Filter files" aria-label="Filter files" .value=${live(state.filter)}
        @input=${(event: Event) => setFilter((event.target as HTMLInputElement).value)}>
      <div id="file-tree">${directoryView(cards, 0, comments)}</div>
    </nav>
    <nav class="side-plan" aria-label="Plan">
      <h2>Plan</h2>
      <ol id="plan-tree">${guard(
        [data],
        () =>
          data &&
          repeat(
            data.turns,
            ({ id }) => id,
            (turn) => turnView(turn, data),
          ),
      )}</ol>
    </nav>
  </aside>`;
}

/** The files under one directory, whose name with its slash is `offset` characters long. */
function directoryView(cards: readonly Card[], offset: number, comments: Comments): unknown {
  const groups = groupBy(cards, ({ file: { path } }) => path.slice(offset, path.indexOf('/', offset) + 1 || undefined));
  return repeat(
    groups,
    ([name]) => name,
    ([name, inside]) => {
      const [first, last] = [inside[0], inside.at(-1)] as [Card, Card];
      const { path } = first.file;
      if (!name.endsWith('/')) return leafView(first, name, comments.get(path)?.length ?? 0);
      // A run of directories that hold only each other takes one row.
      let end = path.lastIndexOf('/') + 1;
      while (!last.file.path.startsWith(path.slice(0, end))) end = path.lastIndexOf('/', end - 2) + 1;
      return html`<details open><summary>${spelledOut(path.slice(offset, end - 1))}</summary><div>${directoryView(inside, end, comments)}</div></details>`;
    },
  );
}

function leafView(card: Card, name: string, comments: number): unknown {
  const { file } = card;
  const [isAtCursor, viewed, conflicted] = [state.cursor.path === file.path, isViewed(card), isConflicted(card)];
  return guard([card, isAtCursor, viewed, conflicted, comments], () => {
    const content = markup`${changeHtml(file.change)}<span class="name cut">${visible(name)}</span>${
      conflicted && markup`<b class="badge high">Conflict</b>`
    }${comments > 0 && markup`<b class="badge" title="${counted(comments, 'comment')}">${comments}</b>`}${
      viewed && markup`<span title="Viewed">✓</span>`
    }${countsHtml(file)}`;
    return html`<button class="row leaf${isAtCursor ? ' cursor' : ''}${viewed ? ' viewed' : ''}" title=${file.path}
      .innerHTML=${content.markup} @click=${() => goToFile(card)}></button>`;
  });
}

function turnView(turn: TreeRow, { comparison, branch, verdicts }: PageData): TemplateResult {
  const { id, kind, lane, first, last, branches } = turn;
  const summary = spelledOut(turn.summary);
  // An end that is a branch's name goes on following that branch.
  const end = (name: 'from' | 'to', letter: string): TemplateResult =>
    html`<button class="end" title="Compare ${name} here" aria-pressed=${comparison?.[name] === id}
      @click=${() => compare({ [name]: branches[0] ?? id })}>${letter}</button>`;
  return html`<li class=${kind}>
    ${Array.from({ length: Math.min(lane, MAX_LANES) }, () => html`<i></i>`)}
    <i class="node${first ? ' first' : ''}${last ? ' last' : ''}"></i>
    <button class="turn cut" title="${id.slice(0, 8)} ${kind}: ${summary}" @click=${() => showTurn(id)}>${summary}</button>
    ${branches.map((name) => html`<span class="branch cut${name === branch ? ' current' : ''}">${name}</span>`)}
    <span class="ends">
      ${end('from', 'A')}${end('to', 'B')}
      ${verdicts.includes(id) ? html`<button class="undo" aria-label="Undo: ${summary}" @click=${(event: MouseEvent) => mayClick(event) && undo(id)}>Undo</button>` : nothing}
    </span>
  </li>`;
}
