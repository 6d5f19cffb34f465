// All that differs between hosted providers and their models. `test/support/provider-rules.js` names each rule's source.
//
// The defaults follow what Claude Code 2.1.358 and codex 0.177.4 send. Plank differs from them on purpose in these ways:
// - Claude gets a higher output limit, because thinking counts against it. A limit that the model refuses is lowered.
// - A summary of the reasoning is requested. It is stored with the turn, and a long thought does not look like a stall.
// - Claude streams a call's arguments, because a large file would otherwise arrive after minutes of silence.
// - Most beta features stay off, because Plank compacts by itself and a beta may be withdrawn.
// - A whole family of models has one default effort, which also suits its next model.
// - Terse answers are not requested, because an answer is often the whole output of a pipeline.
// - `apply_patch` has no grammar and `edit` stays, so a faulty patch gets a precise error.
// - The cache key is a digest of the request's start, so forks and other plans share the cache.
// - A web search is a request of its own, so rules, hooks and the budget can refuse each one.
import { either, type Hint, hint, option } from '../../errors.ts';
import { SEARCH } from '../tokens.ts';
import type { Json, Provider, Think } from '../types.ts';

export type Fields = { [key: string]: Json };
export type HostedProvider = Exclude<Provider, 'local'>;

export type Effort = Exclude<Think, 'off'>;

/** How a request must be written for one model at one provider. */
export interface Quirks {
  api: 'chat' | 'responses' | 'messages';
  /** Chat completions' name for the longest reply. */
  capField: 'max_tokens' | 'max_completion_tokens';
  takesTemperature: boolean;
  /** `false` where it takes a temperature only with its reasoning off. */
  takesTemperatureWhileThinking: boolean;
  takesStop: boolean;
  takesSeed: boolean;
  takesImages: boolean;
  /** Whether it takes any field about reasoning. */
  takesEffort: boolean;
  /** The efforts that it takes, from least to most. */
  efforts: readonly Effort[];
  /** The effort where the user names none. Without one, the server chooses. */
  usualEffort?: Effort;
  /** Whether the Responses API is asked to show a summary of the reasoning. */
  summarizes: boolean;
  /** Whether it takes `prompt_cache_key`, which sends a conversation's requests to the machine that has it cached. */
  takesCacheKey: boolean;
  /** How it is asked to stream a call's arguments, which it otherwise holds back until they are whole. */
  streamsArguments: false | 'by-field' | 'by-beta';
  /** Whether it was trained to edit with `apply_patch`, and whether the Responses API takes that as plain text. */
  patches: boolean;
  takesFreeform: boolean;
  /** The fields of a request for which the provider searches the web, and the API that takes them. */
  search?: { api: Quirks['api']; fields: Fields };
  /** The family's window, for a model that neither its server nor the price list knows. */
  window?: number;
  /** The longest reply where the user names none, unless the server says that the model's limit is lower. */
  usualMaxOutput: number;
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
  /** For a cloud: the variables that may name its region, the region without them, and that region's address. */
  regions?: { variables: string[]; usual: string; url(region: string): string };
  /** For a cloud, whose SDK finds the user's credentials: how to give it some. */
  signIn?: string;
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
  /** Those that an editor's picker offers. */
  mainModels?: string[];
  quirks: Partial<Quirks>;
  models: ModelRows;
}

export const USUAL_QUIRKS: Quirks = {
  api: 'chat',
  capField: 'max_tokens',
  takesTemperature: true,
  takesTemperatureWhileThinking: true,
  takesStop: true,
  takesSeed: true,
  takesImages: true,
  takesEffort: true,
  efforts: ['low', 'medium', 'high'],
  summarizes: true,
  takesCacheKey: false,
  streamsArguments: false,
  patches: false,
  takesFreeform: true,
  usualMaxOutput: 16_384,
  thinkOff: 'none',
  thinking: 'budget',
  replays: 'all',
};

const UP_TO_XHIGH = ['low', 'medium', 'high', 'xhigh'] as const;
const ALL_EFFORTS = [...UP_TO_XHIGH, 'max'] as const;

