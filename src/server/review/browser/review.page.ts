import '../../../render/theme.css';
import '../../../render/diff.css';
import '../../web/browser/controls.css';
import './view/frame.css';
import './view/sidebar.css';
import './view/summary.css';
import './view/cards.css';
import { KEYS, preference, sendComments, setDrawer } from './actions.ts';
import { reveal, setFilter } from './cursor.ts';
import { saveOnLeaving, writtenComments } from './drafts.ts';
import { draw } from './draw.ts';
import { byId, redraw, sayFailure, state } from './state.ts';
import { catchUp, holdWhileComposing, loadNearCards, refresh } from './sync.ts';
import { PHONE } from './view/cards.ts';

const POLL_MS = 1000;
const NARROW = 1000;
/** Long enough for the click that took the focus to land before an empty box goes, and moves what is under it. */
const LEAVE_MS = 300;
const TREE_STEPS: Record<string, number> = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

function onKey(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, altKey } = event;
  const target = event.target instanceof HTMLElement ? event.target : document.body;
  const isField = target.matches('textarea, select, input[type=search]');
  if (event.isComposing) return;
  if (key === 'Enter' && (ctrlKey || metaKey)) {
    if (byId<HTMLDialogElement>('send').open) void sendComments(writtenComments());
    else if (isField) leave();
  }
  if (ctrlKey || metaKey || altKey || document.querySelector('dialog[open]')) return;
  if (key === 'Escape' && target.id === 'filter') setFilter('');
  if (key === 'Escape' || (key === 'Enter' && target.id === 'filter')) {
    event.preventDefault();
    leave();
    if (target.id === 'filter') reveal('.file.cursor', 'start');
  }
  if (isField) return;
  const row = target.closest('#plan-tree li');
  if (row && Object.hasOwn(TREE_STEPS, key)) {
    event.preventDefault();
    const next = TREE_STEPS[key] === 1 ? row.nextElementSibling : row.previousElementSibling;
    next?.querySelector<HTMLElement>('.turn')?.focus();
    return;
  }
  const binding = KEYS.find(({ keys }) => Object.hasOwn(keys, key));
  if (!binding || (event.repeat && binding.settles)) return;
  event.preventDefault();
  binding.keys[key]?.();
}

function leave(): void {
  byId('main').focus({ preventScroll: true });
  setDrawer(false);
}

function editedComment(): string | undefined {
  return document.activeElement instanceof HTMLElement ? document.activeElement.dataset.comment : undefined;
}

function onFocusChange(): void {
  state.editing = editedComment() ?? state.editing;
  if (state.editing === undefined) return;
  setTimeout(() => {
    if (state.editing === undefined || editedComment() !== undefined) return;
    state.editing = undefined;
    redraw();
    // It may have been answered or removed while it had the focus.
    refresh().catch(() => {});
  }, LEAVE_MS);
}

async function poll(): Promise<void> {
  if (!document.hidden) await catchUp();
  setTimeout(poll, POLL_MS);
}

const theme = preference('theme');
if (theme) document.documentElement.dataset.theme = theme;
state.layout = (preference('layout') ?? (innerWidth < NARROW ? 'unified' : 'split')) === 'split' ? 'split' : 'unified';
document.addEventListener('redraw', () => {
  draw();
  loadNearCards();
});
document.addEventListener('keydown', onKey);
document.addEventListener('focusin', onFocusChange);
document.addEventListener('focusout', onFocusChange);
document.addEventListener('compositionstart', holdWhileComposing);
PHONE.addEventListener('change', redraw);
addEventListener('popstate', () => refresh().catch(sayFailure));
// Coming back from an editor: the check may be out of date, and in a large project the server looks only now and then.
addEventListener('focus', () => state.data && refresh().catch(() => {}));
addEventListener('pagehide', saveOnLeaving);
addEventListener('beforeunload', (event) => state.requests.some(({ sent }) => !sent) && event.preventDefault());
redraw();
byId('main').focus();
void refresh().catch(sayFailure).then(poll);
