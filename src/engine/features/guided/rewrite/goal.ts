import type { Message, ToolMessage, UserMessage } from '../../../../models/types.ts';
import { pathMentions } from './wording.ts';

/** A fenced block, or the sentence that stands for a text too large to show. */
const QUOTED = /^(`{3,}).*\n[\s\S]*?^\1$|^The [\w ]+ is too large to show\. .*/gm;

/** What the conversation asks for now. */
export interface Goal {
  /** All that was asked, and its words alone: a path or a verb in quoted or piped text is no order. */
  text: string;
  task: string;
  /** Whether the model has acted since the last thing that was asked of it. */
  acted: boolean;
  /** The results of that acting. */
  results: ToolMessage[];
  /** Whether a check has failed for this task. */
  hasFailed: boolean;
  /** The files that the check's command names. */
  checkers: string[];
  /** The files that were written before this task, the latest first. */
  writtenEarlier: string[];
  /** The files that the user loaded or named. */
  loaded: UserMessage[];
  instructions: string[];
}

/** `opening` holds the messages that opened the turn: they are the task where it has no prompt. */
export function goalIn(messages: readonly Message[], opening: readonly UserMessage[], check = ''): Goal {
  const fromUser = (kind: UserMessage['kind'], among = messages): UserMessage[] =>
    among.filter((message): message is UserMessage => message.role === 'user' && message.kind === kind);
  const orders = opening.filter(({ kind }) => kind === 'notice').map(({ content }) => content);
  const start = messages.findLastIndex(
    (message) => message.role === 'user' && (message.kind === 'prompt' || orders.includes(message.content)),
  );
  const since = messages.slice(Math.max(0, start));
  const failures = fromUser('failure', since);
  const latest = since.slice(Math.max(0, since.lastIndexOf(failures.at(-1) as Message)));
  const text = (messages[start] ?? fromUser('summary').at(-1))?.content.trim() ?? 'Fix the code.';
  const notes = fromUser('file').filter(({ item }) => item?.startsWith('note:'));
  return {
    text,
    task: text.replace(QUOTED, '').trim(),
    acted: latest.some(({ role }) => role === 'assistant'),
    results: latest.filter((message) => message.role === 'tool'),
    hasFailed: failures.length > 0,
    checkers: pathMentions(check).map(({ word }) => word),
    writtenEarlier: writtenIn(messages.slice(0, Math.max(0, start))),
    loaded: fromUser('file'),
    instructions: [...new Set([...fromUser('instructions'), ...notes].map(({ content }) => content))],
  };
}

/** The history has been repaired, so each call's arguments are a JSON object. */
function writtenIn(messages: readonly Message[]): string[] {
  const paths = messages
    .flatMap((message) => (message.role === 'assistant' ? message.calls : []))
    .filter(({ name }) => name === 'write' || name === 'edit')
    .map((call) => String(JSON.parse(call.arguments).path));
  return [...new Set(paths.reverse())];
}
