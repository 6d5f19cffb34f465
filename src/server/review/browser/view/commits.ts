import { html, type TemplateResult } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import { type Markup, spelledOut } from '../../../../render/markup.ts';
import type { PageData } from '../../protocol.ts';
import { call } from '../api.ts';
import { sayFailure } from '../state.ts';

/** The pending commits. Each one's patch is fetched when it is opened. */
export function commitsView({ summary, list, required, obstacle }: NonNullable<PageData['commits']>): TemplateResult {
  const load = (id: string | null) => async (event: Event) => {
    const details = event.target as HTMLDetailsElement;
    const body = details.lastElementChild;
    if (!details.open || !body) return;
    await call<Markup>('commit', { id }).then(({ markup }) => Object.assign(body, { innerHTML: markup }), sayFailure);
  };
  const row = (id: string | null, title: TemplateResult | string): TemplateResult =>
    html`<details @toggle=${load(id)}><summary>${title}</summary><div></div></details>`;
  return html`<section id="commits" class="panel" aria-label="Commits">
    <p><b>The plan ${spelledOut(summary)}.</b>
      ${obstacle ? `The commits cannot land: ${spelledOut(obstacle)}.` : html`Land it with <code>plank apply --commit</code>.`}
      ${required ? 'The files below include what that only brings along.' : ''}</p>
    ${repeat(
      list,
      ({ id }) => id,
      ({ id, subject }) => row(id, html`<code>${id.slice(0, 8)}</code> ${spelledOut(subject)}`),
    )}
    ${row(null, 'Not in any commit')}
  </section>`;
}
