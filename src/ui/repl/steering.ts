import { steererOf, type TurnEvent } from '../../engine/project.ts';
import { plural } from '../text.ts';
import type { Entry, Repl } from './state.ts';
import { mentionsImage } from './words.ts';

/** Leaves the queue's prompts for the running turn. One that the turn does not take stays, to be a turn of its own. */
export function steerWithQueue({ queue, steer }: Repl): void {
  for (const entry of queue) {
    if (entry.redirects) return;
    if (!entry.waits && !mentionsImage(entry.text)) entry.sent ??= steer?.(entry.text);
  }
}

/** Follows a command's events, to know which turn can be steered and which lines it has taken. */
export function noteSteering(repl: Repl, event: TurnEvent): void {
  if (event.type === 'turn.started' && event.plan) {
    repl.steer = steererOf(repl.project, event);
    steerWithQueue(repl);
  }
  const taken = event.type === 'steered' ? repl.queue.findIndex(({ sent }) => sent?.id === event.id) : -1;
  if (taken >= 0) repl.queue.splice(taken, 1);
}

/** Sends no more, and takes back what still waits. A line that the turn has taken meanwhile leaves the queue. */
export function endSteering(repl: Repl): void {
  repl.steer = undefined;
  const isLeft = ({ sent }: Entry): boolean => !sent || sent.withdraw();
  for (const entry of repl.queue.splice(0).filter(isLeft)) repl.queue.push({ ...entry, sent: undefined });
}

/** Drops the lines in the queue, or only `some` of them. */
export function dropQueue(repl: Repl, some: (entry: Entry) => boolean = () => true): void {
  const isDropped = (entry: Entry): boolean => some(entry) && (entry.sent?.withdraw() ?? true);
  const all = repl.queue.splice(0);
  repl.queue.push(...all.filter((entry) => !isDropped(entry)));
  const dropped = all.length - repl.queue.length;
  if (dropped > 0) repl.notice(`Dropped ${plural(dropped, 'queued line')}. Up recalls what you typed.`);
}
