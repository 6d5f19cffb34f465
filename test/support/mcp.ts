import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { REPOSITORY } from './project.ts';

const EVERYTHING = join(REPOSITORY, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');
// The server would listen on every interface, at a fixed port.
const ON_LOOPBACK = `import { Server } from 'node:net';
const { listen } = Server.prototype;
Server.prototype.listen = function () { return listen.call(this, 0, '127.0.0.1', () => process.send(this.address().port)); };`;

const children = [];
afterAll(() => {
  for (const child of children.splice(0)) child.kill('SIGKILL');
});

/** An entry of `mcpServers` for `mcp-server.js`, which describes the script. */
export function scriptedServer(script = {}) {
  return { command: process.execPath, args: [join(REPOSITORY, 'test/support/mcp-server.js'), JSON.stringify(script)] };
}

export function listedTool(name, more = {}) {
  return { name, description: `Does ${name}. At length.`, inputSchema: { type: 'object' }, ...more };
}

/** Entries of `mcpServers` for the protocol's reference server, by transport. */
export const everything = {
  stdio: async () => ({ command: process.execPath, args: [EVERYTHING, 'stdio'] }),
  async http() {
    const args = ['--import', `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`, EVERYTHING, 'streamableHttp'];
    children.push(spawn(process.execPath, args, { env: {}, stdio: ['ignore', 'ignore', 'ignore', 'ipc'] }));
    const [port] = await once(children.at(-1), 'message');
    return { type: 'http', url: `http://127.0.0.1:${port}/mcp` };
  },
};

/** A zombie has ended: it only waits for a parent to notice. */
export function isRunning(pid) {
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid).trim()], { encoding: 'utf8' }).stdout.trim());
}
