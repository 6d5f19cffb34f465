// How many pairs of real features `plank land` brings together, beside `git merge`, on CooperBench's click and jinja tasks.
//
//   node bench/land.js <CooperBench's dataset folder> --click <repository> --jinja <repository> [--log <file>]
//
// `python3` on the PATH needs pytest, pytest-mock, markupsafe and trio. This runs other projects' tests, so start it in a
// network namespace that has only loopback. With --log, a second run goes on where the first stopped.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { BIN, cleanEnv, temporaryDir } from './support.js';

const options = { click: { type: 'string' }, jinja: { type: 'string' }, log: { type: 'string' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const base = temporaryDir();
const log = values.log ?? join(base, 'log');
const results = fs.existsSync(log) ? fs.readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse) : [];
const cwd = join(base, 'project');
const identity = { GIT_AUTHOR_NAME: 'Bench', GIT_COMMITTER_NAME: 'Bench', EMAIL: 'bench@example.com' };
const env = { ...cleanEnv(join(base, 'home')), ...identity, PYTHONPATH: 'src' };
const attempt = (program, ...args) => spawnSync(program, args, { cwd, env, encoding: 'utf8', timeout: 600_000 });
const must = (program, ...args) => execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
const git = (...args) => must('git', ...args);
const plank = (...args) => must(process.execPath, BIN, ...args);
const reset = (commit = 'HEAD') => git('reset', '-q', '--hard', commit) + git('clean', '-qfd');

/**
 * A project in which each feature has a git branch and a plan. Its tests lie in a folder of their own from the start,
 * so that only the features' code is merged. Gives each feature's check.
 */
function setUp(repository, task, features) {
  const [commit] = /(?<=git checkout )\w+/.exec(fs.readFileSync(join(task, 'Dockerfile'), 'utf8'));
  for (const dir of [cwd, join(env.HOME, '.local')]) attempt('chmod', '-R', 'u+rwX', dir);
  for (const dir of [cwd, join(env.HOME, '.local')]) fs.rmSync(dir, { recursive: true, force: true });
  fs.mkdirSync(cwd);
  const archive = execFileSync('git', ['-C', repository, 'archive', commit], { maxBuffer: 2 ** 28 });
  execFileSync('tar', ['-x'], { cwd, input: archive });
  git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('commit', '-qm', 'Start');
  const checks = {};
  for (const feature of features) {
    git('apply', join(task, feature, 'tests.patch'));
    const files = git('ls-files', '--modified', '--others', '--exclude-standard').match(/(?<=^tests\/)test_\w+\.py$/gm);
    fs.cpSync(join(cwd, 'tests'), join(cwd, feature), { recursive: true });
    git('add', feature);
    git('commit', '-qm', `Add the tests of ${feature}`);
    reset();
    checks[feature] = `python3 -m pytest -q -W ignore --tb=no ${files.map((file) => `${feature}/${file}`).join(' ')}`;
  }
  for (const feature of features) {
    const patch = join(task, feature, 'feature.patch');
    git('checkout', '-qb', `git-${feature}`);
    git('apply', '--index', patch);
    git('commit', '-qm', feature);
    // Tests that fail with the feature alone are left out.
    const failing = attempt('sh', '-c', checks[feature]).stdout.match(/(?<=^(FAILED|ERROR) )[^\s[]+::[^\s[]+/gm);
    checks[feature] += [...new Set(failing)].map((name) => ` --deselect ${name}`).join('');
    git('checkout', '-q', 'main');
    plank('new', feature);
    plank('config', 'check', checks[feature]);
    plank('exec', '--keep', '--allow-read', patch, '--', 'git', 'apply', patch);
  }
  return checks;
}

function tryPair(pair, checks) {
  const start = git('rev-parse', 'main');
  const verdicts = new Map();
  /** Runs both features' tests in the project itself, once for each content. */
  const judge = () => {
    git('add', '-A');
    const tree = git('write-tree');
    const passes = (feature) => attempt('sh', '-c', checks[feature]).status === 0;
    if (!verdicts.has(tree)) verdicts.set(tree, pair.every(passes) ? 'passes' : 'fails');
    return verdicts.get(tree);
  };
  reset(`git-${pair[0]}`);
  const byGit = attempt('git', 'merge', '--no-edit', `git-${pair[1]}`).status === 0 ? judge() : 'conflict';
  reset(start);

  const { stdout, stderr } = attempt(process.execPath, BIN, 'land', ...pair, '--json');
  if (stdout === '') throw new Error(stderr);
  const { landed, left } = JSON.parse(stdout);
  const byPlank = landed.length === 2 ? judge() : left[0].check ? 'held by a check' : left[0].reason;
  if (landed.length > 0) plank('land', '--undo');
  git('add', '-A');
  if (git('status', '--short') !== '') throw new Error(`The undo left ${git('status', '--short')}`);
  return { git: byGit, plank: byPlank };
}

for (const project of ['jinja', 'click'].filter((name) => values[name])) {
  const tasks = resolve(positionals[0], `pallets_${project}_task`);
  for (const task of fs.readdirSync(tasks)) {
    const features = fs.readdirSync(join(tasks, task)).filter((name) => /^feature\d+$/.test(name));
    features.sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
    let checks;
    for (const pair of features.flatMap((first, at) => features.slice(at + 1).map((second) => [first, second]))) {
      const id = `${project}/${task}/${pair.join('+')}`;
      if (results.some((result) => result.id === id)) continue;
      checks ??= setUp(resolve(values[project]), join(tasks, task), features);
      results.push({ id, ...tryPair(pair, checks) });
      fs.appendFileSync(log, `${JSON.stringify(results.at(-1))}\n`);
    }
  }
}

for (const project of ['click', 'jinja', '']) {
  const pairs = results.filter(({ id }) => id.startsWith(project));
  console.log(`${project || 'both'}: ${pairs.length} pairs`);
  for (const tool of ['git', 'plank']) {
    const outcomes = pairs.map((pair) => pair[tool]);
    const counts = [...new Set(['passes', 'fails', ...outcomes])].map(
      (outcome) => `${outcome} ${outcomes.filter((one) => one === outcome).length}`,
    );
    console.log(`  ${tool}: ${counts.join(', ')}`);
  }
}
