// The SDK's client loads all of its resources, and Node's `fetch` for the sake of `Headers`, which was a sixth of a short
// question's time. Only its reader of event streams is used.

import { Stream } from 'openai/core/streaming';
import { environment } from '../../config/environment.ts';
import { parseJson } from '../../errors.ts';
import { readText } from '../../http/body.ts';
import { request, watched } from '../../http/request.ts';
import { customHeaders, type Endpoint } from './endpoint.ts';
import { type HeaderReader, statusError } from './failure.ts';

interface Call {
  /** With a body, the request is a POST. */
  body?: object;
  signal: AbortSignal;
  onBytes?(): void;
}

interface Answer {
  headers: HeaderReader;
  body: AsyncIterable<Uint8Array>;
}

export async function askJson<T>(endpoint: Endpoint, url: string, call: Call): Promise<T> {
  return JSON.parse(await readText((await ask(endpoint, url, call)).body));
}

export async function askStream<T>(
  endpoint: Endpoint,
  url: string,
  call: Call,
): Promise<{ data: Stream<T>; response: Answer }> {
  const response = await ask(endpoint, url, call);
  // A client with no logger keeps the reader from printing.
  return { data: Stream.fromSSEResponse(response as Response, new AbortController(), {} as never), response };
}

async function ask(endpoint: Endpoint, url: string, { body, signal, onBytes }: Call): Promise<Answer> {
  const sent = {
    method: body ? 'POST' : 'GET',
    headers: headersFor(endpoint, body),
    body: JSON.stringify(body),
    signal,
  };
  const answer = await request(new URL(url), sent);
  const headers = { get: (name: string) => answer.headers[name]?.toString() ?? null };
  const bytes = watched(answer, onBytes);
  if (answer.statusCode < 300) return { headers, body: bytes };
  const said = await readText(bytes).catch(() => '');
  throw statusError(answer.statusCode, parseJson(said), said, headers);
}

function headersFor({ key, official, provider }: Endpoint, body?: object): Record<string, string> {
  const { OPENAI_ORG_ID: organization, OPENAI_PROJECT_ID: project } =
    official && provider === 'openai' ? environment() : {};
  return {
    accept: 'application/json',
    'user-agent': 'plank',
    ...(organization && { 'openai-organization': organization.trim() }),
    ...(project && { 'openai-project': project.trim() }),
    ...(key && { authorization: `Bearer ${key}` }),
    ...customHeaders('OPENAI_CUSTOM_HEADERS'),
    ...(body && { 'content-type': 'application/json' }),
  };
}
