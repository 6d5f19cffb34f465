import '../../../render/theme.css';
import '../../../render/diff.css';
import '../../web/browser/controls.css';
import './remote.css';
import { html, nothing, render, type TemplateResult } from 'lit-html';
import { repeat } from 'lit-html/directives/repeat.js';
import { counted } from '../../../render/text.ts';
import { fromTexts, withEdit } from '../edits.ts';
import type { Command, PageLine, Shown, ToClient } from '../protocol.ts';
import { type Block, blockHtml, styled, withLines } from './blocks.ts';
import { Connection, kept } from './connection.ts';
import { follow, isInSight, keepFollowing, showFromStart, watchScrolling } from './follow.ts';

const MOST_BLOCKS = 3000;
/** A tap that comes this soon after a question, or after another such tap, was not meant as its answer. */
const READING_MS = 600;
/** A longer question stands in the transcript, where all of it can be read. */
const SHORT_QUESTION = 200;
/** After this many failed connections in a row, it is more than a hiccup. */
const UNREACHABLE = 4;

const draft = kept<string>('draft');
let blocks: Block[] = [];
let seen = 0;
let shown: Shown | undefined;
let shownTexts: string[] = [];
let access: { id: number; drives: boolean } | undefined;
let refusal = '';
let lastSent = '';
/** The question that was last drawn, and the timer that runs until it may be answered. */
const reading: { id?: number; timer?: number } = {};
let isDrawDue = false;

const find = <T extends HTMLElement>(selector: string): T => document.querySelector(selector) as T;
const input = (): HTMLTextAreaElement => find('textarea');

const connection = new Connection({
  seen: () => seen,
  receive,
  refused(command, reason) {
    refusal = reason;
    if (command.type === 'line') setDraft([command.text, input().value].filter(Boolean).join('\n'));
  },
  changed() {
    if (!isDrawDue) requestAnimationFrame(draw);
    isDrawDue = true;
  },
});

function receive(message: ToClient): void {
  if (message.type === 'edits') {
    shownTexts = message.edits.map((edit, index) => withEdit(shownTexts[index] ?? '', edit));
    shown = fromTexts(shownTexts);
  } else if (message.type === 'access') access = message;
  else if (message.type === 'refused') refusal = message.reason;
  else if (message.type === 'lines') {
    const from = message.end - message.lines.length;
    const lines = message.lines.map((text, index) => ({ text, source: message.sources[index] ?? undefined }));
    const gap = `… ${counted(from - seen, 'earlier line')} can be seen only in the terminal`;
    if (from > seen) blocks = withLines(blocks, [{ text: gap }], seen);
    blocks = withLines(blocks, lines, from).slice(-MOST_BLOCKS);
    seen = message.end;
  }
}

function send(command: Command): void {
  refusal = '';
  connection.send(command);
}

function setDraft(text: string): void {
  input().value = text;
  draft.write(text);
}

/** With no connection the line stays in the box: it might otherwise run much later, when nobody wants it. */
function sendLine(waits = false): void {
  const text = input().value;
  if (text.trim() === '' || connection.link.kind !== 'open') return;
  send({ type: 'line', text, waits });
  lastSent = text;
  setDraft('');
  follow();
}

function startReading(): void {
  clearTimeout(reading.timer);
  reading.timer = window.setTimeout(() => {
    reading.timer = undefined;
    draw();
  }, READING_MS);
}

function onKey(event: KeyboardEvent): void {
  if (event.isComposing) return;
  if (event.key === 'Escape' && shown?.parts.aside) send({ type: 'dismiss' });
  if (event.key === 'ArrowUp' && input().value === '') setDraft(lastSent);
  // A phone's keyboard has no Shift+Enter, so there Enter adds a line and the button sends.
  if (event.key !== 'Enter' || event.shiftKey || event.altKey || matchMedia('(pointer: coarse)').matches) return;
  event.preventDefault();
  sendLine();
}

function draw(): void {
  isDrawDue = false;
  const wasDisabled = document.querySelector('textarea')?.disabled;
  const isNewQuestion = shown?.question !== undefined && shown.question.id !== reading.id;
  reading.id = shown?.question?.id;
  if (isNewQuestion) startReading();
  render(pageView(), document.body);
  keepFollowing();
  if (isNewQuestion) showFromStart(document.querySelector('#subject'));
  if (wasDisabled && !input().disabled && matchMedia('(pointer: fine)').matches) input().focus();
}

function describeLink(): string {
  const { link } = connection;
  if (link.kind === 'ended') return link.reason;
  if (link.kind === 'open')
    return access?.drives ? 'In control' : `Watching. Type /grant ${access?.id} in the terminal to take control.`;
  if (link.failures >= UNREACHABLE)
    return 'Plank cannot be reached: it has quit, or the network is down. Still trying.';
  return access ? 'The connection was lost. Reconnecting…' : 'Connecting…';
}

