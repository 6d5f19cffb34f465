import { slots } from '../../../config/queue.ts';
import type { Activity, Comparison, PlacedComment } from '../protocol.ts';
import { call } from './api.ts';
import { current, firstChange, moveByFile, moveByHunk, moveByLine, point, reveal } from './cursor.ts';
import { commentOn } from './drafts.ts';
import {
  byId,
  type Card,
  isFolded,
  isViewed,
  type Layout,
  redraw,
  say,
  sayFailure,
  state,
  viewedVersion,
} from './state.ts';
import { catchUp, endsIn, load, refresh } from './sync.ts';
import { settleAtCursor, settleFirstConflict, undo } from './verdicts.ts';

const YEAR_SECS = 365 * 24 * 3600;

/** Each row is one line of the help. A key that `settles` does not repeat while it is held down. */
export const KEYS: { keys: Record<string, () => unknown>; meaning: string; settles?: boolean }[] = [
  { keys: { j: () => moveByHunk(1), k: () => moveByHunk(-1) }, meaning: 'Next or previous hunk' },
  { keys: { n: () => moveByFile(1), p: () => moveByFile(-1) }, meaning: 'Next or previous file' },
  { keys: { J: () => moveByLine(1), K: () => moveByLine(-1) }, meaning: 'Next or previous line' },
  {
    keys: { a: () => settleAtCursor('apply', 'hunk'), r: () => settleAtCursor('reject', 'hunk') },
    meaning: 'Apply or reject the hunk',
    settles: true,
  },
  {
    keys: { A: () => settleAtCursor('apply', 'file'), R: () => settleAtCursor('reject', 'file') },
    meaning: 'Apply or reject the file',
    settles: true,
  },
  {
    keys: {
      1: () => settleFirstConflict('mine'),
      2: () => settleFirstConflict('plan'),
      3: () => settleFirstConflict('both'),
    },
    meaning: "Settle the file's first conflict: mine, the plan's, or both",
    settles: true,
  },
  { keys: { u: () => undo() }, meaning: 'Undo the last apply or reject', settles: true },
  { keys: { c: commentAtCursor }, meaning: 'Comment on the line; Esc leaves the box' },
  { keys: { s: () => openDialog('send') }, meaning: 'Send the comments to the model; Ctrl+Enter confirms' },
  { keys: { m: () => toggleViewed(current().card) }, meaning: 'Mark the file as viewed' },
  { keys: { o: () => toggleFold(current().card) }, meaning: 'Open or fold the file' },
  { keys: { x: runCheck }, meaning: 'Run the check', settles: true },
  { keys: { '/': () => focusSidebar('#filter') }, meaning: 'Filter the files; Esc clears the filter' },
  {
    keys: { g: () => focusSidebar('#plan-tree li:has(.current) .turn') },
    meaning: "Go to the plan's tree; j and k move, Esc leaves",
  },
  {
    keys: { b: () => compare(location.hash ? undefined : {}) },
    meaning: 'Compare branches, or go back to what is pending',
  },
  { keys: { v: () => setLayout(state.layout === 'split' ? 'unified' : 'split') }, meaning: 'Side by side or unified' },
  { keys: { t: toggleTheme }, meaning: 'Light or dark' },
  { keys: { '?': () => openDialog('help') }, meaning: 'These keys' },
];

/** Always ends in a box, so that the words which follow are never taken for keys. */
function commentAtCursor(): void {
  const { card, hunk, line = hunk && firstChange(hunk) } = current();
  if (card && !state.data?.comparison) commentOn(card, line);
  else openDialog('send');
}

export function openDialog(id: 'send' | 'help'): void {
  redraw();
  byId<HTMLDialogElement>(id).showModal();
}

function focusSidebar(selector: string): void {
  setDrawer(true);
  document.querySelector<HTMLElement>(selector)?.focus();
}

export function setDrawer(isOpen: boolean): void {
  state.drawer = isOpen;
  redraw();
}

export function sendComments(comments: readonly PlacedComment[]): Promise<void> {
  byId<HTMLDialogElement>('send').close();
  return start('comments', { comments });
}

export async function runCheck(): Promise<void> {
  const { command, dir } = state.data?.check ?? {};
  if (command === undefined)
    return say({ text: 'This plan has no check. Set one with plank config check "<command>".' });
  state.output = '';
  await start('check', { command, dir });
  reveal('#check', 'nearest');
}

export function stopCheck(): Promise<unknown> {
  return call('stop-check', {}).catch(sayFailure);
}

export function answerCheck(id: number, yes: boolean): Promise<unknown> {
  return call('answer', { id, yes }).then(catchUp, sayFailure);
}

function start(route: string, body: object): Promise<void> {
  return call<Activity>(route, body).then((activity) => {
    state.activity = activity;
    say();
  }, sayFailure);
}

export function toggleFold(card: Card | undefined): void {
  if (!card) return;
  const isWaiting = !card.review && !card.loading;
  state.folded.set(card.file.path, !isWaiting && !isFolded(card));
  if (isWaiting) void load(card);
  point(card);
}

/** Marks go one at a time, so that the last one stays. */
const inOrder = slots(1);

export function toggleViewed(card: Card | undefined): void {
  if (!card || state.data?.comparison) return;
  const { path } = card.file;
  const version = isViewed(card) ? undefined : viewedVersion(card.file);
  state.viewed.set(path, version ?? '');
  state.folded.delete(path);
  point(card);
  reveal('.file.cursor .file-head', 'nearest');
  inOrder(() => call('viewed', { path, version })).catch(sayFailure);
}

/**
 * Shows the difference between two branches or turns, or with no `ends`, what is pending. An end that is not given stays
 * as it is, or else is another branch against this one.
 */
export function compare(ends?: Partial<Comparison>): Promise<void> {
  const { turns = [], branch = '' } = state.data ?? {};
  const other = turns.flatMap(({ branches }) => branches).findLast((name) => name !== branch) ?? turns[0]?.id ?? '';
  const { from, to } = { from: other, to: branch, ...endsIn(location.hash), ...ends };
  history.pushState(null, '', ends ? `#${encodeURIComponent(from)}..${encodeURIComponent(to)}` : '.');
  state.drawer = false;
  return refresh().catch(sayFailure);
}

/** Shows what one turn changed. */
export function showTurn(id: string): Promise<void> {
  return compare({ from: state.data?.turns.find((turn) => turn.id === id)?.parent ?? id, to: id });
}

export function setLayout(layout: Layout): void {
  state.layout = layout;
  prefer('layout', layout);
  redraw();
}

export function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
  prefer('theme', dataset.theme);
}

// Preferences are cookies, because each run has another port, and they alone are shared between ports.
export function preference(name: 'theme' | 'layout'): string | undefined {
  return document.cookie.match(`(?:^|; )plank-${name}=(\\w+)`)?.[1];
}

function prefer(name: 'theme' | 'layout', value: string): void {
  // biome-ignore lint/suspicious/noDocumentCookie: not every browser has the Cookie Store API
  document.cookie = `plank-${name}=${value}; path=/; max-age=${YEAR_SECS}; samesite=strict`;
}
