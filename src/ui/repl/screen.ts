import { CURSOR_MARKER, visibleWidth } from '@earendil-works/pi-tui';
import type { Scene } from '../play/scene.ts';
import { fit, type Line, printable } from '../stream/lines.ts';
import {
  BRACKETED_PASTE,
  drawScreen,
  FULL_SCREEN,
  openTerminal,
  terminalSize,
  writeFrame,
} from '../stream/terminal.ts';

const DRAW_MS = 16;
const SCENE_MS = 33;
const RECENT_LINES = 1000;
/** The first level of the kitty keyboard protocol, which tells Shift+Enter from Enter. Other terminals ignore it. */
const KITTY_KEYS = { enter: '\x1b[>1u', leave: '\x1b[<u' };
/** The editor draws its own. */
const NO_CURSOR = { enter: '\x1b[?25l', leave: '\x1b[?25h' };

/** The terminal's own scrollback, with a few rows under it that are drawn again as they change. */
export interface Screen {
  print(lines: readonly Line[]): void;
  /** Takes note of lines that another program has put on the terminal. */
  note(lines: readonly Line[]): void;
  /** The latest lines that were printed or noted. */
  recent(): readonly Line[];
  redraw(): void;
  /** Gives the terminal, in its usual modes, to `work`. */
  lend<T>(work: () => Promise<T>): Promise<T>;
  /** Takes the terminal back for `work`, from a program that has it and waits. */
  borrow<T>(work: () => Promise<T>): Promise<T>;
  /** Covers the screen with a scene, which takes the keys until it ends. */
  play(scene: Scene): Promise<void>;
  endScene(): void;
  /** Whether a scene or another program has the terminal. */
  readonly covered: boolean;
  open(): void;
  close(): void;
}

export interface ScreenOptions {
  rows(width: number, height: number): string[];
  onKey(key: string): void;
  /** Runs at each drawing, also while the screen is covered, with the lines that are new. */
  onDraw(lines: Line[]): void;
}

export function newScreen({ rows, onKey, onDraw }: ScreenOptions): Screen {
  const terminal = openTerminal({
    input: process.stdin,
    modes: [BRACKETED_PASTE, KITTY_KEYS, NO_CURSOR],
    onKey: (key) => (playing ? playing.scene.press(key) || endScene() : [onKey(key), redraw()]),
    onRedraw() {
      drawn = '';
      if (playing) playing.shown = [];
      draw();
    },
    onRelease() {
      endScene();
      writeFrame(settle());
    },
  });
  const unwritten: Line[] = [];
  const unsent: Line[] = [];
  let recent: Line[] = [];
  /** The width of each row down to the cursor, the last only as far as the cursor. */
  let aboveCursor: number[] = [];
  let drawn = '';
  let timer: NodeJS.Timeout | undefined;
  let playing: { scene: Scene; shown: string[]; end(): void } | undefined;

  /** Erases the rows, which a terminal that has narrowed will have wrapped, and writes what was printed since. */
  function settle(): string {
    const { width } = terminalSize();
    const column = aboveCursor.pop() ?? 0;
    const up = aboveCursor.reduce((sum, row) => sum + (Math.ceil(row / width) || 1), Math.floor(column / width));
    [aboveCursor, drawn] = [[], ''];
    return `${up > 0 ? `\x1b[${up}A` : ''}\r\x1b[K\x1b[C\x1b[J\r${printable(unwritten.splice(0), width)}`;
  }

  function draw(): void {
    clearTimeout(timer);
    timer = undefined;
    const fresh = unsent.splice(0);
    if (fresh.length > 0) recent = [...recent, ...fresh].slice(-RECENT_LINES);
    onDraw(fresh);
    if (!terminal.held || playing) return;
    const { width, height } = terminalSize();
    const marked = rows(width, height).slice(-height);
    if (unwritten.length === 0 && marked.join('\n') === drawn) return;
    const start = settle();
    const row = marked.findIndex((text) => text.includes(CURSOR_MARKER));
    const column = visibleWidth(marked[row]?.split(CURSOR_MARKER)[0] ?? '');
    const live = marked.map((text) => fit(text.replace(CURSOR_MARKER, '').trimEnd(), width));
    const below = live.length - 1 - Math.max(0, row);
    // The hidden cursor is where an input method shows its window.
    writeFrame(`${start}${live.join('\x1b[0m\n')}${below > 0 ? `\x1b[${below}A` : ''}\x1b[${column + 1}G`);
    [aboveCursor, drawn] = [[...live.slice(0, Math.max(0, row)).map(visibleWidth), column], marked.join('\n')];
  }

  function redraw(): void {
    timer ??= setTimeout(draw, DRAW_MS);
  }

  function note(lines: readonly Line[]): void {
    for (const line of lines) unsent.push(line);
    redraw();
  }

  function endScene(): void {
    playing?.end();
  }

  function play(scene: Scene): Promise<void> {
    endScene();
    process.stdout.write(settle() + FULL_SCREEN.enter);
    return new Promise((resolve) => {
      let lastAt = Date.now();
      const frames = setInterval(() => {
        const { width, height } = terminalSize();
        const frame = scene.frame(width, height, Math.min(0.1, (Date.now() - lastAt) / 1000));
        lastAt = Date.now();
        drawScreen(frame, current.shown);
        current.shown = frame;
        if (scene.over) end();
      }, SCENE_MS);
      function end(): void {
        clearInterval(frames);
        playing = undefined;
        process.stdout.write(FULL_SCREEN.leave + NO_CURSOR.enter);
        redraw();
        resolve();
      }
      const current = { scene, shown: [] as string[], end };
      playing = current;
    });
  }

  return {
    print(lines) {
      for (const line of lines) unwritten.push(line);
      note(lines);
    },
    note,
    recent: () => recent,
    redraw,
    async lend(work) {
      terminal.release();
      try {
        return await work();
      } finally {
        // A row of spaces wraps only if the other program left a line unfinished.
        process.stdout.write(`${' '.repeat(terminalSize().width)}\r`);
        terminal.take();
      }
    },
    borrow(work) {
      terminal.take();
      return work().finally(terminal.release);
    },
    play,
    endScene,
    get covered() {
      return playing !== undefined || !terminal.held;
    },
    open: terminal.take,
    close() {
      terminal.release();
      draw();
    },
  };
}
