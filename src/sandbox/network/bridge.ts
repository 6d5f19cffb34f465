// A sandbox has a loopback of its own and no route out. A small program inside, the bridge, listens there and hands each
// connection to Plank over Node's channel between processes. A preview's connections are handed in the same way.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, createServer, type Server, Socket } from 'node:net';
import { environment } from '../../config/environment.ts';
import type { HostRule } from '../../config/hosts.ts';
import { quote } from '../process/command-line.ts';
import type { HostProxy, ProxyRules } from './proxy.ts';

const PROXY_PORT = 28128;
const PERL = '/usr/bin/perl';
const OWN_HOSTS = ['localhost', '127.0.0.1', '::1'];

/** Its arguments are the ports to listen on. One after `=` is a descriptor that listens already. */
const BRIDGE = `process.title = 'plank-bridge';
const net = require('net');
process.on('disconnect', () => process.exit()).on('message', (port, outer) => {
  if (!outer) return;
  const dial = (host, ...others) => {
    const inner = net.connect({ host, port, allowHalfOpen: true }, () => { others = []; outer.pipe(inner).pipe(outer); });
    inner.on('error', () => (others.length ? dial(...others) : outer.destroy()));
    outer.on('error', () => inner.destroy()).on('close', () => inner.end());
  };
  outer.allowHalfOpen = true;
  dial('127.0.0.1', '::1');
});
Promise.all(process.argv.slice(1).map((given) => new Promise((done) => {
  const [port, fd] = given.split('=').map(Number);
  net.createServer({ pauseOnConnect: true }, (socket) => process.send(port, socket))
    .on('error', done).listen(fd ? { fd } : { host: '127.0.0.1', port }, done);
}))).then(() => process.send('ready'));`;

/**
 * Node takes longer to start than all the rest of a sandbox, and few commands use the network. So Perl, which takes two
 * milliseconds, listens on the ports, and starts the bridge when a connection waits, or at once if one is expected.
 */
const ON_DEMAND = `$^F = 9999;
($atOnce, $ports) = splice(@ARGV, 0, 2);
for $port (split /,/, $ports) {
  socket($socket{$port}, 2, 1, 0);
  bind($socket{$port}, pack("SnC4x8", 2, $port, 127, 0, 0, 1)) && listen($socket{$port}, 512) or next;
  vec($waiting, fileno($socket{$port}), 1) = 1;
  push @ARGV, "$port=" . fileno($socket{$port});
}
exit if fork;
$0 = "plank-bridge";
for (;; $atOnce = 0) { $atOnce or select($ready = $waiting, undef, undef, undef); system(@ARGV); sleep 1 }`;

export interface Bridge {
  /** The line for the sandbox's shell that starts it, unless the sandbox shares the host's loopback. */
  line?: string;
  env: Record<string, string>;
  /** The ports of the sandbox's loopback on which it listens itself. */
  ports: readonly number[];
  /** Takes the connections of the sandbox's first process. Settles when a command may count on the bridge. */
  attach(child: ChildProcess): Promise<void>;
  /** Hands a connection to whatever listens on a port of the sandbox. */
  handIn(socket: Socket, port: number): void;
  close(): void;
}

/** The ports of the host's loopback that are allowed. The bridge listens on each, so any protocol reaches them. */
export function loopbackPorts(allowed: readonly HostRule[]): number[] {
  return [...new Set(allowed.flatMap(({ host, port }) => (host === '127.0.0.1' && port ? port : [])))];
}

export interface Bridging {
  rules: ProxyRules;
  allowed: readonly HostRule[];
  /** Connections will be handed in. */
  takesConnections: boolean;
  /** Its command is sure to use the network. */
  isExpected: boolean;
  /** The sandbox shares the host's loopback, as on macOS, so the proxy itself can listen there. */
  sharesLoopback: boolean;
}

