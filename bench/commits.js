// What pending commits cost in time and in stored bytes, in a small repository and in a large one.
// Usage: node bench/commits.js
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, makeProject, pathOf, run, temporaryDir } from './support.js';

const dir = temporaryDir();
const commit = (index) => `echo "// $RANDOM" >> ${pathOf(index)}; git commit -qm "Change ${index}" ${pathOf(index)}`;
const identity = { GIT_AUTHOR_NAME: 'Bench', GIT_COMMITTER_NAME: 'Bench', EMAIL: 'bench@example.com' };

// The prompt is the command that the model runs.
const model = await startModel(({ messages }) => {
  if (messages.some(({ role }) => role === 'tool')) return 'Done.';
  const [, command] = /RUN (.*)/.exec(messages.map(({ content }) => content).join('\n'));
  return { calls: [['bash', { command }]] };
});

for (const size of [500, 20_000]) {
  const cwd = makeProject(join(dir, `project-${size}`), size);
  const env = { ...cleanEnv(join(dir, 'home')), ...identity, ...model.env };
  const plank = (...args) => run([process.execPath, BIN, ...args], { cwd, env });
  const turn = async (command) => (await plank('tell', '--new', '--yes', `RUN ${command}`)).ms;
  await turn(`echo >> ${pathOf(0)}`); // The first turn also finds a sandbox back end, so it is not reported.

  const { store } = JSON.parse((await plank('status', '--json')).stdout);
  const packBytes = () => {
    const listing = execFileSync('git', ['--git-dir', store, 'ls-tree', '-l', 'HEAD:commits'], { encoding: 'utf8' });
    return [...listing.matchAll(/ (\d+)\t/g)].reduce((sum, [, bytes]) => sum + Number(bytes), 0);
  };
  for (const count of [1, 10]) {
    const ms = await turn(Array.from({ length: count }, (_, index) => commit(index)).join('; '));
    console.log(`${size} files, a turn of ${count} commits: ${ms.toFixed(0)} ms, ${packBytes()} bytes of packs`);
  }
  const [status, landing] = [await plank('status'), await plank('apply', '--commit')];
  console.log(`${size} files, with 10 commits: status ${status.ms.toFixed(0)} ms, apply ${landing.ms.toFixed(0)} ms`);
}
await model.close();
