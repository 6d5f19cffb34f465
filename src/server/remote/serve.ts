import { type RawData, type WebSocket, WebSocketServer } from 'ws';
import { z } from 'zod';
import { LIMITS } from '../../config/limits.ts';
import { pageRoutes } from '../web/page.ts';
import { startWebServer } from '../web/server.ts';
import html from './page.html';
import type { FromClient, Shown, ToClient } from './protocol.ts';

const MESSAGE = z.discriminatedUnion('type', [
  z.object({ type: z.literal('line'), text: z.string() }),
  z.object({ type: z.literal('answer'), id: z.int(), yes: z.boolean() }),
  z.object({ type: z.enum(['interrupt', 'dismiss']) }),
]);

/** The REPL, as its remote clients reach it. */
export interface Controlled {
  /** The latest lines of the transcript. */
  recent(): string[];
  /** Acts on a message from a client that may drive, or says why not. */
  receive(message: FromClient): string | undefined;
  notice(text: string): void;
}

export interface RemoteOptions {
  origins: readonly string[];
  /** A client with more bytes than this still unsent is dropped. */
  queueMax: number;
}

export interface RemoteControl {
  url: string;
  /** Whether clients that connect from now on only watch until they are granted control. */
  asks: boolean;
  clients(): { id: number; drives: boolean }[];
  grant(id: number): void;
  print(lines: string[]): void;
  show(shown: Shown): void;
  close(): Promise<void>;
}

interface Client {
  id: number;
  drives: boolean;
  socket: WebSocket;
}

/** Serves the page that mirrors a REPL, and the WebSocket at `socket` beside it. */
export async function startRemoteControl(repl: Controlled, options: RemoteOptions): Promise<RemoteControl> {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: LIMITS.promptBytes });
  const clients = new Map<number, Client>();
  let lastId = 0;
  let shown = '';

  function send(client: Client, message: ToClient | string): void {
    if (client.socket.bufferedAmount <= options.queueMax) {
      client.socket.send(typeof message === 'string' ? message : JSON.stringify(message));
    } else if (clients.delete(client.id)) {
      client.socket.terminate();
      repl.notice(`Remote client ${client.id} was dropped: its unsent output passed --control-queue-max.`);
    }
  }

  function broadcast(json: string): void {
    for (const client of clients.values()) send(client, json);
  }

  function welcome(socket: WebSocket): void {
    const client = { id: ++lastId, drives: !control.asks, socket };
    const { id, drives } = client;
    repl.notice(`Remote client ${id} ${drives ? 'has connected.' : `is watching. /grant ${id} lets it drive.`}`);
    clients.set(id, client);
    socket.on('error', () => socket.terminate());
    socket.on('close', () => clients.delete(id) && repl.notice(`Remote client ${id} has left.`));
    socket.on('message', (data) => {
      const reason = receive(client, parse(data));
      if (reason) send(client, { type: 'refused', reason });
    });
    send(client, { type: 'access', id, drives });
    if (shown) send(client, shown);
    send(client, { type: 'lines', lines: repl.recent() });
  }

  function receive({ id, drives }: Client, message: FromClient | undefined): string | undefined {
    if (!message) return 'That is not a message that Plank knows.';
    return drives ? repl.receive(message) : `You are only watching. Type /grant ${id} in the terminal to drive.`;
  }

  const server = await startWebServer({
    routes: pageRoutes('remote', html),
    origins: options.origins,
    anyLoopbackOrigin: true,
    upgrade: (request, socket, head) => sockets.handleUpgrade(request, socket, head, welcome),
  });
  const control: RemoteControl = {
    url: server.url,
    asks: true,
    clients: () => [...clients.values()].map(({ id, drives }) => ({ id, drives })),
    grant(id) {
      const client = clients.get(id);
      if (client) send(Object.assign(client, { drives: true }), { type: 'access', id, drives: true });
    },
    print: (lines) => broadcast(JSON.stringify({ type: 'lines', lines } satisfies ToClient)),
    show(now) {
      const before = shown;
      shown = JSON.stringify({ type: 'shown', ...now } satisfies ToClient);
      if (shown !== before) broadcast(shown);
    },
    close() {
      for (const { socket } of clients.values()) socket.close(1001);
      clients.clear();
      return server.close();
    },
  };
  return control;
}

function parse(data: RawData): FromClient | undefined {
  try {
    return MESSAGE.parse(JSON.parse(String(data)));
  } catch {
    return undefined;
  }
}
