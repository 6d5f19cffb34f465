// The first map of a real project, against the same map after one file has changed.
// Usage: node bench/map.js [files = 10000] [runs = 5] [source = node_modules]
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { BIN, cleanEnv, median, run, temporaryDir } from './support.js';

const [size = 10_000, runs = 5] = process.argv.slice(2, 4).map(Number);
const source = fs.realpathSync(process.argv[4] ?? join(import.meta.dirname, '../node_modules'));
const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|cs|c|h|cc|cpp|hpp|rb|php)$/;

function* filesUnder(dir) {
  for (const entry of fs.readdirSync(dir, { withFileTypes: true }).sort((a, b) => a.name.localeCompare(b.name))) {
    if (entry.name.startsWith('.')) continue;
    if (entry.isDirectory()) yield* filesUnder(join(dir, entry.name));
    else if (entry.isFile() && CODE.test(entry.name)) yield join(dir, entry.name);
  }
}

const base = temporaryDir();
const cwd = join(base, 'project');
const copied = [];
let bytes = 0;
for (const file of filesUnder(source)) {
  const to = join(cwd, relative(source, file));
  fs.mkdirSync(dirname(to), { recursive: true });
  fs.copyFileSync(file, to);
  bytes += fs.statSync(to).size;
  if (copied.push(to) === size) break;
}
if (copied.length < size) throw new Error(`${source} has only ${copied.length} source files.`);

// The store's first sync would otherwise wait for all of these copies.
await run(['sync']);
const env = cleanEnv(join(base, 'home'));
const map = async () => (await run([process.execPath, BIN, 'load', '--map'], { cwd, env })).ms;
const first = await map();
const again = [];
for (let round = 1; round <= runs; round++) {
  fs.appendFileSync(copied[Math.floor((round * (size - 1)) / runs)], `\nfunction added${round}() {}\n`);
  again.push(await map());
}

const ratio = median(again) / first;
console.log(`plank load --map on ${size} source files (${(bytes / 1e6).toFixed(0)} MB), start-up included`);
console.log(`first time         ${(first / 1000).toFixed(2)} s`);
console.log(`one file changed   ${(median(again) / 1000).toFixed(2)} s (median of ${runs})`);
console.log(`ratio              ${ratio.toFixed(3)} (target: under 0.1)`);
