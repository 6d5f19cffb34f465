import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { isLoopback } from '../../config/environment.ts';
import { installedFile } from '../../config/paths.ts';
import { describeError, type ErrorKind, errorCode, PlankError, type Terms } from '../../errors.ts';
import { HttpError } from './body.ts';

const STATUS: Partial<Record<ErrorKind, number>> = { usage: 400, conflict: 409, 'needs-answer': 409 };
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** A page has no command line, so advice that names a command or a flag is left out. */
export const PAGE_TERMS: Terms = { operation: () => undefined, option: () => undefined };

export interface Reply {
  type: string;
  body: string | Buffer;
  status?: number;
}

/** Handlers by method and path, such as `GET /` or `POST /apply`. A `PlankError` becomes `{error}` with a fitting status. */
export type Routes = Record<string, (request: IncomingMessage) => Reply | Promise<Reply>>;

export interface WebServerOptions {
  routes: Routes;
  /** By default, any free one. */
  port?: number;
  /** Origins that may use the server besides its own, such as a tunnel's. Their hosts are accepted too. */
  origins?: readonly string[];
  /** Whether a page from any other port of this machine may use it. It still needs the token. */
  anyLoopbackOrigin?: boolean;
  /** Takes a WebSocket handshake that passed the checks, as `WebSocketServer.handleUpgrade` does. */
  upgrade?(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

export interface WebServer {
  /** The link to open. It ends in `/<token>/`, so a page's relative addresses carry the token by themselves. */
  url: string;
  close(): Promise<void>;
}

export function jsonReply(data: unknown, status = 200): Reply {
  return { type: 'application/json', body: JSON.stringify(data), status };
}

/** Serves on loopback, to requests that have the token, a loopback Host and no foreign Origin. */
export async function startWebServer(options: WebServerOptions): Promise<WebServer> {
  const token = randomBytes(16).toString('hex');
  const sockets = new Set<Duplex>();
  const server = createServer(async (request, response) => {
    const refused = refusal(request, token, options);
    const forbidden = refused && { type: 'text/plain', body: refused, status: 403 };
    const { type, body, status = 200 } = forbidden || (await answer(request, options.routes));
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => {});
    if (options.upgrade && !refusal(request, token, options)) options.upgrade(request, socket, head);
    else socket.end('HTTP/1.1 403 Forbidden\r\nconnection: close\r\n\r\n');
  });
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening').catch((error: unknown) => {
    if (errorCode(error) !== 'EADDRINUSE') throw error;
    throw new PlankError('failed', `Port ${options.port} is in use.`, { next: 'Choose another, or leave it out.' });
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

async function answer(request: IncomingMessage, routes: Routes): Promise<Reply> {
  try {
    const { pathname } = new URL(request.url ?? '/', 'http://localhost');
    const route = routes[`${request.method} ${pathname.replace(/^\/[^/]*/, '')}`];
    if (!route) return { type: 'text/plain', body: 'There is no such page. The link ends in a slash.', status: 404 };
    return await route(request);
  } catch (error) {
    const status = error instanceof HttpError ? error.status : error instanceof PlankError && STATUS[error.kind];
    return jsonReply({ error: describeError(error, PAGE_TERMS) }, status || 500);
  }
}

/** Why a request is refused, or `undefined` if it may go on. The token is the first part of its path. */
function refusal(request: IncomingMessage, token: string, rules: WebServerOptions): string | undefined {
  const allowed = (rules.origins ?? []).map((origin) => URL.parse(origin));
  const host = URL.parse(`http://${request.headers.host ?? ''}`);
  // A name that only resolves to this machine is how a foreign site would read the pages.
  if (!host || !(isLoopback(host.hostname) || allowed.some((origin) => origin?.host === request.headers.host))) {
    return 'This server answers only to loopback addresses.';
  }
  if (request.headers.origin !== undefined) {
    const origin = URL.parse(request.headers.origin);
    const isKnown = origin && [host, ...allowed].some((known) => known?.origin === origin.origin);
    const isLocal = origin && rules.anyLoopbackOrigin && isLoopback(origin.hostname);
    if (!isKnown && !isLocal) return 'Pages from that origin may not use this server.';
  }
  const given = Buffer.from(request.url?.split(/[/?]/)[1] ?? '');
  const hasToken = given.length === token.length && timingSafeEqual(given, Buffer.from(token));
  return hasToken ? undefined : 'Open the whole link that Plank printed.';
}

/**
 * The routes of a page: an empty one at `/`, and what the build made of `browser/NAME.page.ts` and the styles that it imports,
 * as `page.js` and `page.css`. Inline scripts and styles do not run.
 */
export function pageRoutes(name: string, title: string): Routes {
  const page = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
    <title>${title}</title>
    <link rel="icon" href="data:,">
    <link rel="stylesheet" href="page.css">
    <script src="page.js" defer></script>
  </head>
  <body></body>
</html>
`;
  const built = (extension: string, type: string): Reply => ({
    type,
    body: readFileSync(installedFile(`dist/pages/${name}.${extension}`)),
  });
  return {
    'GET /': () => ({ type: 'text/html', body: page }),
    'GET /page.js': () => built('js', 'text/javascript'),
    'GET /page.css': () => built('css', 'text/css'),
  };
}
