import { matchesKey } from '@earendil-works/pi-tui';
import { noticeLines } from '../stream/transcript.ts';
import { plural } from '../text.ts';
import type { Repl } from './state.ts';

/** Gives a key to what is nearest the user: a list of completions, a question, the side panel, the turn, the editor. */
export function pressKey(repl: Repl, key: string): void {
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
export function cancel({ activity, aside, queue, prompt, screen, paint }: Repl): void {
  const dropped = queue.splice(0).length;
  if (dropped > 0)
    screen.print(noticeLines(`Dropped ${plural(dropped, 'queued line')}. Up recalls what you typed.`, paint));
  if (activity) activity.interrupt();
  else if (prompt.isEmpty) aside?.interrupt();
  else prompt.clear();
}
