import type { ReadStream } from 'node:tty';
import { matchesKey, StdinBuffer } from '@earendil-works/pi-tui';

const FATAL_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

export const PASTE_START = '\x1b[200~';
export const PASTE_END = '\x1b[201~';

/** Nobody types a line break and more text within one read, so that is a paste which the terminal did not mark. */
const SEVERAL_LINES = /[^\s\p{Cc}][ \t]*[\r\n]\s*\S/u;
/** A long paste takes several reads. */
const PASTE_GAP_MS = 50;

/** Escape codes that set a terminal up, and those that undo them. */
export interface Modes {
  enter: string;
  leave: string;
}

/** The alternate screen, with no cursor and no wrapping. */
export const FULL_SCREEN: Modes = {
  enter: '\x1b[?1049h\x1b[?25l\x1b[?7l',
  leave: '\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l',
};
export const BRACKETED_PASTE: Modes = { enter: '\x1b[?2004h', leave: '\x1b[?2004l' };

export interface TerminalOptions {
  input: ReadStream;
  /** By default, standard output. */
  output?: NodeJS.WriteStream;
  modes: readonly Modes[];
  /** One key, or a whole paste between its two marks. */
  onKey(key: string): void;
  /** The size changed, or the terminal was taken again: everything must be drawn. */
  onRedraw(): void;
  /** Runs before the terminal is given back, however that comes about. */
  onRelease?(): void;
}

export interface Terminal {
  readonly held: boolean;
  take(): void;
  release(): void;
}

export function terminalSize(): { width: number; height: number } {
  return { width: process.stdout.columns || 80, height: process.stdout.rows || 24 };
}

/** Draws a whole screen. `shown` is what it holds now, whose rows are not sent again. */
export function drawScreen(rows: readonly string[], shown: readonly string[] = []): void {
  const changed = rows.map((row, index) => (row === shown[index] ? '' : `\x1b[${index + 1}H\x1b[2K${row}\x1b[0m`));
  writeFrame(changed.join(''));
}

/** Writes so that a terminal that can shows all of it at once. */
export function writeFrame(codes: string): void {
  if (codes) process.stdout.write(`\x1b[?2026h${codes}\x1b[?2026l`);
}

/** The keyboard and the screen's modes, which are put back on an exit, a crash, a fatal signal and Ctrl-Z. */
export function openTerminal(options: TerminalOptions): Terminal {
  const { input, output = process.stdout, modes, onKey, onRedraw, onRelease } = options;
  const keys = new StdinBuffer();
  let held = false;
  /** Keys typed while the terminal was another's come in the first read, with Enter turned into a line feed. */
  let isTypedAhead = false;
  const takesPastes = modes.includes(BRACKETED_PASTE);
  let isInMarks = false;
  let pastedAt = 0;
  keys.on('paste', (text) => onKey(PASTE_START + text + PASTE_END));
  keys.on('data', (key) => (matchesKey(key, 'ctrl+z') ? suspend() : onKey(key)));
  input.setEncoding('utf8').on('error', () => {});

  function read(data: string): void {
    const marks = data.lastIndexOf(PASTE_START) - data.lastIndexOf(PASTE_END);
    const goesOn = Date.now() - pastedAt < PASTE_GAP_MS;
    const isBarePaste = takesPastes && !isInMarks && marks === 0 && (goesOn || SEVERAL_LINES.test(data));
    if (marks !== 0) isInMarks = marks > 0;
    if (isBarePaste) pastedAt = Date.now();
    if (isBarePaste) onKey(PASTE_START + data + PASTE_END);
    else keys.process(isTypedAhead ? data.replaceAll('\n', '\r') : data);
  }

  function take(): void {
    if (held) return;
    held = true;
    input.setRawMode(true).on('data', read).resume();
    output.on('resize', onRedraw).write(modes.map(({ enter }) => enter).join(''));
    process.on('exit', release);
    for (const signal of FATAL_SIGNALS) process.prependListener(signal, die);
    onRedraw();
    isTypedAhead = true;
    // Input is polled at least once between two of these.
    setImmediate(() => setImmediate(() => (isTypedAhead = false)));
  }

  function release(): void {
    if (!held) return;
    onRelease?.();
    held = false;
    output.off('resize', onRedraw).write(modes.reduce((codes, { leave }) => leave + codes, ''));
    input.off('data', read).pause().setRawMode(false);
    process.off('exit', release);
    for (const signal of FATAL_SIGNALS) process.off(signal, die);
  }

  /** A signal that something else handles is not fatal. */
  function die(signal: NodeJS.Signals): void {
    if (process.listenerCount(signal) > 1) return;
    release();
    process.kill(process.pid, signal);
  }

  function suspend(): void {
    release();
    process.kill(0, 'SIGTSTP');
    take();
  }

  return {
    get held() {
      return held;
    },
    take,
    release,
  };
}
