import { redact } from '../../config/redact.ts';
import { describeError, errorCode, PlankError } from '../../errors.ts';
import type { Endpoint } from './endpoint.ts';

const WAITS_MS = [250, 1000, 3000];
/** A busy service takes longer to recover than a connection does. */
const BUSY_WAITS_MS = [...WAITS_MS, 8000, 20_000];
const BUSY = [429, 503, 529];
const LONGEST_WAIT_MS = 300_000;
const LONGEST_QUOTE = 500;
const PERMANENT_CODES = /^(ENOTFOUND|EPROTO|HPE_|ERR_TLS|ERR_SSL)|CERT|SIGNATURE/;
const TOO_LONG = /context (length|window|size)|too long|too many tokens/i;

/** Why one attempt at a reply failed. */
export interface Failure {
  reason: string;
  next?: string;
  /** The wait before each further attempt. Empty where another cannot help. */
  waitsMs: readonly number[];
}

/** What the errors of both SDKs have. */
interface SdkError {
  status?: number;
  headers?: Headers;
  error?: { message?: unknown; code?: unknown; error?: { message?: unknown } };
  cause?: unknown;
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
  if (error instanceof PlankError) return { reason: error.message, next: error.next, waitsMs: [] };
  const { status, headers, error: body } = error as SdkError;
  if (status === undefined && body === undefined) return connectionFailure(rootCause(error), endpoint);
  const words = quote(
    body?.error?.message ?? body?.message ?? body ?? describeError(error).replace(/^\d+ /, ''),
    endpoint,
  );
  const next = adviceFor(status, words, endpoint);
  if (status === undefined) {
    return { reason: `${endpoint.host} broke off its reply: ${words}`, next, waitsMs: next ? [] : WAITS_MS };
  }
  const reason = `${endpoint.host} answered ${status}: ${words}`;
  const passing = (status >= 500 || [408, 409, 429].includes(status)) && body?.code !== 'insufficient_quota';
  if (!passing || next) return { reason, next, waitsMs: [] };
  const waitsMs = BUSY.includes(status) ? BUSY_WAITS_MS : WAITS_MS;
  const asked = askedWaitMs(headers);
  if (asked === undefined) return { reason, waitsMs };
  if (asked <= LONGEST_WAIT_MS) return { reason, waitsMs: waitsMs.map(() => asked) };
  return { reason, next: `It asks for a wait of ${Math.ceil(asked / 60_000)} minutes.`, waitsMs: [] };
}

function connectionFailure(cause: unknown, { host, onThisMachine }: Endpoint): Failure {
  const code = errorCode(cause) ?? '';
  if (code === 'ECONNREFUSED' && onThisMachine) {
    return { reason: `Nothing is listening at ${host}.`, next: 'Start the server, or check --base-url.', waitsMs: [] };
  }
  const words = describeError(cause).trim() || code;
  if (cause instanceof SyntaxError) return { reason: `${host} sent an event that is not JSON.`, waitsMs: WAITS_MS };
  const reason = `The connection to ${host} failed: ${words}.`;
  if (!PERMANENT_CODES.test(code)) return { reason, waitsMs: WAITS_MS };
  const next = /CERT|SIGNATURE/.test(code)
    ? 'If you trust its certificate, name it in NODE_EXTRA_CA_CERTS.'
    : 'Check --base-url and your network.';
  return { reason, next, waitsMs: [] };
}

function rootCause(error: unknown): unknown {
  const { cause } = error as SdkError;
  return cause && !errorCode(error) ? rootCause(cause) : error;
}

function adviceFor(status: number | undefined, words: string, endpoint: Endpoint): string | undefined {
  if (status === 401 || status === 403) {
    return `${endpoint.key ? 'Check the key in' : 'Give a key in'} ${endpoint.keyVariable} or --api-key.`;
  }
  if (status === 404 || status === 405 || (status !== undefined && status < 400)) {
    return `Check --model and --base-url${endpoint.provider === 'openai' ? ', which usually ends in /v1' : ''}.`;
  }
  const tooLong = status !== 429 && TOO_LONG.test(words);
  return tooLong ? "Pass the model's real window as --ctx, or run plank compact." : undefined;
}

function askedWaitMs(headers: Headers | undefined): number | undefined {
  const exact = Number.parseFloat(headers?.get('retry-after-ms') ?? '');
  const after = headers?.get('retry-after') ?? '';
  const wait = exact >= 0 ? exact : /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, Math.ceil(wait));
}

/** The server's words as one sentence, without the key. */
function quote(said: unknown, { key }: Endpoint): string {
  const text = redact(typeof said === 'string' ? said : JSON.stringify(said), [key]);
  const line = text.replace(/\s+/g, ' ').trim().slice(0, LONGEST_QUOTE);
  return /[.!?]$/.test(line) ? line : `${line}.`;
}
