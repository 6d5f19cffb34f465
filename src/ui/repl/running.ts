import { slots } from '../../config/queue.ts';
import { endedWell, type TurnEvent, turnNotifier } from '../../engine/project.ts';
import type { Hint } from '../../errors.ts';
import { BLANK, type Line } from '../stream/lines.ts';
import { activityRows, advance, buildingRows, FRAME_MS, newProgress, reportTo } from '../stream/progress.ts';
import type { Questions } from '../stream/question.ts';
import { newTranscript, noticeLines } from '../stream/transcript.ts';
import { worded } from '../terms.ts';
import { safe, safeLine } from '../text.ts';
import { TurnReport } from '../turn-report.ts';
import type { Listener, Repl } from './state.ts';
import { noteEvent } from './status-line.ts';
import { dropQueue, endSteering, noteSteering } from './steering.ts';

let started = 0;

/** Runs a command, and gives its exit code. Unless it is `attached` to the terminal, the prompt stays open under it. */
export async function runCommand(repl: Repl, argv: readonly string[], attached = false): Promise<number> {
  const { screen, paint, settings, questions, options } = repl;
  const transcript = newTranscript(paint, settings, { spaced: true });
  const [progress, report] = [newProgress(), new TurnReport(paint)];
  const command = options.runner.commands.find(({ name }) => name === argv[0]);
  const print = attached ? screen.note : screen.print;
  const output = lineByLine((lines) => print(lines.map((line) => outputLine(repl, argv, line, attached))));
  // A command that has the terminal notifies it by itself.
  const notifier = turnNotifier(settings, (codes) => attached || process.stdout.write(codes));
  let onlyFiles = false;
  let hasEndedEarly = false;
  /** Lines that wait were meant to follow a turn that ends well. A line that was meant to steer it starts the next. */
  const endEarly = (): void => {
    if (!hasEndedEarly) dropQueue(repl, ({ waits }) => waits === true);
    hasEndedEarly = true;
  };

  function event(event: TurnEvent): void {
    if (event.type === 'turn.started') onlyFiles = event.kind === 'build';
    advance(progress, event);
    noteEvent(repl.statusLine, event);
    report.note(event);
    notifier.note(event);
    if (!attached) noteSteering(repl, event);
    if (!onlyFiles) print(transcript.add(event));
    if (event.type !== 'turn.finished') return;
    if (!endedWell(event)) endEarly();
    const closing = report.closing(event).map((text) => ({ text, indent: '  ' }));
    if (closing.length > 0) print([BLANK, ...closing]);
  }

  function notice(given: Hint): void {
    const text = worded(given);
    if (repl.said.has(text)) return;
    print(noticeLines(text, paint));
  }

  const inOrder = slots(1);
  const ask: Questions['ask'] = (question) => {
    notifier.asks();
    return attached ? inOrder(() => screen.borrow(() => questions.ask(question))) : questions.ask(question);
  };
  const user = { notice, confirm: ask, askInPerson: ask, progress: reportTo(progress) };
  const listener: Listener = { event, output: output.push, error: (error) => print(failureLines(error)), user };
  const start = () => options.runner.start(argv, listener, { attached, mirrored: repl.remote !== undefined });
  if (attached) return screen.lend(() => start().done).finally(output.end);

  const run = start();
  const frames = setInterval(screen.redraw, FRAME_MS);
  repl.activity = {
    id: ++started,
    reply: transcript.unsettled,
    interrupt() {
      endSteering(repl);
      endEarly();
      run.interrupt();
      questions.decline();
    },
    rows: (width, height) => [
      '',
      ...buildingRows(progress, paint, width, Math.floor(height / 4)),
      ...(questions.current ? [] : activityRows(progress, paint, width, settings['ui.reducedMotion'])),
    ],
  };
  try {
    const exitCode = await run.done;
    if (exitCode !== 0 && command?.runsModel) endEarly();
    return exitCode;
  } finally {
    clearInterval(frames);
    endSteering(repl);
    print(transcript.unsettled());
    output.end();
    questions.decline();
    repl.activity = undefined;
  }
}

/** Runs a command beside whatever is running, and prints its output in one piece. */
export async function runBeside(repl: Repl, argv: readonly string[]): Promise<void> {
  const { screen, paint, questions, options } = repl;
  const lines: Line[] = [];
  const output = lineByLine((more) => {
    for (const line of more) lines.push(outputLine(repl, argv, line, false));
  });
  const notice = (text: Hint): void => void lines.push(...noticeLines(worded(text), paint));
  const user = { notice, confirm: questions.ask, progress: reportTo(newProgress()) };
  const error = (failure: Error): void => void lines.push(...failureLines(failure));
  await options.runner.start(argv, { event: () => {}, output: output.push, error, user }).done;
  output.end();
  const heading = repl.activity
    ? [BLANK, { text: `${paint('yellow', '›')} ${paint('bold', safeLine(`/${argv.join(' ')}`))}` }]
    : [];
  screen.print([...heading, ...lines]);
}

function failureLines({ message }: Error): Line[] {
  return message.split('\n').map((text) => ({ text: safe(text), indent: '' }));
}

/** A command's own output. What an attached one wrote for a terminal is safe already, and keeps its colours. */
function outputLine(repl: Repl, argv: readonly string[], line: string, attached: boolean): Line {
  if (attached) return { text: line };
  const isPatch = repl.options.runner.commands.find(({ name }) => name === argv[0])?.printsPatch;
  const style = isPatch ? ({ '+': 'green', '-': 'red', '@': 'cyan' } as const)[line.charAt(0)] : undefined;
  const text = safe(line);
  const starts = text.startsWith('diff --git ');
  const kind = isPatch ? 'patch' : 'output';
  return { text: style ? repl.paint(style, text) : text, source: { kind, text, starts } };
}

function lineByLine(take: (lines: string[]) => void): { push(text: string): void; end(): void } {
  let partial = '';
  return {
    push(text) {
      const [first, ...lines] = text.split('\n');
      lines.unshift(partial + first);
      partial = lines.pop() ?? '';
      take(lines);
    },
    end: () => take(partial ? [partial] : []),
  };
}
