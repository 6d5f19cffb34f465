import { html, nothing, type TemplateResult } from 'lit-html';
import { live } from 'lit-html/directives/live.js';
import { repeat } from 'lit-html/directives/repeat.js';
import { spelledOut } from '../../../../render/markup.ts';
import { counted } from '../../../../render/text.ts';
import type { PageData, PlacedComment, Question, Verdict } from '../../protocol.ts';
import {
  answerCheck,
  compare,
  KEYS,
  openDialog,
  runCheck,
  sendComments,
  setDrawer,
  setLayout,
  stopCheck,
  toggleTheme,
} from '../actions.ts';
import { goToFile, setFilter } from '../cursor.ts';
import { NOTE, writtenComments } from '../drafts.ts';
import { byId, type Card, matchesFilter, say, shownCards, state } from '../state.ts';
import { endsIn } from '../sync.ts';
import { mayClick, settleAll } from '../verdicts.ts';
import { cardsView } from './cards.ts';
import { groupComments, looseComments, placeOf, removeButton, textBox } from './comments.ts';
import { commitsView } from './commits.ts';
import { sidebarView } from './sidebar.ts';

const CONFLICTS_NAMED = 10;

export function pageView(): TemplateResult {
  const { data } = state;
  const cards = shownCards();
  const { onCards, others } = groupComments();
  const nothingToShow = data?.comparison
    ? 'These two have the same files.'
    : `${data?.commits ? 'No file' : 'Nothing'} is pending.`;
  return html`
    ${barView(data, cards)}
    ${sidebarView(cards, onCards)}
    <main id="main" tabindex="0" aria-busy=${state.requests.length > 0} class=${data?.comparison ? 'comparing' : ''}>
      ${
        data?.latest
          ? html`<details id="latest" class="panel" open>
        <summary>${spelledOut(data.latest.prompt)}</summary>
        <div class="prose" tabindex="0" .innerHTML=${data.answer?.markup ?? ''} ?hidden=${!data.answer}></div>
      </details>`
          : nothing
      }
      ${data?.check && !data.comparison ? checkView(data.check) : nothing}
      ${data?.commits ? commitsView(data.commits) : nothing}
      ${data?.conflicts.length ? conflictsView(data.conflicts) : nothing}
      ${others.length > 0 ? html`<section id="other-comments" class="panel" aria-label="Comments on other files">${looseComments(others)}</section>` : nothing}
      <div id="files">${cardsView(onCards)}</div>
      <p id="empty" ?hidden=${!data || cards.length > 0}>${data?.files.length && state.filter ? 'No path matches.' : nothingToShow}</p>
    </main>
    ${messagesView()} ${dialogsView()}`;
}

function barView(data: PageData | undefined, cards: readonly Card[]): TemplateResult {
  const isComparing = data?.comparison !== undefined;
  const written = writtenComments().length;
  const segment = (label: string, isOn: boolean, choose: () => unknown): TemplateResult =>
    html`<button aria-pressed=${isOn} @click=${choose}>${label}</button>`;
  const all = (verdict: Verdict, verb: string, look: string): TemplateResult =>
    html`<button class=${look} ?disabled=${cards.length === 0} @click=${(event: MouseEvent) => mayClick(event) && settleAll(verdict)}>${verb} ${state.filter.trim() ? 'shown' : 'all'}</button>`;
  return html`<header class="bar row">
    <h1 class="row"><span class="logo">plank</span>${data ? html`<span id="place" class="cut"><span>${spelledOut(data.project)} /</span> ${data.plan}</span><span class="branch cut current">${data.branch}</span>` : nothing}</h1>
    <span class="segments views">${segment('Pending', !isComparing, () => compare())}${segment('Compare', isComparing, () => compare({}))}</span>
    ${data?.comparison ? html`<span id="ends">${endView('from', data)} → ${endView('to', data)}</span>` : nothing}
    <span class="gap"></span>
    <span class="segments wide">
      ${segment('Side by side', state.layout === 'split', () => setLayout('split'))}
      ${segment('Unified', state.layout === 'unified', () => setLayout('unified'))}
    </span>
    <button class="quiet" aria-label="Light or dark theme" title="Theme (t)" @click=${toggleTheme}>◐</button>
    <button class="quiet wide" aria-label="Keys" title="Keys (?)" @click=${() => openDialog('help')}>?</button>
    <button id="drawer" aria-expanded=${state.drawer} @click=${() => setDrawer(!state.drawer)}>${state.drawer ? 'Close' : counted(cards.length, 'file')}</button>
    <span id="verdicts" ?hidden=${!data || isComparing}>
      <button title="Send to the model (s)" @click=${() => openDialog('send')}>Send to model<b id="drafts" ?hidden=${written === 0}>${written}</b></button>
      ${all('reject', 'Reject', 'danger')}${all('apply', 'Apply', 'primary')}
    </span>
  </header>`;
}

/** One list of what to compare: every branch, and the chosen turn if it is named in another way. */
function endView(end: 'from' | 'to', { turns, comparison, otherBranches = [] }: PageData): TemplateResult {
  const chosen = endsIn(state.hash)?.[end] ?? '';
  const options = new Map([...turns.flatMap(({ branches }) => branches), ...otherBranches].map((name) => [name, name]));
  const summary = turns.find(({ id }) => id === comparison?.[end])?.summary ?? '';
  if (!options.has(chosen))
    options.set(chosen, `${chosen.replace(/^([0-9a-f]{8})[0-9a-f]+$/, '$1')} ${spelledOut(summary)}`);
  return html`<select id=${end} aria-label="Compare ${end}" @change=${(event: Event) => compare({ [end]: (event.target as HTMLSelectElement).value })}>
    ${repeat(
      options,
      ([name]) => name,
      ([name, label]) => html`<option value=${name} .selected=${live(name === chosen)}>${label}</option>`,
    )}
  </select>`;
}

