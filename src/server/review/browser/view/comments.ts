import { html, nothing, type TemplateResult } from 'lit-html';
import { live } from 'lit-html/directives/live.js';
import { repeat } from 'lit-html/directives/repeat.js';
import { spelledOut } from '../../../../render/markup.ts';
import type { PlacedComment } from '../../protocol.ts';
import { sendComments } from '../actions.ts';
import { boxId, NOTE, setText } from '../drafts.ts';
import { isShown, matchesFilter, say, state } from '../state.ts';

/** The comments to draw on each shown card, by its path, and those of files that have no card. */
export function groupComments(): { onCards: Map<string, PlacedComment[]>; others: PlacedComment[] } {
  const onCards = new Map<string, PlacedComment[]>();
  const others: PlacedComment[] = [];
  const isComparing = state.data?.comparison !== undefined;
  for (const comment of state.comments.values()) {
    const { id, path, text } = comment;
    if (path === undefined || (id !== state.editing && (isComparing || text.trim() === '' || !matchesFilter(path))))
      continue;
    const card = state.cards.get(path);
    if (!card || !isShown(card) || isComparing) others.push(comment);
    else if (!onCards.get(path)?.push(comment)) onCards.set(path, [comment]);
  }
  return { onCards, others };
}

export function placeOf({ path = '', anchor }: PlacedComment): string {
  return spelledOut(anchor ? `${path}:${anchor.line}` : path);
}

/** Comments that are not under their lines, so each says where it belongs. */
export function looseComments(comments: readonly PlacedComment[]): unknown {
  const view = (comment: PlacedComment): TemplateResult => html`<div class="comment loose">
    <p class="about">
      <span>${placeOf(comment)}</span>
      ${comment.outdated ? html`<b class="badge">Out of date</b>` : nothing}
      ${comment.anchor ? html`<code>${spelledOut(comment.anchor.code.trim())}</code>` : nothing}
    </p>
    ${commentView(comment)}
  </div>`;
  return repeat(comments, ({ id }) => id, view);
}

export function commentView(comment: PlacedComment): TemplateResult {
  const { id, anchor, severity, text } = comment;
  if (severity) {
    return html`<div class="finding">
      <p><b class="badge ${severity}">${severity}</b> ${spelledOut(text)}</p>
      <button @click=${({ detail }: MouseEvent) => detail <= 1 && sendComments([comment])}>Send to model</button>
      ${removeButton(id)}
    </div>`;
  }
  const where = anchor ? `line ${anchor.line}` : 'this file';
  return html`<div class="written">
    ${textBox(id, `Comment on ${where}`, `Tell the model what to change on ${where}`)}
    ${removeButton(id)}
  </div>`;
}

/** The second half of a double click would hit the comment that slid under the pointer, so it does nothing. */
export function removeButton(id: string): TemplateResult {
  const isFinding = state.comments.get(id)?.severity !== undefined;
  const remove = ({ detail }: MouseEvent): void => {
    const comment = state.comments.get(id);
    if (detail > 1 || !comment) return;
    if (state.editing === id) state.editing = undefined;
    setText(id, '');
    const undo = (): void => {
      state.comments.set(id, { ...comment, edited: Date.now() });
      setText(id, comment.text);
      say();
    };
    if (comment.text.trim()) say({ text: isFinding ? 'Dismissed a finding.' : 'Removed a comment.', undo });
  };
  return html`<button class="quiet" @click=${remove}>${isFinding ? 'Dismiss' : 'Remove'}</button>`;
}

export function textBox(id: string, label: string, placeholder: string): TemplateResult {
  return html`<textarea id=${boxId(id)} data-comment=${id} rows="1" ?autofocus=${id === NOTE} aria-label=${label} placeholder=${placeholder}
    .value=${live(state.comments.get(id)?.text ?? '')}
    @input=${(event: Event) => setText(id, (event.target as HTMLTextAreaElement).value)}></textarea>
    <p class="unsaved">Plank cannot be reached, so what you type is not saved. Copy it before you leave this page.</p>`;
}
