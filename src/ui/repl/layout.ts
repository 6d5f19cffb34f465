import type { PageLine, Shown } from '../../server/remote/protocol.ts';
import { fit, type Line, wrap } from '../stream/lines.ts';
import { firstLine, safe } from '../text.ts';
import type { Repl } from './state.ts';
import { statusRows } from './status-line.ts';

const QUEUE_ROWS = 3;
/** A page wraps for itself. */
const PAGE = { width: 1000, height: 60 };

/** The rows under the scrollback: what is running, the prompt, and the status line. */
export function layOut(repl: Repl, width: number, height: number): string[] {
  const bottom = [...repl.prompt.rows(width), ...status(repl, width)];
  return [...live(repl, width, height), ...repl.questions.rows(width, height - bottom.length), ...bottom];
}

/** The same for a remote client. */
export function mirrored(repl: Repl): Shown {
  const { questions, activity, aside, steer } = repl;
  const { current } = questions;
  const side = aside?.content();
  const forPage = ({ text, source }: Line): PageLine => ({ text, source });
  return {
    live: live(repl, PAGE.width, PAGE.height),
    parts: {
      reply: activity?.reply().map(forPage) ?? [],
      rows: activityAndQueue(repl, PAGE.width, PAGE.height),
      aside: side && { ...side, answer: side.answer.map(forPage) },
    },
    status: status(repl, PAGE.width).join(' '),
    busy: activity !== undefined,
    activity: activity?.id,
    steers: steer !== undefined,
    question: current && { id: current.id, text: safe(current.text), plan: current.plan },
  };
}

function live(repl: Repl, width: number, height: number): string[] {
  return [
    ...(repl.activity?.reply().flatMap((line) => wrap(line, width)) ?? []),
    ...activityAndQueue(repl, width, height),
    ...(repl.aside?.rows(width, height) ?? []),
  ];
}

function activityAndQueue({ activity, queue, paint }: Repl, width: number, height: number): string[] {
  const queued = queue
    .slice(0, QUEUE_ROWS)
    .map(({ text, sent }) => `${sent ? 'at the next step' : 'queued'}: ${firstLine(text)}`);
  const more = queue.length > QUEUE_ROWS ? [`and ${queue.length - QUEUE_ROWS} more`] : [];
  return [
    ...(activity?.rows(width, height) ?? ['']),
    ...[...queued, ...more].map((text) => paint('dim', fit(`  ${text}`, width))),
  ];
}

function status({ statusLine, mode, prompt, remote, paint }: Repl, width: number): string[] {
  return statusRows(
    statusLine,
    [mode, ...(prompt.multiline ? ['multi'] : []), ...(remote ? ['rc'] : [])],
    paint,
    width,
  );
}
