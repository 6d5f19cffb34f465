// All that differs between hosted providers and their models. `test/support/provider-rules.js` names each rule's source.
import { either, type Hint, hint, option } from '../../errors.ts';
import type { Json, Provider } from '../types.ts';

export type Fields = { [key: string]: Json };
export type HostedProvider = Exclude<Provider, 'local'>;

/** How a request must be written for one model at one provider. */
export interface Quirks {
  api: 'chat' | 'responses' | 'messages';
  /** Chat completions' name for the longest reply. */
  capField: 'max_tokens' | 'max_completion_tokens';
  takesTemperature: boolean;
  takesStop: boolean;
  takesSeed: boolean;
  takesImages: boolean;
  /** Whether it takes any field about reasoning. */
  takesEffort: boolean;
  /** What `--think off` becomes: an effort, or a type of `thinking`. */
  thinkOff: 'none' | 'minimal' | 'low' | 'disabled' | 'between_tools';
  /** Claude's thinking: by a budget or by an effort. `unasked` thinks by default, and hides it unless told to show it. */
  thinking: 'budget' | 'adaptive' | 'unasked';
  /** Which signed reasoning it takes back. `bound`: only while all that came before it is unchanged. */
  replays: 'all' | 'bound' | 'none';
  /** A longer id, which another server gave to a call, is replaced. */
  longestCallId?: number;
  /** The most input tokens, where that is well under the window. */
  maxInput?: number;
  /** Added to every chat request, to every reply in it, and to the first call of a reply that has no signature. */
  requestFields?: Fields;
  replyFields?: Fields;
  unsignedCallFields?: Fields;
}

/** Every row whose pattern matches the model's name applies, in order. */
type ModelRows = [RegExp, Partial<Quirks>][];

export interface ProviderRow {
  /** Absent where each customer has an address. `urlVariable` then holds it, and `path` is added to a bare one. */
  url?: string;
  urlVariable?: string;
  path?: string;
  /** Matches the `host` of its own addresses. */
  hosts: RegExp;
  keyVariable: string;
  needsKey: boolean;
  /** Its id in the price list, or `free`. */
  prices: string;
  /** Where it says how large a model's window is. */
  windows: 'price-list' | 'models' | 'ollama';
  quirks: Partial<Quirks>;
  models: ModelRows;
}

export const USUAL_QUIRKS: Quirks = {
  api: 'chat',
  capField: 'max_tokens',
  takesTemperature: true,
  takesStop: true,
  takesSeed: true,
  takesImages: true,
  takesEffort: true,
  thinkOff: 'none',
  thinking: 'budget',
  replays: 'all',
};

const GPT: ModelRows = [
  [/(^|\/)gpt-(3|4)|(^|\/)gpt-5-chat/, { takesEffort: false }],
  [/(^|\/)(gpt-[5-9]|o\d|codex)/, { capField: 'max_completion_tokens', takesStop: false }],
  [/(^|\/)(gpt-5(?!-chat)(-|$)|o\d|codex)/, { takesTemperature: false }],
  [/(^|\/)gpt-5(-|$)/, { thinkOff: 'minimal' }],
  [/(^|\/)(o\d|gpt-oss)|codex/, { thinkOff: 'low' }],
  [/(^|\/)gpt-5(\.[1-3])?(-|$)/, { maxInput: 272_000 }],
];
const GPT_BY_RESPONSES: ModelRows = [
  [/^(gpt-5\.([4-9]|\d\d)|gpt-[6-9])|codex|^(gpt|o\d).*-pro\b/, { api: 'responses' }],
];
const CLAUDE: ModelRows = [
  [/claude/, { replays: 'bound', thinking: 'adaptive' }],
  [/claude-(3|[a-z]+-4)/, { replays: 'all' }],
  [/claude-(3|[a-z]+-4($|[-.]([015]|\d{8})\b))/, { thinking: 'budget' }],
  [/claude-opus-4[-.][7-9]/, { takesTemperature: false }],
  [/claude-[a-z]+-[5-9]/, { thinking: 'unasked', takesTemperature: false }],
  [/claude-(opus-5[-.]5|fable|mythos)/, { thinkOff: 'low' }],
];
const CLAUDE_BY_MESSAGES: ModelRows = [...CLAUDE, [/claude-sonnet-5[-.]5/, { thinkOff: 'between_tools' }]];
const GEMINI: ModelRows = [[/gemini-(2\.5-pro|[3-9])/, { thinkOff: 'low' }]];
const OPENAI: Partial<Quirks> = { capField: 'max_completion_tokens', longestCallId: 40 };
const MESSAGES: Partial<Quirks> = { api: 'messages', thinkOff: 'disabled', replays: 'bound' };