function blocksView(all: readonly Block[]): unknown {
  return repeat(
    all,
    ({ first }) => first,
    (block) => html`<div .innerHTML=${blockHtml(block).markup}></div>`,
  );
}

function linesView(lines: readonly PageLine[]): unknown {
  return blocksView(withLines([], lines, 0));
}

function pageView(): TemplateResult {
  const { link, unacknowledged } = connection;
  const isOpen = link.kind === 'open';
  const mayDrive = access?.drives === true && link.kind !== 'ended';
  const { parts, question, busy, steers, activity, status = '' } = (link.kind !== 'ended' && shown) || {};
  const isLong =
    question &&
    (question.plan !== undefined || question.text.length > SHORT_QUESTION || question.text.split('\n').length > 3);
  const isSent = (type: Command['type']): boolean => unacknowledged.some((sent) => sent.type === type);
  return html`
    <header class="row">
      <h1 class="logo">plank</h1>
      <span id="access" role="status" class=${isOpen ? (mayDrive ? 'green' : 'dim') : 'red'}>${describeLink()}</span>
      ${link.kind === 'ended' && link.mayReturn ? html`<button @click=${() => connection.connect()}>Connect</button>` : nothing}
    </header>
    <main tabindex="0">
      <div id="lines" role="log">${blocksView(withLines(blocks, parts?.reply ?? [], seen))}</div>
      <div id="live">${linesView(parts?.rows.map((text) => ({ text })) ?? [])}</div>
      ${isLong ? html`<div id="subject">${linesView([question.plan === undefined ? { text: question.text } : { text: '', source: { kind: 'markdown', text: question.plan, starts: true } }])}</div>` : nothing}
    </main>
    <footer>
      ${parts?.aside ? asideView(parts.aside, mayDrive) : nothing}
      <p id="refused" role="alert" ?hidden=${!refusal}>${refusal}</p>
      ${unacknowledged.map((sent) => (sent.type === 'line' ? html`<p class="sending dim cut">Sending: ${sent.text.slice(0, SHORT_QUESTION)}</p>` : nothing))}
      ${question ? questionView(question, Boolean(isLong), mayDrive && isOpen && !isSent('answer')) : nothing}
      <div id="compose" class="row">
        <textarea rows="1" aria-label="Prompt or command" ?disabled=${!access || (!access.drives && link.kind !== 'ended')}
          placeholder=${steers ? 'Steer the turn, or /command' : 'A prompt, or /command'}
          @input=${() => draft.write(input().value)} @keydown=${onKey}></textarea>
        <button id="send" class="primary" ?disabled=${!mayDrive || !isOpen} @click=${() => sendLine()}>${steers ? 'Steer' : 'Send'}</button>
      </div>
      <div id="bottom" class="row">
        <span id="status" .innerHTML=${styled(status).markup}></span>
        <button ?hidden=${!steers} ?disabled=${!mayDrive || !isOpen} title="Send it when the turn has ended" @click=${() => sendLine(true)}>Queue</button>
        <button id="stop" ?hidden=${!busy} ?disabled=${!mayDrive || isSent('interrupt')}
          @click=${() => send({ type: 'interrupt', activity })}>${isSent('interrupt') ? 'Interrupting…' : 'Interrupt'}</button>
      </div>
    </footer>`;
}

function questionView(
  { id, text, plan }: NonNullable<Shown['question']>,
  isLong: boolean,
  mayAnswer: boolean,
): TemplateResult {
  const asked = plan === undefined ? (isLong ? 'Agree to the question above?' : text) : text.slice(plan.length).trim();
  const answer = (yes: boolean): void => {
    const subject = document.querySelector('#subject');
    const isUnseen = yes && subject && !isInSight(subject);
    if (isUnseen) showFromStart(subject);
    if (isUnseen || reading.timer !== undefined) startReading();
    else {
      send({ type: 'answer', id, yes });
      follow();
    }
    draw();
  };
  const button = (label: string, yes: boolean): TemplateResult =>
    html`<button class=${yes ? 'primary' : ''} ?disabled=${!mayAnswer} aria-disabled=${reading.timer !== undefined} @click=${() => answer(yes)}>${label}</button>`;
  return html`<div id="question" class="row" role="alert"><span id="asked">${asked}</span>${button('Yes', true)}${button('No', false)}</div>`;
}

function asideView(
  { question, answer, done }: NonNullable<Shown['parts']['aside']>,
  mayClose: boolean,
): TemplateResult {
  return html`<section id="aside" aria-label="Side question">
    <p class="row"><span><b class="cyan">btw</b> ${question}</span><button ?disabled=${!mayClose} @click=${() => send({ type: 'dismiss' })}>Close</button></p>
    <div tabindex="0">${linesView(answer)}${done ? nothing : html`<span class="dim">Answering…</span>`}</div>
  </section>`;
}

draw();
watchScrolling();
setDraft(draft.read() ?? '');
connection.connect();
