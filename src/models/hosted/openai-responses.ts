/// <reference lib="es2024.string" />
import type {
  Response,
  ResponseInputContent,
  ResponseInputItem,
  ResponseOutputItem,
  ResponseStreamEvent,
  Tool,
} from 'openai/resources/responses/responses';
import { PlankError, parseJson } from '../../errors.ts';
import type {
  AssistantMessage,
  Json,
  Message,
  ModelOptions,
  ModelRequest,
  ToolCall,
  ToolMessage,
  ToolSpec,
  UserMessage,
} from '../types.ts';
import { type Collector, listSources, type Received, type Say } from './attempt.ts';
import { effortOf, extraFields } from './openai-messages.ts';
import type { Quirks } from './providers.ts';

const LEAST_OUTPUT = 16;

/** A reply's items as they came, so that encrypted reasoning and phases go back unchanged. */
type Opaque = { output?: ResponseOutputItem[] };

/** Whether this model has already answered through `/responses` in the conversation. */
export function usedResponses({ messages }: ModelRequest): boolean {
  return messages.some((message) => message.role === 'assistant' && outputOf(message) !== undefined);
}

/** A request for the Responses API, of which the service stores nothing. */
export function responsesBody(request: ModelRequest, { model, think }: ModelOptions, quirks: Quirks): object {
  const { system, messages, tools, maxOutput, temperature } = request;
  const level = effortOf(think, quirks);
  const effort = level === 'disabled' ? 'none' : level;
  const summary = quirks.summarizes && effort !== 'none' ? 'auto' : undefined;
  const freeform = new Set(tools.flatMap((tool) => (tool.freeform && quirks.takesFreeform ? tool.name : [])));
  return {
    model,
    instructions: system.toWellFormed() || undefined,
    input: toInput(messages, freeform),
    tools: tools.map((tool) => toTool(tool, freeform)),
    stream: true,
    store: false,
    include: quirks.takesEffort ? ['reasoning.encrypted_content'] : undefined,
    max_output_tokens: maxOutput && Math.max(LEAST_OUTPUT, maxOutput),
    temperature,
    reasoning: effort && { effort, summary },
    ...extraFields(request, quirks),
  };
}

function toTool({ name, description, parameters }: ToolSpec, freeform: ReadonlySet<string>): Tool {
  if (freeform.has(name)) return { type: 'custom', name, description };
  // A strict function may have no optional parameter.
  return { type: 'function', name, description, parameters, strict: false };
}

function toInput(messages: readonly Message[], freeform: ReadonlySet<string>): ResponseInputItem[] {
  const customCalls = new Set<string>();
  return messages.flatMap((message): ResponseInputItem[] => {
    if (message.role === 'user') return [{ role: 'user', content: toContent(message) }];
    if (message.role === 'tool') {
      const type = customCalls.has(message.callId) ? 'custom_tool_call_output' : 'function_call_output';
      return [{ type, call_id: message.callId, output: toContent(message) }];
    }
    const items = toItems(message, freeform);
    for (const item of items) if (item.type === 'custom_tool_call') customCalls.add(item.call_id);
    return items;
  });
}

function outputOf({ opaque }: AssistantMessage): Opaque['output'] {
  return (opaque?.data as Opaque | undefined)?.output;
}

function toItems(message: AssistantMessage, freeform: ReadonlySet<string>): ResponseInputItem[] {
  const { content, calls } = message;
  const output = outputOf(message);
  const original = output && toMessage(output);
  // A reply that was repaired or shortened since is no longer the one that its reasoning belongs to.
  if (original?.content === content && JSON.stringify(original.calls) === JSON.stringify(calls)) {
    return output as ResponseInputItem[];
  }
  return [
    ...(content ? [{ role: 'assistant' as const, content }] : []),
    ...calls.map((call) => toCallItem(call, freeform)),
  ];
}

function toCallItem({ id, ...call }: ToolCall, freeform: ReadonlySet<string>): ResponseInputItem {
  if (!freeform.has(call.name)) return { type: 'function_call', call_id: id, ...call };
  const input = String(parseJson<{ input?: unknown }>(call.arguments)?.input ?? '');
  return { type: 'custom_tool_call', call_id: id, name: call.name, input };
}

function toContent({ content, images = [] }: UserMessage | ToolMessage): string | ResponseInputContent[] {
  const pictures = images.map(
    ({ mediaType, base64 }): ResponseInputContent => ({
      type: 'input_image',
      detail: 'auto',
      image_url: `data:${mediaType};base64,${base64}`,
    }),
  );
  return pictures.length > 0 ? [{ type: 'input_text', text: content }, ...pictures] : content;
}

/** Deltas are only shown. The event that ends a reply holds all of it. */
export function collectResponse(modelId: string, say: Say): Collector<ResponseStreamEvent> {
  let received: Received | undefined;
  return {
    take(event) {
      if (event.type === 'response.output_text.delta' || event.type === 'response.refusal.delta') {
        say('text', event.delta);
      } else if (event.type === 'response.reasoning_summary_text.delta') say('reasoning', event.delta);
      else if (event.type === 'response.reasoning_summary_part.added' && event.summary_index > 0)
        say('reasoning', '\n\n');
      else if (event.type === 'response.output_item.added') {
        for (const { name } of callsIn(event.item)) say('calling', name);
      } else if (event.type === 'response.completed' || event.type === 'response.incomplete') {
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
      written: usage.input_tokens_details?.cache_write_tokens ?? 0,
      output: usage.output_tokens,
      searches: output.filter(({ type }) => type === 'web_search_call').length,
      cost: (usage as { cost?: number }).cost,
    },
  };
}

function toMessage(output: readonly ResponseOutputItem[]): AssistantMessage {
  const parts = output.flatMap((item) => (item.type === 'message' ? item.content : []));
  const notes = parts.flatMap((part) => (part.type === 'output_text' && part.annotations) || []);
  const sources = listSources(notes.filter((note) => note.type === 'url_citation'));
  const summaries = output.flatMap((item) => (item.type === 'reasoning' && item.summary) || []);
  return {
    role: 'assistant',
    content: parts.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('') + sources,
    calls: output.flatMap(callsIn),
    ...(summaries.length > 0 && { reasoning: summaries.map(({ text }) => text).join('\n\n') }),
  };
}

function callsIn(item: ResponseOutputItem): ToolCall[] {
  if (item.type === 'function_call') return [{ id: item.call_id, name: item.name, arguments: item.arguments }];
  if (item.type !== 'custom_tool_call') return [];
  return [{ id: item.call_id, name: item.name, arguments: JSON.stringify({ input: item.input }) }];
}
