import { redact } from '../../config/filter.ts';
import { describeError, either, errorCode, type Hint, hint, option, PlankError } from '../../errors.ts';
import type { Endpoint } from './endpoint.ts';
import { REFUSALS, type Refusal, STATED_WINDOW } from './providers.ts';

const WAITS_MS = [250, 1000, 3000];
/** A busy service takes longer to recover than a connection does. */
const BUSY_WAITS_MS = [...WAITS_MS, 8000, 20_000];
const BUSY = [429, 503, 529];
const LONGEST_WAIT_MS = 300_000;
const LONGEST_QUOTE = 500;
const PERMANENT_CODES = /^(ENOTFOUND|EPROTO|HPE_|ERR_TLS|ERR_SSL)|CERT|SIGNATURE/;

/** Why one attempt at a reply failed. */
export interface Failure {
  reason: string;
  next?: Hint;
  /** The wait before each further attempt. Empty where another cannot help. */
  waitsMs: readonly number[];
  fixes?: Refusal['fixes'];
  statedWindow?: number;
}

export type HeaderReader = Pick<Headers, 'get'>;

/** What the errors of both SDKs have. */
interface SdkError {
  status?: number;
  headers?: HeaderReader;
  error?: unknown;
  cause?: unknown;
}

/** An error's body, once it is unwrapped. `detail` is FastAPI's, `details` Google's and `metadata` OpenRouter's. */
interface ErrorBody {
  message?: unknown;
  detail?: unknown;
  code?: unknown;
  type?: unknown;
  param?: unknown;
  details?: unknown;
  metadata?: { raw?: unknown };
}

/** In place of the SDKs' own errors for a status, which drop a body of any shape but their service's. */
export function statusError(status: number, json: unknown, text: string | undefined, headers: HeaderReader): Error {
  return Object.assign(new Error(`status ${status}`), {
    status,
    headers,
    error: json ?? (text || 'it gave no reason'),
  });
}

export function unfinished({ host }: Endpoint): Failure {
  return { reason: `The reply from ${host} ended before it was complete.`, waitsMs: WAITS_MS };
}

export function stalled({ host }: Endpoint, secs: number): Failure {
  return {
    reason: `The reply from ${host} stalled: nothing came for ${secs} s.`,
    next: 'If the server is only slow, raise the engine.stallSecs setting.',
    waitsMs: WAITS_MS.slice(0, 1),
  };
}

/** Reads what an SDK threw. */
export function failureOf(error: unknown, endpoint: Endpoint): Failure {
  if (error instanceof PlankError) return { reason: error.message, next: error.hints.next, waitsMs: [] };
  const { status, headers, error: said } = error as SdkError;
  const { signIn } = endpoint.row;
  if (signIn && status === undefined && said === undefined && isAboutCredentials(error)) {
    const reason = `There are no usable credentials for ${endpoint.provider}: ${quote(describeError(rootCause(error)), endpoint)}`;
    return { reason, next: signIn, waitsMs: [] };
  }
  if (status === undefined && said === undefined) return connectionFailure(rootCause(error), endpoint);
  const body = unwrap(said);
  const words = [body.message ?? body.detail ?? body, body.metadata?.raw]
    .flatMap((part) => (part ? quote(part, endpoint) : []))
    .join(' ');
  const reason = `${endpoint.host} ${status ? `answered ${status}` : 'broke off its reply'}: ${words}`;
  const { fixes, next } = refusalOf(status ?? 0, body, words) ?? {};
  if (fixes === 'too-long') return { reason, waitsMs: [], fixes, statedWindow: statedWindow(JSON.stringify(body)) };
  if (status === undefined) return { reason, fixes, waitsMs: WAITS_MS };

  const passing = (status >= 500 || [408, 409, 429].includes(status)) && body.code !== 'insufficient_quota';
  if (!passing || next) return { reason, fixes, next: next ?? adviceFor(status, endpoint), waitsMs: [] };
  const waitsMs = BUSY.includes(status) ? BUSY_WAITS_MS : WAITS_MS;
  const asked = askedWaitMs(headers, body);
  if (asked === undefined) return { reason, fixes, waitsMs };
  if (asked <= LONGEST_WAIT_MS) return { reason, fixes, waitsMs: waitsMs.map(() => asked) };
  return { reason, next: `It asks for a wait of ${Math.ceil(asked / 60_000)} minutes.`, waitsMs: [] };
}