function checkView({ command, dir, passed, outdated, remarks = [] }: NonNullable<PageData['check']>): TemplateResult {
  const isRunning = state.activity?.kind === 'check' && state.activity.running;
  const result = passed === undefined ? 'has not run' : passed ? 'passed' : 'failed';
  const isOwnOutput = isRunning || (passed !== undefined && state.printedFor === state.data?.checkedIn);
  const look = isRunning || outdated || passed === undefined ? '' : result;
  return html`<section id="check" class="panel ${look}" aria-label="Check">
    <p class="row">
      <span role="status"><b>The check ${isRunning ? 'is running' : result}</b>${outdated && !isRunning ? ', but that result is out of date' : ''}</span>
      <span class="command"><code>${spelledOut(command)}</code>${dir ? html` in <code>${spelledOut(dir)}</code>` : nothing}</span>
      ${isRunning ? html`<button @click=${stopCheck}>Stop</button>` : html`<button title="Run the check (x)" @click=${runCheck}>${passed === undefined ? 'Run' : 'Run again'}</button>`}
    </p>
    ${isRunning ? nothing : remarks.map((remark) => html`<p class="row">${spelledOut(remark)}</p>`)}
    ${state.output && isOwnOutput ? html`<details open><summary>Output</summary><pre tabindex="0"><span>${spelledOut(state.output)}</span></pre></details>` : nothing}
  </section>`;
}

function conflictsView(paths: readonly string[]): TemplateResult {
  const open = (path: string): void => {
    if (!matchesFilter(path)) setFilter('');
    goToFile(state.cards.get(path));
  };
  return html`<p id="conflicts">
    In conflict:
    ${paths.slice(0, CONFLICTS_NAMED).map((path) => html`<button @click=${() => open(path)}>${spelledOut(path)}</button> `)}
    ${paths.length > CONFLICTS_NAMED ? `and ${paths.length - CONFLICTS_NAMED} more` : nothing}
  </p>`;
}

function messagesView(): TemplateResult {
  const { toast, offline, activity, checkQuestion } = state;
  return html`<div id="messages" role="status">
    <p id="offline" class="row failed" ?hidden=${!offline}>${offline}</p>
    <p id="working" class="row" ?hidden=${!(activity?.running && activity.kind === 'turn')}>The model is working on your comments. Its progress and any question are in the terminal.</p>
    ${checkQuestion ? checkQuestionView(checkQuestion) : nothing}
    <p id="toast" class="row ${toast?.failed ? 'failed' : ''}" ?hidden=${!toast}>
      <span>${spelledOut(toast?.text ?? '')}</span>
      ${toast?.undo ? html`<button @click=${({ detail }: MouseEvent) => detail <= 1 && toast.undo?.()}>Undo</button>` : nothing}
      <button aria-label="Close the message" @click=${() => say()}>×</button>
    </p>
  </div>`;
}

function checkQuestionView({ id, text }: Question): TemplateResult {
  const button = (label: string, yes: boolean): TemplateResult =>
    html`<button aria-disabled=${state.shifted} @click=${() => state.shifted || answerCheck(id, yes)}>${label}</button>`;
  return html`<p id="check-question" class="row"><span>${spelledOut(text)}</span>${button('Yes', true)}${button('No', false)}</p>`;
}

function dialogsView(): TemplateResult {
  const close =
    (id: string, answer = '') =>
    () =>
      byId<HTMLDialogElement>(id).close(answer);
  const written = writtenComments();
  const item = (comment: PlacedComment): TemplateResult => html`<li>
    <code>${placeOf(comment)}${comment.outdated ? ' (out of date)' : ''}${comment.severity ? ` (finding, ${comment.severity})` : ''}</code>
    ${removeButton(comment.id)}
    <p>${spelledOut(comment.text)}</p>
  </li>`;
  return html`
    <dialog id="send" aria-labelledby="send-title">
      <h2 id="send-title">Send to the model</h2>
      <ul id="send-list">${repeat(
        written.filter(({ id }) => id !== NOTE),
        ({ id }) => id,
        item,
      )}</ul>
      ${textBox(NOTE, 'Note', 'Anything about the change as a whole')}
      <footer>
        <button @click=${close('send')}>Cancel</button>
        <button class="primary" @click=${() => sendComments(writtenComments())}>Send as the next prompt</button>
      </footer>
    </dialog>
    <dialog id="confirm" aria-labelledby="question">
      <h2 id="question">${spelledOut(state.question?.text ?? '')}</h2>
      <p>Undo takes this back in one step, now or later in the plan's tree.</p>
      <footer>
        <button @click=${close('confirm')}>Cancel</button>
        <button class="primary" autofocus @click=${close('confirm', 'agreed')}>${state.question?.verb}</button>
      </footer>
    </dialog>
    <dialog id="help" aria-labelledby="help-title">
      <h2 id="help-title">Keys</h2>
      <dl id="keys">${KEYS.map(({ keys, meaning }) => html`<dt>${Object.keys(keys).map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${meaning}</dd>`)}</dl>
      <footer><button @click=${close('help')}>Close</button></footer>
    </dialog>`;
}
