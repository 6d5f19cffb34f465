import type { IncomingMessage } from 'node:http';
import type { ZodType } from 'zod';
import { LIMITS } from '../../config/limits.ts';
import { PlankError, parseJson } from '../../errors.ts';
import { readUpTo } from '../../http/body.ts';

/** A failure with a status of its own. */
export class HttpError extends PlankError {
  readonly status: number;

  constructor(status: number, message: string) {
    super('failed', message);
    this.status = status;
  }
}

export async function readJson(request: IncomingMessage, maxBytes: number): Promise<unknown> {
  const isAnnounced = Number(request.headers['content-length']) > maxBytes;
  const bytes = !isAnnounced && (await readUpTo(request.iterator({ destroyOnReturn: false }), maxBytes));
  if (!bytes) throw new HttpError(413, `The request is over the limit of ${maxBytes / 1024 ** 2} MiB.`);
  const body = parseJson(new TextDecoder().decode(bytes));
  if (body === undefined) throw new HttpError(400, 'The request is not JSON.');
  return body;
}

/** A request's JSON, which must have this shape. */
export async function readRequest<T>(request: IncomingMessage, shape: ZodType<T>): Promise<T> {
  const { data, error } = shape.safeParse(await readJson(request, LIMITS.promptBytes));
  if (!error) return data;
  const [issue] = error.issues;
  throw new HttpError(400, `${issue?.path.join('.') || 'The request'}: ${issue?.message}.`);
}
