// A scripted model server on loopback, in OpenAI's and Anthropic's wire formats. Tests and benchmarks share it.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { anthropic } from './wire-anthropic.js';
import { openai } from './wire-openai.js';

const FORMATS = { openai, anthropic };
const tokens = (value) => Math.ceil(JSON.stringify(value).length / 4);

/**
 * Starts a server. `script` is an array of replies, or a function `(request, index) => reply | Promise<reply>`.
 * A reply is one of:
 *
 * - a string, or `{text?, reasoning?, calls?: [[name, args, id?], ...], finish?: 'length', usage?: {input, cached, output}}`,
 *   where `args` is an object or raw JSON text;
 * - `{text, sources: [{title, url}]}`: the answer to a request for a web search, after one search;
 * - `{status, body?, headers?}`: an HTTP error;
 * - `{drop: true}` or `{hang: true}`: the connection is cut, or stays silent. With `text`, after that text was sent;
 * - any of those with `whileWriting`: a function that is awaited between the first call's name and its arguments;
 * - or with `whileThinking`: one that is awaited before anything is sent;
 * - or with `paceMs`: the time between two events;
 * - `{chunks}`: raw events, each an object or a string. They too may end in `drop` or `hang`.
 *
 * A request that the real service would refuse is answered 400, as is one that the script has no reply for; the reasons
 * are kept in `refusals`. `routes` maps other paths, such as `/v1/models`, to the JSON that they answer with.
 * `format` names a wire format, or is one. `service` is one of `provider-rules.js`, whose formats and rules then hold, and
 * which refuses a request of more than `window` tokens.
 */
export async function startModel(
  script = [],
  { format = 'openai', name = 'scripted', routes: given, service, window } = {},
) {
  const wires = service?.wires ?? [FORMATS[format] ?? format];
  const routes = { ...service?.routes, ...given };
  const queue = Array.isArray(script) ? [...script] : [];
  const model = {
    /** The parsed body of each request for a reply, and its headers. */
    requests: [],
    headers: [],
    refusals: [],
    /** The time from the end of each request to the end of its reply. */
    answeringMs: 0,
    overflows: 0,
    /** Appends replies. They go before those of a script that is a function. */
    push: (...replies) => queue.push(...replies),
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };

  async function replyTo(wire, body, index, headers) {
    if (tokens(body) > window) {
      model.overflows++;
      return { status: 400, body: service.tooLong(window, tokens(body)) };
    }
    const broken = service?.rules.find(({ breaks }) => breaks(body, headers))?.error;
    if (broken) {
      model.refusals.push(broken.message ?? broken);
      return { status: 400, body: wire.error(broken) };
    }
    const fault = hasLoneSurrogate(body) ? 'the body is not valid Unicode' : wire.faultIn(body);
    const reply = fault
      ? undefined
      : (queue.shift() ?? (typeof script === 'function' ? await script(body, index) : undefined));
    if (reply !== undefined) return typeof reply === 'string' ? { text: reply } : reply;
    model.refusals.push(fault ?? `the script has no reply for request ${index + 1}`);
    return { status: 400, body: model.refusals.at(-1) };
  }

  async function handle(request, response) {
    const { pathname } = new URL(request.url, 'http://localhost');
    if (pathname in routes) return sendJson(response, 200, routes[pathname]);
    const wire = wires.find(({ path, modelIn }) => path === pathname || modelIn?.(pathname));
    if (request.method !== 'POST' || !wire) return sendJson(response, 404, wires[0].error('no such route'));
    let receivedAt;
    request.on('end', () => {
      receivedAt = performance.now();
    });
    // A cloud takes the model's name in the path.
    const body = { ...(await json(request)), ...(wire.modelIn && { model: wire.modelIn(pathname) }) };
    const index = model.requests.push(body) - 1;
    model.headers.push(request.headers);
    const reply = await replyTo(wire, body, index, request.headers);
    if (reply.status) {
      const error = typeof reply.body === 'object' ? reply.body : wire.error(reply.body ?? `status ${reply.status}`);
      return sendJson(response, reply.status, error, reply.headers);
    }
    await stream(response, reply, () => wire.events(complete(reply, body, index), body), wire);
    model.answeringMs += performance.now() - receivedAt;
  }

  const server = createServer((request, response) =>
    handle(request, response).catch((error) => {
      model.refusals.push(`the script failed: ${error.stack}`);
      if (response.headersSent) response.destroy();
      else sendJson(response, 400, wires[0].error(model.refusals.at(-1)));
    }),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const [{ base, keyVariable }] = wires;
  model.url = `http://127.0.0.1:${server.address().port}${base}`;
  model.env = {
    PLANK_PROVIDER: service?.provider ?? format,
    PLANK_MODEL: service?.models[0] ?? name,
    PLANK_BASE_URL: model.url,
    [keyVariable]: 'dummy-key',
  };
  return model;
}

async function stream(response, reply, events, { frame, type = 'text/event-stream', encoding = 'utf8' }) {
  const unfinished = reply.drop || reply.hang;
  if (unfinished && !(reply.chunks || reply.text || reply.reasoning || reply.calls)) {
    if (reply.drop) response.destroy();
    return;
  }
  const frames = (reply.chunks ?? events()).map(frame);
  await reply.whileThinking?.();
  response.writeHead(200, { 'content-type': type });
  const write = (text, done) => response.write(text, encoding, done);
  if (reply.whileWriting) {
    write(frames.splice(0, frames.findIndex((text) => text.includes('"name"')) + 1).join(''));
    await reply.whileWriting();
  }
  while (reply.paceMs && frames.length > 1) {
    write(frames.shift());
    await new Promise((resolve) => setTimeout(resolve, reply.paceMs));
  }
  const data = frames.join('');
  if (unfinished) write(data, () => reply.drop && response.socket?.end());
  else response.end(data, encoding);
}

/** A reply with every field filled in. */
function complete(reply, body, index) {
  const calls = (reply.calls ?? []).map(([name, args = {}, id], at) => ({
    id: id ?? `call_${index + 1}_${at + 1}`,
    name,
    json: typeof args === 'string' ? args : JSON.stringify(args),
  }));
  const usage = { input: tokens(body), cached: 0, output: tokens([reply.text, reply.calls]), ...reply.usage };
  return { ...reply, calls, usage, unfinished: Boolean(reply.drop || reply.hang) };
}

function sendJson(response, status, body, headers = {}) {
  response
    .writeHead(status, { 'content-type': 'application/json', connection: 'close', ...headers })
    .end(JSON.stringify(body));
}

function hasLoneSurrogate(value) {
  if (typeof value === 'string') return !value.isWellFormed();
  return typeof value === 'object' && value !== null && Object.values(value).some(hasLoneSurrogate);
}

/** A user's message without the paragraph that tells the model of its surroundings, which is joined to a first prompt. */
export function withoutSurroundings(text) {
  return typeof text === 'string' ? text.replace(/^Your surroundings:\n(.+\n)+\n/m, '') : text;
}
