import type { ConditionalPrice, MatchLogic } from '@pydantic/genai-prices';
import type { Price } from '../../config/keys.ts';
import type { Usage } from '../types.ts';
import type { Endpoint } from './endpoint.ts';
import LIST, { type ListedModel } from './price-list.data.ts';

/** A size in the name, as in `qwen3.5-9b`, marks weights that anyone may serve, with any window and at any price. */
const OPEN_WEIGHTS = /\d[bm]\b/i;

/** Compacting below a lower step than this would cost more work than it saves money. */
const LEAST_STEP = 128_000;
/** Dollars for a thousand web searches, where the list has no price for them. Anthropic and OpenAI both charge this. */
const USUAL_SEARCH_PRICE = 10;

/** `written`: the input tokens that went into the provider's cache, which may cost more. */
export type Billed = Usage & { written?: number; searches?: number };

/** What the price list says of a model at an address. */
export interface Listing {
  window?: number;
  /** The input tokens above which a request costs more for each token. */
  priceStep?: number;
  costOf?(usage: Billed, at?: Date): number;
}

export function hasOpenWeights(name: string): boolean {
  return OPEN_WEIGHTS.test(name);
}

export function listingOf(endpoint: Endpoint, name: string, own: Record<string, Price> = {}): Listing {
  const listing = listed(endpoint, name);
  const [, price] = Object.entries(own).find(([other]) => other.toLowerCase() === name.toLowerCase()) ?? [];
  if (!price) return listing;
  const { input, output, cacheRead = input, cacheWrite = input } = price;
  const prices = { input_mtok: input, output_mtok: output, cache_read_mtok: cacheRead, cache_write_mtok: cacheWrite };
  return { ...listing, costOf: (usage, at = new Date()) => costOf({ id: name, prices: [{ prices }] }, usage, at) };
}

function listed({ url, row, onThisMachine }: Endpoint, given: string): Listing {
  const name = given.toLowerCase().replace(/^models\//, '');
  if (row.prices === 'free') return onThisMachine && !name.endsWith('cloud') ? { costOf: () => 0 } : {};
  const seller = onThisMachine ? undefined : LIST.find(({ urls }) => new RegExp(`^(?:${urls})`).test(url))?.id;
  if (!seller && hasOpenWeights(name)) return {};
  const model = findModel(seller ?? row.prices, name);
  const isPriced = model?.prices.some(({ prices }) => Object.keys(prices).length > 0);
  const inputPrice = model?.prices.at(-1)?.prices.input_mtok;
  return {
    window: model?.window ?? sameAtOpenRouter(name)?.window,
    priceStep:
      typeof inputPrice === 'object' ? inputPrice.tiers.find(({ start }) => start >= LEAST_STEP)?.start : undefined,
    costOf: model && isPriced ? (usage, at = new Date()) => costOf(model, usage, at) : undefined,
  };
}

const parsed = new Map<string, ListedModel[]>();

function modelsOf(provider: string): ListedModel[] {
  const models = parsed.get(provider) ?? JSON.parse(LIST.find(({ id }) => id === provider)?.models ?? '[]');
  parsed.set(provider, models);
  return models;
}

function findModel(provider: string, name: string): ListedModel | undefined {
  return [provider, ...(LIST.find(({ id }) => id === provider)?.resells ?? [])]
    .flatMap(modelsOf)
    .find(({ id, match = { equals: id } }) => matches(match, name));
}

/** OpenRouter sells most models, as `<maker>/<name>`. */
function sameAtOpenRouter(name: string): ListedModel | undefined {
  // Its list is the longest by far, and is not worth parsing for a name that it lacks.
  if (!LIST.find(({ id }) => id === 'openrouter')?.models.includes(name)) return undefined;
  return modelsOf('openrouter').find(({ id, window }) => window && (id === name || id.endsWith(`/${name}`)));
}

function matches(logic: MatchLogic, name: string): boolean {
  if ('or' in logic) return logic.or.some((one) => matches(one, name));
  if ('and' in logic) return logic.and.every((one) => matches(one, name));
  if ('equals' in logic) return name === logic.equals.toLowerCase();
  if ('starts_with' in logic) return name.startsWith(logic.starts_with.toLowerCase());
  if ('ends_with' in logic) return name.endsWith(logic.ends_with.toLowerCase());
  if ('contains' in logic) return name.includes(logic.contains.toLowerCase());
  return new RegExp(logic.regex).test(name);
}

function costOf(model: ListedModel, { input, cached, written = 0, output, searches = 0 }: Billed, at: Date): number {
  const { prices = {} } = model.prices.findLast((price) => holds(price, at)) ?? model.prices[0] ?? {};
  const rate = (key: string, otherwise = 0): number => {
    const price = prices[key] ?? otherwise;
    return typeof price === 'number'
      ? price
      : (price.tiers.findLast(({ start }) => input > start)?.price ?? price.base);
  };
  const plain = rate('input_mtok');
  const millionths =
    (input - cached - written) * plain +
    cached * rate('cache_read_mtok', plain) +
    written * rate('cache_write_mtok', plain) +
    output * rate('output_mtok');
  return (
    millionths / 1e6 + (rate('requests_kcount') + searches * rate('web_searches_kcount', USUAL_SEARCH_PRICE)) / 1000
  );
}

function holds({ constraint }: ConditionalPrice, at: Date): boolean {
  if (!constraint) return true;
  if (constraint.type === 'start_date') return at >= new Date(constraint.start_date);
  const { start_time: start, end_time: end } = constraint;
  const time = `${at.toISOString().slice(11, 19)}Z`;
  return end < start ? time >= start || time < end : time >= start && time < end;
}
