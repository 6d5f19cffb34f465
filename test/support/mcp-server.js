// A scripted MCP server on standard input and output. Its one argument is JSON:
// `pages` of tools, `instructions`, `pidFile`, and `silent` (never answers) or `stubborn` (ignores the end of input and SIGTERM).
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const { pages = [[]], instructions, pidFile, silent, stubborn } = JSON.parse(process.argv[2]);
if (stubborn) {
  process.on('SIGTERM', () => {});
  setInterval(() => {}, 1000);
}
if (pidFile) appendFileSync(pidFile, `${process.pid}\n`);
console.log('A banner that is not JSON');

let count = 0;
const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    instructions,
    serverInfo: { name: 'scripted', version: '1' },
  }),
  // Where there are several pages, the last repeats its cursor.
  'tools/list': ({ cursor = '0' } = {}) => ({
    tools: pages[cursor],
    nextCursor: pages.length > 1 ? String(Math.min(Number(cursor) + 1, pages.length - 1)) : undefined,
  }),
  'tools/call': ({ name, arguments: input }) => {
    if (input.count) return { content: [{ type: 'text', text: `call ${++count}` }] };
    if (input.crash) process.exit(3);
    if (input.png) return { content: [{ type: 'image', mimeType: 'image/png', data: input.png }] };
    return { content: [{ type: 'text', text: `${name} got ${JSON.stringify(input)}` }], isError: input.fail };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined && !silent) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: METHODS[method](params) }));
}
