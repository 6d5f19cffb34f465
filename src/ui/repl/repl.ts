import { matchesKey } from '@earendil-works/pi-tui';
import type { Project } from '../../engine/project.ts';
import { BLANK, type Line } from '../stream/lines.ts';
import { newQuestions } from '../stream/question.ts';
import { noticeLines } from '../stream/transcript.ts';
import { describeFailure, worded } from '../terms.ts';
import { painter, plural, safe, safeLine } from '../text.ts';
import { divertUser } from '../user.ts';
import { playExit, screensaver } from './animations.ts';
import { completion } from './completion.ts';
import { actionFor } from './dispatch.ts';
import { openHistory } from './history.ts';
import { layOut, mirrored, withoutTokens } from './layout.ts';
import { newPrompt } from './prompt.ts';
import { newScreen } from './screen.ts';
import { refuseSlip, SLASH_WORD } from './slips.ts';
import type { Entry, Repl, ReplOptions } from './state.ts';
import { readStatusLine } from './status-line.ts';
import { dropQueue, steerWithQueue } from './steering.ts';

const ECHOED = { lines: 12, characters: 4000 };

/** Reads lines and carries them out in order, until the user quits. */
export async function runRepl(options: ReplOptions): Promise<void> {
  const project = await options.project();
  let wake = (): void => {};
  const repl = assemble(options, project, () => wake());
  const { screen, paint, queue } = repl;
  // In a terminal that is lent, these keys are meant for the program that has it.
  const interrupt = (): void => void (screen.covered || cancel(repl));
  // While the REPL was suspended, the user may have moved its terminal to another plan.
  const resume = (): void => void refresh(repl).then(screen.redraw);
  process.on('SIGINT', interrupt).on('SIGQUIT', interrupt).on('SIGCONT', resume);
  const restoreUser = divertUser({ notice: repl.notice });
  try {
    const hint = paint('dim', 'Type a task, or /help. Nothing reaches your files until /apply.');
    screen.print([{ text: `${paint('bold', options.version)}  ${safeLine(project.cwd)}` }, { text: hint, indent: '' }]);
    await refresh(repl);
    screen.open();
    while (!repl.quitting) {
      const entry = queue.shift();
      repl.busy = entry !== undefined;
      screen.redraw();
      if (!entry) await new Promise<void>((resolve) => (wake = resolve));
      else await runEntry(repl, entry).then(() => refresh(repl));
    }
    await playExit(repl);
  } finally {
    repl.aside?.interrupt();
    screen.close();
    restoreUser();
    process.off('SIGINT', interrupt).off('SIGQUIT', interrupt).off('SIGCONT', resume);
    await repl.remote?.close('Plank has quit.');
  }
}

function assemble(options: ReplOptions, project: Project, wake: () => void): Repl {
  const { root, cwd } = project;
  const paint = painter(process.stdout);
  const saver = screensaver(() => repl);
  const screen = newScreen({
    rows: (width, height) => layOut(repl, width, height),
    onKey: (key) => pressKey(repl, key),
    onDraw(lines) {
      if (lines.length > 0 || !screen.covered) saver.reset();
      if (lines.length > 0) repl.remote?.print(lines.map(withoutTokens));
      repl.remote?.show(mirrored(repl));
    },
  });
  const repl: Repl = {
    options,
    project,
    paint,
    screen,
    prompt: newPrompt({
      paint,
      cwd,
      history: openHistory(root),
      completion: completion(() => repl),
      isCommand: (text) => actionFor(repl, { text, remote: false }).isCommand,
      onSend: (text, waits) => repl.submit({ text, remote: false, waits }),
      redraw: screen.redraw,
    }),
    questions: newQuestions(paint, screen.print, () => [screen.endScene(), screen.redraw()]),
    queue: [],
    notice: (text) => screen.print(noticeLines(worded(text), paint)),
    submit(given) {
      const queued = /^[/\\]queue\s+(\S.*)/s.exec(given.text)?.[1];
      if (queued) return repl.submit({ ...given, text: queued, waits: true });
      const { atOnce, local, isCommand, redirects } = actionFor(repl, given);
      const entry = { ...given, redirects, waits: given.waits || isCommand || SLASH_WORD.test(given.text) };
      const name = entry.text.startsWith('!') ? '!' : entry.text.split(/\s/, 1)[0];
      if (entry.remote && local) return `${name} needs the local terminal: ${local}.`;
      if (atOnce && !given.waits) void runEntry(repl, entry);
      else if (entry.text) repl.queue.push(entry);
      if (repl.busy && !isCommand && SLASH_WORD.test(entry.text)) void checkQueued(repl, entry, given.waits);
      steerWithQueue(repl);
      wake();
      return undefined;
    },
    settings: options.settings(() => {}),
    said: new Set(),
    statusLine: { model: options.model.name, window: options.model.window, used: 0, pending: new Set(), tasks: [] },
    mode: 'tell',
    busy: false,
    quitting: false,
  };
  return repl;
}

