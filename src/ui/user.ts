import { formatBytes } from '../config/bytes.ts';
import { AGREE, type Progress, questionText, type User } from '../config/user.ts';
import { PlankError } from '../errors.ts';
import type { TaskList } from './task-list.ts';
import { worded } from './terms.ts';
import { safe, safeLine } from './text.ts';

const REDRAW_MS = 100;
const PLAIN_UPDATE_MS = 5000;

export function isInteractive(): boolean {
  // Standard error is open anyway, and opening standard input takes a millisecond.
  return Boolean(process.stderr.isTTY && process.stdin.isTTY);
}

/** A view gets notices that are worded already. */
export type UserView = Partial<Omit<User, 'notice'>> & {
  notice?: (text: string) => void;
  /** Called as a question is put. */
  asks?: () => void;
};
let diverted: UserView = {};

/** While a view has the screen, what is meant for the user goes through it. Gives the function that ends this. */
export function divertUser(view: UserView): () => void {
  const before = diverted;
  diverted = { ...before, ...view };
  return () => {
    diverted = before;
  };
}

/** The user as standard error and the keyboard reach them. `yes` answers every question that need not be answered in person. */
export function terminalUser(yes: boolean): User {
  const ask: User['confirm'] = async (question, next = AGREE) => {
    diverted.asks?.();
    return (diverted.confirm ?? askUser)(question, next);
  };
  return {
    notice: (text) => (diverted.notice ?? printNotice)(worded(text)),
    confirm: async (question, next) => yes || ask(question, next),
    askInPerson: ask,
    progress: (...work) => (diverted.progress ?? showProgress)(...work),
  };
}

const askUser: User['confirm'] = async (question, next) => {
  if (!isInteractive()) throw new PlankError('needs-answer', questionText(question), { next });
  return (await import('./questions.ts')).confirm(questionText(question));
};

function printNotice(text: string): void {
  process.stderr.write(`plank: ${safe(text)}\n`);
}

/**
 * Shows work in progress as a list, if standard error is a terminal. Notices and questions go around it, and
 * if it `nests`, a download shows in its first row.
 */
export async function openTaskList(titles: readonly string[], { nests = true } = {}): Promise<TaskList | undefined> {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return undefined;
  const list = (await import('./task-list.ts')).showTasks(titles);
  const progress: User['progress'] = (label, total, unit) => ({
    update: throttled(total, unit, (text) => list.update(0, `${safeLine(label)}: ${text}`)),
    finish: () => list.update(0, ''),
  });
  const ask = diverted.confirm ?? askUser;
  const restore = divertUser({
    notice: (text) => void list.aside(() => printNotice(text)),
    confirm: (question, next) => list.aside(() => ask(question, next)),
    ...(nests && { progress }),
  });
  return {
    ...list,
    close() {
      restore();
      return list.close();
    },
  };
}

/** Settles once the last progress has left the screen. */
let lastProgress: Promise<void> = Promise.resolve();

function showProgress(label: string, total: number, unit: 'bytes' | 'items'): Progress {
  const opening = lastProgress.then(() => openTaskList([safeLine(label)], { nests: false }));
  const show = (text: string): void =>
    void opening.then((list) => (list ? list.update(0, text) : process.stderr.write(`${safeLine(label)}: ${text}\n`)));
  const finish = (): void => {
    lastProgress = opening.then((list) => list?.close());
  };
  return { update: throttled(total, unit, show), finish };
}

function throttled(total: number, unit: 'bytes' | 'items', show: (text: string) => void): Progress['update'] {
  const amount = (count: number): string => (unit === 'bytes' ? formatBytes(count) : String(count));
  let shownAt = 0;
  return (done) => {
    if (Date.now() - shownAt < (process.stderr.isTTY ? REDRAW_MS : PLAIN_UPDATE_MS)) return;
    shownAt = Date.now();
    show(`${Math.floor((100 * done) / (total || 1))}% (${amount(done)} of ${amount(total)})`);
  };
}
