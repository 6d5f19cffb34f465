import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { User } from '../../config/user.ts';
import { type Hint, hint, option, PlankError } from '../../errors.ts';
import { profileFor } from '../profiles.ts';
import { estimateMessage, estimateRequest, estimateTokens, RESERVED_OUTPUT, RequestTooLong } from '../tokens.ts';
import {
  type AssistantMessage,
  type Message,
  type Model,
  type ModelEvent,
  type ModelOptions,
  type ModelRequest,
  noticeEvent,
  type Reply,
  type Usage,
} from '../types.ts';
import { attempt, type Received, type Wire } from './attempt.ts';
import { hasOpenWeights, listingOf } from './prices.ts';
import { effortFor, type Quirks, USUAL_QUIRKS } from './providers.ts';

const USUAL_WINDOW = 128_000;
/** A reply may take a quarter of the window, but in a window this large it has room for a long thought. */
const LARGE_WINDOW = 200_000;
const LONG_OUTPUT = 64_000;
/** A server has cut the prompt if it reports less than this share of the estimate, and this many tokens fewer. */
const CUT = { share: 0.4, tokens: 2048 };

/** How long a server has to describe its model. Plank can do without. */
export const PROBE_TIMEOUT_MS = 3000;

export type Limits = Pick<Model, 'window' | 'maxOutput'>;
type Emit = (event: ModelEvent) => void;

/** The user's word goes before what is `known`. */
export function limitsFor(
  options: ModelOptions,
  known: Partial<Limits> = {},
  most = USUAL_QUIRKS.usualMaxOutput,
): Limits {
  const window = options.ctx ?? (known.window || USUAL_WINDOW);
  const share = Math.max(window / 4, window >= LARGE_WINDOW ? LONG_OUTPUT : 0);
  const usual = Math.min(most, known.maxOutput || Infinity, Math.floor(share));
  return { window, maxOutput: options.maxOutput ?? usual };
}

/**
 * A model behind a server: what the wire formats have in common, which is limits, retrying, learning from a refusal, and
 * usage. `told` is what the server says of the model.
 */
