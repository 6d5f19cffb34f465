// Every HTTP request that Plank makes. Node's own `fetch` is slow to start (`bench/start-up.js`), gives up after 300
// silent seconds, and ignores proxies.
import { type Agent, type IncomingMessage, request as plainRequest } from 'node:http';
import { proxyFor } from './proxy.ts';

const BODILESS = [204, 205, 304];
const REDIRECTS = [301, 302, 303, 307, 308];
export const MAX_REDIRECTS = 10;

export interface RequestOptions {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  /** Fails the request once nothing has arrived for this long. By default it waits for ever. */
  stallMs?: number;
  /** Whether to ignore the user's proxy. */
  direct?: boolean;
  socketPath?: string;
}

/** The body is the stream itself. The caller reads it to its end, or destroys it. */
export type Answer = IncomingMessage & { statusCode: number };

/** Sends one request. It follows no redirect, which could carry a key away. */
export async function request(url: URL, options: RequestOptions = {}): Promise<Answer> {
  const isSecure = url.protocol === 'https:';
  const proxy = !options.direct && proxyFor(url.hostname, Number(url.port) || (isSecure ? 443 : 80), isSecure);
  return send(url, options, proxy ? (await import('./proxy-agent.ts')).agentFor(proxy) : undefined);
}

async function send(url: URL, options: RequestOptions, agent?: Agent | false): Promise<Answer> {
  const { method, headers, body, signal, stallMs, socketPath } = options;
  const start = url.protocol === 'https:' ? (await import('node:https')).request : plainRequest;
  return new Promise((resolve, reject) => {
    let answer: Answer | undefined;
    const settings = { method, headers, signal, socketPath, agent, timeout: stallMs, whileConnecting: signal };
    const asking = start(url, settings, (response) => {
      answer = response as Answer;
      resolve(answer);
    });
    if (stallMs) asking.on('timeout', () => (answer ?? asking).destroy(new Error('it stopped answering')));
    asking.on('proxyConnect', ({ statusCode }) => {
      if (statusCode !== 200) reject(new Error(`the proxy answered ${statusCode}`));
    });
    asking.on('error', (error: NodeJS.ErrnoException) => {
      // A server may close a kept connection just as it is used again, as llama.cpp's does. The request has not failed.
      const wasStale = asking.reusedSocket && !answer && (error.code === 'ECONNRESET' || error.code === 'EPIPE');
      if (wasStale) resolve(send(url, options, agent ?? false));
      else reject(error);
    });
    asking.end(body);
  });
}

/** Where an answer redirects to, if it does. */
export function redirectOf({ statusCode, headers }: Answer): string | undefined {
  return REDIRECTS.includes(statusCode) ? headers.location : undefined;
}

/** Like `request`, but a GET follows redirects. Its `authorization` goes to no other origin. */
export async function requestFollowing(url: URL, options: RequestOptions, hops = 0): Promise<Answer> {
  const answer = await request(url, options);
  const location = redirectOf(answer);
  if (!location || (options.method ?? 'GET') !== 'GET') return answer;
  answer.destroy();
  if (hops === MAX_REDIRECTS) throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
  const next = new URL(location, url);
  const { authorization: _, ...others } = options.headers ?? {};
  return requestFollowing(next, next.origin === url.origin ? options : { ...options, headers: others }, hops + 1);
}

/** A body that calls `onBytes` whenever some of it arrives. */
export async function* watched(body: AsyncIterable<Uint8Array>, onBytes?: () => void): AsyncGenerator<Uint8Array> {
  for await (const bytes of body) {
    onBytes?.();
    yield bytes;
  }
}

/** `request` in the form that an SDK takes. */
export async function fetchForSdk(
  address: string | URL | Request,
  init: RequestInit & { onBytes?: () => void } = {},
): Promise<Response> {
  const answer = await (init.redirect === 'manual' ? request : requestFollowing)(new URL(String(address)), {
    method: init.method,
    headers: { 'user-agent': 'plank', ...Object.fromEntries(new Headers(init.headers)) },
    body: init.body?.toString(),
    signal: init.signal ?? undefined,
  });
  const { statusCode: status, statusMessage: statusText } = answer;
  const headers = Object.entries(answer.headers).map(([name, value]): [string, string] => [name, String(value)]);
  if (BODILESS.includes(status)) answer.resume();
  return new Response(BODILESS.includes(status) ? null : watched(answer, init.onBytes), {
    status,
    statusText,
    headers,
  });
}
