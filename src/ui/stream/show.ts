import type { ReadStream } from 'node:tty';
import type { Settings } from '../../config/settings.ts';
import type { Emit, TurnFinished } from '../../engine/project.ts';
import { painter, safe } from '../text.ts';
import { TurnReport } from '../turn-report.ts';
import { divertUser } from '../user.ts';
import { printable } from './lines.ts';
import { renderMarkdown } from './markdown.ts';
import { terminalSize } from './terminal.ts';
import { openStreamView, type StreamView, type TurnControls } from './view.ts';

export interface ShownTurn {
  emit: Emit;
  /** Gives the terminal back, if the turn's end has not. */
  close(): Promise<void>;
}

/** Shows a turn in the stream view. Afterwards the terminal keeps its notices, its answer, and what it changed. */
export function streamTurn(input: ReadStream, settings: Settings, controls: TurnControls): ShownTurn {
  const paint = painter(process.stdout);
  const report = new TurnReport(paint);
  const notices: string[] = [];
  let view: StreamView | undefined;
  let finishing: Promise<void> | undefined;
  let restoreUser = (): void => {};

  function notice(text: string): void {
    notices.push(`plank: ${safe(text)}`);
    view?.user.notice(text);
  }

  function close(): void {
    if (!view) return;
    view.close();
    view = undefined;
    restoreUser();
    say([...report.opening(), ...notices.splice(0)]);
  }

  function finish(finished: TurnFinished): void {
    close();
    const answer =
      finished.answer.trim() && printable(renderMarkdown(finished.answer.trim(), paint), terminalSize().width);
    if (answer) process.stdout.write(`\n${answer}\n`);
    say(report.closing(finished));
  }

  return {
    emit(event) {
      report.note(event);
      if (event.type === 'turn.started') {
        close();
        view = openStreamView(event, input, settings, controls, notice);
        restoreUser = divertUser({ ...view.user, notice });
      }
      if (event.type === 'notice') notice(event.text);
      else if (event.type !== 'turn.finished') view?.show(event);
      else {
        finishing = view?.typing()?.then(() => finish(event));
        if (!finishing) finish(event);
      }
    },
    async close() {
      await finishing;
      close();
      // Unlike standard input, a terminal that was opened apart goes on reading while it is paused.
      if (input !== process.stdin) input.destroy();
    },
  };
}

function say(lines: readonly string[]): void {
  const wrapped = lines.flatMap((line) => line.split('\n')).map((text) => ({ text, indent: '' }));
  process.stderr.write(printable(wrapped, terminalSize().width));
}
