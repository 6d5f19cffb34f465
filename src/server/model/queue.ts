import { HttpError } from '../web/body.ts';

const MAX_WAITING = 32;

/** Runs work one at a time, taking the clients that wait in turn, so that one with many requests delays no other. */
export class FairQueue {
  /** The client that is next comes first. */
  readonly #waiting = new Map<string, Set<() => void>>();
  #busy = false;

  async run<T>(client: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    if (this.#busy) await this.#turnOf(client, signal);
    this.#busy = true;
    try {
      return await work();
    } finally {
      this.#passOn(client);
    }
  }

  #turnOf(client: string, signal: AbortSignal): Promise<void> {
    const line = this.#waiting.get(client) ?? new Set();
    if (line.size >= MAX_WAITING) throw new HttpError(429, `You have ${MAX_WAITING} requests waiting already.`);
    return new Promise((resolve, reject) => {
      this.#waiting.set(client, line.add(resolve));
      signal.addEventListener('abort', () => line.delete(resolve) && reject(signal.reason), { once: true });
    });
  }

  #passOn(served: string): void {
    const own = this.#waiting.get(served);
    this.#waiting.delete(served);
    if (own) this.#waiting.set(served, own);
    for (const [client, line] of this.#waiting) {
      const [start] = line;
      if (start && line.delete(start)) return void start();
      this.#waiting.delete(client);
    }
    this.#busy = false;
  }
}
