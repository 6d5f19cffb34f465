import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, request, type ServerResponse } from 'node:http';
import { BlockList, connect, isIP, type Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { connect as connectSecurely } from 'node:tls';
import { hostText, isAddress, parseHost } from '../../config/hosts.ts';
import { describeError, hint, option, PlankError } from '../../errors.ts';
import { proxyFor } from '../../http/proxy.ts';
import type { Note } from '../options.ts';
import { nameOf, type Target } from './hosts.ts';

const PRIVATE = new BlockList();
for (const range of `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
  192.168.0.0/16 224.0.0.0/3 ::/96 64:ff9b:1::/48 fc00::/7 fe80::/9 ff00::/8`.split(/\s+/)) {
  const [address = '', bits] = range.split('/');
  PRIVATE.addSubnet(address, Number(bits), address.includes(':') ? 'ipv6' : 'ipv4');
}
const FOR_ONE_HOP = /^(connection|keep-alive|proxy-connection|proxy-authorization|upgrade|te)$/;

export interface ProxyRules {
  /** Whether a host may be reached, which may take a question. */
  admits(target: Target): Promise<boolean>;
  /** Whether an address is allowed already. */
  allows(target: Target): boolean;
  refused(note: Note): void;
}

export interface HostProxy {
  /** Serves a connection that speaks to an HTTP proxy. */
  serve(socket: Socket): void;
  /** Joins a connection to an address of the host. */
  forward(socket: Socket, target: Target): void;
}

/** The only way out of a sandbox. It never reads what TLS carries, so tools check certificates as they would outside. */
export function createProxy(rules: ProxyRules): HostProxy {
  const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
    relay(incoming, response, rules).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(statusOf(error), { connection: 'close' }).end(`plank: ${describeError(error)}\n`);
    });
  });
  server.on('connect', (incoming: IncomingMessage, socket: Duplex, head: Buffer) => {
    socket.on('error', () => {});
    openTunnel(incoming.url ?? '', rules).then(
      (remote) => {
        socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
        remote.write(head);
        join(socket, remote);
      },
      (error: unknown) =>
        socket.end(`HTTP/1.1 ${statusOf(error)} Not connected\r\n\r\nplank: ${describeError(error)}\n`),
    );
  });
  return {
    serve: (socket) => void server.emit('connection', socket.resume()),
    forward: (socket, target) =>
      void openTunnel(hostText(target), rules).then(
        (remote) => join(socket, remote),
        () => socket.destroy(),
      ),
  };
}

/** Carries bytes both ways, until both have ended or either fails. */
export function join(a: Duplex, b: Duplex): void {
  a.allowHalfOpen = true;
  b.allowHalfOpen = true;
  pipeline(a, b, () => {});
  pipeline(b, a, () => {});
}

const statusOf = (error: unknown): number => (error instanceof PlankError && error.kind === 'needs-answer' ? 403 : 502);

function targetOf(authority: string, usualPort: number): Target {
  const parsed = parseHost(authority);
  if (!parsed || parsed.host.startsWith('*')) throw new PlankError('failed', 'That is not a host.');
  return { host: parsed.host, port: parsed.port ?? usualPort };
}

