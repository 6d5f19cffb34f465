// A model hub on loopback, with the two routes of Hugging Face's that Plank uses.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';

const servers = [];
afterAll(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

/**
 * `repos` maps a repository to its files. A file is its content, or a number for one that is listed with that size
 * and never served. Any other repository is refused with 403. Set `hub.serve` to answer a download in another way.
 */
export async function startHub(repos) {
  const hub = {
    /** `{path, range, authorization}` of each file that was asked for. */
    downloads: [],
    serve(response, bytes, start) {
      response.writeHead(start > 0 ? 206 : 200).end(bytes.subarray(start));
    },
  };
  const server = createServer(({ url, headers }, response) => {
    const [, listed] = /^\/api\/models\/(.+)\/tree\/main/.exec(url) ?? [];
    const [, repo, path] = /^\/(.+)\/resolve\/main\/(.+)$/.exec(url) ?? [];
    const files = repos[listed ?? repo];
    if (!files) return response.writeHead(403).end();
    if (listed) return response.end(JSON.stringify(Object.entries(files).map(describe)));
    hub.downloads.push({ path, range: headers.range, authorization: headers.authorization });
    hub.serve(response, Buffer.from(files[path]), Number(/\d+/.exec(headers.range ?? '0')));
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(hub, { url: `http://127.0.0.1:${server.address().port}` });
}

function describe([path, content]) {
  const size = typeof content === 'number' ? content : Buffer.byteLength(content);
  const oid = createHash('sha256')
    .update(typeof content === 'number' ? '' : content)
    .digest('hex');
  return { type: 'file', path, size, oid: oid.slice(0, 40), lfs: { oid } };
}
