/// <reference lib="es2024.string" />
import type { ChatCompletionChunk } from 'openai/resources/chat/completions';
import type { ResponseStreamEvent } from 'openai/resources/responses/responses';
import type { User } from '../../config/user.ts';
import type { Model, ModelOptions } from '../types.ts';
import type { Wire } from './attempt.ts';
import { type Endpoint, endpointOf, missingModel } from './endpoint.ts';
import { hostedModel, PROBE_TIMEOUT_MS } from './model.ts';
import { askJson, askStream } from './openai-client.ts';
import { chatBody } from './openai-messages.ts';
import { collectChunks } from './openai-reply.ts';
import { collectResponse, responsesBody, usedResponses } from './openai-responses.ts';
import { listingOf } from './prices.ts';
import { quirksOf } from './providers.ts';

type Event = ChatCompletionChunk | ResponseStreamEvent;

/** An entry of `/models`, with the fields in which vLLM, OpenRouter, Groq and llama.cpp give the window. */
interface Offered {
  id: string;
  max_model_len?: number;
  context_length?: number;
  context_window?: number;
  meta?: { n_ctx?: number };
}

/** A model behind OpenAI's chat completions or its Responses API, at any provider that speaks them. */
export async function openOpenAi(options: ModelOptions, user: User): Promise<Model> {
  const endpoint = endpointOf(options);
  const { name, window } = await describe(endpoint, options, user);
  const id = `${endpoint.provider}/${name}`;
  const quirks = { ...quirksOf(endpoint.row, name), ...(options.api && { api: options.api }) };

  const wire: Wire<Event> = {
    endpoint,
    write(request, by) {
      const required = (request.search && by.search?.api) || options.api;
      const takesResponses = required ? required === 'responses' : by.api === 'responses' || usedResponses(request);
      const body = (takesResponses ? responsesBody : chatBody)(request, { ...options, model: name }, by);
      return takesResponses
        ? { path: '/responses', body, collect: (say) => collectResponse(id, say) }
        : { path: '/chat/completions', body, collect: (say) => collectChunks(id, say) };
    },
    send: ({ path, body }, signal, onBytes) => askStream(endpoint, endpoint.url + path, { body, signal, onBytes }),
  };
  return hostedModel(wire, { name, told: { window }, quirks }, options, user);
}

/** The model's name and window, as far as they must come from the server. If it is down, the first request says so. */
async function describe(
  endpoint: Endpoint,
  { model, ctx, stallSecs }: ModelOptions,
  user: User,
): Promise<{ name: string; window?: number }> {
  const { windows } = endpoint.row;
  if (model && (ctx || (windows === 'price-list' && listingOf(endpoint, model).window))) return { name: model };
  const offered = await askJson<{ data: Offered[] }>(endpoint, `${endpoint.url}/models`, {
    signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
  })
    .then(({ data }) => data.filter(({ id }) => typeof id === 'string'))
    .catch((): Offered[] => []);
  const only = offered.length === 1 ? offered[0] : undefined;
  const name = model ?? only?.id;
  if (!name) throw missingModel(endpoint, offered);
  if (windows === 'ollama') {
    const { ollamaWindow } = await import('./ollama.ts');
    return { name, window: await ollamaWindow(endpoint, name, stallSecs, user) };
  }
  const entry = offered.find(({ id }) => id === name) ?? only;
  return {
    name,
    window: Number(entry?.max_model_len ?? entry?.context_length ?? entry?.context_window ?? entry?.meta?.n_ctx),
  };
}