/** Connects to an allowed host, or to the user's own proxy for it. No name is looked up before it is allowed. */
async function dial(target: Target, secure: boolean, rules: ProxyRules): Promise<{ socket: Socket; proxy?: URL }> {
  const refusal = (text: string, host: string, refusedHost?: string): PlankError => {
    const note = [text, hint`It can be allowed by giving Plank ${option('allow-host')} ${host}.`];
    rules.refused(Object.assign(note, { refusedHost }));
    return new PlankError('needs-answer', note);
  };
  const name = nameOf(target);
  if (!(await rules.admits(target))) throw refusal(`The sandbox did not let a command reach ${name}.`, name, name);
  const proxy = usersProxy(target, secure);
  // Behind a proxy, outside names often do not resolve here at all.
  const found = await lookup(bare(target.host), { all: true }).catch((error) => (proxy ? [] : Promise.reject(error)));
  const addressed = (address: string): Target => targetOf(address, target.port);
  const isRefused = ({ address }: { address: string }): boolean =>
    !isAddress(target.host) &&
    PRIVATE.check(address, isIP(address) === 6 ? 'ipv6' : 'ipv4') &&
    !rules.allows(addressed(address));
  const open = found.filter((entry) => !isRefused(entry));
  const [refused] = found.filter(isRefused);
  if (refused && (proxy || open.length === 0)) {
    const address = nameOf(addressed(refused.address));
    throw refusal(`${target.host} leads to the private address ${address}, so the sandbox refused it.`, address);
  }

  const isTls = proxy?.protocol === 'https:';
  const host = bare(proxy?.hostname ?? target.host);
  const socket = proxy
    ? (isTls ? connectSecurely : (connect as typeof connectSecurely))({
        host,
        port: Number(proxy.port) || (isTls ? 443 : 80),
      })
    : // The addresses that were checked are the ones that are used, whatever the name leads to by now.
      connect({ host, port: target.port, autoSelectFamily: true, lookup: (_, __, done) => done(null, open) });
  await once(socket, isTls ? 'secureConnect' : 'connect');
  return { socket: socket.on('error', () => {}), proxy };
}

const bare = (host: string): string => host.replace(/^\[|\]$/g, '');

function usersProxy(target: Target, secure: boolean): URL | undefined {
  const url = proxyFor(target.host, target.port, secure);
  if (!url) return undefined;
  if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url);
  throw new PlankError('failed', [
    "The user's own proxy is not an http:// or https:// one.",
    hint`They can pass ${option('network')}.`,
  ]);
}

function signIn(proxy: URL | undefined): OutgoingHttpHeaders {
  if (!proxy?.username) return {};
  const login = `${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`;
  return { 'proxy-authorization': `Basic ${Buffer.from(login).toString('base64')}` };
}

async function openTunnel(authority: string, rules: ProxyRules): Promise<Duplex> {
  const target = targetOf(authority, 443);
  const { socket, proxy } = await dial(target, true, rules);
  if (!proxy) return socket;
  const path = hostText(target);
  const asking = request({
    method: 'CONNECT',
    path,
    headers: { host: path, ...signIn(proxy) },
    createConnection: () => socket,
  });
  const [{ statusCode }, tunnel, head] = (await once(asking.end(), 'connect')) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    tunnel.destroy();
    throw new PlankError('failed', `The user's own proxy answered ${statusCode} for ${path}.`);
  }
  tunnel.unshift(head);
  return tunnel;
}

async function relay(incoming: IncomingMessage, response: ServerResponse, rules: ProxyRules): Promise<void> {
  const url = new URL(incoming.url ?? '');
  const isTls = url.protocol === 'https:';
  // Some clients ask a proxy for an https address in the clear, and leave TLS to it.
  const secured = async (): Promise<{ socket: Socket; proxy?: URL }> => {
    const named = isAddress(url.hostname) ? { host: bare(url.hostname) } : { servername: url.hostname };
    return { socket: connectSecurely({ socket: await openTunnel(url.host, rules), ...named }) };
  };
  const { socket, proxy } = await (isTls ? secured() : dial(targetOf(url.host, 80), false, rules));
  const endToEnd = ({ headers }: IncomingMessage): OutgoingHttpHeaders =>
    Object.fromEntries(Object.entries(headers).filter(([name]) => !FOR_ONE_HOP.test(name)));
  const outgoing = request({
    method: incoming.method,
    path: `${proxy ? url.origin : ''}${url.pathname}${url.search}`,
    headers: { ...endToEnd(incoming), host: url.host, ...signIn(proxy) },
    createConnection: () => socket,
  });
  response.on('close', () => socket.destroy());
  incoming.pipe(outgoing.on('error', () => {}));
  const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
  pipeline(answer, response.writeHead(answer.statusCode ?? 502, endToEnd(answer)), () => {});
}
