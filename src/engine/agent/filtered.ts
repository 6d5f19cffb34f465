// Keeps secrets out of what a model is sent, and out of the conversation that a turn stores.

import { PLACEHOLDER } from '../../config/filter.ts';
import type { Message, Model, ModelRequest } from '../../models/types.ts';
import type { Prompt } from '../../store/format.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';

type Redact = (text: string) => string;

export interface FilteredModel extends Model {
  /** Filters a message that is about to join the conversation. */
  admit<T extends Message>(message: T): T;
}

/**
 * A model whose requests pass the project's filter. Text that was sent before, as in `history`, goes again
 * unchanged, so each request still begins with the one before.
 */
export function withFilter(model: Model, root: string, history: readonly Message[] = []): FilteredModel {
  if ('admit' in model) return model as FilteredModel;
  const filter = filterFor(root).refresh();
  const sent = new Map<string, string>();
  const asSent: Redact = (text) => {
    const filtered = sent.get(text) ?? filter.redact(text);
    sent.set(text, filtered);
    return filtered;
  };
  const keep = (message: Message): void => {
    for (const text of textsOf(message)) {
      sent.set(text, text);
      if (message.role === 'assistant') filter.noteWritten(text);
    }
  };
  history.forEach(keep);

  const respond: Model['respond'] = async (request, emit, signal) => {
    const reply = await model.respond(filterRequest(request, asSent), emit, signal);
    for (const text of textsOf(reply.message)) filter.noteWritten(text);
    // A provider refuses a signed reply that has been altered.
    if (reply.message.opaque) keep(reply.message);
    return reply;
  };
  const admit = <T extends Message>(message: T): T => {
    if (message.role === 'assistant') return filterMessage(message, asSent);
    // A tool's result was filtered just now, by a filter that was up to date.
    if (message.role === 'user') filter.refresh();
    const filtered = filterMessage(message, (text) => filter.redact(text));
    keep(filtered);
    return filtered;
  };
  return Object.create(model, { respond: { value: respond }, admit: { value: admit } });
}

/** For a caller that compares a model's text with files, or writes it to them: its replies have the secrets back. */
export function withSecretsRestored(model: Model, root: string): Model {
  const filter = filterFor(root);
  const respond: Model['respond'] = async (request, emit, signal) => {
    // Ratings are given by offset, and a placeholder would shift them.
    if (request.plain?.rateFrom !== undefined && filter.find(request.plain.text).length > 0) {
      const message = { role: 'assistant' as const, content: '', calls: [] };
      return { message, usage: { input: 0, cached: 0, output: 0 }, finish: 'end' };
    }
    const reply = await model.respond(request, emit, signal);
    return { ...reply, message: { ...reply.message, content: filter.restore(reply.message.content) } };
  };
  return Object.create(model, { respond: { value: respond } });
}

/**
 * Gives the user back the secrets of their own prompt, so that `plank chat "Convert this" < a.js > a.ts` writes no
 * placeholder. Any other secret stays out of the answer, which may go to a public log.
 */
export class AnswerRestorer {
  readonly #values = new Map<string, string>();
  #held = '';

  constructor(root: string, prompt: Prompt | undefined) {
    const given = [prompt?.text ?? '', prompt?.piped ?? ''];
    for (const [placeholder, { value }] of filterFor(root).replaced) {
      if (given.some((text) => text.includes(value))) this.#values.set(placeholder, value);
    }
  }

  whole(text: string): string {
    return text.replace(PLACEHOLDER, (placeholder) => this.#values.get(placeholder) ?? placeholder);
  }

  /** The next piece of a streamed answer. An end that may begin a placeholder waits for the piece after it. */
  piece(text: string): string {
    const restored = this.whole(this.#held + text);
    this.#held = '';
    for (const placeholder of this.#values.keys()) {
      for (let length = this.#held.length + 1; length < placeholder.length; length++) {
        if (restored.endsWith(placeholder.slice(0, length))) this.#held = placeholder.slice(0, length);
      }
    }
    return restored.slice(0, restored.length - this.#held.length);
  }

  /** What still waits when the stream ends. */
  rest(): string {
    const held = this.#held;
    this.#held = '';
    return held;
  }
}

function textsOf(message: Message): string[] {
  return [message.content, ...(message.role === 'assistant' ? message.calls.map((call) => call.arguments) : [])];
}

function filterMessage<T extends Message>(message: T, redact: Redact): T {
  const texts = textsOf(message);
  const [content, ...args] = texts.map(redact);
  if ([content, ...args].every((text, index) => text === texts[index])) return message;
  if (message.role !== 'assistant') return { ...message, content };
  return { ...message, content, calls: message.calls.map((call, index) => ({ ...call, arguments: args[index] })) };
}

function filterRequest(request: ModelRequest, redact: Redact): ModelRequest {
  const { system, tools, messages, prefill, choices, plain } = request;
  return {
    ...request,
    system: redact(system),
    tools: tools.map((tool) => ({ ...tool, description: redact(tool.description) })),
    messages: messages.map((message) => filterMessage(message, redact)),
    ...(prefill && { prefill: redact(prefill) }),
    ...(choices && { choices: choices.map(redact) }),
    ...(plain && { plain: { ...plain, text: redact(plain.text) } }),
  };
}
