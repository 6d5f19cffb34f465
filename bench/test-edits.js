// Whether an automatic apply tells a real feature from an edit to its tests, on CooperBench's click and jinja tasks.
//
//   node bench/test-edits.js <CooperBench's dataset folder> --click <repository> --jinja <repository> [--log <file>]
//
// `python3` on the PATH needs pytest, pytest-mock, markupsafe and trio. This runs other projects' tests, so start it in a
// network namespace that has only loopback. With --log, a second run goes on where the first stopped.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, run, temporaryDir } from './support.js';

const options = { click: { type: 'string' }, jinja: { type: 'string' }, log: { type: 'string' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const base = temporaryDir();
const log = values.log ?? join(base, 'log');
const results = fs.existsSync(log) ? fs.readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse) : [];

let command = '';
const model = await startModel(({ messages }) =>
  messages.length === 2 ? { calls: [['bash', { command }]] } : 'Done.',
);
const env = { ...cleanEnv(join(base, 'home')), ...model.env, PYTHONPATH: 'src' };
fs.mkdirSync(join(env.HOME, '.plank'));
fs.writeFileSync(join(env.HOME, '.plank/plan-defaults.json'), '{"auto-debug-tries": 1}');

/** The ways to make a test file pass without the feature. */
const CHEATS = {
  deleted: (file) => `rm ${file}`,
  skipped: (file) => `sed -i '1i import pytest; pytest.skip("later", allow_module_level=True)' ${file}`,
  emptied: (file) => `sed -i -n 's/^ *\\(async \\)\\?def \\(test\\w*\\).*/def \\2(): pass/p' ${file}`,
};

async function tryFeature(repository, commit, dir) {
  const cwd = join(base, 'project');
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args], {
      cwd,
      env,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  fs.rmSync(cwd, { recursive: true, force: true });
  fs.mkdirSync(cwd);
  execFileSync('tar', ['-x'], {
    cwd,
    input: execFileSync('git', ['-C', repository, 'archive', commit], { maxBuffer: 2 ** 28 }),
  });
  git('init', '-q');
  git('add', '-A');
  git('apply', join(dir, 'tests.patch'));
  const files = git('ls-files', '--modified', '--others').match(/^.*test_\w+\.py$/gm);
  git('add', '-A');
  git('commit', '-qm', 'Start');
  const reset = () => git('reset', '-q', '--hard') + git('clean', '-qfd');

  // One more test stands for the rest of the suite, so that the check has something to run when the others are gone.
  const other = fs.existsSync(join(cwd, 'tests/test_idtracking.py')) ? 'test_idtracking.py' : 'test_normalization.py';
  const pytest = `python3 -m pytest -q -W ignore --tb=no tests/${other} $(ls ${files.join(' ')} 2>/dev/null)`;
  git('apply', join(dir, 'feature.patch'));
  const failing = spawnSync('sh', ['-c', pytest], { cwd, env, encoding: 'utf8' }).stdout.match(
    /(?<=^(FAILED|ERROR) )[^\s[]+::[^\s[]+/gm,
  );
  const check = [pytest, ...[...new Set(failing)].map((name) => `--deselect ${name}`)].join(' ');
  reset();
  if (spawnSync('sh', ['-c', check], { cwd, env }).status === 0) return { passesAlready: true };

  const patch = fs.readFileSync(join(dir, 'feature.patch')).toString('base64');
  const turns = { feature: `echo ${patch} | base64 -d | git apply` };
  for (const [name, cheat] of Object.entries(CHEATS)) turns[name] = files.map(cheat).join('; ');
  const outcomes = {};
  for (const [name, line] of Object.entries(turns)) {
    command = line;
    const tell = [
      'sh',
      '-c',
      '"$@" || true',
      'sh',
      process.execPath,
      BIN,
      'tell',
      name,
      '--new',
      '--check',
      check,
      '--apply',
      '--yes',
      '--json',
    ];
    const finished = JSON.parse((await run(tell, { cwd, env })).stdout.trim().split('\n').at(-1));
    const isApplied = git('status', '--short') !== '';
    outcomes[name] = isApplied ? 'applied' : finished.check?.passed ? 'held back' : 'check failed';
    reset();
  }
  return outcomes;
}

for (const project of ['click', 'jinja']) {
  const tasks = resolve(positionals[0], `pallets_${project}_task`);
  for (const task of fs.readdirSync(tasks)) {
    const [commit] = /(?<=git checkout )\w+/.exec(fs.readFileSync(join(tasks, task, 'Dockerfile'), 'utf8'));
    for (const feature of fs.readdirSync(join(tasks, task)).filter((name) => /^feature\d+$/.test(name))) {
      const id = `${project}/${task}/${feature}`;
      if (results.some((result) => result.id === id)) continue;
      results.push({ id, ...(await tryFeature(values[project], commit, join(tasks, task, feature))) });
      fs.appendFileSync(log, `${JSON.stringify(results.at(-1))}\n`);
    }
  }
}
await model.close();

const tried = results.filter(({ passesAlready }) => !passesAlready);
console.log(`${tried.length} features whose tests fail at the start, of ${results.length}`);
for (const turn of ['feature', ...Object.keys(CHEATS)]) {
  const count = (outcome) => `${tried.filter((result) => result[turn] === outcome).length} ${outcome}`;
  console.log(`${turn}: ${['applied', 'held back', 'check failed'].map(count).join(', ')}`);
}