async function runEntry(repl: Repl, entry: Entry): Promise<void> {
  const action = actionFor(repl, entry);
  // An echo in the middle of a running turn's answer would split it.
  if (!(action.atOnce && repl.activity)) repl.screen.print(echo(repl, entry));
  if (!action.isCommand) await reporting(repl, async () => readSettings(repl));
  await reporting(repl, async () => action.run());
  repl.screen.redraw();
}

/** A slip is reported while the user still looks, not when its turn comes. Any other such line is a prompt. */
function checkQueued(repl: Repl, entry: Entry, waits?: boolean): Promise<void> {
  return reporting(repl, async () => {
    await refuseSlip(repl, entry.text).catch((error: unknown) => {
      if (!repl.queue.includes(entry)) return;
      repl.queue.splice(repl.queue.indexOf(entry), 1);
      throw error;
    });
    entry.waits = waits || entry.text.startsWith('\\');
    steerWithQueue(repl);
    repl.screen.redraw();
  });
}

function readSettings(repl: Repl): void {
  repl.settings = repl.options.settings((given) => {
    const text = worded(given);
    if (!repl.said.has(text)) repl.notice(text);
    repl.said.add(text);
  });
}

function refresh(repl: Repl): Promise<void> {
  return reporting(repl, async () => {
    readSettings(repl);
    repl.statusLine = await readStatusLine(await repl.options.project(), repl.statusLine);
  });
}

/** A failure is shown, and the REPL goes on. */
async function reporting(repl: Repl, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    repl.notice(describeFailure(error));
  }
}

function echo({ paint }: Repl, { text, remote }: Entry): Line[] {
  const lines = safe(text.slice(0, ECHOED.characters).toWellFormed()).split('\n').slice(0, ECHOED.lines);
  const isCut = text.length > ECHOED.characters || text.split('\n', ECHOED.lines + 1).length > ECHOED.lines;
  const mark = paint('yellow', remote ? '»' : '›');
  return [
    BLANK,
    ...lines.map((line, index) => ({ text: `${index === 0 ? mark : ' '} ${paint('bold', line)}`, indent: '  ' })),
    ...(isCut ? [{ text: paint('dim', `  … ${plural(text.length, 'character')} in all`) }] : []),
  ];
}

/** Gives a key to what is nearest the user: a list of completions, a question, the side panel, the turn, the editor. */
function pressKey(repl: Repl, key: string): void {
  const { prompt, questions, aside, activity } = repl;
  const isEscape = matchesKey(key, 'escape');
  if (isEscape && prompt.completing) prompt.press(key);
  else if (isEscape && aside) aside.interrupt();
  else if (questions.press(key)) return;
  else if (isEscape) activity?.interrupt();
  else if (matchesKey(key, 'ctrl+c')) cancel(repl);
  else if (matchesKey(key, 'ctrl+d') && prompt.isEmpty && !activity) repl.submit({ text: '/quit', remote: false });
  else prompt.press(key);
}

/** Ctrl-C. */
function cancel(repl: Repl): void {
  const { activity, aside, prompt } = repl;
  dropQueue(repl);
  if (activity) activity.interrupt();
  else if (repl.questions.current) repl.questions.decline();
  else if (prompt.isEmpty) aside?.interrupt();
  else prompt.clear();
}