export const PROVIDERS: Record<HostedProvider, ProviderRow> = {
  openai: {
    url: 'https://api.openai.com/v1',
    hosts: /(^|\.)api\.openai\.com$/,
    keyVariable: 'OPENAI_API_KEY',
    needsKey: true,
    prices: 'openai',
    windows: 'price-list',
    quirks: OPENAI,
    models: [...GPT, ...GPT_BY_RESPONSES],
  },
  anthropic: {
    url: 'https://api.anthropic.com',
    hosts: /^api\.anthropic\.com$/,
    keyVariable: 'ANTHROPIC_API_KEY',
    needsKey: true,
    prices: 'anthropic',
    windows: 'models',
    quirks: { ...MESSAGES, takesTemperature: false },
    models: CLAUDE_BY_MESSAGES,
  },
  azure: {
    urlVariable: 'AZURE_OPENAI_ENDPOINT',
    path: '/openai/v1',
    hosts: /\.(openai|cognitiveservices|services\.ai)\.azure\.com$/,
    keyVariable: 'AZURE_OPENAI_API_KEY',
    needsKey: true,
    prices: 'azure',
    windows: 'price-list',
    quirks: OPENAI,
    models: [...GPT, ...GPT_BY_RESPONSES],
  },
  openrouter: {
    url: 'https://openrouter.ai/api/v1',
    hosts: /(^|\.)openrouter\.ai$/,
    keyVariable: 'OPENROUTER_API_KEY',
    needsKey: true,
    prices: 'openrouter',
    windows: 'price-list',
    quirks: {},
    models: [
      ...GPT,
      ...CLAUDE,
      ...GEMINI,
      [/claude-sonnet-5\.5/, { thinkOff: 'low' }],
      [/anthropic\//, { requestFields: { cache_control: { type: 'ephemeral' } } }],
    ],
  },
  gemini: {
    url: 'https://generativelanguage.googleapis.com/v1beta/openai',
    hosts: /^generativelanguage\.googleapis\.com$/,
    keyVariable: 'GEMINI_API_KEY',
    needsKey: true,
    prices: 'google',
    windows: 'price-list',
    quirks: {
      takesSeed: false,
      unsignedCallFields: { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } },
    },
    models: GEMINI,
  },
  deepseek: {
    url: 'https://api.deepseek.com',
    hosts: /^api\.deepseek\.com$/,
    keyVariable: 'DEEPSEEK_API_KEY',
    needsKey: true,
    prices: 'deepseek',
    windows: 'price-list',
    quirks: { thinkOff: 'disabled', replyFields: { reasoning_content: '' } },
    models: [[/^deepseek-v4-pro/, { takesImages: false }]],
  },
  ollama: {
    url: 'http://localhost:11434/v1',
    path: '/v1',
    hosts: /:11434$/,
    keyVariable: 'OLLAMA_API_KEY',
    needsKey: false,
    prices: 'free',
    windows: 'ollama',
    quirks: {},
    models: [[/^gpt-oss/, { thinkOff: 'low' }]],
  },
};

/** What `openai` and `anthropic` mean at an address that is no provider's own: any server that speaks their format. */
export const COMPATIBLE: Partial<Record<HostedProvider, ProviderRow>> = {
  openai: { ...PROVIDERS.openai, needsKey: false, windows: 'models', quirks: {}, models: [...GPT, ...CLAUDE] },
  anthropic: { ...PROVIDERS.anthropic, needsKey: false, quirks: MESSAGES },
};

export function quirksOf({ quirks, models }: ProviderRow, name: string): Quirks {
  const matching = models.filter(([pattern]) => pattern.test(name.toLowerCase()));
  return Object.assign({}, USUAL_QUIRKS, quirks, ...matching.map(([, more]) => more));
}

/**
 * An error that another request can avoid, for models and servers that the rows above do not know. It needs one of the
 * `statuses`, where 0 is an error inside a stream, and then one of the `codes` or `params`, or else the `words`.
 */
export interface Refusal {
  statuses: readonly number[];
  codes?: readonly string[];
  params?: readonly string[];
  words?: RegExp;
  /** The first that changes the request is tried at once. `too-long` is for the caller to mend. */
  fixes: readonly Partial<Quirks>[] | 'too-long';
  /** What the user can do, where Plank can do nothing. */
  next?: Hint;
}

export const REFUSALS: readonly Refusal[] = [
  {
    statuses: [0, 400, 413, 422, 500],
    codes: ['context_length_exceeded', 'exceed_context_size_error'],
    words: /context (length|window|size|limit)|(prompt|input) is too long|too many tokens|input token count/i,
    fixes: 'too-long',
  },
  { statuses: [400, 404], words: /\bv1\/responses\b/, fixes: [{ api: 'responses' }] },
  {
    statuses: [400],
    params: ['max_tokens'],
    words: /max_completion_tokens/,
    fixes: [{ capField: 'max_completion_tokens' }],
  },
  {
    statuses: [400],
    params: ['temperature'],
    words: /`temperature` is deprecated/,
    fixes: [{ takesTemperature: false }],
  },
  { statuses: [400], codes: ['string_above_max_length'], fixes: [{ longestCallId: 40 }] },
  { statuses: [400], params: ['stop'], fixes: [{ takesStop: false }] },
  {
    statuses: [400],
    params: ['reasoning_effort', 'reasoning.effort'],
    words: /reasoning is mandatory|does not support thinking|argument supplied: reasoning/i,
    fixes: [{ thinkOff: 'low' }, { takesEffort: false }],
  },
  {
    statuses: [400],
    codes: ['invalid_encrypted_content'],
    words: /invalid `?signature`? in `?thinking|(invalid|corrupted) thought signature/i,
    fixes: [{ replays: 'none' }],
  },
  {
    statuses: [400, 404, 500],
    words: /not support tools|support tool use|requires --jinja|enable-auto-tool-choice/i,
    fixes: [],
    next: either('Choose a model that can call tools', hint`pass ${option('actions')} guided`),
  },
  {
    statuses: [0, 400, 404, 415, 422, 500],
    words: /\b(images?|image_url|multimodal|vision)\b/i,
    fixes: [{ takesImages: false }],
  },
];

/** How servers state the real window when they refuse a request as too long. */
export const STATED_WINDOW = [
  /(?:maximum context length|context (?:length|window|size|limit))(?: is| of)?(?: only)?[ (:]+(\d{3,})\b(?! *\+)/i,
  /(?:limit of|tokens allowed|n_ctx"?)[ (:]+(\d{3,})/i,
  /> (\d{3,})/,
];
