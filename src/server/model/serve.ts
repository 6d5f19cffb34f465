import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, isIPv6 } from 'node:net';
import { isLoopback } from '../../config/environment.ts';
import { describeError, errorCode, hint, option, PlankError } from '../../errors.ts';
import type { LocalModel } from '../../models/local/open.ts';
import type { ServedModel } from '../../models/local/remote.ts';
import { HttpError, readRequest } from '../web/body.ts';
import { complete, type Respond, sendError } from './chat-completions.ts';
import { sendJson, sendLines } from './http.ts';
import { FairQueue } from './queue.ts';
import { ChatRequest, PlankRequest } from './requests.ts';

export interface Serving {
  url: string;
  model: ServedModel & { name: string };
  close(): Promise<void>;
}

type Queues = Record<'replies' | 'asides', FairQueue>;

/** Puts a model on a port. Requests that come while `open` loads it wait. */
export async function serve(listener: Listener, open: () => Promise<LocalModel>): Promise<Serving> {
  const { server, url } = await listen(listener);
  const opening = open();
  const queues = { replies: new FairQueue(), asides: new FairQueue() };
  server.on('request', async (request, response) => {
    try {
      requireAccess(request, listener);
      await route(request, response, await opening, queues);
    } catch (error) {
      sendError(response, error);
      request.resume();
    }
  });
  const stopListening = (): void => server.close().closeAllConnections();
  const model = await opening.catch((error: unknown) => {
    stopListening();
    throw error;
  });
  const close = (): Promise<void> => {
    stopListening();
    return model.close();
  };
  return { url, model: describe(model), close };
}

async function route(request: IncomingMessage, response: ServerResponse, model: LocalModel, queues: Queues) {
  const served = describe(model);
  const client = request.socket.remoteAddress ?? '';
  // A side question passes the reply that is being written, and waits only for other side questions.
  const respond: Respond = (asked, emit, signal) =>
    (asked.aside ? queues.asides : queues.replies).run(client, signal, () => model.respond(asked, emit, signal));

  switch (`${request.method} ${request.url?.split('?')[0]}`) {
    case 'GET /v1/models': {
      const listed = { id: served.name, object: 'model', created: 0, owned_by: 'plank', context_length: model.window };
      return sendJson(response, 200, { object: 'list', data: [listed] });
    }
    case 'POST /v1/chat/completions':
      return complete(await readRequest(request, ChatRequest), { ...served, respond }, response);
    case 'POST /plank/model':
      return sendLines(response, () => served);
    case 'POST /plank/respond': {
      const asked = await readRequest(request, PlankRequest);
      return sendLines(response, (emit, signal) => respond(asked, emit, signal));
    }
    default:
      throw new HttpError(404, 'This server has POST /v1/chat/completions and GET /v1/models.');
  }
}

function describe({ id, window, maxOutput, actions, rates }: LocalModel): Serving['model'] {
  return { id, name: id.replace(/^local\//, ''), window, maxOutput, actions, rates };
}

export interface Listener {
  host: string;
  port: number;
  token?: string;
  insecure?: boolean;
  /** The paths of PEM files. */
  tls?: { cert: string; key: string };
}

const MAX_CONNECTIONS = 256;

/** Takes the port. This comes before the model is loaded, so that a wrong flag costs no wait. */
async function listen({ host, port, token, insecure, tls }: Listener): Promise<{ server: Server; url: string }> {
  if (!isLoopback(host) && token === undefined && !insecure) {
    throw new PlankError('usage', `Anyone who can reach ${host || 'this machine'} could use the model.`, {
      next: hint`Pass ${option('token')}, or ${option('insecure')} to allow that.`,
    });
  }
  const server = tls ? tlsServer(tls) : createServer();
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host), 'listening').catch((cause: unknown) => {
    const reason = errorCode(cause) === 'EADDRINUSE' ? 'it is in use' : describeError(cause);
    throw new PlankError('failed', `Cannot listen on port ${port} of ${host}: ${reason}.`, {
      next: hint`Pass another ${option('port')} or ${option('host')}.`,
    });
  });
  const name = isIPv6(host) ? `[${host}]` : host;
  return { server, url: `${tls ? 'https' : 'http'}://${name}:${(server.address() as AddressInfo).port}` };
}

function tlsServer(paths: { cert: string; key: string }): Server {
  try {
    return createTlsServer({ cert: readFileSync(paths.cert), key: readFileSync(paths.key) });
  } catch (cause) {
    throw new PlankError(
      'usage',
      hint`${option('tls-cert')} and ${option('tls-key')} must be a PEM certificate and its key: ${describeError(cause)}.`,
    );
  }
}

/** Throws if a request may not go on. */
function requireAccess(request: IncomingMessage, listener: { host: string; token?: string }): void {
  const { authorization = '', origin, host = '' } = request.headers;
  if (listener.token !== undefined) {
    const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
    if (timingSafeEqual(digest(authorization.replace(/^Bearer /i, '')), digest(listener.token))) return;
    throw new HttpError(401, 'This server needs its token, as "Authorization: Bearer TOKEN".');
  }
  // With no token, any web page could use the server, directly or through a name that resolves to this machine.
  const isRenamed = isLoopback(listener.host) && !isLoopback(host.replace(/:\d+$/, ''));
  if (origin !== undefined || isRenamed)
    throw new HttpError(403, 'Without a token, this server answers neither web pages nor other host names.');
}
