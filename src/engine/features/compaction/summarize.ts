import { hint, operation, PlankError } from '../../../errors.ts';
import { repairHistory } from '../../../models/history.ts';
import type { Message, ModelEvent, UserMessage } from '../../../models/types.ts';
import { withinTokenLimit } from '../../agent/loop.ts';
import type { Turn } from '../../agent/turn.ts';
import { asSent, roomOf, sizeOf, windowOf } from '../../agent/window.ts';
import { pricedFor } from '../../base/events.ts';
import { tellModel } from '../../plans/record.ts';
import { clipMessages, clipText, stepsOf } from './clip.ts';

/** A model is asked for well under its room, as it may overshoot. */
const WORDS_A_TOKEN = 0.3;
const OPENING = 'A summary of the earlier conversation, which was compacted:';

/**
 * The model's summary of `messages`, within `tokens`, or nothing if the turn may not spend that much. The request starts
 * as the turn's own did, so it is read from the cache. What exceeds the window goes in parts, each with the summary so far.
 */
export async function summarize(turn: Turn, messages: readonly Message[], tokens: number): Promise<string | undefined> {
  const room = roomOf(turn);
  let summary: string | undefined;
  let part: Message[] = [];
  let size = 0;
  for (const step of stepsOf(asSent(turn, messages))) {
    const fitted = sizeOf(step) > room ? shrunk(step, room - tokens) : step;
    if (size + sizeOf(fitted) > room && part.length > 0) {
      summary = await ask(turn, part, tokens);
      if (summary === undefined) return undefined;
      part = [summaryMessage(summary)];
      size = sizeOf(part);
    }
    const added = size + sizeOf(fitted) > room ? shrunk(fitted, room - size) : fitted;
    part.push(...added);
    size += sizeOf(added);
  }
  return ask(turn, part, tokens);
}

export function summaryMessage(summary: string): UserMessage {
  return { role: 'user', kind: 'summary', content: `${OPENING}\n${summary}` };
}

/** A step as plain text, which unlike a call can be cut anywhere. */
function shrunk(step: readonly Message[], tokens: number): Message[] {
  const told = step.map((message): Message => {
    if (message.role === 'user') return message;
    const calls = message.role === 'assistant' ? message.calls.map((call) => `\n${call.name} ${call.arguments}`) : [];
    const content = `${message.role === 'tool' ? 'Result' : 'You'}: ${message.content}${calls.join('')}`;
    return { role: 'user', kind: 'notice', content };
  });
  const texts = clipMessages(told, tokens).map(({ content }) => content);
  return clipMessages(tellModel(texts.join('\n')), tokens);
}

async function ask(turn: Turn, part: readonly Message[], tokens: number): Promise<string | undefined> {
  const { model, system, request, signal } = turn;
  const keep = request.keep ? ` Be sure to keep: ${clipText(request.keep, tokens / 4)}` : '';
  const content = `Stop here, and call no tool. Write a summary of this conversation for yourself to go on from, in at most \
${Math.round(tokens * WORDS_A_TOKEN)} words: the goal, the user's rules, any approved plan, what is done, what you learnt \
with exact paths and names, and what remains.${keep}`;
  const messages = repairHistory([...part, { role: 'user', kind: 'notice', content }]);
  const { size, fixed, scale } = windowOf(turn);
  const free = Math.floor(size - (fixed + sizeOf(messages)) * scale);
  const asking = withinTokenLimit(
    turn,
    turn.acting.sent({ system, tools: turn.tools.map(({ spec }) => spec), messages }),
  );
  if (turn.stopped) return undefined;
  const maxOutput = Math.max(1, Math.min(asking.maxOutput ?? model.maxOutput, free));
  const listen = (event: ModelEvent): void => {
    if (event.type !== 'calling' && event.type !== 'text' && event.type !== 'reasoning') turn.emit(event);
  };
  const { message, finish, usage } = await model.respond({ ...asking, maxOutput }, listen, signal);
  turn.spend(pricedFor(model.id, usage));
  if (finish === 'length' && turn.budget.reached) return void turn.stop(turn.budget.reached, 'unfinished', 'cost');
  if (message.calls.length > 0) throw noSummary('the model called a tool instead');
  if (finish === 'length') throw noSummary("it was cut off at the model's output limit");
  if (!message.content.trim()) throw noSummary('the reply was empty');
  return clipText(message.content.trim(), tokens);
}

function noSummary(cause: string): PlankError {
  return new PlankError('failed', `Compaction produced no summary: ${cause}.`, {
    next: ['The conversation is as it was.', hint`Try ${operation('compact')}, perhaps with another model.`],
  });
}
