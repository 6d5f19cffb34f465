import type { ServerResponse } from 'node:http';
import { logError } from '../../config/logs.ts';
import { describeError, PlankError } from '../../errors.ts';
import type { Emit } from '../../models/local/engine.ts';
import type { Line } from '../../models/local/exchange.ts';
import { HEARTBEAT_MS } from '../../models/local/remote.ts';

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

/** Aborts when the client leaves. */
export function whileConnected(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  const leave = (): void => controller.abort(new PlankError('interrupted', 'The client left.'));
  if (response.closed) leave();
  response.on('close', leave);
  return controller.signal;
}

/** Answers in Plank's own lines: the events of `work`, then its result or its failure. */
export async function sendLines(
  response: ServerResponse,
  work: (emit: Emit, signal: AbortSignal) => unknown,
): Promise<void> {
  const send = (line: Line): void => void response.write(`${JSON.stringify(line)}\n`);
  const heartbeat = setInterval(() => response.write('\n'), HEARTBEAT_MS);
  response.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders();
  try {
    send({ type: 'result', value: await work(send, whileConnected(response)) });
  } catch (error) {
    const { kind, hints } = asPlankError(error);
    send({ type: 'error', kind, ...hints });
  } finally {
    clearInterval(heartbeat);
    response.end();
  }
}

export function asPlankError(error: unknown): PlankError {
  if (error instanceof PlankError) return error;
  logError('The model server failed', error);
  return new PlankError('failed', `The model server failed: ${describeError(error)}`);
}
