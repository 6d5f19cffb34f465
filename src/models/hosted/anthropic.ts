import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import type { Stream } from '@anthropic-ai/sdk/core/streaming';
import type { MessageCreateParamsStreaming, RawMessageStreamEvent } from '@anthropic-ai/sdk/resources/messages';
import type { ModelInfo } from '@anthropic-ai/sdk/resources/models';
import { withEnvironment } from '../../config/environment.ts';
import type { User } from '../../config/user.ts';
import { fetchForSdk } from '../../http/request.ts';
import type { Model, ModelOptions } from '../types.ts';
import { toPrompt } from './anthropic-messages.ts';
import { collectEvents } from './anthropic-reply.ts';
import { NO_TIMEOUT, type Wire } from './attempt.ts';
import { customHeaders, type Endpoint, endpointOf, missingModel } from './endpoint.ts';
import { statusError } from './failure.ts';
import { hostedModel, PROBE_TIMEOUT_MS } from './model.ts';
import { type Quirks, quirksOf } from './providers.ts';

const BUDGETS = { least: 1024, low: 2048, high: 12_000 };

/** Anthropic's own service has dropped `temperature`. Other servers that speak its format take it. */
type Body = MessageCreateParamsStreaming & { temperature?: number };

/** A model behind Anthropic's messages, or any server that speaks them. */
export async function openAnthropic(options: ModelOptions, user: User): Promise<Model> {
  const endpoint = endpointOf(options);
  const name = options.model;
  if (!name) throw missingModel(endpoint);
  const client = connect(endpoint);
  const info = await describe(client, name);
  const id = `${endpoint.provider}/${name}`;

  const wire: Wire<RawMessageStreamEvent> = {
    endpoint,
    write(request, quirks) {
      const cap = request.maxOutput ?? 1;
      const stops = request.stop?.filter((stop) => stop.trim() !== '');
      const body: Body = {
        model: name,
        max_tokens: cap,
        stream: true,
        ...toPrompt(request),
        ...thinking(options.think, quirks, cap),
        stop_sequences: stops?.length ? stops : undefined,
        temperature: request.temperature,
      };
      return { path: '/v1/messages', body, collect: (say) => collectEvents(id, say) };
    },
    send: ({ path, body }, signal, onBytes) =>
      client
        .post<Stream<RawMessageStreamEvent>>(path, { signal, fetchOptions: { onBytes } as object, body, stream: true })
        .withResponse(),
  };
  const told = { window: Number(info?.max_input_tokens), maxOutput: Number(info?.max_tokens) };
  return hostedModel(wire, { name, told, quirks: corrected(quirksOf(endpoint.row, name), info) }, options, user);
}

/** What the server says of the kinds of thinking that a model accepts goes before the table. */
function corrected(quirks: Quirks, info: ModelInfo | undefined): Quirks {
  const { adaptive, disabled, between_tools: between } = info?.capabilities?.thinking?.types ?? {};
  const isAdaptive = adaptive?.supported ?? quirks.thinking !== 'budget';
  const leastOfTheRest = between?.supported ? 'between_tools' : 'low';
  return {
    ...quirks,
    ...(disabled && { thinkOff: disabled.supported ? 'disabled' : leastOfTheRest }),
    ...(isAdaptive !== (quirks.thinking !== 'budget') && { thinking: isAdaptive ? 'adaptive' : 'budget' }),
    ...(disabled?.supported === false && { thinking: 'unasked' }),
  };
}

/** The client without its resource classes, which are most of the SDK. */
class Client extends BaseAnthropic {
  protected override makeStatusError = statusError as unknown as BaseAnthropic['makeStatusError'];

  /** A key comes from the flag or its variable, never from another program's profile on disk. */
  protected override _shouldResolveDefaultCredentials(): boolean {
    return false;
  }
}

function connect(endpoint: Endpoint): Client {
  const { url, key, official } = endpoint;
  const custom = (): Record<string, string> => customHeaders('ANTHROPIC_CUSTOM_HEADERS');
  return new Client({
    baseURL: url.replace(/\/v1$/, ''),
    apiKey: key ?? null,
    authToken: null,
    defaultHeaders: {
      // The SDK reads these from the process, whatever environment the library was given.
      ...Object.fromEntries(Object.keys(withEnvironment(process.env, custom)).map((name) => [name, null])),
      ...custom(),
      // It sends a bearer token, and many other servers look only at `x-api-key`.
      ...(key ? !official && { 'x-api-key': key } : { authorization: null }),
    },
    fetch: (url, init) => fetchForSdk(url, { ...init, redirect: 'manual' }),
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

/**
 * Newer models take an effort, and put their text between calls into thinking, which is empty unless a `display` is asked
 * for. Older ones take a budget, which must leave room for the answer.
 */
function thinking(think: ModelOptions['think'], quirks: Quirks, cap: number): Partial<Body> {
  const { thinkOff, takesEffort } = quirks;
  const shown = { type: 'adaptive', display: 'summarized' } as const;
  if (!takesEffort) return {};
  if (think === undefined) return quirks.thinking === 'unasked' ? { thinking: shown } : {};
  if (think === 'off' && (thinkOff === 'disabled' || thinkOff === 'between_tools'))
    return { thinking: { type: thinkOff } };
  const effort = think === 'off' ? 'low' : think;
  if (quirks.thinking !== 'budget') return { thinking: shown, output_config: { effort } };
  const budget = Math.min(BUDGETS[effort], Math.floor(cap * 0.75));
  return budget < BUDGETS.least ? {} : { thinking: { type: 'enabled', budget_tokens: budget } };
}
