import type {
  FunctionTool,
  Response,
  ResponseInputItem,
  ResponseOutputItem,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses';
import { PlankError } from '../../errors.ts';
import type { AssistantMessage, Json, ModelRequest, ToolMessage } from '../types.ts';
import type { Collector, Received, Say } from './attempt.ts';

/** A reply's items as they came, so that encrypted reasoning and phases go back unchanged. */
type Opaque = { output?: ResponseOutputItem[] };

/** Whether a server's error says that this request must go to `/responses`. */
export function asksForResponses(error: unknown): boolean {
  const { status, message } = error as { status?: number; message?: string };
  return (status === 400 || status === 404) && /\bv1\/responses\b/.test(message ?? '');
}

/** Whether this model has already answered through `/responses` in the conversation. */
export function usedResponses({ messages }: ModelRequest, modelId: string): boolean {
  return messages.some((message) => message.role === 'assistant' && outputOf(message, modelId) !== undefined);
}

export function toFunction({ name, description, parameters }: ModelRequest['tools'][number]): FunctionTool {
  // A strict function may have no optional parameter.
  return { type: 'function', name, description, parameters, strict: false };
}

export function toInput({ messages }: ModelRequest, modelId: string): ResponseInputItem[] {
  return messages.flatMap((message): ResponseInputItem[] => {
    if (message.role === 'assistant') return toItems(message, modelId);
    return [message.role === 'user' ? { role: 'user', content: message.content } : toResult(message)];
  });
}

function outputOf({ opaque }: AssistantMessage, modelId: string): Opaque['output'] {
  return opaque?.model === modelId ? (opaque.data as Opaque).output : undefined;
}

function toItems(message: AssistantMessage, modelId: string): ResponseInputItem[] {
  const { content, calls } = message;
  const output = outputOf(message, modelId);
  const original = output && toMessage(output);
  // A reply that was repaired or shortened since is no longer the one that its reasoning belongs to.
  if (original?.content === content && JSON.stringify(original.calls) === JSON.stringify(calls)) {
    return output as ResponseInputItem[];
  }
  return [
    ...(content ? [{ role: 'assistant' as const, content }] : []),
    ...calls.map(({ id, ...call }) => ({ type: 'function_call' as const, call_id: id, ...call })),
  ];
}

function toResult({ callId, content, images = [] }: ToolMessage): ResponseInputItem {
  const pictures = images.map(({ mediaType, base64 }) => ({
    type: 'input_image' as const,
    image_url: `data:${mediaType};base64,${base64}`,
  }));
  const output = pictures.length > 0 ? [{ type: 'input_text' as const, text: content }, ...pictures] : content;
  return { type: 'function_call_output', call_id: callId, output };
}

/** Deltas are only shown. The event that ends a reply holds all of it. */
export function collectResponse(modelId: string, say: Say): Collector<ResponseStreamEvent> {
  let received: Received | undefined;
  return {
    take(event) {
      if (event.type === 'response.output_text.delta' || event.type === 'response.refusal.delta') {
        say('text', event.delta);
      } else if (event.type === 'response.reasoning_summary_text.delta') say('reasoning', event.delta);
      else if (event.type === 'response.completed' || event.type === 'response.incomplete') {
        received = toReceived(event.response, modelId);
      } else if (event.type === 'error' || event.type === 'response.failed') {
        const error = event.type === 'error' ? event : (event.response.error ?? { message: 'it gave no reason' });
        // In the shape of the SDK's own errors, which it does not raise for these events.
        throw Object.assign(new Error(error.message), { error });
      }
    },
    result: () => received,
  };
}

function toReceived({ output, usage, incomplete_details: cut }: Response, modelId: string): Received {
  if (cut?.reason === 'content_filter') {
    throw new PlankError('failed', "The provider's content filter stopped the reply.");
  }
  return {
    message: { ...toMessage(output), ...(!cut && { opaque: { model: modelId, data: { output } as unknown as Json } }) },
    finish: cut ? 'length' : 'end',
    usage: usage && {
      input: usage.input_tokens,
      cached: usage.input_tokens_details?.cached_tokens ?? 0,
      output: usage.output_tokens,
    },
  };
}

function toMessage(output: readonly ResponseOutputItem[]): AssistantMessage {
  const parts = output.flatMap((item) => (item.type === 'message' ? item.content : []));
  return {
    role: 'assistant',
    content: parts.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join(''),
    calls: output.flatMap((item) =>
      item.type === 'function_call' ? [{ id: item.call_id, name: item.name, arguments: item.arguments }] : [],
    ),
  };
}