// Each family's pattern also takes its later versions, and the rows after it take back what older ones lack.
const GPT: ModelRows = [
  [/(^|\/)(gpt-[5-9]|o\d|codex)/, { capField: 'max_completion_tokens', takesStop: false, usualMaxOutput: 100_000 }],
  [
    /(^|\/)gpt-[5-9]/,
    {
      usualEffort: 'medium',
      efforts: ALL_EFFORTS,
      takesTemperatureWhileThinking: false,
      patches: true,
      window: 400_000,
      maxInput: 272_000,
      usualMaxOutput: 128_000,
    },
  ],
  [/(^|\/)gpt-5\.[2-5](-|$)/, { efforts: UP_TO_XHIGH }],
  [/(^|\/)gpt-5(\.1)?(-|$)/, { efforts: USUAL_QUIRKS.efforts }],
  [/(^|\/)gpt-[5-9].*-pro\b/, { usualEffort: 'high' }],
  [/(^|\/)gpt-[5-9].*-chat/, { usualEffort: undefined, window: undefined, usualMaxOutput: 16_384 }],
  [/(^|\/)gpt-(3|4)|(^|\/)gpt-5-chat/, { takesEffort: false }],
  [/(^|\/)(gpt-5(?!-chat)(-|$)|o\d|codex)/, { takesTemperature: false }],
  [/(^|\/)gpt-5(-|$)/, { thinkOff: 'minimal' }],
  [/(^|\/)(o\d|gpt-oss)|codex/, { thinkOff: 'low' }],
];
const GPT_BY_RESPONSES: ModelRows = [
  [/^(gpt-5\.([4-9]|\d\d)|gpt-[6-9])|codex|^(gpt|o\d).*-pro\b/, { api: 'responses' }],
];
const CLAUDE_UP_TO_4_5 = /claude-(3|[a-z]+-4($|[-.@]([015]|\d{8})\b))/;
const CLAUDE: ModelRows = [
  [
    /claude/,
    {
      replays: 'bound',
      thinking: 'adaptive',
      efforts: ALL_EFFORTS,
      takesTemperatureWhileThinking: false,
      window: 1_000_000,
      usualMaxOutput: 128_000,
    },
  ],
  [/claude-(3|[a-z]+-4)/, { replays: 'all', window: 200_000, usualMaxOutput: 64_000 }],
  [/claude-[a-z]+-4[-.]6/, { efforts: ['low', 'medium', 'high', 'max'] }],
  [CLAUDE_UP_TO_4_5, { thinking: 'budget' }],
  [/claude-opus-4($|[-.@]([01]|\d{8})\b)/, { usualMaxOutput: 32_000 }],
  [/claude-3[-.]5/, { usualMaxOutput: 8192, takesEffort: false }],
  [/claude-3-[a-z]/, { usualMaxOutput: 4096, takesEffort: false }],
  [/claude-opus-4[-.][7-9]/, { takesTemperature: false }],
  [/claude-[a-z]+-[5-9]/, { thinking: 'unasked', takesTemperature: false }],
  [/claude-(opus-5[-.][5-9]|fable|mythos)/, { thinkOff: 'low' }],
];
/** What Claude Code asks for. A server that translates to Claude is not asked, since it may lose the signed thinking. */
const CLAUDE_EFFORTS: ModelRows = [
  [/claude/, { usualEffort: 'high' }],
  [/claude-(opus|sonnet)-5[-.][5-9]/, { usualEffort: 'medium' }],
];
const CLAUDE_BY_MESSAGES: ModelRows = [
  ...CLAUDE,
  ...CLAUDE_EFFORTS,
  [/claude-sonnet-5[-.]5/, { thinkOff: 'between_tools' }],
];
const GEMINI: ModelRows = [
  [/gemini-(2\.5|[3-9])/, { window: 1_048_576, usualMaxOutput: 64_000 }],
  [/gemini-(2\.5-pro|[3-9])/, { thinkOff: 'low' }],
];
const OPENAI: Partial<Quirks> = {
  capField: 'max_completion_tokens',
  longestCallId: 40,
  takesCacheKey: true,
  search: { api: 'responses', fields: { tools: [{ type: 'web_search' }], max_tool_calls: SEARCH.most } },
};
const CLAUDE_MODELS = ['claude-opus-5-5', 'claude-sonnet-5-5'];
const MESSAGES: Partial<Quirks> = { api: 'messages', thinkOff: 'disabled', replays: 'bound' };
const ANTHROPIC: Partial<Quirks> = {
  ...MESSAGES,
  takesTemperature: false,
  streamsArguments: 'by-field',
  search: {
    api: 'messages',
    fields: { tools: [{ type: 'web_search_20250305', name: 'web_search', max_uses: SEARCH.most }] },
  },
};

