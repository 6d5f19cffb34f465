import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type WebSocket, WebSocketServer } from 'ws';
import { z } from 'zod';
import { LIMITS } from '../../config/limits.ts';
import { parseJson } from '../../errors.ts';
import { pageRoutes, startWebServer } from '../web/server.ts';
import { editBetween, toTexts } from './edits.ts';
import { CLOSED, type Command, type FromClient, type PageLine, type Shown, type ToClient } from './protocol.ts';

/** A client with a key that leaves a ping unanswered for this long has gone. */
const SILENCE_MS = 30_000;
/** How long closing waits for clients to learn why. */
const GOODBYE_MS = 500;
/** How many refusals are kept for each client, to be given again if their acknowledgement was lost. */
const REFUSALS_KEPT = 100;

const REPLACED = 'This session was opened in another tab.';

const seq = z.int().positive().optional();
const MESSAGE = z.discriminatedUnion('type', [
  z.object({ type: z.literal('line'), text: z.string(), waits: z.boolean().optional(), seq }),
  z.object({ type: z.literal('answer'), id: z.int(), yes: z.boolean(), seq }),
  z.object({ type: z.literal('interrupt'), activity: z.int().optional(), seq }),
  z.object({ type: z.literal('dismiss'), seq }),
  z.object({ type: z.literal('ping') }),
]);

/** The REPL, as its remote clients reach it. */
export interface Controlled {
  /** The latest lines of the transcript. */
  recent(): readonly PageLine[];
  /** Acts on a command from a client that may drive, or says why not. */
  receive(command: Command): string | undefined;
  notice(text: string): void;
}

export interface RemoteOptions {
  origins: readonly string[];
  /** A client with more bytes than this still unsent is dropped. */
  queueMax: number;
}

export interface RemoteControl {
  url: string;
  /** Whether new clients only watch until they are granted control. */
  asks: boolean;
  /** Those that are connected, and those that may come back. */
  clients(): { id: number; drives: boolean; connected: boolean }[];
  grant(id: number): void;
  print(lines: readonly PageLine[]): void;
  show(shown: Shown): void;
  close(reason: string): Promise<void>;
}

interface Client {
  id: number;
  /** A secret of the client's own. With it, the client is the same one when it connects again. */
  key?: string;
  drives: boolean;
  socket?: WebSocket;
  /** If it takes edits, the texts that it has of what is shown. */
  texts?: string[];
  /** The client's own count of its connections. */
  attempt: number;
  /** The highest `seq` that has been carried out or refused. */
  handled: number;
  refusals: { seq: number; reason: string }[];
}

