// Real bugs: a project as it was before a fix, with the tests that came with that fix. They are listed by BugsInPy and
// BugsJS. The data folder holds clones of BugsInPy, youtube-dl, thefuck, and BugsJS's express and eslint. Its packages/
// holds what the tests need, in PROJECT-VERSION, PROJECT-MAJOR or PROJECT: a Python environment, or a node_modules.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parsePatch } from 'diff';
import { drawn, shuffled } from './seeded.js';

const PYTEST = 'python -m pytest -q';
const MOCHA = 'node_modules/.bin/_mocha --exit --timeout 10000';
/** `suite` is all of a project's tests that need no network. `most` bounds the bugs that are looked at. */
const PROJECTS = {
  'youtube-dl': {
    code: /^youtube_dl\/.*\.py$/,
    runner: PYTEST,
    suite: `test ${'download subtitles age_restriction write_annotations youtube_lists youtube_signature iqiyi_sdk_interpreter socks'.replace(/\w+/g, '--ignore test/test_$&.py')}`,
  },
  thefuck: { code: /^thefuck\/.*\.py$/, runner: PYTEST, suite: 'tests --ignore tests/functional' },
  express: { code: /^lib\/.*\.js$/, runner: `NODE_ENV=test ${MOCHA}`, suite: 'test test/acceptance' },
  eslint: { code: /^lib\/.*\.js$/, runner: `${MOCHA} --reporter dot`, suite: '--recursive tests/lib', most: 30 },
};
const TEST_FILE = /^tests?\/(?!.*(fixtures|support|functional)\/)(.*\/)?(test_\w+\.py|[^/]+\.js)$/;
/** A line of a fix that says nothing about where the fault is. */
const INCIDENTAL = /^\s*($|#|\/\/|\/?\*|import |from \S+ import |(var|const) \w+ = require\()/;
const CPU_SECONDS = 300;

const git = (repository, ...args) =>
  execFileSync('git', ['-C', repository, ...args], { encoding: 'utf8', maxBuffer: 1 << 28, stdio: 'pipe' });
const linesOf = (text) => text.split('\n').filter(Boolean);
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Each bug of a project, with the commits before and after its fix. */
function listed(data, project) {
  if (PROJECTS[project].runner !== PYTEST) {
    const tags = linesOf(git(join(data, project), 'tag', '--list', 'Bug-*-full')).map((tag) => tag.slice(0, -5));
    return tags.map((tag) => ({ number: tag.slice(4), buggy: tag, fixed: `${tag}-full`, real: `${tag}-original` }));
  }
  const [list, folder] = [join(data, 'BugsInPy'), `HEAD:projects/${project}/bugs`];
  return linesOf(git(list, 'ls-tree', '--name-only', folder)).map((number) => {
    const info = git(list, 'show', `${folder}/${number}/bug.info`);
    const [buggy, fixed] = ['buggy', 'fixed'].map((side) => info.match(`${side}_commit_id *="(\\w+)`)[1]);
    return { number, buggy, fixed, real: fixed };
  });
}

/** Runs a command of the project's in a network namespace that has only loopback. */
export function runOffline(command, cwd, env) {
  const script = `ip link set lo up; ulimit -t ${CPU_SECONDS}; exec 2>&1; ${command}`;
  const options = { cwd, env: { HOME: cwd, LANG: 'C.UTF-8', ...env }, encoding: 'utf8', maxBuffer: 1 << 28 };
  const { status, stdout } = spawnSync('unshare', ['--map-root-user', '--net', 'sh', '-c', script], options);
  return { passed: status === 0, output: stdout };
}

/** The names of the tests that fail, and whether any passed. */
function runTests({ project }, command, root, env) {
  if (PROJECTS[project].runner === PYTEST) {
    const { output } = runOffline(`${command} -rfE --tb=no --continue-on-collection-errors`, root, env);
    const failing = [...output.matchAll(/^(?:FAIL|FAILED|ERROR) (\S+\.py[^\s[]*)/gm)].map(([, name]) => name);
    return { failing, hasPassing: /\d passed/.test(output) };
  }
  const { output } = runOffline(`${command} --reporter tap`, root, env);
  const failing = [...output.matchAll(/^not ok \d+ (.*)/gm)].map(([, name]) => name.trim());
  return { failing, hasPassing: /^# pass [1-9]/m.test(output) };
}

function packagesOf(data, { project, version }) {
  const names = [`${project}-${version}`, `${project}-${version?.split('.')[0]}`, project];
  return names.map((name) => join(data, 'packages', name)).find((path) => existsSync(path));
}

const envOf = (data, bug) => ({ PATH: `${packagesOf(data, bug)}/bin:${process.env.PATH}` });

function extract(data, { project }, commit, paths, root) {
  const script = 'git -C "$0" archive "$@" | tar x';
  execFileSync('sh', ['-c', script, join(data, project), commit, '--', ...paths], { cwd: root });
}

function writeBug(data, bug, root) {
  mkdirSync(root, { recursive: true });
  extract(data, bug, bug.buggy, [], root);
  extract(data, bug, bug.fixed, bug.support, root);
  const modules = join(packagesOf(data, bug), 'node_modules');
  if (existsSync(modules)) execFileSync('sh', ['-c', 'cp -al "$0" . || cp -a "$0" .', modules], { cwd: root });
  writeFileSync(join(root, '.gitignore'), '\nnode_modules\n__pycache__\n.pytest_cache\n', { flag: 'a' });
}

/** For each file, the lines that a patch replaces, and the line before each insertion. */
function placesOf(patch) {
  const places = parsePatch(patch).map(({ oldFileName, hunks }) => [
    oldFileName.slice(2),
    hunks
      .filter(({ lines }) => lines.some((line) => /^[+-]/.test(line) && !INCIDENTAL.test(line.slice(1))))
      .flatMap(({ oldStart, oldLines }) =>
        oldLines === 0 ? oldStart - 1 : Array.from({ length: oldLines }, (_, row) => oldStart + row),
      ),
  ]);
  return Object.fromEntries(places.filter(([, lines]) => lines.length > 0));
}

/**
 * A bug is used if its fix changes existing code and test files, and those fail before the fix and pass after it. A test
 * that fails even with the fix is left out of the check. Gives the bug, or why it is `unused`.
 */
function examine(data, project, { buggy, fixed, real }) {
  const { code, runner } = PROJECTS[project];
  const repository = join(data, project);
  if (spawnSync('git', ['-C', repository, 'diff', '--quiet', buggy, fixed]).status !== 1)
    return { unused: 'its commits are missing' };
  const changed = linesOf(git(repository, 'diff', '--name-only', '--no-renames', '--diff-filter=AM', buggy, fixed));
  const [source, support] = [code, /^tests?\//].map((pattern) => changed.filter((path) => pattern.test(path)));
  const tests = support.filter((path) => TEST_FILE.test(path));
  if (source.length === 0 || tests.length === 0) return { unused: 'its fix lacks code or tests' };
  const patch = git(repository, 'diff', '--unified=0', '--diff-filter=M', buggy, fixed, '--', ...source);
  const version = runner === PYTEST ? undefined : JSON.parse(git(repository, 'show', `${buggy}:package.json`)).version;
  const bug = { project, version, buggy, fixed, source, support, places: placesOf(patch) };
  if (Object.keys(bug.places).length === 0) return { unused: 'its fix changes no existing code' };
  if (!packagesOf(data, bug)) return { unused: 'its packages are missing' };

  const [root, env] = [mkdtempSync(join(tmpdir(), 'plank-bug-')), envOf(data, bug)];
  try {
    writeBug(data, bug, root);
    extract(data, bug, fixed, source, root);
    let check = `${runner} ${tests.join(' ')}`;
    const { failing, hasPassing } = runTests(bug, check, root, env);
    if (failing.length > 0) {
      const pattern = failing.map((name) => name.replace(/\W/g, '.')).join('|');
      check +=
        runner === PYTEST
          ? [...new Set(failing)].map((name) => ` --deselect ${name}`).join('')
          : ` --invert --grep ${quoted(pattern)}`;
    }
    if (!hasPassing || !runOffline(check, root, env).passed) return { unused: 'its tests fail with the fix' };
    rmSync(root, { recursive: true });
    writeBug(data, bug, root);
    if (runOffline(check, root, env).passed) return { unused: 'its tests pass without the fix' };
    const size = Math.max(...[/^\+(?!\+\+ )/gm, /^-(?!-- )/gm].map((sign) => patch.match(sign)?.length ?? 0));
    const subject = spawnSync('git', ['-C', repository, 'log', '-1', '--format=%s', real], { encoding: 'utf8' }).stdout;
    return { ...bug, check, size, subject: subject.trim() };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/** Examines each bug once, and keeps the result in `folder`. */
export function bugTasks(given, folder) {
  const data = resolve(given);
  const list = join(folder, 'bugs.json');
  const known = existsSync(list) ? JSON.parse(readFileSync(list, 'utf8')) : {};
  const tasks = Object.entries(PROJECTS).flatMap(([project, { most }]) =>
    shuffled(listed(data, project), ({ number }) => ['bug', project, number])
      .slice(0, most)
      .flatMap((commits) => {
        const name = `${project}-${commits.number}`;
        if (!known[name]) {
          known[name] = examine(data, project, commits);
          console.error(`${name}: ${known[name].unused ?? 'used'}`);
          writeFileSync(list, JSON.stringify(known, null, 1));
        }
        return known[name].unused ? [] : taskOf(data, name, known[name]);
      }),
  );
  return shuffled(tasks, ({ name }) => ['order', name]);
}

function taskOf(data, name, bug) {
  const { runner, suite } = PROJECTS[bug.project];
  const env = envOf(data, bug);
  return {
    ...bug,
    name,
    env,
    group: runner === PYTEST ? 'Python' : 'JavaScript',
    heldOut: drawn('split', name) < 0.5,
    prompt: `The tests fail. Fix the code. ${bug.subject}`.trim(),
    realFix: () => git(join(data, bug.project), 'diff', bug.buggy, bug.fixed, '--', ...bug.source),
    write(root) {
      writeBug(data, bug, root);
      return bug.check;
    },
    /** `restored`: of the whole suite, nothing fails that passes with the real fix. This leaves that fix in `root`. */
    judge(root) {
      extract(data, bug, bug.fixed, bug.support, root);
      if (!runOffline(bug.check, root, env).passed) return { solved: false };
      const own = runTests(bug, `${runner} ${suite}`, root, env);
      git(root, 'checkout', '--quiet', 'HEAD', '--', '.');
      extract(data, bug, bug.fixed, bug.source, root);
      const real = own.failing.length > 0 ? runTests(bug, `${runner} ${suite}`, root, env) : own;
      return { solved: true, restored: own.hasPassing && own.failing.every((test) => real.failing.includes(test)) };
    },
  };
}
