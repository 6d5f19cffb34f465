import { closeSync, constants, fstatSync, openSync, writeSync } from 'node:fs';
import { environment } from '../../config/environment.ts';
import type { Settings } from '../../config/settings.ts';
import { fitOnLine } from '../../config/text.ts';
import { ifPossible } from '../../errors.ts';
import { isRunning } from '../../store/locks.ts';
import type { TurnEvent } from './events.ts';

/** The terminals that show OSC 9 as a desktop notification. Others give that code other meanings. */
const SHOWS_TEXT = /iTerm|ghostty|WezTerm|kitty|foot/i;

/** The codes that get a terminal's attention: a desktop notification where there is one, and the bell. */
export function attentionCodes(text: string): string {
  const { TERM = '', TERM_PROGRAM = '' } = environment();
  if (TERM === 'dumb') return '';
  const plain = fitOnLine(text, 120).replace(/\p{Cc}/gu, ' ');
  return `${SHOWS_TEXT.test(TERM + TERM_PROGRAM) ? `\x1b]9;Plank: ${plain}\x1b\\` : ''}\x07`;
}

/** Writes to the terminal that a session is named after, if that is still open. Only Linux can find it. */
export function writeToSession(session: string, codes: string): void {
  if (!/^\d+-\d+$/.test(session) || !isRunning(session)) return;
  ifPossible(() => {
    const flags = constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK;
    const terminal = openSync(`/proc/${Number.parseInt(session, 10)}/fd/0`, flags);
    try {
      if (fstatSync(terminal).isCharacterDevice()) writeSync(terminal, codes);
    } finally {
      closeSync(terminal);
    }
  });
}

export interface Notifier {
  /** Takes every event of the turn. */
  note(event: TurnEvent): void;
  /** With `atOnce`, nobody is watching the turn, so it need not have been long. */
  asks(atOnce?: boolean): void;
}

/** Notifies when a turn ends or asks, if it has gone on for long enough that the user may have looked away. */
export function turnNotifier(settings: Settings, write: (codes: string) => void): Notifier {
  const after = settings['ui.notifyAfterSecs'];
  let [plan, since] = ['', Number.POSITIVE_INFINITY];
  const notify = (what: string, atOnce = false): void => {
    if (after === 0 || (!atOnce && Date.now() - since < after * 1000)) return;
    write(attentionCodes(`${plan || 'The turn'} ${what}`));
    since = Date.now();
  };
  return {
    note(event) {
      if (event.type === 'turn.started') [plan, since] = [event.plan, Date.now()];
      if (event.type === 'turn.finished') notify(event.exitCode || event.needsUser ? 'needs you' : 'has ended');
    },
    asks: (atOnce) => notify('has a question', atOnce),
  };
}
