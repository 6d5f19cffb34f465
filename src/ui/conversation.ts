import { callSubject, type Exchange } from '../engine/history.ts';
import { isPrompt, type StoredTurn, shortId } from '../engine/project.ts';
import type { Message } from '../models/types.ts';
import { renderOutcome, renderTime } from './history.ts';
import { firstLine, type Paint, safe, safeLine } from './text.ts';

/** What was said in a turn, with one line for each call. It ends with an empty line. */
export function renderExchange({ id, prompt, record }: Exchange, paint: Paint): string[] {
  const name = isPrompt(record) ? `${prompt}. ${record.kind}` : record.kind;
  const heading = `${paint('bold', name)} ${paint('yellow', shortId(id))} ${renderOutcome(record, paint)}`.trimEnd();
  return [heading, ...record.messages.flatMap((message) => renderMessage(message, paint)), ''];
}

function renderMessage(message: Message, paint: Paint): string[] {
  const aside = (text: string): string[] => [paint('dim', `  ${firstLine(text)}`)];
  if (message.role === 'tool') return message.failed ? aside(message.content) : [];
  if (message.role === 'assistant') {
    const calls = message.calls.map(
      (call) => `  ${paint('cyan', safeLine(call.name))} ${firstLine(callSubject(call))}`,
    );
    return [...(message.content.trim() ? [safe(message.content.trim())] : []), ...calls];
  }
  if (message.kind === 'prompt') return [safe(message.content).replace(/^/gm, paint('green', '> '))];
  return aside(message.kind === 'file' ? `Loaded ${message.path ?? message.content}` : message.content);
}

/** A turn's id, kind, time and outcome, and below them what was asked. */
export function renderTurnHeading({ id, record }: StoredTurn, asked: string, paint: Paint): string[] {
  const facts = safeLine([renderTime(record.time), record.model].filter(Boolean).join(', '));
  const title = `${paint('yellow', shortId(id))} ${paint('bold', safeLine(record.kind))} ${paint('dim', facts)}`;
  return [`${title} ${renderOutcome(record, paint)}`.trimEnd(), safe(asked).replace(/^/gm, paint('green', '> '))];
}
