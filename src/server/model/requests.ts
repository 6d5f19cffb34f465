import { z } from 'zod';
import { THINK_LEVELS } from '../../config/setting-keys.ts';
import type { EngineRequest } from '../../models/local/engine.ts';
import type { Message } from '../../models/types.ts';
import { HttpError } from '../web/body.ts';

const toolName = z.string().regex(/^[\w.-]{1,128}$/);
const schema = z.record(z.string(), z.json());
const temperature = z.number().min(0).max(2);
const stops = z.array(z.string().max(1024)).max(64);

export const PlankRequest = z.object({
  system: z.string(),
  messages: z.array(
    z.discriminatedUnion('role', [
      z.object({
        role: z.literal('user'),
        kind: z.enum(['prompt', 'notice']).catch('notice'),
        content: z.string(),
      }),
      z.object({
        role: z.literal('assistant'),
        content: z.string(),
        calls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })),
        reasoning: z.string().optional(),
        opaque: z.object({ model: z.string(), data: z.json() }).optional(),
      }),
      z.object({ role: z.literal('tool'), callId: z.string(), name: z.string(), content: z.string() }),
    ]),
  ),
  tools: z.array(z.object({ name: toolName, description: z.string(), parameters: schema })),
  maxOutput: z.int().positive().optional(),
  temperature: temperature.optional(),
  seed: z.int().optional(),
  think: z.enum(THINK_LEVELS).optional(),
  thinkingToolCalls: z.boolean().optional(),
  prefill: z.string().optional(),
  mustCall: z.array(z.string()).optional(),
  choices: z.array(z.string()).optional(),
  plain: z
    .object({
      text: z.string(),
      rateFrom: z.int().nonnegative().optional(),
      endIndent: z.int().min(0).max(1024).optional(),
    })
    .optional(),
  stop: stops.optional(),
  aside: z.boolean().optional(),
});

const content = z.union(
  [
    z.string(),
    z
      .array(z.object({ type: z.literal('text'), text: z.string() }))
      .transform((parts) => parts.map(({ text }) => text).join('\n')),
  ],
  'only text is accepted',
);

const ChatMessage = z.discriminatedUnion('role', [
  z.object({ role: z.enum(['system', 'developer', 'user']), content }),
  z.object({
    role: z.literal('assistant'),
    content: content.nullish(),
    reasoning_content: z.string().nullish(),
    tool_calls: z
      .array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }))
      .nullish(),
  }),
  z.object({ role: z.literal('tool'), tool_call_id: z.string(), content }),
]);

export const ChatRequest = z.object({
  messages: z.array(ChatMessage).min(1),
  tools: z
    .array(
      z.object({
        function: z.object({ name: toolName, description: z.string().nullish(), parameters: schema.nullish() }),
      }),
    )
    .nullish(),
  tool_choice: z
    .union([z.enum(['auto', 'none', 'required']), z.object({ function: z.object({ name: z.string() }) })])
    .nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  response_format: z
    .object({
      type: z.enum(['text', 'json_object', 'json_schema']),
      json_schema: z.object({ schema: schema.optional() }).optional(),
    })
    .nullish(),
  max_tokens: z.int().positive().nullish(),
  max_completion_tokens: z.int().positive().nullish(),
  temperature: temperature.nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  seed: z.int().nullish(),
  stop: z.preprocess((value) => (typeof value === 'string' ? [value] : value), stops.nullish()),
  reasoning_effort: z.string().nullish(),
  n: z.literal(1).nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
});
export type ChatRequest = z.infer<typeof ChatRequest>;

/** OpenAI's efforts are Plank's levels, but for the lowest two. */
const EFFORTS = new Map<unknown, EngineRequest['think']>([
  ['none', 'off'],
  ['minimal', 'low'],
  ...THINK_LEVELS.filter((level) => level !== 'off').map((level) => [level, level] as const),
]);

/** An OpenAI request as the engine takes it, for the model with this id. */
export function fromChatRequest(request: ChatRequest, modelId: string): EngineRequest {
  const { messages, tool_choice: choice, response_format: format } = request;
  const firstTurn = messages.findIndex(({ role }) => role !== 'system' && role !== 'developer');
  const preamble = firstTurn < 0 ? messages : messages.slice(0, firstTurn);
  const named = typeof choice === 'object' ? choice?.function.name : undefined;
  const tools = (choice === 'none' ? [] : (request.tools ?? []))
    .map((tool) => tool.function)
    .filter(({ name }) => named === undefined || name === named);
  const mustCall = choice === 'required' || named !== undefined;
  if (mustCall && tools.length === 0) throw new HttpError(400, 'tool_choice: tools has no such tool.');
  return {
    system: preamble.map((message) => message.content).join('\n\n'),
    messages: messages.slice(preamble.length).map((message) => messageOf(message, modelId)),
    tools: tools.map(({ name, description, parameters }) => ({
      name,
      description: description ?? '',
      parameters: parameters ?? { type: 'object', properties: {} },
    })),
    mustCall: mustCall ? tools.map(({ name }) => name) : undefined,
    oneCall: named !== undefined || request.parallel_tool_calls === false,
    schema:
      !format || format.type === 'text' || mustCall ? undefined : (format.json_schema?.schema ?? { type: 'object' }),
    maxOutput: request.max_completion_tokens ?? request.max_tokens ?? undefined,
    temperature: request.temperature ?? undefined,
    topP: request.top_p ?? undefined,
    seed: request.seed ?? undefined,
    stop: request.stop ?? undefined,
    think: EFFORTS.get(request.reasoning_effort),
  };
}

function messageOf(message: z.infer<typeof ChatMessage>, modelId: string): Message {
  if (message.role === 'tool')
    return { role: 'tool', callId: message.tool_call_id, name: '', content: message.content };
  if (message.role !== 'assistant') return { role: 'user', kind: 'prompt', content: message.content };
  return {
    role: 'assistant',
    content: message.content ?? '',
    calls: (message.tool_calls ?? []).map((call) => ({ id: call.id, ...call.function })),
    reasoning: message.reasoning_content ?? undefined,
    opaque: { model: modelId, data: null },
  };
}
