import { fit, type Line, wrap } from '../stream/lines.ts';
import { newProgress, reportTo } from '../stream/progress.ts';
import { newTranscript } from '../stream/transcript.ts';
import { firstLine, safe } from '../text.ts';
import type { Repl } from './state.ts';

/** Answers a side question in a panel, beside whatever is running. An answer too long for it is printed when it closes. */
export function askAside(repl: Repl, question: string): void {
  const { screen, paint } = repl;
  const transcript = newTranscript(paint, { ...repl.settings, 'ui.showThinking': false });
  const lines: Line[] = [];
  let said = '';
  let state = 'Answering. ';
  let overflows = false;

  const answer = (): Line[] => [
    ...lines,
    ...transcript.unsettled(),
    ...(said ? safe(said.trimEnd()).split('\n') : []).map((text) => ({ text, indent: '' })),
  ];
  const title = `${paint('cyan', 'btw')} ${firstLine(question)}`;
  const edge = (text: string): string => paint('cyan', text);

  function say(text: string): void {
    said += text;
    screen.redraw();
  }

  repl.aside?.interrupt();
  const run = repl.options.runner.start(['btw', '--', question], {
    event(event) {
      for (const line of transcript.add(event)) lines.push(line);
      if (event.type === 'turn.finished' && event.reason) said += `${event.reason}\n`;
      screen.redraw();
    },
    output: say,
    error: ({ message }) => say(message),
    user: {
      notice: () => {},
      confirm: repl.questions.ask,
      askInPerson: repl.questions.ask,
      progress: reportTo(newProgress()),
    },
  });
  void run.done.then(() => {
    state = '';
    screen.redraw();
  });
  repl.aside = {
    content: () => ({ question: firstLine(question), answer: answer(), done: state === '' }),
    interrupt() {
      run.interrupt();
      repl.aside = undefined;
      if (overflows) screen.print([{ text: title, indent: '' }, ...answer()]);
    },
    rows(width, height) {
      const most = Math.max(1, Math.floor(height / 2) - 2);
      const rows = answer()
        .slice(-most - 1)
        .flatMap((line) => wrap(line, width - 2));
      overflows ||= rows.length > most;
      return [
        fit(`${edge('╭')} ${title}`, width),
        ...rows.slice(-most).map((row) => `${edge('│')} ${row}`),
        fit(`${edge('╰')} ${paint('dim', `${state}Esc closes${overflows ? ', and prints all of it' : ''}.`)}`, width),
      ];
    },
  };
}
