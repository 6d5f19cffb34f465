import { request } from 'node:http';
import { PlankError } from '../../src/errors.ts';
import { readJson } from '../../src/server/web/body.ts';
import { jsonReply, startWebServer } from '../../src/server/web/server.ts';

let server = null;
beforeAll(async () => {
  server = await startWebServer({
    origins: ['https://tunnel.example'],
    routes: {
      'GET /': () => jsonReply('home'),
      'POST /echo': async (asked) => jsonReply(await readJson(asked, 1024)),
      'GET /stale': () => Promise.reject(new PlankError('conflict', 'It moved.', { next: 'Reload.' })),
    },
    upgrade: (_, socket) => socket.end('HTTP/1.1 202 Accepted\r\n\r\n'),
  });
});
afterAll(() => server.close());

function send(path, headers = {}, body = undefined) {
  return new Promise((resolve, reject) => {
    const options = { headers, method: body ? 'POST' : 'GET', agent: false };
    request(new URL(path, server.url), options, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, text, headers: response.headers });
    })
      .on('error', reject)
      .end(body);
  });
}

test('routes answer, under a policy that loads nothing from elsewhere', async () => {
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  expect((await send('.')).headers['content-security-policy']).toContain("default-src 'none'");
  expect((await send('echo', { origin: new URL(server.url).origin }, '[1]')).text).toBe('[1]');
  expect((await send('echo', {}, '[1')).status).toBe(400);
  expect(await send('stale')).toMatchObject({ status: 409, text: '{"error":"It moved. Reload."}' });
  expect((await send('missing')).status).toBe(404);
  expect((await send('.', { host: 'tunnel.example', origin: 'https://tunnel.example' })).status).toBe(200);
});

describe.each([
  ['a request', {}, 200],
  ['a WebSocket handshake', { connection: 'upgrade', upgrade: 'websocket' }, 202],
])('%s', (_, base, accepted) => {
  test('is accepted with the token', async () => expect((await send('.', base)).status).toBe(accepted));

  test.each([
    ['no token', '/', {}],
    ['a wrong token', `/${'0'.repeat(32)}/`, {}],
    ['a foreign Host', '.', { host: 'other.example' }],
    ['a foreign Origin', '.', { origin: 'http://other.example' }],
    ['the Origin of another local port', '.', { origin: 'http://127.0.0.1:1' }],
    ['a null Origin', '.', { origin: 'null' }],
  ])('is refused with %s', async (_, path, headers) => {
    expect((await send(path, { ...base, ...headers })).status).toBe(403);
  });
});
