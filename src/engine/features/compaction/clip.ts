import { BYTES_PER_TOKEN, estimateMessage } from '../../../models/tokens.ts';
import type { Message } from '../../../models/types.ts';
import { sizeOf } from '../../agent/window.ts';
import { cutToBytes, evenShare } from '../../base/fit.ts';

const CUT = '[Part of this is left out to save room.]';

/** The start and the end of a text within about `tokens`, with `note` in place of its middle. */
export function clipText(text: string, tokens: number, note = CUT): string {
  const bytes = Math.floor(tokens * BYTES_PER_TOKEN);
  if (Buffer.byteLength(text) <= Math.max(bytes, note.length)) return text;
  const kept = Math.max(0, bytes - note.length - 2);
  const start = cutToBytes(text, Math.ceil((kept * 2) / 3));
  const all = Buffer.from(text);
  const end = all.toString('utf8', all.length - Math.floor(kept / 3)).replace(/^\ufffd+/, '');
  return `${start}\n${note}\n${end}`;
}

/** Messages within about `tokens`. Only text and images are cut, never a call or the model's own reply. */
export function clipMessages(messages: readonly Message[], tokens: number): Message[] {
  const replies = messages.filter(({ role }) => role === 'assistant');
  const sizes = messages.filter(({ role }) => role !== 'assistant').map(estimateMessage);
  const share = evenShare(sizes, tokens - sizeOf(replies));
  return messages.map((message) => {
    if (message.role === 'assistant' || estimateMessage(message) <= share) return message;
    const bare = { ...message, images: undefined, content: '' };
    return { ...bare, content: clipText(message.content, share - estimateMessage(bare)) };
  });
}

/** A conversation in the pieces that it can be cut between: each step with its results, and each other message. */
export function stepsOf(messages: readonly Message[]): Message[][] {
  const steps: Message[][] = [];
  for (const message of messages) {
    if (message.role === 'tool') steps.at(-1)?.push(message);
    else steps.push([message]);
  }
  return steps;
}