export function hostedModel<Event>(
  wire: Wire<Event>,
  { name, told, quirks: known }: { name: string; told: Partial<Limits>; quirks: Quirks },
  options: ModelOptions,
  user: User,
): Model {
  const { endpoint } = wire;
  const id = `${endpoint.provider}/${name}`;
  const listing = listingOf(endpoint, name, options.prices);
  // A profile's limits are those of weights on a small machine.
  const profile = !listing.window && (endpoint.onThisMachine || hasOpenWeights(name)) ? profileFor(name) : undefined;
  const limits = limitsFor(
    options,
    {
      window: told.window || listing.window || profile?.window || known.window,
      maxOutput: told.maxOutput || profile?.maxOutput,
    },
    known.usualMaxOutput,
  );
  const maxInput = Math.min(known.maxInput ?? Infinity, listing.priceStep ?? Infinity);
  // A cap that is above a model's own is refused, so none is sent on a guess where the format can do without.
  const alwaysCaps = known.api === 'messages' || options.maxOutput !== undefined || profile !== undefined;
  let { maxOutput } = limits;
  let quirks = known;
  let warnedOfCut = false;
  for (const notice of ignoredOptions(name, options, quirks)) user.notice(notice);

  function capOf(request: ModelRequest, by: Quirks): number {
    const cap = Math.min(request.maxOutput ?? Infinity, maxOutput, options.maxOutput ?? by.usualMaxOutput);
    if (cap <= RESERVED_OUTPUT) return cap;
    // Some servers refuse a request that would not fit the window together with its longest reply.
    return Math.min(cap, Math.max(RESERVED_OUTPUT, limits.window - estimateRequest(request)));
  }

  function prepare(request: ModelRequest, by: Quirks): ReturnType<typeof replayable> {
    const written: ModelRequest = {
      ...request,
      messages: request.messages.map((message) => withShortIds(by.takesImages ? message : withoutImages(message), by)),
      maxOutput: request.maxOutput || alwaysCaps ? capOf(request, by) : undefined,
      temperature: takesTemperature(options, by) ? (request.temperature ?? options.temperature) : undefined,
      stop: by.takesStop ? request.stop : undefined,
    };
    return replayable(written, id, by.replays);
  }

  async function receive(request: ModelRequest, emit: Emit, signal: AbortSignal): Promise<Received> {
    const bodyBy = (by: Quirks): string => JSON.stringify(wire.write(prepare(request, by).request, by));
    let by = quirks;
    for (let retries = 0; ; ) {
      const { request: sent, binding } = prepare(request, by);
      const result = await attempt(wire, wire.write(sent, by), { stallSecs: options.stallSecs, emit, signal });
      if (!('reason' in result)) {
        // The reply's binding keeps refused reasoning out from now on.
        quirks = { ...by, replays: known.replays };
        if (result.message.opaque) Object.assign(result.message.opaque, binding);
        return result;
      }
      const { reason, next, waitsMs, fixes = [], statedWindow } = result;
      if (fixes === 'too-long') {
        if (statedWindow) maxOutput = Math.min(maxOutput, Math.floor(statedWindow / 4));
        throw new RequestTooLong(reason, statedWindow);
      }
      const fixed = fixes
        .map((fix) => ({ ...by, ...fix }))
        .find((other) => other.usualMaxOutput <= by.usualMaxOutput && bodyBy(other) !== bodyBy(by));
      const waitMs = fixed ? 0 : waitsMs[retries];
      if (waitMs === undefined) {
        throw new PlankError('failed', retries > 0 ? `${reason} Plank tried ${retries + 1} times.` : reason, { next });
      }
      if (!fixed) retries++;
      if (fixed?.api === undefined || fixed.api === by.api) emit({ type: 'retry', reason, waitMs });
      by = fixed ?? by;
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }

  function usageOf(request: ModelRequest, { message, usage }: Received): Usage {
    const guessed = (): number => usage?.output || estimateMessage(message) + estimateTokens(message.reasoning ?? '');
    const billed = usage?.input ? usage : { ...usage, input: estimateRequest(request), cached: 0, output: guessed() };
    const { input, cached, output, cost: told } = billed;
    const cost = typeof told === 'number' && told >= 0 ? told : listing.costOf?.(billed);
    return { input, cached, output, ...(cost !== undefined && { cost }) };
  }

  async function respond(request: ModelRequest, emit: Emit, signal: AbortSignal): Promise<Reply> {
    const received = await receive(request, emit, signal);
    const usage = usageOf(request, received);
    const sent = estimateRequest({ ...request, messages: request.messages.map(withoutImages) });
    if (!warnedOfCut && usage.input < sent * CUT.share && sent - usage.input > CUT.tokens) {
      warnedOfCut = true;
      emit(noticeEvent(cutWarning(usage.input, sent)));
    }
    return { ...received, usage };
  }

  return {
    id,
    ...limits,
    maxInput: options.ctx || maxInput >= limits.window ? undefined : maxInput,
    patches: known.patches,
    searches: known.search !== undefined,
    actions: options.actions ?? profileFor(name)?.actions ?? 'native',
    steers: false,
    get seesImages() {
      return quirks.takesImages;
    },
    costOf: listing.costOf,
    respond,
    close: async () => {},
  };
}

function takesTemperature({ think }: ModelOptions, quirks: Quirks): boolean {
  const thinks = (effortFor(think, quirks) ?? 'off') !== 'off';
  return quirks.takesTemperature && (quirks.takesTemperatureWhileThinking || !thinks);
}

function ignoredOptions(name: string, options: ModelOptions, quirks: Quirks): Hint[] {
  const { temperature, seed, think } = options;
  const { takesSeed, takesEffort, thinkOff, api } = quirks;
  const effort = effortFor(think, quirks);
  return [
    temperature !== undefined &&
      !takesTemperature(options, quirks) &&
      (quirks.takesTemperature
        ? hint`${name} takes a temperature only with ${option('think')} off, so ${option('temp')} has no effect.`
        : hint`${name} takes no temperature, so ${option('temp')} has no effect.`),
    think &&
      effort &&
      effort !== think &&
      hint`${name} has no ${option('think')} ${think}, so it thinks as with ${effort}.`,
    seed !== undefined &&
      (api !== 'chat' || !takesSeed) &&
      hint`${name} takes no seed, so ${option('seed')} has no effect.`,
    think && think !== 'off' && !takesEffort && hint`${name} does not reason, so ${option('think')} has no effect.`,
    think === 'off' &&
      thinkOff === 'low' &&
      hint`${name} cannot turn thinking off, so it thinks as with ${option('think')} low.`,
  ].flatMap((notice) => notice || []);
}

function withoutImages(message: Message): Message {
  if (message.role === 'assistant' || !message.images?.length) return message;
  return {
    ...message,
    images: undefined,
    content: `${message.content}\n(The image is left out: you cannot see images.)`,
  };
}

function withShortIds(message: Message, { longestCallId = Infinity }: Quirks): Message {
  const short = (id: string): string =>
    id.length > longestCallId ? createHash('sha256').update(id).digest('hex').slice(0, longestCallId) : id;
  if (message.role === 'user') return message;
  if (message.role === 'tool') return { ...message, callId: short(message.callId) };
  return { ...message, calls: message.calls.map((call) => ({ ...call, id: short(call.id) })) };
}

function cutWarning(read: number, sent: number): Hint {
  const raise = 'Raise it (OLLAMA_CONTEXT_LENGTH for Ollama, -c for llama-server, --max-model-len for vLLM)';
  return [
    `The server read ${read} tokens of about ${sent}, so its context window is too small and it cut the prompt.`,
    hint`${raise}, and pass the same number as ${option('ctx')}.`,
  ];
}

type Binding = Pick<NonNullable<AssistantMessage['opaque']>, 'prefix' | 'follows'>;

/**
 * A request with only the signed reasoning that the model will take back, and the binding to store with its reply.
 *
 * Claude binds a thinking block to the system prompt, the tools, the messages before it, and the block before it. So a
 * reply keeps a hash of its request (`prefix`), and the number of signed replies in that request (`follows`). What goes
 * back is the last reply whose hash still holds, and those that it followed. After a refusal, that run starts afresh.
 */
function replayable(
  request: ModelRequest,
  modelId: string,
  replays: Quirks['replays'],
): { request: ModelRequest; binding: Binding } {
  const hash =
    replays === 'all' ? undefined : createHash('sha256').update(JSON.stringify([request.system, request.tools]));
  const prefix = (): string | undefined => hash?.copy().digest('base64url').slice(0, 22);
  const valid: AssistantMessage[] = [];
  for (const message of request.messages) {
    const isSigned = message.role === 'assistant' && message.opaque?.model === modelId;
    if (isSigned && replays !== 'none' && (!hash || message.opaque?.prefix === prefix())) valid.push(message);
    hash?.update(JSON.stringify(asSent(message)));
  }
  const kept = new Set(valid.slice(-1 - (valid.at(-1)?.opaque?.follows ?? valid.length)));
  const messages = request.messages.map((message) =>
    message.role === 'assistant' && !kept.has(message) ? { ...message, opaque: undefined } : message,
  );
  return { request: { ...request, messages }, binding: { prefix: prefix(), follows: kept.size } };
}

function asSent(message: Message): unknown[] {
  if (message.role === 'assistant')
    return [message.content, message.calls.map((call) => [call.id, call.name, call.arguments])];
  const images = message.images?.map(({ base64 }) => base64) ?? [];
  return [message.content, images, message.role === 'tool' && [message.callId, Boolean(message.failed)]];
}
