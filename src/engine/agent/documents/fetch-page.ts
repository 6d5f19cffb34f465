import { pipeline } from 'node:stream';
import { createUnzip } from 'node:zlib';
import { tooLarge } from '../../../config/limits.ts';
import type { User } from '../../../config/user.ts';
import { describeError, errorCode, PlankError } from '../../../errors.ts';
import { readUpTo } from '../../../http/body.ts';
import { MAX_REDIRECTS, redirectOf, request } from '../../../http/request.ts';
import { convert, isPdf, pdfText } from './convert.ts';
import { type HostGate, hostGate } from './hosts.ts';

const PAGE_BYTES = 8 * 1024 * 1024;
const PAGE_MS = 30_000;
const TEXTUAL = /^(text\/|$)|json|xml|javascript|yaml|toml/;

export interface WebPage {
  /** Where the redirects ended. */
  url: string;
  text: string;
}

export interface FetchOptions {
  allow: HostGate;
  signal?: AbortSignal;
  /** For all the redirects together, apart from the time that the user takes to answer. */
  timeoutMs?: number;
}

type Answer = { location: string } | { bytes: Buffer; type: string };

/** A page whose address the user gave: its host needs no question, but one that it redirects to does. */
export function fetchNamedPage(address: string, user: User, signal?: AbortSignal): Promise<WebPage> {
  return fetchPage(address, { allow: hostGate(user, URL.canParse(address) ? [new URL(address).host] : []), signal });
}

/** A page as Markdown; a PDF or plain text as its text. Nothing is sent to a host before `allow` has passed it. */
export async function fetchPage(address: string, options: FetchOptions): Promise<WebPage> {
  const { allow, signal, timeoutMs = PAGE_MS } = options;
  let url = webAddress(address);
  let spentMs = 0;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    await allow(url);
    const started = Date.now();
    const deadline = AbortSignal.timeout(Math.max(0, timeoutMs - spentMs));
    const answer = await get(url, AbortSignal.any([deadline, ...(signal ? [signal] : [])])).catch((cause: unknown) => {
      signal?.throwIfAborted();
      if (cause instanceof PlankError) throw cause;
      const late = deadline.aborted && `it took over the limit of ${timeoutMs / 1000} seconds`;
      const reason = late || describeError(cause) || errorCode(cause);
      throw new PlankError('failed', `Cannot fetch ${url}: ${reason}.`, { cause });
    });
    if ('bytes' in answer) return { url: url.href, text: await textOf(url, answer, signal) };
    spentMs += Date.now() - started;
    url = webAddress(answer.location, url);
  }
  throw new PlankError('failed', `${address} redirects more than ${MAX_REDIRECTS} times.`);
}

function webAddress(address: string, base?: URL): URL {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new PlankError('failed', `${address} is not an address that starts with http:// or https://.`);
  }
  if (url.username || url.password) throw new PlankError('failed', 'An address may not hold a user name or password.');
  return url;
}

async function get(url: URL, signal: AbortSignal): Promise<Answer> {
  const accept = 'text/markdown, text/html;q=0.9, */*;q=0.5';
  const response = await request(url, {
    headers: { 'user-agent': 'plank', accept, 'accept-encoding': 'gzip' },
    signal,
  });
  try {
    const location = redirectOf(response);
    if (location) return { location };
    if (response.statusCode >= 300) throw new PlankError('failed', `${url} answered ${response.statusCode}.`);
    const isPacked = /gzip|deflate/i.test(response.headers['content-encoding'] ?? '');
    const bytes = await readUpTo(isPacked ? pipeline(response, createUnzip(), () => {}) : response, PAGE_BYTES);
    if (!bytes) throw tooLarge(url.href, PAGE_BYTES);
    return { bytes, type: response.headers['content-type']?.toLowerCase() ?? '' };
  } finally {
    response.destroy();
  }
}

async function textOf(
  { href }: URL,
  { bytes, type }: { bytes: Buffer; type: string },
  signal?: AbortSignal,
): Promise<string> {
  if (isPdf('', bytes)) return pdfText(href, bytes, signal);
  if (!TEXTUAL.test(type) || type.includes('openxml'))
    throw new PlankError('failed', `${href} is ${type}, which is not text.`);
  const { legacyHookDecode, normalizeEncoding } = await import('@exodus/bytes/encoding.js');
  const declared = /(?:^[^\n]*|<meta[^>]*)charset=["']?([\w-]+)/i.exec(`${type}\n${bytes.toString('latin1', 0, 1024)}`);
  const text = legacyHookDecode(bytes, normalizeEncoding(declared?.[1] ?? '') ?? 'utf-8').replaceAll('\r\n', '\n');
  return type.includes('html') ? convert(href, { kind: 'html', html: text, url: href }, signal) : text;
}
