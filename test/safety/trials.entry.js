// The program that runs trials under fs-hooks.js: `busy FROM TO`, `checks FROM TO` or `faults COMMAND SHARE`.
// It prints a line of JSON. With TRIAL_LOG it appends each result to that file, and passes over the trials that have passed there already.
import * as fs from 'node:fs';
import { die } from './world.js';

const [kind, first, second] = process.argv.slice(2);
const { TRIAL_LOG: log, TRIAL_ONLY: only } = process.env;
const passed = new Set(log && fs.existsSync(log) ? fs.readFileSync(log, 'utf8').match(/(?<=^ok ).*/gm) : []);
const results = { trials: 0, failures: [] };

async function run(name, trial, detail) {
  if (only && name !== only) return;
  results.trials++;
  if (passed.has(name)) return;
  const failure = await trial().catch((error) => `${name} (${detail})\n${error.stack}\n${error.actual ?? ''}`);
  if (failure) results.failures.push(failure);
  if (log) fs.appendFileSync(log, failure ? `FAILED ${failure}\n` : `ok ${name}\n`);
}

if (kind === 'die') await die(first, second);
else {
  if (kind === 'busy') await (await import('./busy-user.js')).playBusyUser(run, Number(first), Number(second));
  else if (kind === 'checks')
    results.counts = await (await import('./true-checks.js')).playTrueChecks(run, Number(first), Number(second));
  else await (await import('./faults.js')).injectFaults(run, first, Number(second));
  console.log(JSON.stringify({ ...results, failures: results.failures.slice(0, 5) }));
}
