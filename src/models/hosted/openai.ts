/// <reference lib="es2024.string" />
import { OpenAI } from 'openai/client';
import type { ChatCompletionChunk, ChatCompletionCreateParamsStreaming } from 'openai/resources/chat/completions';
import type { ResponseCreateParamsStreaming, ResponseStreamEvent } from 'openai/resources/responses/responses';
import type { User } from '../../config/user.ts';
import { profileFor } from '../profiles.ts';
import type { Model, ModelOptions, ModelRequest } from '../types.ts';
import { type Collector, NO_TIMEOUT } from './attempt.ts';
import { type Endpoint, endpointOf, missingModel } from './endpoint.ts';
import { hostedModel, limitsFor, PROBE_TIMEOUT_MS } from './model.ts';
import { toMessages } from './openai-messages.ts';
import { collectChunks } from './openai-reply.ts';
import { asksForResponses, collectResponse, toFunction, toInput, usedResponses } from './openai-responses.ts';
import { fetchFor } from './transport.ts';

const MAX_STOPS = 4;

type Event = ChatCompletionChunk | ResponseStreamEvent;

/** An entry of `/models`, with the fields in which vLLM, OpenRouter, Groq and llama.cpp give the window. */
interface Listed {
  id: string;
  max_model_len?: number;
  context_length?: number;
  context_window?: number;
  meta?: { n_ctx?: number };
}

/**
 * A model behind OpenAI's chat completions, or any server that speaks them. OpenAI's newer models take tools only at
 * `/responses`, and their refusal says so: the request then goes there, as does the rest of the conversation.
 */
export async function openOpenAi(options: ModelOptions, _user: User): Promise<Model> {
  const endpoint = endpointOf('openai', options);
  const client = connect(endpoint);
  const offered = endpoint.official || (options.model && options.ctx) ? [] : await listModels(client);
  const only = offered.length === 1 ? offered[0] : undefined;
  const name = options.model ?? only?.id;
  if (!name) throw missingModel(endpoint, offered);

  const listed = offered.find(({ id }) => id === name) ?? only;
  const window = Number(
    listed?.max_model_len ?? listed?.context_length ?? listed?.context_window ?? listed?.meta?.n_ctx,
  );
  const limits = limitsFor(name, options, { window });
  const id = `openai/${name}`;
  // A cap that is above a model's own is refused, so none is sent on a guess.
  const usualCap = options.maxOutput ?? (profileFor(name) && limits.maxOutput);

  const capFor = ({ maxOutput }: ModelRequest): number | undefined =>
    maxOutput ? Math.min(maxOutput, limits.maxOutput) : usualCap;
  const effort = options.think === 'off' ? 'none' : options.think;

  const body = (request: ModelRequest): ChatCompletionCreateParamsStreaming => ({
    model: name,
    messages: toMessages(request, id),
    tools: request.tools.length > 0 ? request.tools.map(toTool) : undefined,
    stream: true,
    stream_options: { include_usage: true },
    [endpoint.official ? 'max_completion_tokens' : 'max_tokens']: capFor(request),
    temperature: request.temperature ?? options.temperature,
    seed: options.seed,
    stop: request.stop?.length ? request.stop.slice(0, MAX_STOPS) : undefined,
    reasoning_effort: effort,
  });

  const responsesBody = (request: ModelRequest): ResponseCreateParamsStreaming => ({
    model: name,
    instructions: request.system.toWellFormed() || undefined,
    input: toInput(request, id),
    tools: request.tools.map(toFunction),
    stream: true,
    store: false,
    include: ['reasoning.encrypted_content'],
    max_output_tokens: capFor(request),
    temperature: request.temperature ?? options.temperature,
    reasoning: effort && { effort },
  });
  let needsResponses = false;

  return hostedModel<Event>(name, limits, options, {
    endpoint,
    async send(request, call) {
      needsResponses ||= usedResponses(request, id);
      if (!needsResponses) {
        try {
          return await client.chat.completions.create(body(request), call).withResponse();
        } catch (error) {
          if (!asksForResponses(error)) throw error;
          needsResponses = true;
        }
      }
      return client.responses.create(responsesBody(request), call).withResponse();
    },
    collect(say) {
      const [chunks, response] = [collectChunks(id, say), collectResponse(id, say)];
      const inUse = (): Collector<Event> => (needsResponses ? response : chunks);
      return { take: (event) => inUse().take(event), result: () => inUse().result() };
    },
  });
}

function connect(endpoint: Endpoint): OpenAI {
  return new OpenAI({
    baseURL: endpoint.url,
    // The SDK insists on a key, and sends none if the header is null.
    apiKey: endpoint.key ?? 'none',
    defaultHeaders: endpoint.key ? {} : { authorization: null },
    adminAPIKey: null,
    ...(!endpoint.official && { organization: null, project: null }),
    fetch: fetchFor(endpoint),
    maxRetries: 0,
    timeout: NO_TIMEOUT,
    logLevel: 'off',
  });
}

/** Empty if the server does not say. If it is down, the request for a reply reports that. */
async function listModels(client: OpenAI): Promise<Listed[]> {
  try {
    const { data } = await client.get<{ data: Listed[] }>('/models', { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    return data.filter(({ id }) => typeof id === 'string');
  } catch {
    return [];
  }
}

function toTool({ name, description, parameters }: ModelRequest['tools'][number]): OpenAI.ChatCompletionTool {
  return { type: 'function', function: { name, description, parameters } };
}
