import { setTimeout as sleep } from 'node:timers/promises';
import { PlankError } from '../../errors.ts';
import { profileFor } from '../profiles.ts';
import { estimateMessage, estimateRequest, estimateTokens } from '../tokens.ts';
import type { Message, Model, ModelEvent, ModelOptions, ModelRequest, Reply } from '../types.ts';
import { attempt, type Received, type Wire } from './attempt.ts';

const USUAL_WINDOW = 128_000;
const USUAL_MAX_OUTPUT = 16_384;
/** A server has cut the prompt if it reports less than this share of the estimate, and this many tokens fewer. */
const CUT = { share: 0.4, tokens: 2048 };

/** How long a server has to describe its model. Plank can do without. */
export const PROBE_TIMEOUT_MS = 3000;

export type Limits = Pick<Model, 'window' | 'maxOutput'>;

/** The user's word goes first, then the server's, then the model's profile. */
export function limitsFor(name: string, options: ModelOptions, told: Partial<Limits> = {}): Limits {
  const profile = profileFor(name);
  const window = options.ctx ?? (told.window || profile?.window || USUAL_WINDOW);
  const usual = Math.min(profile?.maxOutput ?? USUAL_MAX_OUTPUT, told.maxOutput || Infinity, Math.floor(window / 4));
  return { window, maxOutput: options.maxOutput ?? usual };
}

/** A model behind a server: what the wire formats have in common, which is retrying and checking the usage. */
export function hostedModel<Event>(name: string, limits: Limits, options: ModelOptions, wire: Wire<Event>): Model {
  let warnedOfCut = false;
  let seesImages = true;

  async function receive(request: ModelRequest, emit: Emit, signal: AbortSignal): Promise<Received> {
    for (let retries = 0; ; retries++) {
      const sent = seesImages ? request : { ...request, messages: request.messages.map(withoutImages) };
      const result = await attempt(wire, sent, { stallSecs: options.stallSecs, emit, signal });
      if (!('reason' in result)) return result;
      const { reason, next, waitsMs } = result;
      const refusedImages = /image|multimodal|vision/i.test(reason) && sent.messages.some(hasImages);
      if (refusedImages) seesImages = false;
      const waitMs = refusedImages ? 0 : waitsMs[retries];
      if (waitMs === undefined) {
        throw new PlankError('failed', retries > 0 ? `${reason} Plank tried ${retries + 1} times.` : reason, { next });
      }
      emit({ type: 'retry', reason, waitMs });
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }

  async function respond(request: ModelRequest, emit: Emit, signal: AbortSignal): Promise<Reply> {
    const { message, finish, usage } = await receive(request, emit, signal);
    if (!usage?.input) {
      const output = usage?.output || estimateMessage(message) + estimateTokens(message.reasoning ?? '');
      return { message, finish, usage: { input: estimateRequest(request), cached: 0, output } };
    }
    const sent = estimateRequest({ ...request, messages: request.messages.map(withoutImages) });
    if (!warnedOfCut && usage.input < sent * CUT.share && sent - usage.input > CUT.tokens) {
      warnedOfCut = true;
      emit({ type: 'notice', text: cutWarning(usage.input, sent) });
    }
    return { message, finish, usage };
  }

  return {
    id: `${wire.endpoint.provider}/${name}`,
    ...limits,
    actions: options.actions ?? profileFor(name)?.actions ?? 'native',
    steers: false,
    get seesImages() {
      return seesImages;
    },
    respond,
    close: async () => {},
  };
}

type Emit = (event: ModelEvent) => void;

function hasImages(message: Message): boolean {
  return message.role !== 'assistant' && Boolean(message.images?.length);
}

function withoutImages(message: Message): Message {
  if (message.role === 'assistant' || !hasImages(message)) return message;
  return {
    ...message,
    images: undefined,
    content: `${message.content}\n(The image is left out: you cannot see images.)`,
  };
}

function cutWarning(read: number, sent: number): string {
  return (
    `The server read ${read} tokens of about ${sent}, so its context window is too small and it cut the prompt. ` +
    'Raise it (OLLAMA_CONTEXT_LENGTH for Ollama, -c for llama-server, --max-model-len for vLLM), and pass the same ' +
    'number as --ctx.'
  );
}
