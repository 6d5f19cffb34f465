/// <reference lib="es2024.string" />
import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import type { AssistantMessage, Image, Json, ModelRequest, UserMessage } from '../types.ts';

export type Fields = { [key: string]: Json };

/** What a server added to its reply, and wants back. */
export type Opaque = {
  /** The field that the message's reasoning came in. */
  reasoningField?: string;
  message?: Fields;
  calls?: Fields[];
};

/** The conversation as chat messages. Neighbours on the user's side are joined, since many chat templates demand it. */
export function toMessages({ system, messages }: ModelRequest, modelId: string): ChatCompletionMessageParam[] {
  const sent: ChatCompletionMessageParam[] = system ? [{ role: 'system', content: system.toWellFormed() }] : [];
  let images: Image[] = [];
  for (const [at, message] of messages.entries()) {
    if (message.role === 'assistant') sent.push(toAssistant(message, modelId));
    else if (message.role === 'user') addUser(sent, message);
    else {
      sent.push({ role: 'tool', tool_call_id: message.callId, content: message.content });
      images.push(...(message.images ?? []));
      if (images.length === 0 || messages[at + 1]?.role === 'tool') continue;
      // A tool message holds only text, so its images follow the last result.
      sent.push({ role: 'user', content: images.map(toImage) });
      images = [];
    }
  }
  return sent;
}

function addUser(sent: ChatCompletionMessageParam[], { content: text, images = [] }: UserMessage): void {
  const last = sent.at(-1);
  const parts: ChatCompletionContentPart[] = [{ type: 'text', text }, ...images.map(toImage)];
  if (last?.role !== 'user') sent.push({ role: 'user', content: images.length > 0 ? parts : text });
  else if (typeof last.content !== 'string') last.content.push(...parts);
  else if (images.length > 0) last.content = [{ type: 'text', text: last.content }, ...parts];
  else last.content += `\n\n${text}`;
}

function toImage({ mediaType, base64 }: Image): ChatCompletionContentPart {
  return { type: 'image_url', image_url: { url: `data:${mediaType};base64,${base64}` } };
}

function toAssistant(message: AssistantMessage, modelId: string): ChatCompletionAssistantMessageParam {
  const opaque = (message.opaque?.model === modelId ? message.opaque.data : {}) as Opaque;
  const calls = message.calls.map((call, at) => ({
    ...opaque.calls?.[at],
    id: call.id,
    type: 'function' as const,
    function: { name: call.name, arguments: call.arguments },
  }));
  return {
    ...opaque.message,
    ...(opaque.reasoningField && { [opaque.reasoningField]: message.reasoning?.toWellFormed() ?? '' }),
    role: 'assistant',
    content: message.content || null,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}
