import { createInterface } from 'node:readline';
import { type ErrorKind, type Hint, PlankError } from '../../errors.ts';
import { type Answer, type RequestOptions, request } from '../../http/request.ts';
import type { ModelEvent } from '../types.ts';
import type { Emit } from './engine.ts';

/** Plank's own way to talk to an engine: a JSON body, answered by one of these a line. Empty lines keep it alive. */
export type Line =
  ModelEvent | { type: 'result'; value: unknown } | { type: 'error'; kind: ErrorKind; message: Hint; next?: Hint };

/** `unreached`: nothing took the request. `dropped`: the connection ended with no result. `refused`: not a 200. */
export type Outcome<T> =
  | { kind: 'result'; value: T }
  | { kind: 'unreached' | 'dropped'; cause: unknown }
  | { kind: 'refused'; status: number };

export interface Listening {
  emit?: Emit;
  signal?: AbortSignal;
}

/** Posts `body`, and passes on events until the result. Throws the other side's error, or the signal's reason. */
export async function exchange<T>(
  { url, ...to }: RequestOptions & { url: URL },
  body: object,
  { emit, signal }: Listening,
): Promise<Outcome<T>> {
  const headers = { ...to.headers, 'content-type': 'application/json', connection: 'close' };
  signal?.throwIfAborted();
  let response: Answer | undefined;
  let failure: unknown = new Error('the connection closed');
  try {
    response = await request(url, { ...to, method: 'POST', headers, body: JSON.stringify(body), signal, direct: true });
    if (response.statusCode !== 200) return { kind: 'refused', status: response.statusCode };
    for await (const text of createInterface({ input: response })) {
      signal?.throwIfAborted();
      if (text === '') continue;
      const line = JSON.parse(text) as Line;
      if (line.type === 'result') return { kind: 'result', value: line.value as T };
      if (line.type === 'error') throw new PlankError(line.kind, line.message, { next: line.next });
      emit?.(line);
    }
  } catch (error) {
    if (error instanceof PlankError) throw error;
    failure = error;
  } finally {
    response?.destroy();
  }
  signal?.throwIfAborted();
  return { kind: response ? 'dropped' : 'unreached', cause: failure };
}
