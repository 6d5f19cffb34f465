import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { coversHost, parseHost } from '../../src/config/hosts.ts';
import { createSandbox, describeBackends, describeUnless, hasProgram, writeHome } from '../support/sandbox.ts';

const servers = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

/** Answers each request with its target. As a proxy, it joins each tunnel to itself. */
async function startServer() {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push([request.url, request.headers['proxy-authorization']]);
    response.end(`${request.url}\n`);
  });
  server.on('connect', (request, socket) => {
    seen.push([request.url, request.headers['proxy-authorization']]);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(server.address().port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  servers.push(server.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  const { port } = server.address();
  return { seen, port, host: `127.0.0.1:${port}` };
}

/** Asks the sandbox's proxy, as a tool does for any host but its own loopback. */
const get = (host, flags = '') => `curl -fsS --noproxy '' ${flags} http://${host}/page`;

describeUnless(hasProgram('curl') ? undefined : 'curl is not installed', 'the network', () => {
  describeBackends(
    'host by host',
    (backend) => {
      test('a host is refused at once with the flag to pass, which opens that port alone', async () => {
        const [wanted, other] = [await startServer(), await startServer()];
        const sandbox = createSandbox(backend);
        const refused = await sandbox.run(get(wanted.host));
        expect(refused.notes).toEqual([expect.stringContaining(`--allow-host ${wanted.host}.`)]);
        const allowed = { allowHosts: [wanted.host] };
        const all = [get(wanted.host), get(wanted.host, '--proxytunnel'), `curl -s ${wanted.host}/page`];
        expect(await sandbox.sh(all.join(' && '), allowed)).toBe('/page\n'.repeat(3));
        expect((await sandbox.run(`${get(other.host)} || curl ${other.host}`, allowed)).exitCode).not.toBe(0);
        expect([wanted.seen.length, other.seen.length]).toEqual([3, 0]);
      });

      test('the user answers once, for this project, or no', async () => {
        const [first, second, third] = [await startServer(), await startServer(), await startServer()];
        const sandbox = createSandbox(backend);
        const answers = [true, false, true, true, false];
        const each = [first, second, third].map(({ host }) => `${get(host)} >/dev/null 2>&1; echo $?`).join('; ');
        await sandbox.withShell(
          async ({ sh }) => {
            for (const _ of [1, 2]) expect(await sh(each)).toBe('0\n0\n22\n');
          },
          { ask: async () => answers.shift() },
        );
        expect(answers).toEqual([]);
        expect(await sandbox.sh(each)).toBe('22\n0\n22\n');
      });

      test('after a refusal, one answer refuses all other hosts', async () => {
        const hosts = await Promise.all(Array.from({ length: 6 }, startServer));
        const asked = [];
        const ask = async (question) => !asked.push(question);
        await createSandbox(backend).sh(`${hosts.map(({ host }) => `${get(host)} &`).join(' ')} wait`, { ask });
        expect(asked).toEqual([expect.stringMatching(/Allow it\?$/), expect.stringContaining('Keep asking')]);
        expect(hosts.flatMap(({ seen }) => seen)).toEqual([]);
      });

      test('the question shows the running command, as one short line', async () => {
        const { host } = await startServer();
        const asked = [];
        const ask = async (question) => !asked.push(question);
        await createSandbox(backend).run(`true\n  curl --noproxy '' ${host} # ${'x'.repeat(500)}`, { ask });
        const shown = `true curl --noproxy '' ${host} # `.padEnd(200, 'x');
        expect(asked).toEqual([`A command wants to reach ${host} while \`${shown}…\` runs. Allow it?`]);
      });

      test('a name that leads to the loopback needs its address allowed', async () => {
        const { port, host, seen } = await startServer();
        const sandbox = createSandbox(backend);
        const name = `localhost:${port}`;
        const { notes } = await sandbox.run(get(name), { allowHosts: [name] });
        expect(notes).toEqual([expect.stringContaining('leads to the private address')]);
        expect(seen).toEqual([]);
        expect(await sandbox.sh(get(name), { allowHosts: [name, host] })).toBe('/page\n');
      });

      test("a project can narrow the user's hosts, and add none", async () => {
        const [both, users, projects] = [await startServer(), await startServer(), await startServer()];
        const sandbox = createSandbox(backend);
        writeHome(sandbox.project, '.plank/sandbox.json', { allowedHosts: [both.host, users.host] });
        sandbox.project.write('.plank/sandbox.json', JSON.stringify({ allowedHosts: [both.host, projects.host] }));
        await sandbox.run([both, users, projects].map(({ host }) => get(host)).join('; '));
        expect([both, users, projects].map(({ seen }) => seen.length)).toEqual([1, 0, 0]);
      });

      test("subdomains go through the user's own proxy, whose password commands never see", async () => {
        const proxy = await startServer();
        const sandbox = createSandbox(backend);
        const address = `http://me:hidden@${proxy.host}`;
        Object.assign(sandbox.project.env, { HTTP_PROXY: address, HTTPS_PROXY: address });
        const line = `${get('a.plank.invalid')}; ${get('b.plank.invalid', '--proxytunnel')}; ${get('plank.invalid')}; env`;
        expect(await sandbox.sh(line, { allowHosts: ['*.plank.invalid'] })).not.toContain('hidden');
        const login = `Basic ${btoa('me:hidden')}`;
        expect(proxy.seen).toEqual([
          ['http://a.plank.invalid/page', login],
          ['b.plank.invalid:80', login],
          ['/page', undefined],
        ]);
      });
    },
    // Both back ends get their network from the same bubblewrap.
    ['mirror'],
  );
});

test.each([
  ['example.com', 'EXAMPLE.com.:443', true],
  ['*.example.com', 'a.b.example.com:80', true],
  ['*.example.com', 'notexample.com:80', false],
  ['example.com:80', 'example.com:443', false],
  ['127.0.0.1', '0x7f.1:80', true],
])('the rule %s for %s: %s', (rule, target, covers) => {
  expect(coversHost(parseHost(rule), parseHost(target))).toBe(covers);
});

test.each(['', '*', 'https://example.com', 'a b', 'example.com:0', '*.10.0.0.1'])('"%s" is no host', (text) => {
  expect(parseHost(text)).toBeUndefined();
});