export async function openBridge(bridging: Bridging): Promise<Bridge> {
  const { rules, allowed, takesConnections, isExpected, sharesLoopback } = bridging;
  const ports = loopbackPorts(allowed);
  const sockets = new Set<Socket>();
  let proxy: Promise<HostProxy> | undefined;
  let sandbox: ChildProcess | undefined;
  const take = async (socket: Socket, port: unknown): Promise<void> => {
    sockets.add(
      socket
        .pause()
        .on('error', () => {})
        .on('close', () => sockets.delete(socket)),
    );
    proxy ??= import('./proxy.ts').then(({ createProxy }) => createProxy(rules));
    const forwarded = ports.find((one) => one === port);
    if (forwarded) (await proxy).forward(socket, { host: '127.0.0.1', port: forwarded });
    else (await proxy).serve(socket);
  };
  const listener: Server | undefined = sharesLoopback
    ? createServer((socket) => take(socket, 0)).listen(0, '127.0.0.1')
    : undefined;
  if (listener) await once(listener, 'listening');

  const isOnDemand = !takesConnections && existsSync(PERL);
  const node = `${quote(process.execPath)} -e ${quote(BRIDGE)}`;
  const start = isOnDemand
    ? `${PERL} -e ${quote(ON_DEMAND)} -- ${Number(isExpected)} ${[PROXY_PORT, ...ports].join()} ${node}`
    : `${node} ${[PROXY_PORT, ...ports].join(' ')}`;
  return {
    line: listener
      ? undefined
      : `NODE_OPTIONS= PERL5OPT= ${start} </dev/null >/dev/null 5>&- 7>&-${isOnDemand ? '' : ' &'}`,
    env: proxyEnvironment((listener?.address() as AddressInfo | undefined)?.port ?? PROXY_PORT, allowed),
    ports: [PROXY_PORT, ...ports],
    async attach(child) {
      sandbox = child;
      child.on('message', (port, socket) => socket instanceof Socket && take(socket, port));
      if (!listener && !isOnDemand) await once(child, 'message', { signal: AbortSignal.timeout(30_000) });
    },
    handIn: (socket, port) => void (sandbox?.connected ? sandbox.send(port, socket, () => {}) : socket.destroy()),
    close() {
      listener?.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function proxyEnvironment(port: number, allowed: readonly HostRule[]): Record<string, string> {
  const address = `http://127.0.0.1:${port}`;
  const isHosts = (host: string): boolean =>
    allowed.some((rule) =>
      host === '::1' ? rule.host === '[::1]' : host === '127.0.0.1' && rule.host === host && !rule.port,
    );
  const direct = OWN_HOSTS.filter((host) => !isHosts(host)).join(',');
  // Java reads no variable for its proxy, but its build tools pass these on to it.
  const java = ['http', 'https']
    .map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`)
    .join(' ');
  const withJava = (name: string, more = ''): string => [environment()[name], java, more].filter(Boolean).join(' ');
  // Since 3.9, Maven ignores Java's proxy unless it is told otherwise. Maven 4 has renamed that setting.
  const maven = '-Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true';
  return {
    ...{ HTTP_PROXY: address, HTTPS_PROXY: address, NO_PROXY: direct },
    ...{ http_proxy: address, https_proxy: address, no_proxy: direct },
    ...{
      npm_config_proxy: address,
      npm_config_https_proxy: address,
      YARN_HTTP_PROXY: address,
      YARN_HTTPS_PROXY: address,
    },
    // npm would otherwise look for its own updates, so that a plain `npm test` asked the user to allow the registry.
    npm_config_update_notifier: 'false',
    ...{ MAVEN_OPTS: withJava('MAVEN_OPTS', maven), GRADLE_OPTS: withJava('GRADLE_OPTS') },
    // Some versions of Node warn of this at every start, so it waits until it can be of use.
    ...(allowed.length > 0 && { NODE_USE_ENV_PROXY: '1' }),
  };
}
