import type { PageLine, Shown } from '../../server/remote/protocol.ts';
import { fit, type Line, wrap } from '../stream/lines.ts';
import { firstLine, linesOf, safe } from '../text.ts';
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

/** A link that Plank serves starts its path with a token, and a typed line may give a key. */
const TOKEN = /(?<=http:\/\/127\.0\.0\.1:\d+\/)[0-9a-f]{32}|(?<=--(?:api-key|remote-token|token)[= ])[^\s\p{Cc}]+/gu;

const hide = (text: string): string => text.replace(TOKEN, '[shown in the terminal]');

/** A line as a remote client gets it. A token gives more than a watcher may have, so only the terminal shows it. */
export function withoutTokens({ text, source }: Line): PageLine {
  return { text: hide(text), source: source && { ...source, text: hide(source.text) } };
}

/** The rows under the scrollback, for a remote client. */
export function mirrored(repl: Repl): Shown {
  const { questions, activity, aside, steer } = repl;
  const { current } = questions;
  const side = aside?.content();
  return {
    live: live(repl, PAGE.width, PAGE.height).map(hide),
    parts: {
      reply: activity?.reply().map(withoutTokens) ?? [],
      rows: activityAndQueue(repl, PAGE.width, PAGE.height).map(hide),
      aside: side && { ...side, question: hide(side.question), answer: side.answer.map(withoutTokens) },
    },
    status: status(repl, PAGE.width).join(' '),
    busy: activity !== undefined,
    activity: activity?.id,
    steers: steer !== undefined,
    question: current && { id: current.id, text: hide(safe(current.text)), plan: current.plan && hide(current.plan) },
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
  return statusRows(statusLine, linesOf([mode, prompt.multiline && 'multi', remote && 'rc']), paint, width);
}