export const PROVIDERS: Record<HostedProvider, ProviderRow> = {
  openai: {
    url: 'https://api.openai.com/v1',
    hosts: /(^|\.)api\.openai\.com$/,
    keyVariable: 'OPENAI_API_KEY',
    needsKey: true,
    prices: 'openai',
    mainModels: ['gpt-6.1-sol', 'gpt-6-astra', 'gpt-6-luna', 'gpt-5.6-terra'],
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
    mainModels: CLAUDE_MODELS,
    windows: 'models',
    quirks: ANTHROPIC,
    models: CLAUDE_BY_MESSAGES,
  },
  bedrock: {
    regions: {
      variables: ['AWS_REGION', 'AWS_DEFAULT_REGION'],
      usual: 'us-east-1',
      url: (region) => `https://bedrock-runtime.${region}.amazonaws.com`,
    },
    signIn: 'Sign in with aws sso login, or set AWS_PROFILE, AWS_ACCESS_KEY_ID or AWS_BEARER_TOKEN_BEDROCK.',
    hosts: /^bedrock-runtime[\w.-]*\.amazonaws\.com$/,
    keyVariable: 'AWS_BEARER_TOKEN_BEDROCK',
    needsKey: false,
    prices: 'aws',
    mainModels: CLAUDE_MODELS.map((name) => `global.anthropic.${name}`),
    windows: 'price-list',
    quirks: { ...ANTHROPIC, streamsArguments: 'by-beta', search: undefined },
    models: CLAUDE_BY_MESSAGES,
  },
  vertex: {
    regions: {
      variables: ['CLOUD_ML_REGION'],
      usual: 'global',
      url(region) {
        if (region === 'us' || region === 'eu') return `https://aiplatform.${region}.rep.googleapis.com/v1`;
        return `https://${region === 'global' ? '' : `${region}-`}aiplatform.googleapis.com/v1`;
      },
    },
    path: '/v1',
    signIn: 'Sign in with gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS.',
    hosts: /aiplatform(\.\w+\.rep)?\.googleapis\.com$/,
    keyVariable: 'CLOUDSDK_AUTH_ACCESS_TOKEN',
    needsKey: false,
    prices: 'google',
    mainModels: CLAUDE_MODELS,
    windows: 'price-list',
    quirks: ANTHROPIC,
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
    quirks: { search: { api: 'chat', fields: { plugins: [{ id: 'web' }] } } },
    models: [
      ...GPT,
      ...CLAUDE,
      ...CLAUDE_EFFORTS,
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
    mainModels: ['gemini-3.1-pro-preview', 'gemini-3.8-flash'],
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
    mainModels: ['deepseek-v4-pro', 'deepseek-flash'],
    windows: 'price-list',
    quirks: { thinkOff: 'disabled', efforts: ['low', 'high', 'max'], replyFields: { reasoning_content: '' } },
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

/** The effort to ask for: the highest that the model takes and that is not above the user's choice. */
export function effortFor(think: Think | undefined, { takesEffort, efforts, usualEffort }: Quirks): Think | undefined {
  const wanted = takesEffort ? (think ?? usualEffort) : undefined;
  if (wanted === undefined || wanted === 'off') return wanted;
  return efforts.findLast((effort) => ALL_EFFORTS.indexOf(effort) <= ALL_EFFORTS.indexOf(wanted)) ?? efforts[0];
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
  { statuses: [400], params: ['reasoning.summary'], fixes: [{ summarizes: false }] },
  { statuses: [400], words: /prompt_cache_key/, fixes: [{ takesCacheKey: false }] },
  { statuses: [400], words: /eager_input_streaming|invalid beta flag/i, fixes: [{ streamsArguments: false }] },
  { statuses: [400], words: /custom tools?\b|invalid value: 'custom'/i, fixes: [{ takesFreeform: false }] },
  {
    statuses: [400],
    words: /max_tokens.* maximum allowed|maximum tokens you requested exceeds/i,
    fixes: [{ usualMaxOutput: 64_000 }, { usualMaxOutput: 32_000 }, { usualMaxOutput: 8192 }],
  },
  {
    statuses: [400],
    params: ['reasoning_effort', 'reasoning.effort'],
    words: /reasoning is mandatory|does not support (thinking|effort)|argument supplied: reasoning/i,
    fixes: [{ thinkOff: 'low' }, { efforts: USUAL_QUIRKS.efforts }, { takesEffort: false }],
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
