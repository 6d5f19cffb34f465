// Has a scripted model redo merges that had conflicts, and checks that each lands with its real parents and tree.
// Usage: node bench/merges.js COUNT REPOSITORY...   It takes the newest COUNT from each, and only reads the repositories.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, run, temporaryDir } from './support.js';

const [count, ...repositories] = process.argv.slice(2);
const dir = temporaryDir();
const model = await startModel();
const identity = { GIT_AUTHOR_NAME: 'Bench', GIT_COMMITTER_NAME: 'Bench', EMAIL: 'bench@example.com' };
const env = { ...cleanEnv(join(dir, 'home')), ...identity, ...model.env };
const bytesIn = (cwd, args, input) => execFileSync('git', args, { cwd, env, input, maxBuffer: 2 ** 30, stdio: 'pipe' });
const gitIn =
  (cwd) =>
  (...args) =>
    String(bytesIn(cwd, args)).trim();
const bash = (command) => ({ calls: [['bash', { command }]] });
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** The commands that turn git's own merge into the real one. */
function resolution(source, automatic, conflicts, merge) {
  const differing = gitIn(source)('diff-tree', '-r', '--name-only', '-z', automatic, merge).split('\0').filter(Boolean);
  return [...new Set([...conflicts, ...differing])].flatMap((path) => {
    const [mode] = gitIn(source)('ls-tree', merge, '--', path).split(' ');
    if (!mode) return `git rm -qf --ignore-unmatch -- ${quoted(path)}`;
    const content = execFileSync('gzip', { input: bytesIn(source, ['cat-file', 'blob', `${merge}:${path}`]) });
    // A command may be only so long.
    const parts = content.toString('base64').match(/.{1,60000}/g);
    const write = `base64 -d /tmp/file | gunzip > "$f"; rm /tmp/file; chmod ${mode.slice(3)} "$f"`;
    return [
      ...parts.map((part) => `echo ${part} >> /tmp/file`),
      `f=${quoted(path)}; mkdir -p "$(dirname "$f")"; ${write}; git add -f -- "$f"`,
    ];
  });
}

let failures = 0;
for (const [at, repository] of repositories.entries()) {
  const source = join(dir, `source-${at}`);
  gitIn(dir)('clone', '-q', '--bare', '--shared', resolve(repository), source);
  let found = 0;
  for (const line of gitIn(source)('rev-list', '--all', '--min-parents=2', '--max-parents=2', '--parents').split(
    '\n',
  )) {
    const [merge, ours, theirs] = line.split(' ');
    const options = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
    const { status, stdout } = spawnSync('git', options, { cwd: source, env, encoding: 'utf8' });
    const [automatic, ...conflicts] = stdout.split('\0').filter(Boolean);
    if (status !== 1 || !automatic) continue;

    // The project has both parents, and nothing of the real merge.
    const cwd = join(dir, merge);
    const git = gitIn(cwd);
    gitIn(dir)('init', '-q', '-b', 'ours', cwd);
    bytesIn(
      cwd,
      ['index-pack', '--stdin'],
      bytesIn(source, ['pack-objects', '--revs', '--stdout'], `${ours}\n${theirs}\n`),
    );
    git('reset', '-q', '--hard', ours);
    git('branch', 'theirs', theirs);
    model.push(bash('git merge theirs'), ...resolution(source, automatic, conflicts, merge).map(bash));
    model.push(bash('git commit --no-edit'), 'Merged.');
    const plank = (...args) => run([process.execPath, BIN, ...args], { cwd, env });
    const outcome = await plank('tell', '--yes', 'Merge theirs')
      .then(() => plank('apply', '--commit'))
      .then(
        () => {
          const isRight = git('log', '-1', '--format=%P %T') === gitIn(source)('log', '-1', '--format=%P %T', merge);
          return isRight && git('status', '--short') + git('fsck', '--connectivity-only', '--no-dangling') === ''
            ? 'right'
            : 'WRONG';
        },
        (error) => `FAILED: ${error.message.slice(-600)}`,
      );
    if (outcome !== 'right') failures++;
    console.log(`${merge.slice(0, 10)}, ${conflicts.length} in conflict: ${outcome}`);
    fs.rmSync(cwd, { recursive: true });
    if (++found === Number(count)) break;
  }
}
await model.close();
process.exitCode = failures > 0 ? 1 : 0;
