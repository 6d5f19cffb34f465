// Keeps MCP servers running from one prompt of a REPL or an editor to the next. A turn may run in another process, so
// it reaches them through a socket that only this user can open.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describeError, PlankError, word } from '../../errors.ts';
import type { ServerConfig } from './servers.ts';
import type { Server, ServerConnection } from './start.ts';

export interface HostAddress {
  socketPath: string;
  token: string;
}

export type Method = Exclude<keyof ServerConnection, 'hasChanged' | 'close'>;

export type HostRequest = { root: string; config: ServerConfig } & (
  | { method: 'start'; timeoutSecs: number }
  | { method: Method; args: unknown[] }
);

export interface HostReply {
  result?: unknown;
  error?: string;
  hasChanged?: boolean;
  notices?: string[];
}

export interface ServerHost {
  /** Absent if there can be no socket. Each turn then starts its own servers. */
  address?: HostAddress;
  close(): Promise<void>;
}

/** Starts no server until a turn asks for it. */
export async function hostServers(): Promise<ServerHost> {
  const running = new Map<string, Promise<Server>>();
  const closing = new AbortController();
  const stop = async (server: Server | undefined): Promise<unknown> =>
    server?.state === 'ready' && server.connection.close();

  /** A server is kept for as long as its entry stays the same and it answers. */
  async function start(
    { root, config, timeoutSecs }: HostRequest & { method: 'start' },
    known: Server | undefined,
    notice: (text: string) => void,
  ): Promise<Server> {
    if (known?.state === 'ready' && JSON.stringify(known.config) === JSON.stringify(config)) {
      const listing = await known.connection.describe(closing.signal).catch(() => undefined);
      if (listing) return { ...known, listing };
    }
    await stop(known);
    const { startServer } = await import('./start.ts');
    return startServer(config, { root, timeoutSecs, signal: closing.signal, notice: (text) => notice(word(text)) });
  }

  async function answer(request: HostRequest, signal: AbortSignal): Promise<HostReply> {
    const key = JSON.stringify([request.root, request.config.name]);
    if (request.method === 'start') {
      const notices: string[] = [];
      const starting = Promise.resolve(running.get(key)).then((known) =>
        start(request, known, (text) => notices.push(text)),
      );
      running.set(key, starting);
      return { result: { ...(await starting), connection: undefined }, notices };
    }
    const server = await running.get(key);
    if (server?.state !== 'ready') throw new PlankError('failed', 'it is no longer running');
    const { connection } = server;
    const result = await Reflect.apply(connection[request.method], connection, [...request.args, signal]);
    return { result, hasChanged: connection.hasChanged };
  }

  const token = randomUUID();
  const listener = createServer(async (incoming, response) => {
    if (incoming.headers.authorization !== token) return void response.destroy();
    const left = new AbortController();
    response.on('close', () => left.abort());
    const reply = await json(incoming)
      .then((request) => answer(request as HostRequest, left.signal))
      .catch((error: unknown): HostReply => ({ error: describeError(error) }));
    response.setHeader('connection', 'close').end(JSON.stringify(reply));
  });

  let dir: string | undefined;
  const close = async (): Promise<void> => {
    closing.abort();
    listener.close().closeAllConnections();
    if (dir) rmSync(dir, { recursive: true, force: true });
    await Promise.all([...running.values()].map(async (server) => stop(await server)));
  };
  try {
    dir = mkdtempSync(join(tmpdir(), 'plank-mcp-'));
    const socketPath = join(dir, 'socket');
    await once(listener.listen(socketPath).unref(), 'listening');
    return { address: { socketPath, token }, close };
  } catch {
    return { close };
  }
}
