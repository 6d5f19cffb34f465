import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isLoopback } from '../../config/environment.ts';
import { HttpError } from '../web/body.ts';

/** Throws if a request may not go on. */
export function requireAccess(request: IncomingMessage, listener: { host: string; token?: string }): void {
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
