// What the filter adds to a piped question and to a turn's commands, beside a build of Plank that has none.
// Usage: node bench/filter.js OTHER_CHECKOUT [RUNS]
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, makeProject, run, sideBySide, temporaryDir } from './support.js';

const COMMANDS = 20;
const [other, runs = '11'] = process.argv.slice(2);
if (!other) throw new Error('Name a built checkout to compare with.');
const bins = { other: resolve(other, 'bin/run.js'), filtered: BIN };
const dir = temporaryDir();
const lockFile = fs.readFileSync(join(import.meta.dirname, '../package-lock.json'), 'utf8');
const code = fs.readFileSync(join(import.meta.dirname, '../src/engine/agent/loop.ts'), 'utf8');
const secrets = Array.from({ length: 20 }, () => randomBytes(20).toString('hex'));

const model = await startModel(({ messages }) => {
  const done = messages.filter(({ role }) => role === 'tool').length;
  const isTask = JSON.stringify(messages).includes('Run the commands');
  return isTask && done < COMMANDS ? { calls: [['bash', { command: `seq ${done} 500` }]] } : 'Done.';
});
const cases = {
  'A piped question, 5 kB of code': [['chat', '--new', 'Why?'], code.slice(0, 5000)],
  'A piped question, 100 kB of a lock file': [['chat', '--new', 'Why?'], lockFile.slice(0, 100_000)],
  'A piped question that holds a secret': [['chat', '--new', 'Why?'], `${code.slice(0, 5000)} ${secrets[0]}`],
  [`A turn of ${COMMANDS} commands`]: [['tell', '--new', '--yes', 'Run the commands']],
};

for (const size of [500, 20_000]) {
  const cwd = makeProject(join(dir, `project-${size}`), size);
  fs.writeFileSync(join(cwd, '.env'), secrets.map((value, index) => `SERVICE_${index}_KEY=${value}\n`).join(''));
  for (const [name, [args, input]] of Object.entries(cases)) {
    const trials = Object.entries(bins).map(([build, bin]) => {
      const env = { ...cleanEnv(join(dir, `home-${build}`)), ...model.env };
      return [build, async () => (await run([process.execPath, bin, ...args], { cwd, env, input })).ms];
    });
    const { other, filtered } = await sideBySide(Object.fromEntries(trials), Number(runs));
    const times = `${other.toFixed(0)} ms -> ${filtered.toFixed(0)} ms`;
    console.log(`${`${name}, ${size} files`.padEnd(56)}${times.padEnd(22)}${(filtered / other).toFixed(2)}`);
    model.requests.length = 0;
  }
}
await model.close();
