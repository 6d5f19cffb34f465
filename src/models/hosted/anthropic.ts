import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type { Stream } from '@anthropic-ai/sdk/core/streaming';
import type { MessageCreateParamsStreaming, RawMessageStreamEvent } from '@anthropic-ai/sdk/resources/messages';
import type { ModelInfo } from '@anthropic-ai/sdk/resources/models';
import type { User } from '../../config/user.ts';
import type { Model, ModelOptions, ModelRequest } from '../types.ts';
import { toPrompt } from './anthropic-messages.ts';
import { collectEvents } from './anthropic-reply.ts';
import { NO_TIMEOUT } from './attempt.ts';
import { type Endpoint, endpointOf, missingModel } from './endpoint.ts';
import { hostedModel, limitsFor, PROBE_TIMEOUT_MS } from './model.ts';
import { fetchFor } from './transport.ts';

const BUDGETS = { least: 1024, low: 2048, high: 12_000 };

/** Anthropic's own service has dropped `temperature`. Other servers that speak its format take it. */
type Body = MessageCreateParamsStreaming & { temperature?: number };

/** The kinds of thinking that a model accepts. It answers any other with 400. */
type Takes = Record<'adaptive' | 'disabled' | 'betweenTools', boolean>;

/** A model behind Anthropic's messages, or any server that speaks them. */
export async function openAnthropic(options: ModelOptions, user: User): Promise<Model> {
  const endpoint = endpointOf('anthropic', options);
  const name = options.model;
  if (!name) throw missingModel(endpoint);
  if (options.seed !== undefined) user.notice('The anthropic provider takes no seed, so --seed has no effect.');
  if (options.temperature !== undefined && endpoint.official) {
    user.notice('Anthropic takes no temperature, so --temp has no effect.');
  }

  const client = connect(endpoint);
  const info = await describe(client, name);
  const limits = limitsFor(name, options, {
    window: Number(info?.max_input_tokens),
    maxOutput: Number(info?.max_tokens),
  });
  const types = info?.capabilities?.thinking?.types;
  const takes: Takes = {
    adaptive: types?.adaptive?.supported ?? endpoint.official,
    disabled: types?.disabled?.supported ?? true,
    betweenTools: types?.between_tools?.supported ?? false,
  };
  const think = options.think === 'off' && !takes.disabled && !takes.betweenTools ? 'low' : options.think;
  if (think !== options.think) user.notice(`${name} cannot turn thinking off, so it thinks as with --think low.`);
  const id = `anthropic/${name}`;

  function body(request: ModelRequest): Body {
    const cap = Math.min(request.maxOutput ?? Infinity, limits.maxOutput);
    const stops = request.stop?.filter((stop) => stop.trim() !== '');
    return {
      model: name as string,
      max_tokens: cap,
      stream: true,
      ...toPrompt(request, id),
      ...thinking(think, takes, cap),
      stop_sequences: stops?.length ? stops : undefined,
      temperature: endpoint.official ? undefined : (request.temperature ?? options.temperature),
    };
  }

  return hostedModel<RawMessageStreamEvent>(name, limits, options, {
    endpoint,
    send: (request, call) =>
      client
        .post<Stream<RawMessageStreamEvent>>('/v1/messages', { ...call, body: body(request), stream: true })
        .withResponse(),
    collect: (say) => collectEvents(id, say),
  });
}

/** The client without its resource classes, which are most of the SDK. */
class Client extends BaseAnthropic {
  /** A key comes from the flag or its variable, never from another program's profile on disk. */
  protected override _shouldResolveDefaultCredentials(): boolean {
    return false;
  }
}

function connect(endpoint: Endpoint): Client {
  const { url, key, official } = endpoint;
  return new Client({
    baseURL: url.replace(/\/v1$/, ''),
    apiKey: key ?? null,
    authToken: null,
    // The SDK sends a bearer token, and many other servers look only at `x-api-key`.
    defaultHeaders: key ? { 'x-api-key': official ? undefined : key } : { authorization: null },
    fetch: fetchFor(endpoint),
    maxRetries: 0,
    timeout: NO_TIMEOUT,
    streamIdleTimeout: null,
    openTelemetry: false,
    logLevel: 'off',
  });
}

/** `undefined` if the server does not say. If it is down, the request for a reply reports that. */
function describe(client: Client, name: string): Promise<ModelInfo | undefined> {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  return client.get<ModelInfo>(`/v1/models/${encodeURIComponent(name)}`, { signal }).catch(() => undefined);
}

/** Newer models take an effort. Older ones take a budget, which must leave room for the answer. */
function thinking(think: ModelOptions['think'], takes: Takes, cap: number): Partial<Body> {
  if (think === undefined) return {};
  if (think === 'off') return { thinking: { type: takes.disabled ? 'disabled' : 'between_tools' } };
  if (takes.adaptive)
    return { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort: think } };
  const budget = Math.min(BUDGETS[think], Math.floor(cap * 0.75));
  return budget < BUDGETS.least ? {} : { thinking: { type: 'enabled', budget_tokens: budget } };
}
