import { emitKeypressEvents, type Key } from 'node:readline';
import { PlankError } from '../errors.ts';
import { painter } from './text.ts';

// With wrapping off a long line is cut by the terminal, so each takes one row whatever it holds.
const ENTER = '\x1b[?25l\x1b[?7l';
const LEAVE = '\x1b[?7h\x1b[?25h';
const HELP = 'Up and Down move, Enter chooses, Escape leaves';

/**
 * Lets the user choose one of some safe lines, and gives its index; Escape gives `undefined`. Unlike enquirer's list,
 * which turns like a wheel, this scrolls, so a drawing keeps its shape.
 */
export async function pickLine(title: string, lines: readonly string[], start = 0): Promise<number | undefined> {
  const { stdin, stderr } = process;
  const paint = painter(stderr);
  const room = (): number => Math.max(1, (stderr.rows || 24) - 2);
  let [at, top, drawn] = [start, 0, 0];
  const erase = (): string => `\r${drawn > 0 ? `\x1b[${drawn}A` : ''}\x1b[J`;
  const draw = (): void => {
    top = Math.max(0, Math.min(at, Math.max(top, at - room() + 1)));
    const shown = lines.slice(top, top + room()).map((line, index) => `${top + index === at ? '>' : ' '} ${line}`);
    stderr.write(`${erase()}${[...shown, `${paint('bold', title)} ${paint('dim', HELP)}`].join('\n')}`);
    drawn = shown.length;
  };

  let onKey = (_: string, _key: Key): void => {};
  const wasRaw = stdin.isRaw;
  emitKeypressEvents(stdin);
  stdin.setRawMode(true).resume();
  stderr.on('resize', draw).write(ENTER);
  try {
    return await new Promise((resolve, reject) => {
      onKey = (_, { name = '', ctrl }) => {
        const steps = { up: -1, k: -1, down: 1, j: 1, pageup: -room(), pagedown: room(), home: -at, end: lines.length };
        if (ctrl && name === 'c') return reject(new PlankError('interrupted', 'Cancelled.'));
        if (name === 'escape' || name === 'q' || (ctrl && name === 'd')) return resolve(undefined);
        if (name === 'return' || name === 'enter') return resolve(at);
        at = Math.max(0, Math.min(lines.length - 1, at + (steps[name as keyof typeof steps] ?? 0)));
        draw();
      };
      stdin.on('keypress', onKey);
      draw();
    });
  } finally {
    stdin.off('keypress', onKey).setRawMode(wasRaw).pause();
    stderr.off('resize', draw).write(erase() + LEAVE);
  }
}
