// The part of @pydantic/genai-prices that Plank uses. The build stores this module's value, since the library takes
// longer to load than a short command takes to run.
import { type ConditionalPrice, type MatchLogic, waitForUpdate } from '@pydantic/genai-prices';

const KEPT = [
  'input_mtok',
  'cache_read_mtok',
  'cache_write_mtok',
  'output_mtok',
  'requests_kcount',
  'web_searches_kcount',
];

export interface ListedModel {
  id: string;
  /** Absent where only `id` matches. */
  match?: MatchLogic;
  window?: number;
  prices: ConditionalPrice[];
}

export interface ListedProvider {
  id: string;
  urls: string;
  /** Providers whose models it also sells, at their prices. */
  resells: string[];
  /** Its `ListedModel`s as JSON, so that a command parses only those of the providers that it looks at. */
  models: string;
}

// Nothing has asked for an update, so this gives the package's own data and contacts no host.
const providers = (await waitForUpdate()) ?? [];

export default providers.map(
  ({ id, api_pattern: urls, fallback_model_providers: resells = [], models }): ListedProvider => ({
    id,
    urls,
    resells,
    models: JSON.stringify(
      models.map(({ id, match, context_window: window, prices: all }) => ({
        id,
        match: 'equals' in match && match.equals === id ? undefined : match,
        window,
        prices: (Array.isArray(all) ? all : [{ prices: all }]).map(({ prices, ...when }) => ({
          ...when,
          prices: Object.fromEntries(Object.entries(prices).filter(([key]) => KEPT.includes(key))),
        })),
      })),
    ),
  }),
);
