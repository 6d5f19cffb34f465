// Times `plank status` with one line to merge in a large file, beside `git merge-file` on the same three versions.
// Usage: node bench/big-merge.js [megabytes] [runs]   It needs GNU time.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { BIN, cleanEnv, makeProject, median, run, temporaryDir } from './support.js';

const [megabytes = 60, runs = 3] = process.argv.slice(2).map(Number);
const dir = temporaryDir();
const cwd = makeProject(join(dir, 'project'), 1);
const env = cleanEnv(join(dir, 'home'));
const row = (at) =>
  `${String(at).padStart(9, '0')},${(Math.imul(at, 2654435761) >>> 0).toString(36).padEnd(8)},a row of data, as in a large export file\n`;
const count = Math.floor((megabytes * 1e6) / row(0).length);
const base = Array.from({ length: count }, (_, at) => row(at)).join('');
const versions = { ours: '', base, theirs: base.replace(row(count - 9), 'the plan\n') };
for (const [name, text] of Object.entries(versions)) fs.writeFileSync(join(dir, name), text);
fs.writeFileSync(join(cwd, 'data.csv'), base);
const edit = `${count - 8}s/.*/the plan/`;
await run([process.execPath, BIN, 'exec', '--keep', '--', 'sed', '-i', edit, 'data.csv'], { cwd, env });

async function measure(...command) {
  const { ms, stdout, stderr } = await run(['/usr/bin/time', '-f', '%U %S %M', ...command], { cwd, env });
  const [user, system, kilobytes] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { stdout, 'wall s': ms / 1000, 'CPU s': user + system, MB: kilobytes / 1000 };
}

const rounds = [];
for (let round = 0; round < runs; round++) {
  // The user's edit is new each time, so that nothing is left from the round before.
  const ours = base.replace(row(9), `the user, ${round}\n`);
  for (const path of [join(dir, 'ours'), join(cwd, 'data.csv')]) fs.writeFileSync(path, ours, { flush: true });
  const plank = await measure(process.execPath, BIN, 'status', '--json');
  const { changes, conflicts } = JSON.parse(plank.stdout);
  if (changes.length !== 1 || conflicts.length > 0) throw new Error(plank.stdout);
  rounds.push({
    plank,
    git: await measure('git', 'merge-file', ...Object.keys(versions).map((name) => join(dir, name))),
  });
}
for (const figure of ['wall s', 'CPU s', 'MB']) {
  const [plank, git] = ['plank', 'git'].map((tool) => median(rounds.map((round) => round[tool][figure])));
  console.log(
    `${figure}: status ${plank.toFixed(2)}, git merge-file ${git.toFixed(2)}, ratio ${(plank / git).toFixed(2)}`,
  );
}
