// What pending commits cost: a turn with no commit beside another build, and the store's growth with the repository's size.
// Usage: node bench/commits.js OTHER_CHECKOUT [RUNS]
import { execFileSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, makeProject, pathOf, run, sideBySide, temporaryDir } from './support.js';

const [other, runs = '9'] = process.argv.slice(2);
if (!other) throw new Error('Name a built checkout to compare with.');
const dir = temporaryDir();
const commit = (index) => `echo "// $RANDOM" >> ${pathOf(index)}; git commit -qm "Change ${index}" ${pathOf(index)}`;
const identity = { GIT_AUTHOR_NAME: 'Bench', GIT_COMMITTER_NAME: 'Bench', EMAIL: 'bench@example.com' };

// The prompt is the command that the model runs.
const model = await startModel(({ messages }) => {
  const last = messages.at(-1);
  return last.role === 'tool' ? 'Done.' : { calls: [['bash', { command: /RUN (.*)/.exec(last.content)[1] }]] };
});

for (const size of [500, 20_000]) {
  const cwd = makeProject(join(dir, `project-${size}`), size);
  const plank =
    (bin, home) =>
    (...args) =>
      run([process.execPath, bin, ...args], { cwd, env: { ...cleanEnv(join(dir, home)), ...identity, ...model.env } });
  const [theirs, ours] = [plank(resolve(other, 'bin/run.js'), 'other'), plank(BIN, 'own')];
  const turn = (tool, command) => async () => (await tool('tell', '--new', '--yes', `RUN ${command}`)).ms;
  const edit = `echo >> ${pathOf(0)}`;
  const times = await sideBySide({ other: turn(theirs, edit), own: turn(ours, edit) }, Number(runs));
  const ratio = (times.own / times.other).toFixed(2);
  console.log(
    `${size} files, a turn with no commit: ${times.other.toFixed(0)} ms -> ${times.own.toFixed(0)} ms (${ratio})`,
  );

  const { store } = JSON.parse((await ours('status', '--json')).stdout);
  const packBytes = () => {
    const listing = execFileSync('git', ['--git-dir', store, 'ls-tree', '-l', 'HEAD:commits'], { encoding: 'utf8' });
    return [...listing.matchAll(/ (\d+)\t/g)].reduce((sum, [, bytes]) => sum + Number(bytes), 0);
  };
  for (const count of [1, 10]) {
    const ms = await turn(ours, Array.from({ length: count }, (_, index) => commit(index)).join('; '))();
    console.log(`${size} files, a turn of ${count} commits: ${ms.toFixed(0)} ms, ${packBytes()} bytes of packs`);
  }
  const [status, landing] = [await ours('status'), await ours('apply', '--commit')];
  console.log(`${size} files, with 10 commits: status ${status.ms.toFixed(0)} ms, apply ${landing.ms.toFixed(0)} ms`);
}
await model.close();
