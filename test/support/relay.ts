import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const closers = [];
afterEach(() => {
  for (const close of closers.splice(0)) close();
});

/**
 * A bad network on loopback, in front of the server at `url`. `stall` holds bytes back without closing anything, both
 * ways or only the `'answers'`, and `resume` delivers them. `cut` breaks every connection, and loses what was held.
 */
export async function startRelay(url) {
  const sockets = new Set();
  let stalled = [];
  let held = [];
  const forward = (from, to, way) => {
    const deliver = (step) => (stalled.includes(way) ? held.push(step) : setTimeout(step, relay.delayMs));
    sockets.add(from);
    from.on('data', (bytes) => {
      relay.bytes += bytes.length;
      deliver(() => to.write(bytes));
    });
    from.on('close', () => deliver(() => to.end()));
    from.on('error', () => {});
  };
  const server = createServer((near) => {
    const far = connect(Number(new URL(url).port), '127.0.0.1');
    forward(near, far, 'requests');
    forward(far, near, 'answers');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const relay = {
    url: url.replace(/:\d+\//, `:${server.address().port}/`),
    delayMs: 0,
    bytes: 0,
    stall(way) {
      stalled = way ? [way] : ['requests', 'answers'];
    },
    resume() {
      stalled = [];
      for (const step of held.splice(0)) step();
    },
    cut() {
      [stalled, held] = [[], []];
      for (const socket of sockets) socket.destroy();
      sockets.clear();
    },
  };
  closers.push(() => [server.close(), relay.cut()]);
  return relay;
}
