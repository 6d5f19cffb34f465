import { either, hint, operation, option, PlankError } from '../errors.ts';
import type { Message, ModelRequest } from './types.ts';

/** Code runs to about this many UTF-8 bytes a token. It errs low, so that estimates err high. */
export const BYTES_PER_TOKEN = 3;

const MESSAGE_OVERHEAD = 6;
const IMAGE_TOKENS = 1500;

/** A server refused a request as too long for its window. `statedWindow` is the window that it named, if any. */
export class RequestTooLong extends PlankError {
  readonly statedWindow: number | undefined;

  constructor(message: string, statedWindow: number | undefined) {
    super('failed', message, {
      next: either(hint`Pass the model's real window as ${option('ctx')}`, hint`run ${operation('compact')}`),
    });
    this.statedWindow = statedWindow;
  }
}

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function estimateMessage(message: Message): number {
  const calls = message.role === 'assistant' ? message.calls.map((call) => call.name + call.arguments).join('') : '';
  const images = message.role === 'assistant' ? 0 : (message.images?.length ?? 0);
  return MESSAGE_OVERHEAD + estimateTokens(message.content) + estimateTokens(calls) + images * IMAGE_TOKENS;
}

export function estimateRequest({ system, tools, messages }: ModelRequest): number {
  const fixed = estimateTokens(system) + estimateTokens(JSON.stringify(tools));
  return messages.reduce((sum, message) => sum + estimateMessage(message), fixed);
}

/** A reply always has this much room in the window. A longer one has what the conversation leaves. */
export const RESERVED_OUTPUT = 32_000;

/** A request for a web search: the most searches that the provider may run, and the input that is allowed for their results. */
export const SEARCH = { most: 3, tokens: 60_000 };
