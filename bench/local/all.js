// Runs every benchmark of the local engine, and exits with 1 if any falls short.
// Usage: node bench/local/all.js [--model smollm2-1.7b] [--threads N] [--scale 1]
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

for (const name of ['fork', 'speed', 'rewrite', 'clients']) {
  console.log(`\n# ${name}`);
  const started = performance.now();
  const script = join(import.meta.dirname, `${name}.js`);
  const { status } = spawnSync(process.execPath, [script, ...process.argv.slice(2)], { stdio: 'inherit' });
  console.log(`Took ${Math.round((performance.now() - started) / 1000)} s`);
  if (status !== 0) process.exitCode = 1;
}
