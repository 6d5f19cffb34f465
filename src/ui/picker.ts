import { type KeyId, matchesKey } from '@earendil-works/pi-tui';
import { PlankError } from '../errors.ts';
import { fit, widest } from './stream/lines.ts';
import { distanceOf } from './stream/scroll.ts';
import { FULL_SCREEN, openTerminal } from './stream/terminal.ts';
import { painter } from './text.ts';

const HELP = 'Up and Down move, Enter chooses, Escape leaves';
const BRIEF_HELP = '↑↓ move, Enter chooses, Esc leaves';

/**
 * Lets the user choose one of some safe lines, and gives its index; Escape gives `undefined`. Unlike enquirer's list,
 * which turns like a wheel, this scrolls, so a drawing keeps its shape.
 */
export function pickLine(title: string, lines: readonly string[], start = 0): Promise<number | undefined> {
  const output = process.stderr;
  const paint = painter(output);
  const room = (): number => Math.max(1, (output.rows || 24) - 1);
  let [at, top] = [start, 0];

  function draw(): void {
    const width = output.columns || 80;
    top = Math.max(0, Math.min(at, lines.length - room(), Math.max(top, at - room() + 1)));
    const shown = lines.slice(top, top + room()).map((line, index) => `${top + index === at ? '>' : ' '} ${line}`);
    const help = widest([`${paint('bold', title)} ${paint('dim', HELP)}`, paint('dim', BRIEF_HELP)], width);
    output.write(`\x1b[H${[...shown, help].map((row) => `\x1b[2K${fit(row, width)}`).join('\n')}\x1b[J`);
  }

  return new Promise((resolve, reject) => {
    function onKey(key: string): void {
      if (!terminal.held) return;
      const is = (...names: KeyId[]): boolean => names.some((name) => matchesKey(key, name));
      if (is('enter', 'escape', 'q', 'ctrl+d', 'ctrl+c')) {
        terminal.release();
        if (is('ctrl+c')) reject(new PlankError('interrupted', 'Cancelled.'));
        else resolve(is('enter') ? at : undefined);
        return;
      }
      at = Math.max(0, Math.min(lines.length - 1, at + (distanceOf(key, room()) ?? 0)));
      draw();
    }
    const terminal = openTerminal({ input: process.stdin, output, modes: [FULL_SCREEN], onKey, onRedraw: draw });
    terminal.take();
  });
}
