import { formatBytes } from '../config/bytes.ts';
import type { Progress, User } from '../config/user.ts';
import { PlankError } from '../errors.ts';
import { safe, safeLine } from './text.ts';

const REDRAW_MS = 100;
const PLAIN_UPDATE_MS = 5000;

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

let diverted: Partial<User> = {};

/** While a view has the screen, what is meant for the user goes through it. Gives the function that ends this. */
export function divertUser(view: Partial<User>): () => void {
  const before = diverted;
  diverted = { ...before, ...view };
  return () => {
    diverted = before;
  };
}

/** The user as standard error and the keyboard reach them. `yes` answers every question. */
export function terminalUser(yes: boolean): User {
  return {
    notice: (text) => (diverted.notice ?? printNotice)(text),
    confirm: async (question, next = 'Pass --yes to agree.') => {
      if (yes) return true;
      if (diverted.confirm) return diverted.confirm(question, next);
      if (!isInteractive()) throw new PlankError('needs-answer', question, { next });
      const { confirm } = await import('./questions.ts');
      return confirm(question);
    },
    progress: (...job) => (diverted.progress ?? showProgress)(...job),
  };
}

function printNotice(text: string): void {
  process.stderr.write(`plank: ${safe(text)}\n`);
}

function showProgress(label: string, total: number, unit: 'bytes' | 'items'): Progress {
  const { stderr } = process;
  const amount = (count: number): string => (unit === 'bytes' ? formatBytes(count) : String(count));
  let shownAt = 0;
  return {
    update(done) {
      if (Date.now() - shownAt < (stderr.isTTY ? REDRAW_MS : PLAIN_UPDATE_MS)) return;
      shownAt = Date.now();
      const line = `${safeLine(label)}: ${Math.floor((100 * done) / (total || 1))}% (${amount(done)} of ${amount(total)})`;
      stderr.write(stderr.isTTY ? `\r\x1b[K${line.slice(0, (stderr.columns || 80) - 1)}` : `${line}\n`);
    },
    finish() {
      if (stderr.isTTY) stderr.write('\r\x1b[K');
    },
  };
}
