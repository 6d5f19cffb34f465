import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { withEnvironment } from '../../src/config/environment.ts';
import { proxyFor } from '../../src/http/proxy.ts';
import { request, requestFollowing } from '../../src/http/request.ts';

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

async function serve(answer) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  servers.push(server);
  await once(server, 'listening');
  const { port } = server.address();
  return { server, port, url: new URL(`http://127.0.0.1:${port}/`) };
}

test.each([
  ['api.plank.invalid', '', true],
  ['api.plank.invalid', 'other.invalid, plank.invalid', false],
  ['api.plank.invalid', '*.plank.invalid:443', false],
  ['api.plank.invalid', 'plank.invalid:8443', true],
  ['notplank.invalid', '.plank.invalid', true],
  ['api.plank.invalid', '*', false],
  ['localhost', '', false],
])('the proxy for %s, with NO_PROXY=%j', (host, NO_PROXY, isUsed) => {
  const proxy = withEnvironment({ HTTPS_PROXY: 'proxy.invalid:3128', NO_PROXY }, () => proxyFor(host, 443, true));
  expect(proxy).toBe(isUsed ? 'http://proxy.invalid:3128' : undefined);
});

test('a request goes through the proxy with its login, and a refusal is named as the proxy’s', async () => {
  const target = await serve(({ headers }, response) => response.end(headers.host));
  const proxy = await serve();
  proxy.server.on('connect', ({ headers }, socket) => {
    if (!headers['proxy-authorization']) return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(target.port, '127.0.0.1')).pipe(socket);
  });
  const through = (login) =>
    withEnvironment({ HTTP_PROXY: `http://${login}${proxy.url.host}` }, () =>
      request(new URL('http://plank.invalid/')),
    );
  expect(await text(await through('me:dummy@'))).toBe('plank.invalid');
  await expect(through('')).rejects.toThrow('the proxy answered 407');
});

test('requests share one tunnel, which the signal of an earlier request does not end', async () => {
  const target = await serve((_, response) => response.end('ok'));
  const proxy = await serve();
  const tunnels = [];
  proxy.server.on('connect', ({ url }, socket) => {
    tunnels.push(socket);
    if (url.startsWith('silent')) return;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(target.port, '127.0.0.1')).pipe(socket);
  });
  const through = (host, signal) =>
    withEnvironment({ HTTP_PROXY: proxy.url.href }, () =>
      request(new URL(`http://${host}.invalid/`), { signal }).then(text),
    );
  const first = new AbortController();
  await through('plank', first.signal);
  await new Promise(setImmediate);
  first.abort();
  expect(await through('plank')).toBe('ok');
  expect(tunnels).toHaveLength(1);
  await expect(through('silent', AbortSignal.timeout(200))).rejects.toThrow('aborted');
  for (const socket of tunnels) socket.destroy();
});

test('a redirect to another origin keeps the range, and does not carry the key', async () => {
  const target = await serve(({ headers }, response) => response.end(`${headers.authorization} ${headers.range}`));
  const first = await serve((_, response) => response.writeHead(302, { location: target.url.href }).end());
  const headers = { authorization: 'Bearer dummy', range: 'bytes=1-' };
  expect(await text(await requestFollowing(first.url, { headers }))).toBe('undefined bytes=1-');
});

test('a body that stalls fails with the reason', async () => {
  const { url } = await serve((_, response) => response.write('start'));
  await expect(request(url, { stallMs: 300 }).then(text)).rejects.toThrow('it stopped answering');
});
