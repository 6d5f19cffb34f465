import { BaseAnthropic, type ClientOptions } from '@anthropic-ai/sdk/client';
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
import { effortFor, type Quirks, quirksOf } from './providers.ts';

const BUDGETS = { least: 1024, low: 2048, medium: 12_000, high: 32_000, xhigh: 48_000, max: 64_000 };
const BETAS = {
  /** Without this, a model with a budget thinks only before its first call. A cloud may refuse it. */
  thinksBetweenCalls: 'interleaved-thinking-2025-05-14',
  streamsArguments: 'fine-grained-tool-streaming-2025-05-14',
};

/** Anthropic's own service has dropped `temperature`. Other servers that speak its format take it. */
type Body = MessageCreateParamsStreaming & { temperature?: number };

/** A model behind Anthropic's messages, or any server that speaks them. */
export async function openAnthropic(options: ModelOptions, user: User): Promise<Model> {
  const endpoint = endpointOf(options);
  const name = options.model;
  if (!name) throw missingModel(endpoint);
  const client = await connect(endpoint);
  const info = endpoint.region ? undefined : await describe(client, name);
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
        ...toPrompt(request, quirks),
        ...(request.search && quirks.search?.fields),
        ...thinking(options.think, quirks, cap),
        stop_sequences: stops?.length ? stops : undefined,
        temperature: request.temperature,
      };
      const betas = [
        body.thinking?.type === 'enabled' && endpoint.official && !endpoint.region && BETAS.thinksBetweenCalls,
        quirks.streamsArguments === 'by-beta' && BETAS.streamsArguments,
      ].filter(Boolean);
      const own = customHeaders('ANTHROPIC_CUSTOM_HEADERS')['anthropic-beta'] ?? [];
      const headers = betas.length > 0 ? { 'anthropic-beta': [own, betas].flat().join() } : undefined;
      return { path: '/v1/messages', body, headers, collect: (say) => collectEvents(id, say) };
    },
    send: ({ path, body, headers }, signal, onBytes) =>
      client
        .post<Stream<RawMessageStreamEvent>>(path, {
          signal,
          fetchOptions: { onBytes } as object,
          body,
          headers,
          stream: true,
        })
        .withResponse(),
  };
  const told = { window: Number(info?.max_input_tokens), maxOutput: Number(info?.max_tokens) };
  return hostedModel(wire, { name, told, quirks: corrected(quirksOf(endpoint.row, name), info) }, options, user);
}

/** What the server says of the kinds of thinking that a model accepts goes before the table. */
function corrected(quirks: Quirks, info: ModelInfo | undefined): Quirks {
  const { adaptive, disabled, between_tools: between } = info?.capabilities?.thinking?.types ?? {};
  const { effort } = info?.capabilities ?? {};
  const efforts = quirks.efforts.filter((level) => effort?.[level]?.supported !== false);
  const isAdaptive = adaptive?.supported ?? quirks.thinking !== 'budget';
  const leastOfTheRest = between?.supported ? 'between_tools' : 'low';
  return {
    ...quirks,
    ...(isAdaptive && efforts.length > 0 && { efforts }),
    ...(disabled && { thinkOff: disabled.supported ? 'disabled' : leastOfTheRest }),
    ...(isAdaptive !== (quirks.thinking !== 'budget') && { thinking: isAdaptive ? 'adaptive' : 'budget' }),
    ...(disabled?.supported === false && { thinking: 'unasked' }),
  };
}

/** The client without its resource classes, which are most of the SDK. */
class Client extends BaseAnthropic {
  /** A key comes from the flag or its variable, never from another program's profile on disk. */
  protected override _shouldResolveDefaultCredentials(): boolean {
    return false;
  }
}

async function connect(endpoint: Endpoint): Promise<BaseAnthropic> {
  const { url, key, official, provider, region } = endpoint;
  const custom = (): Record<string, string> => customHeaders('ANTHROPIC_CUSTOM_HEADERS');
  const common = {
    defaultHeaders: {
      // The SDK reads these from the process, whatever environment the library was given.
      ...Object.fromEntries(Object.keys(withEnvironment(process.env, custom)).map((name) => [name, null])),
      ...custom(),
      // It sends a bearer token, and many other servers look only at `x-api-key`.
      ...(!region && (key ? !official && { 'x-api-key': key } : { authorization: null })),
    },
    fetch: (url, init) => fetchForSdk(url, { ...init, redirect: 'manual' }),
    maxRetries: 0,
    timeout: NO_TIMEOUT,
    streamIdleTimeout: null,
    openTelemetry: false,
    logLevel: 'off',
  } satisfies ClientOptions;
  const open = async (): Promise<BaseAnthropic> => {
    if (provider === 'bedrock') return (await import('./bedrock.ts')).bedrockClient(endpoint, common);
    if (provider === 'vertex') return (await import('./vertex.ts')).vertexClient(endpoint, common);
    return new Client({ ...common, baseURL: url.replace(/\/v1$/, ''), apiKey: key ?? null, authToken: null });
  };
  return Object.assign(await open(), { makeStatusError: statusError });
}

/** `undefined` if the server does not say. If it is down, the request for a reply reports that. */
function describe(client: BaseAnthropic, name: string): Promise<ModelInfo | undefined> {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  return client.get<ModelInfo>(`/v1/models/${encodeURIComponent(name)}`, { signal }).catch(() => undefined);
}

/**
 * Newer models take an effort, and put their text between calls into thinking, which is empty unless a `display` is asked
 * for. Older ones take a budget, which must leave room for the answer.
 */
function thinking(chosen: ModelOptions['think'], quirks: Quirks, cap: number): Partial<Body> {
  const { thinkOff, takesEffort } = quirks;
  const think = effortFor(chosen, quirks);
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
