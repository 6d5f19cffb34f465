// What a new process spends on one request, with Plank's transport and with Node's `fetch`; and on loading a command, with
// Plank's loader and with Node's; and on the price library, which the build replaces with a table. Each figure is the least
// of several runs.
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { startModel } from '../test/support/model-server.js';

const RUNS = 7;
const root = fileURLToPath(new URL('..', import.meta.url));
const dir = mkdtempSync(join(tmpdir(), 'plank-bench-'));
const transport = join(dir, 'transport.cjs');
const entryPoints = [join(root, 'src/http/request.ts')];
await build({ entryPoints, outfile: transport, bundle: true, platform: 'node', external: ['https-proxy-agent'] });
const model = await startModel(() => 'Hello.');
const body = JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content: 'Hi' }] });
const request = (fetch) =>
  `await (await ${fetch}('${model.url}/chat/completions', ${JSON.stringify({ method: 'POST', body })})).text()`;

/** Milliseconds of CPU and MiB of peak memory, up to the exit: Node compiles its HTTP parser in the background. */
async function measure(code) {
  const report = `process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())))`;
  const runs = [];
  for (let run = 0; run < RUNS; run++) {
    const args = ['-e', `${report}; (async () => { ${code} })()`];
    runs.push(JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: root, env: {} })).stdout));
  }
  const least = (figure) => Math.min(...runs.map(figure));
  return { ms: least((run) => (run.userCPUTime + run.systemCPUTime) / 1000), mib: least((run) => run.maxRSS / 1024) };
}

const send = `require(${JSON.stringify(transport)}).request(new URL('${model.url}/chat/completions'), ${JSON.stringify({ method: 'POST', body })})`;
const empty = await measure('');
for (const [name, code] of [
  ["a request, by Plank's transport", `for await (const _ of await ${send});`],
  ['the same, as a fetch for an SDK', request(`require(${JSON.stringify(transport)}).fetchForSdk`)],
  ["a request, by Node's fetch", request('fetch')],
  ["tell, by Plank's loader", `require('./bin/load.cjs').load('commands/tell.cjs')`],
  ['tell, by require', `require('./dist/commands/tell.cjs')`],
  ['prices, from the library', `require('@pydantic/genai-prices')`],
]) {
  const { ms, mib } = await measure(code);
  console.log(
    `${name.padEnd(34)}${(ms - empty.ms).toFixed(0).padStart(5)} ms${(mib - empty.mib).toFixed(0).padStart(5)} MiB`,
  );
}
await model.close();
rmSync(dir, { recursive: true });
