// A WebSocket that notices a stall, connects again, and sends each command until it is acknowledged.
import { orUndefined } from '../../../errors.ts';
import { CLOSED, type Command, type ToClient } from '../protocol.ts';

const PING_MS = 1500;
/** How long a connection may stay silent. It grows with each that fails, so that a slow network gets through in the end. */
const PATIENCE_MS = { first: 4000, most: 30_000 };
const RETRY_MS = { first: 250, most: 5000 };

export type Sent = Command & { seq: number };

export type Link =
  | { kind: 'open' }
  /** `failures` counts the connections in a row that broke or never opened. */
  | { kind: 'connecting'; failures: number }
  | { kind: 'ended'; reason: string; mayReturn: boolean };

export interface Listener {
  /** How many lines of the transcript it has. */
  seen(): number;
  receive(message: ToClient): void;
  /** A command was not carried out, and will not be sent again. */
  refused(command: Sent, reason: string): void;
  changed(): void;
}

/** What lasts through a reload of the tab, unless the browser's storage is full or turned off. The token is part of its name. */
export function kept<T>(name: string): { read(): T | undefined; write(value: T): void } {
  const key = `${location.pathname} ${name}`;
  return {
    read: () => orUndefined(() => JSON.parse(sessionStorage.getItem(key) ?? '')),
    write: (value) => orUndefined(() => sessionStorage.setItem(key, JSON.stringify(value))),
  };
}

export class Connection {
  link: Link = { kind: 'connecting', failures: 0 };
  readonly #listener: Listener;
  readonly #storage = kept<{ key: string; attempt: number; seq: number; unacknowledged: Sent[] }>('connection');
  readonly #session = this.#storage.read() ?? { key: randomKey(), attempt: 0, seq: 0, unacknowledged: [] };
  #socket?: WebSocket;
  #failures = 0;
  /** Runs while the server owes an answer, or until the next try. */
  #timer?: number;

  constructor(listener: Listener) {
    this.#listener = listener;
    setInterval(() => this.#ping(), PING_MS);
    // A phone that wakes or finds a network need not sit out the wait.
    for (const event of ['online', 'visibilitychange']) {
      addEventListener(event, () => this.link.kind === 'connecting' && !this.#socket && this.connect());
    }
  }

  get unacknowledged(): readonly Sent[] {
    return this.#session.unacknowledged;
  }

  send(command: Command): void {
    const sent = { ...command, seq: ++this.#session.seq };
    this.#session.unacknowledged.push(sent);
    this.#storage.write(this.#session);
    if (this.link.kind === 'open') this.#socket?.send(JSON.stringify(sent));
    this.#listener.changed();
  }

  connect(): void {
    const address = new URL('socket', location.href.replace(/^http/, 'ws'));
    address.search = `client=${this.#session.key}&attempt=${++this.#session.attempt}&seen=${this.#listener.seen()}&edits`;
    this.#storage.write(this.#session);
    const socket = new WebSocket(address);
    this.#socket = socket;
    this.#setLink({ kind: 'connecting', failures: this.#failures });
    this.#expectAnswer();
    socket.onmessage = ({ data }) => this.#receive(socket, JSON.parse(data));
    socket.onclose = ({ code, reason }) => {
      // A tunnel that shuts down may send the same code, but with no reason of Plank's.
      if (reason && (code === CLOSED.ended || code === CLOSED.replaced)) this.#end(reason, code === CLOSED.replaced);
      else this.#retry();
    };
  }

  #receive(socket: WebSocket, message: ToClient): void {
    if (this.link.kind !== 'open') {
      this.#stopTimer();
      for (const sent of this.unacknowledged) socket.send(JSON.stringify(sent));
      this.link = { kind: 'open' };
    }
    // Only an answer shows that the way to the server is open too.
    if (message.type === 'pong' || message.type === 'ack') this.#stopTimer();
    // On a slow link, the answer waits behind the lines that are still arriving.
    if (message.type === 'lines' && this.#timer !== undefined) this.#expectAnswer();
    if (message.type === 'pong') this.#failures = 0;
    else if (message.type === 'ack') this.#settle(({ seq }) => seq === message.seq, message.refused);
    else this.#listener.receive(message);
    if (message.type !== 'pong') this.#listener.changed();
  }

  #settle(isSettled: (sent: Sent) => boolean, refusal: string | undefined): void {
    const settled = this.unacknowledged.filter(isSettled);
    this.#session.unacknowledged = this.unacknowledged.filter((sent) => !isSettled(sent));
    this.#storage.write(this.#session);
    if (refusal) for (const sent of settled.reverse()) this.#listener.refused(sent, refusal);
  }

  #ping(): void {
    if (this.link.kind !== 'open' || this.#timer !== undefined) return;
    this.#socket?.send(JSON.stringify({ type: 'ping' }));
    this.#expectAnswer();
  }

  #expectAnswer(): void {
    this.#stopTimer();
    const patience = Math.min(PATIENCE_MS.first * (1 + this.#failures / 2), PATIENCE_MS.most);
    this.#timer = window.setTimeout(() => this.#retry(), patience);
  }

  #retry(): void {
    this.#drop();
    const wait = Math.min(RETRY_MS.first * 2 ** this.#failures, RETRY_MS.most);
    this.#timer = window.setTimeout(() => this.connect(), wait);
    this.#setLink({ kind: 'connecting', failures: ++this.#failures });
  }

  #end(reason: string, mayReturn: boolean): void {
    this.#drop();
    this.#settle(() => true, 'The connection ended before Plank had acknowledged that.');
    if (mayReturn) Object.assign(this.#session, { key: randomKey() });
    this.#storage.write(this.#session);
    this.#setLink({ kind: 'ended', reason, mayReturn });
  }

  /** A stalled socket may never say that it has closed, so it is not listened to again. */
  #drop(): void {
    this.#stopTimer();
    if (this.#socket) Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.#socket = undefined;
  }

  #stopTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #setLink(link: Link): void {
    this.link = link;
    this.#listener.changed();
  }
}

/** `randomUUID` is missing from a page that a tunnel serves over plain HTTP. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
