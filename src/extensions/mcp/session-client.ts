import { json } from 'node:stream/consumers';
import { PlankError } from '../../errors.ts';
import { request } from '../../http/request.ts';
import type { ServerConfig } from './servers.ts';
import type { HostAddress, HostReply, HostRequest, Method } from './session-host.ts';
import type { Server, ServerConnection, StartOptions } from './start.ts';

/** A session's servers, which outlast the turn. `undefined` if the session has ended, or the turn is interrupted. */
export function joinServers(
  host: HostAddress,
  configs: readonly ServerConfig[],
  options: StartOptions,
): Promise<Server[] | undefined> {
  return Promise.all(configs.map((config) => joinServer(host, config, options))).catch(() => undefined);
}

async function joinServer(host: HostAddress, config: ServerConfig, options: StartOptions): Promise<Server> {
  const { root, timeoutSecs, notice, signal } = options;
  const { result, notices = [] } = await ask(host, { root, config, method: 'start', timeoutSecs }, signal);
  for (const text of notices) notice(text);
  const server = result as Server;
  if (server.state === 'failed') return server;

  async function send<T>(method: Method, args: unknown[], signal?: AbortSignal): Promise<T> {
    const reply = await ask(host, { root, config, method, args }, signal);
    connection.hasChanged = reply.hasChanged === true;
    return reply.result as T;
  }
  const connection: ServerConnection = {
    hasChanged: false,
    describe: (signal) => send('describe', [], signal),
    getPrompt: (name, args, signal) => send('getPrompt', [name, args], signal),
    call: (name, args, signal) => send('call', [name, args], signal),
    listResources: (signal) => send('listResources', [], signal),
    readResource: (uri, signal) => send('readResource', [uri], signal),
    close: async () => {},
  };
  return { ...server, connection };
}

async function ask({ socketPath, token }: HostAddress, asked: HostRequest, signal?: AbortSignal): Promise<HostReply> {
  const sent = { method: 'POST', headers: { authorization: token }, body: JSON.stringify(asked) };
  const reply = (await request(new URL('http://localhost/'), { ...sent, socketPath, direct: true, signal })
    .then(json)
    .catch(() => ({ error: 'the session that kept it running has ended' }))) as HostReply;
  if (reply.error) throw new PlankError('failed', reply.error);
  return reply;
}
