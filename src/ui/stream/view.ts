import type { ReadStream } from 'node:tty';
import { Input, matchesKey } from '@earendil-works/pi-tui';
import type { Settings } from '../../config/settings.ts';
import type { TurnEvent, TurnStarted } from '../../engine/project.ts';
import { painter, plural, safeLine } from '../text.ts';
import type { UserView } from '../user.ts';
import { fit, spread, widest } from './lines.ts';
import { activityRows, advance, buildingRows, FRAME_MS, newProgress, reportTo } from './progress.ts';
import { newQuestions } from './question.ts';
import { newScroll } from './scroll.ts';
import {
  BRACKETED_PASTE,
  drawScreen,
  FULL_SCREEN,
  openTerminal,
  PASTE_END,
  PASTE_START,
  terminalSize,
} from './terminal.ts';
import { newTranscript, noticeLines } from './transcript.ts';

/** What the keys do to the turn. */
export interface TurnControls {
  stop(): void;
  interrupt(): void;
  /** Absent for a turn that cannot go on in the background. */
  background?(): void;
  /** Leaves a line for the turn, and says whether it takes one. */
  steer?(turn: TurnStarted, text: string): boolean;
}

export interface StreamView {
  show(event: TurnEvent): void;
  /** Notices, questions and progress, inside the view. */
  user: UserView & { notice(text: string): void };
  /** If the user is typing a line, a promise of its end. Closing sooner would hand the rest to their shell. */
  typing(): Promise<void> | undefined;
  close(): void;
}

/** Shows a running turn on the whole screen, which is as it was once the view closes. */
export function openStreamView(
  started: TurnStarted,
  input: ReadStream,
  settings: Settings,
  controls: TurnControls,
  notice: (text: string) => void,
): StreamView {
  const paint = painter(process.stdout);
  const [transcript, progress, scroll] = [newTranscript(paint, settings), newProgress(), newScroll()];
  const questions = newQuestions(paint, scroll.append, draw);
  const onlyFiles = started.kind === 'build';
  const modes = [FULL_SCREEN, BRACKETED_PASTE];
  const terminal = openTerminal({ input, modes, onKey, onRedraw: () => draw([]) });
  const timer = setInterval(draw, FRAME_MS).unref();
  let shown: string[] = [];
  let ending: string | undefined;
  let waiting: string[] = [];
  const canSteer = controls.steer !== undefined && started.plan !== '' && started.kind !== 'compact';
  /** The line in which the user types to the turn, while it is open. */
  let line: Input | undefined;
  let lineClosed = (): void => {};

  /** Enter opens the line and sends it, and Esc drops it. Gives whether the key was the line's own. */
  function typeInLine(key: string): boolean {
    const isEnter = matchesKey(key, 'enter');
    if (!line) {
      if (isEnter) line = new Input();
      return isEnter;
    }
    if (isEnter || matchesKey(key, 'escape') || matchesKey(key, 'ctrl+c')) {
      const text = isEnter ? line.getValue().trim() : '';
      line = undefined;
      if (text && controls.steer?.(started, text)) waiting.push(text);
      else if (text) notice(`The turn had ended, so this line was not sent: ${text}`);
      lineClosed();
      return !matchesKey(key, 'ctrl+c');
    }
    const pasted = key.startsWith(PASTE_START) && key.slice(PASTE_START.length, -PASTE_END.length);
    line.handleInput(pasted ? PASTE_START + safeLine(pasted.replace(/\s+/g, ' ')) + PASTE_END : key);
    return true;
  }

  function onKey(key: string): void {
    if (canSteer && typeInLine(key)) return void draw();
    if (questions.press(key)) return;
    if (matchesKey(key, 'ctrl+c')) end('Interrupting', controls.interrupt);
    else if (matchesKey(key, 's') && !ending) end('Stopping', controls.stop);
    else if (matchesKey(key, 'b') && !ending && canLeave()) controls.background?.();
    else scroll.press(key);
    draw();
  }

  /** Nobody could answer a question in the background. */
  function canLeave(): boolean {
    return controls.background !== undefined && !questions.current;
  }

  function end(doing: string, act: () => void): void {
    ending = doing;
    act();
    questions.decline();
  }

  function keysRow(width: number): string {
    const key = (name: string, does: string): string => `${paint('bold', name)} ${paint('dim', does)}`;
    const acts = (bg: string): string[] => [key('s', 'stop'), ...(canLeave() ? [key('b', bg)] : [])];
    const moves = onlyFiles ? [] : [key('j/k', 'scroll'), key('d/u', 'half page'), key('g/G', 'top/end')];
    const brief = onlyFiles ? [] : [key('jkdugG', 'scroll')];
    const all = [...acts('background'), ...(canSteer ? [key('Enter', 'steer')] : [])];
    const rows = [
      [...all, ...moves].join('   '),
      [...all, ...brief].join('  '),
      [...acts('background'), ...brief].join('  '),
    ];
    return widest([...rows, [...acts('bg'), ...brief].join(' ')], width);
  }

  function layOut(width: number, height: number): string[] {
    const place = started.plan ? `${paint('bold', safeLine(started.plan))}/${safeLine(started.branch)}` : '';
    const title = [paint('yellow', started.kind), place].filter(Boolean).join('  ');
    const asking = questions.rows(width, height - 4);
    const now = { ...progress, doing: ending ?? progress.doing };
    const activity = [
      ...waiting.slice(-1).map((text) => paint('dim', fit(`  at the next step: ${safeLine(text)}`, width))),
      ...(asking.length > 0 ? asking : activityRows(now, paint, width, settings['ui.reducedMotion'])),
    ];
    const room = Math.max(0, height - activity.length - 4);
    const files = buildingRows(progress, paint, width, onlyFiles ? room - 1 : Math.floor(room / 3));
    const below = onlyFiles ? [] : files;
    const page = scroll.page(transcript.unsettled(), width, Math.max(0, room - below.length));
    const body = onlyFiles && !questions.current ? page.rows.map((_, index) => files[index] ?? '') : page.rows;
    const more = page.below > 0 ? `── ${plural(page.below, 'more line')} below ` : '';
    return [
      spread(title, paint('dim', safeLine(started.model)), width),
      paint('dim', '─'.repeat(width)),
      ...body,
      paint('dim', more.padEnd(width, '─').slice(0, width)),
      ...below,
      ...activity,
      line?.render(width)[0] ?? keysRow(width),
    ].slice(-height);
  }

  function draw(before = shown): void {
    if (!terminal.held) return;
    const { width, height } = terminalSize();
    shown = layOut(width, height);
    drawScreen(shown, before);
  }

  terminal.take();
  return {
    show(event) {
      advance(progress, event);
      if (event.type === 'steered') waiting = waiting.slice(1);
      if (!onlyFiles) scroll.append(transcript.add(event));
    },
    typing() {
      ending = 'The turn has ended. Press Enter or Esc to continue.';
      return line?.getValue() ? new Promise((resolve) => (lineClosed = resolve)) : undefined;
    },
    user: {
      notice: (text) => scroll.append(noticeLines(text, paint)),
      confirm: (question) => (ending ? Promise.resolve(false) : questions.ask(question)),
      progress: reportTo(progress),
    },
    close() {
      clearInterval(timer);
      terminal.release();
      questions.decline();
    },
  };
}
