import type { Price } from '../config/keys.ts';
import type { PROVIDER_NAMES, THINK_LEVELS } from '../config/setting-keys.ts';
import { type Hint, word } from '../errors.ts';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text as the model wrote it, which may not parse. */
  arguments: string;
}

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema of type `object`. */
  parameters: { [key: string]: Json };
  /** Its only parameter is the text `input`, which the model writes without JSON around it where the API allows. */
  freeform?: boolean;
}

export interface Image {
  mediaType: string;
  base64: string;
}

/**
 * Text on the user's side. Only a `prompt` is the user's own words. A `file` is loaded content, a `failure` is the
 * output of a check that failed, and a `summary` stands for a compacted conversation. Adapters join neighbours.
 */
export interface UserMessage {
  role: 'user';
  kind: 'prompt' | 'file' | 'instructions' | 'notice' | 'failure' | 'summary';
  content: string;
  /** What a turn stores in place of `content`, where that holds the user's personal instructions. */
  stored?: string;
  /** The project file that a `file` message shows. */
  path?: string;
  /** The key of the other loaded item that it shows. */
  item?: string;
  /** Marks what later turns look for: the `surroundings`, the heading of the `earlier` prompts, the `withdrawal` of a `source`. */
  topic?: 'surroundings' | 'earlier' | 'withdrawal';
  /** The one file that an `instructions` message adds to the project's. Any other such message replaces the one before. */
  source?: string;
  images?: Image[];
}

export interface AssistantMessage {
  role: 'assistant';
  content: string;
  calls: ToolCall[];
  reasoning?: string;
  /** Provider fields that go back unchanged to the model with this id, and to no other. `hosted/model.ts` explains the rest. */
  opaque?: { model: string; data: Json; prefix?: string; follows?: number };
}

export interface ToolMessage {
  role: 'tool';
  callId: string;
  name: string;
  content: string;
  failed?: boolean;
  images?: Image[];
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

/** Tokens. `input` includes `cached`. */
export interface Usage {
  input: number;
  cached: number;
  output: number;
  /** US dollars, by the provider's own figure or else the price list. Absent where neither knows. */
  cost?: number;
  /** Set on a sum whose `cost` leaves out tokens of unknown price. */
  unpriced?: true;
}

export interface PlainText {
  text: string;
  /** The model writes nothing, and rates each token from this offset of the text on. */
  rateFrom?: number;
  /** The reply ends before a line that is indented by at most this many characters. */
  endIndent?: number;
}

/** A token of a text, with how likely a model finds it after what precedes it. */
export interface RatedToken {
  /** Its offset in the text. */
  at: number;
  text: string;
  probability: number;
  /** The likeliest other tokens for that place, the best first. */
  others: { text: string; probability: number }[];
}

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** A lower cap than the model's own on this reply. */
  maxOutput?: number;
  /** Overrides the temperature for this reply. */
  temperature?: number;
  /** The start of the reply, for a model that `steers`. It is not part of the text that comes back. */
  prefill?: string;
  /** The only texts that the reply may be, for a model that `steers`. */
  choices?: readonly string[];
  /** The reply is one or more calls of these tools, for a model that `steers`. */
  mustCall?: readonly string[];
  /** For a model that `rates`: text with no chat framing, which takes the place of the conversation. */
  plain?: PlainText;
  /** The reply ends before the first of these. */
  stop?: readonly string[];
  /** A side question: a local engine suspends the reply that it is writing, answers this, and then resumes. */
  aside?: boolean;
  /** For a model that `searches`: the provider searches the web for the reply, which ends with its sources. */
  search?: boolean;
}

/** What a model reports while it replies. After a `retry`, the text and reasoning so far are void. */
export type ModelEvent =
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  /** A call has begun, whose arguments are still to come. `text` is its tool's name. */
  | { type: 'calling'; text: string }
  | { type: 'retry'; reason: string; waitMs: number }
  | { type: 'notice'; text: string; hint?: Hint }
  | { type: 'reading'; done: number; total: number };

export interface Reply {
  message: AssistantMessage;
  usage: Usage;
  /** `length`: the output limit cut the reply off, so its last call may be incomplete. */
  finish: 'end' | 'length';
  /** The answer to `rateFrom`. */
  rated?: RatedToken[];
  /** Tokens a second, from a local engine. */
  speed?: { reading: number; writing: number };
}

export type Provider = (typeof PROVIDER_NAMES)[number];
export type Think = (typeof THINK_LEVELS)[number];
export type Actions = 'native' | 'guided';
export type Backend = 'auto' | 'cpu' | 'metal' | 'cuda' | 'vulkan';

export interface Model {
  /** `<provider>/<name>`. */
  readonly id: string;
  /** The context window, in tokens. */
  readonly window: number;
  readonly maxOutput: number;
  /** The most that a request should hold, where the model's limit or a step in its price is well under the window. */
  readonly maxInput?: number;
  readonly actions: Actions;
  /** Whether it honours `prefill`, `choices` and `mustCall`. */
  readonly steers: boolean;
  /** Whether it honours `plain`, and so gives probabilities. */
  readonly rates?: boolean;
  readonly seesImages: boolean;
  /** Whether it was trained to edit with `apply_patch`. */
  readonly patches?: boolean;
  /** Whether it honours `search`. */
  readonly searches?: boolean;
  /** The list price of a reply, in US dollars. Absent where the price list does not know the model. */
  costOf?(usage: Usage & { searches?: number }): number;
  /** Rejects with a `PlankError` on failure, and promptly with the signal's reason when aborted. */
  respond(request: ModelRequest, emit: (event: ModelEvent) => void, signal: AbortSignal): Promise<Reply>;
  close(): Promise<void>;
}

/** What flags and settings say about the model, whichever engine runs it. */
export interface ModelOptions {
  provider: Provider;
  model?: string;
  baseUrl?: string;
  apiKey?: string;
  /** Which of OpenAI's two APIs to speak, in place of the provider's usual one for the model. */
  api?: 'chat' | 'responses';
  ctx?: number;
  maxOutput?: number;
  temperature?: number;
  seed?: number;
  think?: Think;
  /** The user's own prices, by the model's name. They go before the price list. */
  prices?: Record<string, Price>;
  actions?: Actions;
  stallSecs: number;
  /** Whether a local model's call inside its reasoning is run. It is, unless this is `false`. */
  thinkingToolCalls?: boolean;
  local?: LocalOptions;
  /** A `plank serve` that runs the model in place of this machine. */
  remote?: { url: string; token?: string };
}

/** How this machine runs a local model. What is left out takes its default. */
export interface LocalOptions {
  threads?: number;
  backend?: Backend;
  power?: number;
  /** `false` keeps the model in this process. */
  daemon?: boolean;
  idleMins?: number;
  /** Takes a resident engine that holds these weights, whatever flags started it. A side question does. */
  joins?: boolean;
  speculate?: boolean;
  ssdStreaming?: boolean;
  draft?: { path: string; tokens?: number; margin?: number };
  cacheBytes?: number;
}

export function noticeEvent(text: Hint): ModelEvent & { type: 'notice' } {
  return typeof text === 'string' ? { type: 'notice', text } : { type: 'notice', text: word(text), hint: text };
}
