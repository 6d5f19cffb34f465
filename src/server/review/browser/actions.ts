import { cardAt, load } from './cards.ts';
import { commentOn } from './comments.ts';
import { current, firstChange, goToFile, markCursor, moveByFile, moveByHunk, moveByLine } from './cursor.ts';
import { all, byId } from './dom.ts';
import { prefer, preference } from './preferences.ts';
import { openSending, send } from './sending.ts';
import { settleAll, settleAtCursor } from './verdicts.ts';
import { chooseLayout, compare, pageData, refresh } from './view.ts';

type Action = (source: DOMStringMap) => unknown;

/** All that the page can do, by the name in a button's `data-action`. */
export const ACTIONS = {
  nextHunk: () => moveByHunk(1),
  previousHunk: () => moveByHunk(-1),
  nextFile: () => moveByFile(1),
  previousFile: () => moveByFile(-1),
  nextLine: () => moveByLine(1),
  previousLine: () => moveByLine(-1),
  open: ({ path }) => goToFile(cardAt(decodeURIComponent(path ?? ''))),
  applyHunk: () => settleAtCursor('apply', 'hunk'),
  rejectHunk: () => settleAtCursor('reject', 'hunk'),
  applyFile: () => settleAtCursor('apply', 'file'),
  rejectFile: () => settleAtCursor('reject', 'file'),
  applyAll: () => settleAll('apply'),
  rejectAll: () => settleAll('reject'),
  agree: () => byId<HTMLDialogElement>('confirm').close('agreed'),
  close: () => all<HTMLDialogElement>('dialog[open]')[0]?.close(),
  send: openSending,
  submit: send,
  refresh,
  split: () => chooseLayout('split'),
  unified: () => chooseLayout('unified'),
  layout: () => chooseLayout(preference('layout') === 'unified' ? 'split' : 'unified'),
  filter: () => byId('filter').focus(),
  help: () => byId<HTMLDialogElement>('help').showModal(),
  pending: () => compare(),
  compare: () => compare(comparisonWith({})),
  switchView: () => compare(pageData()?.comparison ? undefined : comparisonWith({})),
  from: ({ turn }) => compare(comparisonWith({ from: turn })),
  to: ({ turn }) => compare(comparisonWith({ to: turn })),
  turn: ({ turn = '' }) => compare({ from: pageData()?.turns.find(({ id }) => id === turn)?.parent ?? turn, to: turn }),
  async load() {
    const { card } = current();
    if (card) await load(card);
    markCursor();
  },
  fold() {
    const { card } = current();
    if (!card) return;
    if (!card.review && !card.element.classList.contains('folded')) return load(card).then(markCursor);
    const isFolded = card.element.classList.toggle('folded');
    card.element.querySelector('.fold')?.setAttribute('aria-expanded', String(!isFolded));
    return markCursor();
  },
  comment() {
    const { card, hunk, cell = hunk && firstChange(hunk) } = current();
    if (card && cell && !pageData()?.comparison) commentOn(cell, card.file.path);
  },
  theme() {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = isDark ? 'light' : 'dark';
    prefer('theme', dataset.theme);
  },
} satisfies Record<string, Action>;

/** Each row is one line of the help. */
export const KEYS: [keys: Record<string, keyof typeof ACTIONS>, meaning: string][] = [
  [{ j: 'nextHunk', k: 'previousHunk' }, 'Next or previous hunk'],
  [{ n: 'nextFile', p: 'previousFile' }, 'Next or previous file'],
  [{ J: 'nextLine', K: 'previousLine' }, 'Next or previous line'],
  [{ a: 'applyHunk', r: 'rejectHunk' }, 'Apply or reject the hunk'],
  [{ A: 'applyFile', R: 'rejectFile' }, 'Apply or reject the file'],
  [{ c: 'comment' }, 'Comment on the line; Esc leaves the box'],
  [{ s: 'send' }, 'Send the comments to the model; Ctrl+Enter confirms'],
  [{ o: 'fold' }, 'Open or fold the file'],
  [{ '/': 'filter' }, 'Filter the files'],
  [{ b: 'switchView' }, 'Compare branches, or go back to what is pending'],
  [{ v: 'layout' }, 'Side by side or unified'],
  [{ t: 'theme' }, 'Light or dark'],
  [{ '?': 'help' }, 'These keys'],
];

/** Fills in an end that is not given: as it is now, or else another branch against this one. */
function comparisonWith(ends: { from?: string; to?: string }): { from: string; to: string } {
  const { comparison, turns = [], branch = '' } = pageData() ?? {};
  const own = turns.find(({ branches }) => branches.includes(branch));
  const other = turns.findLast((turn) => turn.branches.length > 0 && turn !== own) ?? turns[0];
  return { from: ends.from ?? comparison?.from ?? other?.id ?? '', to: ends.to ?? comparison?.to ?? own?.id ?? '' };
}
