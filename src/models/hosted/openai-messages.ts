/// <reference lib="es2024.string" />
import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import { sha256 } from '../../config/paths.ts';
import type { AssistantMessage, Image, ModelOptions, ModelRequest, ToolSpec, UserMessage } from '../types.ts';
import { effortFor, type Fields, type Quirks } from './providers.ts';

const MAX_STOPS = 4;

/** What a server added to its reply, and wants back. */
export type Opaque = {
  /** The field that the message's reasoning came in. */
  reasoningField?: string;
  message?: Fields;
  calls?: Fields[];
};

/** A request for chat completions. */
export function chatBody(request: ModelRequest, { model, seed, think }: ModelOptions, quirks: Quirks): object {
  const { tools, maxOutput, temperature, stop } = request;
  const effort = effortOf(think, quirks);
  return {
    model,
    messages: toMessages(request, quirks),
    tools: tools.length > 0 ? tools.map(toTool) : undefined,
    stream: true,
    stream_options: { include_usage: true },
    [quirks.capField]: maxOutput,
    temperature,
    seed: quirks.takesSeed ? seed : undefined,
    stop: stop?.length ? stop.slice(0, MAX_STOPS) : undefined,
    ...(effort === 'disabled' ? { thinking: { type: effort } } : { reasoning_effort: effort }),
    ...extraFields(request, quirks),
  };
}

export function effortOf(think: ModelOptions['think'], quirks: Quirks): string | undefined {
  const effort = effortFor(think, quirks);
  return effort === 'off' ? quirks.thinkOff : effort;
}

/** What both of OpenAI's formats add. The cache's key comes from a request's start, which later steps and forks share. */
export function extraFields({ system, messages, search }: ModelRequest, quirks: Quirks): Fields {
  return {
    ...(quirks.takesCacheKey && { prompt_cache_key: sha256(system + messages[0]?.content).slice(0, 32) }),
    ...quirks.requestFields,
    ...(search && quirks.search?.fields),
  };
}

/** The conversation as chat messages. Neighbours on the user's side are joined, since many chat templates demand it. */
function toMessages({ system, messages }: ModelRequest, quirks: Quirks): ChatCompletionMessageParam[] {
  const sent: ChatCompletionMessageParam[] = system ? [{ role: 'system', content: system.toWellFormed() }] : [];
  let images: Image[] = [];
  for (const [at, message] of messages.entries()) {
    if (message.role === 'assistant') sent.push(toAssistant(message, quirks));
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

function toTool({ name, description, parameters }: ToolSpec): object {
  return { type: 'function', function: { name, description, parameters } };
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

function toAssistant(message: AssistantMessage, quirks: Quirks): ChatCompletionAssistantMessageParam {
  const opaque = (message.opaque?.data ?? {}) as Opaque;
  const calls = message.calls.map((call, at) => ({
    ...(at === 0 && quirks.unsignedCallFields),
    ...opaque.calls?.[at],
    id: call.id,
    type: 'function' as const,
    function: { name: call.name, arguments: call.arguments },
  }));
  return {
    ...quirks.replyFields,
    ...opaque.message,
    ...(opaque.reasoningField && { [opaque.reasoningField]: message.reasoning?.toWellFormed() ?? '' }),
    role: 'assistant',
    content: message.content || null,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}
