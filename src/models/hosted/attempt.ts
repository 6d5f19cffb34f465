import { hint, option, PlankError } from '../../errors.ts';
import type { AssistantMessage, ModelEvent, ModelRequest, Reply } from '../types.ts';
import type { Endpoint } from './endpoint.ts';
import { type Failure, failureOf, type HeaderReader, stalled, unfinished } from './failure.ts';
import type { Billed } from './prices.ts';
import type { Quirks } from './providers.ts';

/** How many stall periods a server may take over its first event. One on this machine may be reading the prompt. */
const FIRST_EVENT_PERIODS = { here: 40, elsewhere: 4 };
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The longest timeout that an SDK takes, so that the stall timer alone rules. */
export const NO_TIMEOUT = LONGEST_TIMER_MS;

export type Say = (type: 'text' | 'reasoning' | 'calling', text: string) => void;

export interface Received {
  message: AssistantMessage;
  finish: Reply['finish'];
  usage: Billed | undefined;
}

/** Puts one reply together from a stream's events. */
export interface Collector<Event> {
  take(event: Event): void;
  /** `undefined` until the server has said that the reply is over. */
  result(): Received | undefined;
}

/** A request as it goes over the wire, and the way to read its reply. */
export interface WireRequest<Event> {
  path: string;
  body: object;
  headers?: Record<string, string>;
  collect(say: Say): Collector<Event>;
}

/** One wire format, bound to a server and a model. */
export interface Wire<Event> {
  endpoint: Endpoint;
  /** Every `opaque` in the request is this model's own. */
  write(request: ModelRequest, quirks: Quirks): WireRequest<Event>;
  /** `onBytes` hears everything that the server sends, keep-alive comments included. */
  send(request: WireRequest<Event>, signal: AbortSignal, onBytes: () => void): Promise<Streamed<Event>>;
}

interface Streamed<Event> {
  data: AsyncIterable<Event>;
  response: { headers: HeaderReader };
}

/** Sends a request once, and reads its reply under the stall timer. It rejects only with the signal's reason. */
export async function attempt<Event>(
  wire: Wire<Event>,
  request: WireRequest<Event>,
  { stallSecs, emit, signal }: { stallSecs: number; emit: (event: ModelEvent) => void; signal: AbortSignal },
): Promise<Received | Failure> {
  signal.throwIfAborted();
  const { endpoint } = wire;
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const limit = (secs: number): NodeJS.Timeout => setTimeout(abort, Math.min(secs * 1000, LONGEST_TIMER_MS));
  let secs = stallSecs * FIRST_EVENT_PERIODS[endpoint.onThisMachine ? 'here' : 'elsewhere'];
  let timer = limit(secs);
  signal.addEventListener('abort', abort);

  const collector = request.collect(wholeCharacters(emit));
  let failure = unfinished(endpoint);
  try {
    const { data, response } = await wire.send(request, controller.signal, () => timer.refresh());
    requireStream(response.headers, endpoint);
    for await (const event of data) {
      if (secs !== stallSecs) {
        secs = stallSecs;
        clearTimeout(timer);
        timer = limit(secs);
      }
      collector.take(event);
    }
  } catch (error) {
    failure = failureOf(error, endpoint);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
  signal.throwIfAborted();
  const result = collector.result() ?? (controller.signal.aborted ? stalled(endpoint, secs) : failure);
  if ('reason' in result) abort();
  return result;
}

/** The pages that a reply to a web search cites, each once, to follow its text. */
export function listSources(cited: readonly { title?: string | null; url: string }[]): string {
  const lines = new Map(cited.map(({ title, url }) => [url, title ? `- ${title}: ${url}` : `- ${url}`]));
  return lines.size > 0 ? `\n\nSources:\n${[...lines.values()].join('\n')}` : '';
}

function requireStream(headers: HeaderReader, { host }: Endpoint): void {
  const type = headers.get('content-type') ?? '';
  if (!/^(text\/html|application\/json)/.test(type)) return;
  throw new PlankError('failed', `${host} answered with ${type}, not with a stream of events.`, {
    next: hint`Check ${option('base-url')}, and that the server can stream.`,
  });
}

/** Holds back half of a surrogate pair until the other half comes. */
function wholeCharacters(emit: (event: ModelEvent) => void): Say {
  const held = { text: '', reasoning: '', calling: '' };
  return (type, piece) => {
    const all = held[type] + piece;
    const text = all.replace(/[\ud800-\udbff]$/, '');
    held[type] = all.slice(text.length);
    if (text) emit({ type, text });
  };
}
