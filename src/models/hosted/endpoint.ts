import type { ClientOptions } from '@anthropic-ai/sdk/client';
import { environment, isLoopback } from '../../config/environment.ts';
import { either, hint, operation, option, PlankError } from '../../errors.ts';
import type { ModelOptions } from '../types.ts';
import { COMPATIBLE, type HostedProvider, PROVIDERS, type ProviderRow } from './providers.ts';

/** Where requests go, with which key, and by whose rules. */
export interface Endpoint {
  /** The provider as the user named it. */
  provider: HostedProvider;
  /** The provider that the address belongs to, which may be another. */
  row: ProviderRow;
  url: string;
  host: string;
  /** Whether the address is the named provider's own. */
  official: boolean;
  onThisMachine: boolean;
  key: string | undefined;
  keyVariable: string;
  /** A cloud's. */
  region?: string;
}

/** What a cloud's client shares with Anthropic's own. */
export type CloudOptions = Pick<ClientOptions, 'defaultHeaders' | 'fetch' | 'maxRetries' | 'timeout'>;

export function endpointOf(options: ModelOptions): Endpoint {
  const provider = options.provider as HostedProvider;
  const named = PROVIDERS[provider];
  const region = regionOf(named);
  const url = addressOf(provider, options.baseUrl ?? (region && named.regions?.url(region)));
  const { host, hostname } = new URL(url);
  const official = named.hosts.test(host);
  const { keyVariable } = named;
  const key = (options.apiKey ?? environment()[keyVariable])?.trim() || undefined;
  if (official && named.needsKey && !key) {
    throw new PlankError('usage', `The ${provider} provider needs an API key.`, {
      next: either(`Set ${keyVariable}`, hint`pass ${option('api-key')}`),
    });
  }
  if (key && /[^\x20-\x7e]/.test(key)) {
    throw new PlankError('usage', 'The API key holds a line break or a character that is not ASCII.', {
      next: `Copy it again into ${options.apiKey === undefined ? keyVariable : '--api-key'}.`,
    });
  }
  const owner = Object.values(PROVIDERS).find((row) => row.hosts.test(host) && row.quirks.api === named.quirks.api);
  const row = owner ?? COMPATIBLE[provider] ?? named;
  const onThisMachine = isLoopback(hostname) || hostname === '0.0.0.0';
  return { provider, row, url, host, official, onThisMachine, key, keyVariable, region };
}

function regionOf({ regions }: ProviderRow): string | undefined {
  const variable = regions?.variables.find((name) => environment()[name]?.trim());
  const region = variable ? environment()[variable]?.trim() : regions?.usual;
  if (region === undefined || /^[a-z0-9-]+$/.test(region)) return region;
  throw new PlankError('usage', `${variable} holds ${JSON.stringify(region)}, which is not the name of a region.`);
}

function addressOf(provider: HostedProvider, given: string | undefined): string {
  const { url: usual, urlVariable, path = '' } = PROVIDERS[provider];
  const url = (given ?? usual ?? environment()[urlVariable ?? ''])?.trim().replace(/\/+$/, '');
  if (!url) {
    throw new PlankError('usage', `The ${provider} provider needs the address of your resource.`, {
      next: either(`Set ${urlVariable}`, hint`pass ${option('base-url')}`),
    });
  }
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new PlankError('usage', `The base URL ${url} is not an address that starts with http:// or https://.`);
  }
  return new URL(url).pathname === '/' ? url + path : url;
}

export function missingModel({ provider }: Endpoint, offered: readonly { id: string }[] = []): PlankError {
  const names = offered.slice(0, 8).map(({ id }) => id);
  const some = names.length > 0 ? ` The server offers ${names.join(', ')}.` : '';
  return new PlankError('usage', `The ${provider} provider needs the name of a model.${some}`, {
    next: either(
      hint`Pass ${option('model')}`,
      hint`set it once with ${operation('config', 'user')} engine.model <name>`,
    ),
  });
}

/** The headers that the user lists in a variable, one `Name: value` to a line. */
export function customHeaders(variable: string): Record<string, string> {
  const lines = (environment()[variable] ?? '').matchAll(/^([^:\n]+):(.*)$/gm);
  return Object.fromEntries([...lines].map(([, name = '', value = '']) => [name.trim().toLowerCase(), value.trim()]));
}
