import type { Part, Settled, Verdict } from '../protocol.ts';
import { call } from './api.ts';
import { shownCards } from './cards.ts';
import { current } from './cursor.ts';
import { byId, counted, toast } from './dom.ts';
import { pageData, refresh } from './view.ts';

const WORDS = {
  apply: { verb: 'Apply', done: 'Applied', wayBack: 'plank unapply takes an apply back.' },
  reject: { verb: 'Reject', done: 'Rejected', wayBack: 'They stay in the history, where plank rewind 1 finds them.' },
};

/** Applies or rejects the hunk at the cursor, or its whole file. */
export async function settleAtCursor(verdict: Verdict, extent: 'hunk' | 'file'): Promise<void> {
  const { card, hunk } = current();
  if (!card || card.element.hidden || pageData()?.comparison) return;
  const target = (extent === 'hunk' && hunk) || card.element;
  const { top, bottom } = target.getBoundingClientRect();
  // A key never settles what has been scrolled out of sight: it shows it first.
  if (top > innerHeight || bottom < byId('main').offsetTop) return target.scrollIntoView();
  const { path, versions } = card.file;
  const diff = card.review?.diff;
  if (extent === 'file') return settle(verdict, [{ path, versions }], path);
  // What is folded or not yet drawn has not been seen.
  if (!diff || (diff.sections.length > 0 && !hunk)) return;
  if (!diff.divisible || diff.sections.length === 1) return settle(verdict, [{ path, versions }], path);
  const edits = diff.sections[Number(hunk?.dataset.index)]?.edits ?? [];
  return settle(verdict, [{ path, versions, edits }], `a hunk of ${path}`);
}

/** Asks, then applies or rejects every file that the filter shows. */
export async function settleAll(verdict: Verdict): Promise<void> {
  const parts = shownCards().map(({ file: { path, versions } }) => ({ path, versions }));
  const { verb } = WORDS[verdict];
  const files = counted(parts.length, 'file');
  if (await agrees(`${verb} the changes to ${files}?`, verdict)) await settle(verdict, parts, files);
}

async function agrees(question: string, verdict: Verdict): Promise<boolean> {
  const { verb, wayBack } = WORDS[verdict];
  byId('question').textContent = question;
  byId('way-back').textContent = wayBack;
  byId('agree').textContent = verb;
  const dialog = Object.assign(byId<HTMLDialogElement>('confirm'), { returnValue: '' });
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener('close', resolve, { once: true }));
  return dialog.returnValue === 'agreed';
}

let isSettling = false;

async function settle(verdict: Verdict, parts: Part[], what: string): Promise<void> {
  if (isSettling) return;
  isSettling = true;
  try {
    const agreed: string[] = [];
    for (;;) {
      const { question } = await call<Settled>(verdict, { parts, agreed }).finally(refresh);
      if (question === undefined) break;
      if (!(await agrees(question, verdict))) return;
      agreed.push(question);
    }
    toast(`${WORDS[verdict].done} ${what}.`);
  } finally {
    isSettling = false;
  }
}
