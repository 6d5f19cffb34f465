import { PlankError } from '../../../errors.ts';
import type { Message } from '../../../models/types.ts';
import { isPrompt } from '../../../store/format.ts';
import { Outline } from '../../../store/outline.ts';
import { readHeader, type TurnHeader } from '../../../store/turns.ts';
import type { Place } from '../place.ts';
import { readLog } from './names.ts';

/** What the model is sent after a turn. */
export async function readConversation({ store, plan }: Place, tip: string): Promise<Message[]> {
  const newestFirst: Message[][] = [];
  for (const { id, talks } of await new Outline(store, plan).path(tip)) {
    if (!talks) continue;
    const { messages, restart, format } = (await readHeader(store, id)).record;
    const own = [...(restart?.conversation ?? []), ...messages.slice(restart?.at)];
    newestFirst.push(format === 1 ? own.map(fromFormat1) : own);
    if (restart) break;
  }
  return newestFirst.reverse().flat();
}

/** Format 1 has no `topic` and no `source`, so they are read from the words that it always used. */
export function fromFormat1(message: Message): Message {
  if (message.role !== 'user') return message;
  const { kind, content } = message;
  if (kind === 'notice' && content.startsWith('Your surroundings:')) return { ...message, topic: 'surroundings' };
  if (content === 'What the user has said so far, oldest first:') return { ...message, topic: 'earlier' };
  const [start, source] = /^For the files that you are working on\. From (.*):\n\n/.exec(content) ?? [];
  if (kind !== 'instructions' || !source) return message;
  const isGone = content === `${start}This file is gone, and what it said no longer holds.`;
  return { ...message, source, ...(isGone && { topic: 'withdrawal' }) };
}

/** A turn that holds messages, with the number of the prompt that it is or follows. */
export interface Exchange extends TurnHeader {
  prompt: number;
}

/** All that was said on a branch, oldest first, compacted or not. `range` counts prompts: `2`, `2-4`, `3-` or `-2`. */
export async function readExchanges(place: Place, range?: string): Promise<Exchange[]> {
  const [first, last] = range === undefined ? [0, Infinity] : parseRange(range);
  const exchanges: Exchange[] = [];
  let prompt = 0;
  for (const line of (await readLog(place)).reverse()) {
    if (isPrompt(line)) prompt++;
    if (line.talks && prompt >= first && prompt <= last) {
      exchanges.push({ ...(await readHeader(place.store, line.id)), prompt });
    }
  }
  if (first > prompt) throw new PlankError('usage', `This plan branch has no prompt ${first}: it has ${prompt}.`);
  return exchanges;
}

function parseRange(range: string): [number, number] {
  const [, start, dash, end] = range.match(/^(\d*)(-|\.\.)?(\d*)$/) ?? [];
  const [first, last] = [Number(start || 1), dash ? Number(end || Infinity) : Number(start)];
  if (first >= 1 && last >= first) return [first, last];
  throw new PlankError('usage', `${range} is not a range of prompts.`, { next: 'Give one such as 2, 2-4 or 3-.' });
}
