import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { auth, extractWWWAuthenticateParams } from '@modelcontextprotocol/client';
import { describeError, PlankError } from '../../errors.ts';
import { fetchForSdk } from '../../http/request.ts';
import { httpUrl } from './connection.ts';
import { type Credentials, oauthProvider, saveCredentials } from './oauth.ts';
import type { HttpAddress } from './servers.ts';

const WAIT_MINUTES = 5;
const PING = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' });

/** Signs in by OAuth. `show` gets the link for the user's browser. Until it succeeds, an earlier sign-in stays as it is. */
export async function logIn(address: HttpAddress, timeoutSecs: number, show: (link: string) => void): Promise<void> {
  const serverUrl = httpUrl(address.url);
  const { clientId, clientSecret, callbackPort = 0, scopes } = address.oauth ?? {};
  const fetchFn = (url: string | URL, init?: RequestInit): Promise<Response> =>
    fetchForSdk(url, { ...init, signal: AbortSignal.timeout(timeoutSecs * 1000) });
  const listener = createServer().listen(callbackPort, '127.0.0.1');
  try {
    await once(listener, 'listening');
    // Clients that are registered by hand are commonly given `localhost`.
    const host = callbackPort ? 'localhost' : '127.0.0.1';
    let credentials: Credentials = {
      redirectUrl: `http://${host}:${(listener.address() as AddressInfo).port}/callback`,
      client: clientId ? { client_id: clientId, client_secret: clientSecret } : undefined,
    };
    const set = (changed: Credentials): void => {
      credentials = changed;
    };
    const provider = oauthProvider({ get: () => credentials, set }, (link) => show(httpUrl(link.href).href), scopes);
    const answer = callback(listener, String(await provider.state?.()));

    // The refusal of any request says where to sign in.
    const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
    const refusal = await fetchFn(serverUrl, { method: 'POST', headers, body: PING, redirect: 'manual' });
    await refusal.body?.cancel();
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(refusal);
    const options = { serverUrl, resourceMetadataUrl, scope: scopes ?? scope, fetchFn };
    await auth(provider, options).catch((error: unknown) => {
      if (refusal.status === 401) throw error;
      throw new PlankError('failed', `it asks for no sign-in, and offers none (it answered ${refusal.status})`);
    });

    const params = await answer;
    const authorizationCode = params?.get('code');
    if (!params) throw new PlankError('failed', `the browser did not come back within ${WAIT_MINUTES} minutes`);
    if (!authorizationCode)
      throw new PlankError('failed', params.get('error_description') ?? params.get('error') ?? 'no code came back');
    await auth(provider, { ...options, authorizationCode, iss: params.get('iss') ?? undefined });
    saveCredentials(address.url, credentials);
  } catch (error) {
    const { cause } = error as Error;
    const reason = [error, cause].flatMap((part) => (part ? describeError(part) : [])).join(': ');
    throw new PlankError(
      'failed',
      `Signing in to ${serverUrl.host} failed: ${reason.replace(/\s+/g, ' ').slice(0, 300).replace(/\.$/, '')}.`,
      {
        next: /registration/i.test(reason)
          ? 'Register a client there, and give it as "oauth": {"clientId": …, "callbackPort": …}.'
          : undefined,
      },
    );
  } finally {
    listener.close().closeAllConnections();
  }
}

/** The parameters that the browser comes back with. A request without this sign-in's `state` is not its answer. */
function callback(listener: Server, state: string): Promise<URLSearchParams | undefined> {
  return new Promise((resolve) => {
    setTimeout(() => resolve(undefined), WAIT_MINUTES * 60_000).unref();
    listener.on('request', ({ url = '' }, response) => {
      const params = new URLSearchParams(url.split('?')[1]);
      response.setHeader('content-type', 'text/plain; charset=utf-8');
      if (params.get('state') !== state) response.writeHead(400).end('This is not the sign-in that Plank waits for.');
      else response.end('Go back to Plank. You can close this page.', () => resolve(params));
    });
  });
}