function unwrap(said: unknown): ErrorBody {
  if (Array.isArray(said)) return unwrap(said[0]);
  if (typeof said !== 'object' || said === null) return { message: said };
  const { error, ...rest } = said as ErrorBody & { error?: unknown };
  if (typeof error === 'object' && error !== null) return unwrap(error);
  return { ...rest, message: rest.message || error };
}

/** The status and the code decide before wording does. */
function refusalOf(status: number, { code, type, param }: ErrorBody, words: string): Refusal | undefined {
  const possible = REFUSALS.filter(({ statuses }) => statuses.includes(status));
  return (
    possible.find(({ codes }) => codes?.some((known) => known === code || known === type)) ??
    possible.find((refusal) => refusal.params?.includes(String(param)) || refusal.words?.test(words))
  );
}

function statedWindow(text: string): number | undefined {
  const digits = text.replace(/(?<=\d),(?=\d{3})/g, '');
  return STATED_WINDOW.map((pattern) => Number(pattern.exec(digits)?.[1])).find(Boolean);
}

function connectionFailure(cause: unknown, { host, onThisMachine }: Endpoint): Failure {
  const code = errorCode(cause) ?? '';
  if (code === 'ECONNREFUSED' && onThisMachine) {
    return {
      reason: `Nothing is listening at ${host}.`,
      next: either('Start the server', hint`check ${option('base-url')}`),
      waitsMs: [],
    };
  }
  const words = describeError(cause).trim() || code;
  if (cause instanceof SyntaxError) return { reason: `${host} sent an event that is not JSON.`, waitsMs: WAITS_MS };
  const reason = `The connection to ${host} failed: ${words}.`;
  if (!PERMANENT_CODES.test(code)) return { reason, waitsMs: WAITS_MS };
  const next = /CERT|SIGNATURE/.test(code)
    ? 'If you trust its certificate, name it in NODE_EXTRA_CA_CERTS.'
    : hint`Check ${option('base-url')} and your network.`;
  return { reason, next, waitsMs: [] };
}

function isAboutCredentials(error: unknown): boolean {
  return error instanceof Error && (/credentials/i.test(error.name + error.message) || isAboutCredentials(error.cause));
}

function rootCause(error: unknown): unknown {
  const { cause } = error as SdkError;
  return cause && !errorCode(error) ? rootCause(cause) : error;
}

function adviceFor(status: number, { key, keyVariable, provider, official, row }: Endpoint): Hint | undefined {
  if ((status === 401 || status === 403) && row.signIn && !key) return row.signIn;
  if (status === 401 || status === 403)
    return hint`${key ? 'Check the key in' : 'Give a key in'} ${keyVariable} or ${option('api-key')}.`;
  if (status !== 404 && status !== 405 && status >= 400) return undefined;
  if (official) return hint`Check ${option('model')}.`;
  return hint`Check ${option('model')} and ${option('base-url')}${provider === 'openai' ? ', which usually ends in /v1' : ''}.`;
}

function askedWaitMs(headers: HeaderReader | undefined, { details }: ErrorBody): number | undefined {
  const exact = Number.parseFloat(headers?.get('retry-after-ms') ?? '');
  const inBody = /"retryDelay":"([\d.]+)s"/.exec(JSON.stringify(details ?? []))?.[1];
  const after = headers?.get('retry-after') ?? inBody ?? '';
  const wait = exact >= 0 ? exact : /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, Math.ceil(wait));
}

/** The server's words as one sentence, without the key. */
function quote(said: unknown, { key }: Endpoint): string {
  const text = redact(typeof said === 'string' ? said : JSON.stringify(said), [key]);
  const line = text.replace(/\s+/g, ' ').trim().slice(0, LONGEST_QUOTE);
  return /[.!?]$/.test(line) ? line : `${line}.`;
}