/** Serves the page that mirrors a REPL, and the WebSocket at `socket` beside it. */
export async function startRemoteControl(repl: Controlled, options: RemoteOptions): Promise<RemoteControl> {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: LIMITS.promptBytes });
  const clients = new Set<Client>();
  let lastId = 0;
  let shown: { json: string; texts: string[] } | undefined;

  function send(client: Client, message: ToClient | string): void {
    const { socket } = client;
    if (!socket) return;
    if (socket.bufferedAmount <= options.queueMax) {
      socket.send(typeof message === 'string' ? message : JSON.stringify(message));
    } else disconnect(client, 'was dropped: its unsent output passed --control-queue-max');
  }

  function sendShown(client: Client): void {
    const { texts } = client;
    if (!shown) return;
    const edits = texts && shown.texts.map((text, index) => editBetween(texts[index] ?? '', text));
    client.texts &&= shown.texts;
    send(client, edits ? { type: 'edits', edits } : shown.json);
  }

  function disconnect(client: Client, how: string): void {
    client.socket?.terminate();
    client.socket = undefined;
    if (client.key === undefined) clients.delete(client);
    repl.notice(`Remote client ${client.id} ${how}.`);
  }

  function linesMessage(lines: readonly PageLine[]): string {
    const [texts, sources] = [lines.map(({ text }) => text), lines.map(({ source }) => source ?? null)];
    return JSON.stringify({ type: 'lines', lines: texts, sources, end: printed } satisfies ToClient);
  }

  function identify(key: string | undefined, attempt: number): Client | undefined {
    const known = key === undefined ? undefined : [...clients].find((client) => client.key === key);
    // A stalled network may deliver an attempt that the client gave up on, after one that worked.
    if (known && attempt < known.attempt) return undefined;
    const client = known ?? { id: ++lastId, key, drives: !control.asks, attempt, handled: 0, refusals: [] };
    const { id, drives, socket } = client;
    const news = known ? 'is back.' : drives ? 'has connected.' : `is watching. /grant ${id} gives it control.`;
    if (socket) socket.close(CLOSED.replaced, REPLACED);
    else repl.notice(`Remote client ${id} ${news}`);
    clients.add(Object.assign(client, { attempt }));
    return client;
  }

  function welcome(socket: WebSocket, request: IncomingMessage): void {
    const query = new URLSearchParams(request.url?.split('?')[1]);
    const client = identify(query.get('client') || undefined, Number(query.get('attempt')) || 0);
    socket.on('error', () => socket.terminate());
    if (!client) return void socket.close(CLOSED.replaced, REPLACED);
    client.socket = socket;
    client.texts = query.has('edits') ? [] : undefined;
    socket.on('close', () => client.socket === socket && disconnect(client, 'has left'));
    socket.on(
      'message',
      (data) => client.socket === socket && receive(client, MESSAGE.safeParse(parseJson(String(data))).data),
    );
    if (client.key !== undefined) endWhenSilent(socket);
    send(client, { type: 'access', id: client.id, drives: client.drives });
    sendShown(client);
    const [recent, unseen] = [repl.recent(), printed - (Number(query.get('seen')) || 0)];
    send(client, linesMessage(recent.slice(Math.max(0, recent.length - unseen))));
  }

  function receive(client: Client, message: FromClient | undefined): void {
    if (!message) send(client, { type: 'refused', reason: 'That is not a message that Plank knows.' });
    else if (message.type === 'ping') send(client, { type: 'pong' });
    else if (message.seq === undefined) {
      const reason = carryOut(client, message);
      if (reason) send(client, { type: 'refused', reason });
    } else {
      const { seq } = message;
      const reason = seq > client.handled && carryOut(client, message);
      client.handled = Math.max(client.handled, seq);
      if (reason) client.refusals = [...client.refusals, { seq, reason }].slice(-REFUSALS_KEPT);
      send(client, { type: 'ack', seq, refused: client.refusals.find((refusal) => refusal.seq === seq)?.reason });
    }
  }

  function carryOut({ id, drives }: Client, command: Command): string | undefined {
    return drives ? repl.receive(command) : `You are only watching. Type /grant ${id} in the terminal to take control.`;
  }

  const server = await startWebServer({
    routes: pageRoutes('remote', 'Plank remote control'),
    origins: options.origins,
    anyLoopbackOrigin: true,
    upgrade: (request, socket, head) => sockets.handleUpgrade(request, socket, head, welcome),
  });
  let printed = repl.recent().length;
  const control: RemoteControl = {
    url: server.url,
    asks: true,
    clients: () => [...clients].map(({ id, drives, socket }) => ({ id, drives, connected: socket !== undefined })),
    grant(id) {
      const client = [...clients].find((each) => each.id === id);
      if (client) send(Object.assign(client, { drives: true }), { type: 'access', id, drives: true });
    },
    print(lines) {
      printed += lines.length;
      const json = linesMessage(lines);
      for (const client of clients) send(client, json);
    },
    show(now) {
      const json = JSON.stringify({ type: 'shown', ...now } satisfies ToClient);
      if (json === shown?.json) return;
      shown = { json, texts: toTexts(now) };
      for (const client of clients) sendShown(client);
    },
    async close(reason) {
      const open = [...clients].flatMap(({ socket }) => socket ?? []);
      for (const client of clients) client.socket = undefined;
      for (const socket of open) socket.close(CLOSED.ended, reason);
      const told = Promise.allSettled(open.map((socket) => once(socket, 'close')));
      await Promise.race([told, sleep(GOODBYE_MS, undefined, { ref: false })]);
      await server.close();
    },
  };
  return control;
}

function endWhenSilent(socket: WebSocket): void {
  let isHeard = true;
  const timer = setInterval(() => {
    if (isHeard) socket.ping();
    else socket.terminate();
    isHeard = false;
  }, SILENCE_MS).unref();
  for (const sign of ['pong', 'message']) socket.on(sign, () => (isHeard = true));
  socket.on('close', () => clearInterval(timer));
}
