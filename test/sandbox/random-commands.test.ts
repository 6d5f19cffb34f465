import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { applyPending } from '../../src/engine/plans/apply/apply.ts';
import { ancestors } from '../../src/vfs/paths.ts';
import { call, startPlan } from '../support/plan.ts';
import { createProject, temporaryDir } from '../support/project.ts';
import { describeBackends, homeOf, laidOut, treeOf, waitUntil } from '../support/sandbox.ts';

const FILES = { a: 'a\n', 'b/a': 'ba\n', 'b/b/a': 'bba\n', 'b/b/é c': 'bbc\n', 'é c/b': 'cb\n' };
const RUNS = Number(process.env.PLANK_TEST_RUNS ?? 6);
const SEED = Number(process.env.PLANK_TEST_SEED ?? 4);

const FILE_COMMANDS = [
  (p, q) => `echo "${q}" > "${p}"`,
  (p, q) => `echo "${q}" >> "${p}"`,
  (p) => `printf '\\0\\377\\r\\n' > "${p}"`,
  (p) => `rm -r "${p}"`,
  (p) => `mkdir -p "${p}"`,
  (p) => `rm -rf "${p}"; mkdir -p "${p}" && : > "${p}/b"`,
  (p, q) => `mv "${p}" "${q}"`,
  (p, q) => `mv "${p}" spare && mv "${q}" "${p}"; mv spare "${q}"`,
  (p, q) => `cp -RP "${p}" spare && mv spare "${q}"; rm -rf spare`,
  (p, q) => `ln -s "${q}" "${p}"`,
  (p) => `test -f "${p}" && chmod +x "${p}"`,
  (p) => `test -f "${p}" && chmod -x "${p}"`,
  (p, q) => `echo "${q}" >> ~/.profile; cp ~/.profile "${p}"`,
];
const GIT_COMMANDS = [
  () => 'git stash -u',
  () => 'git stash pop',
  () => 'git add -A && git commit -m Step',
  () => 'git checkout old',
  () => 'git checkout main',
  () => 'git rebase main || git rebase --abort',
  () => 'git reset --hard HEAD~',
  () => 'git clean -fd',
  (p) => `git checkout old -- "${p}"`,
  (p) => `git rm -rf "${p}"`,
  (p, q) => `test -f "${p}" && git mv "${p}" "${q}"`,
];
const REPORT = 'git status --porcelain; git log --format=%s; git stash list | wc -l';

const path = fc.array(fc.constantFrom('a', 'b', 'é c'), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
const oneOf = (commands) => fc.tuple(fc.constantFrom(...commands), path, path).map(([line, p, q]) => line(p, q));
const lines = fc.array(oneOf(FILE_COMMANDS), { minLength: 1, maxLength: 4 }).map((all) => all.join('\n'));
const edit = fc.record({ by: fc.constantFrom('tool', 'user', 'user, by rename'), path });
const step = fc.oneof(
  fc.record({ command: lines }),
  fc.record({ command: oneOf(GIT_COMMANDS) }),
  edit,
  // A background process writes after an edit that came later than its start.
  fc.record({ background: lines, edit }),
);

function giveHistory(project) {
  fs.writeFileSync(`${project.home}/.gitconfig`, '[user]\nname = Test\nemail = test@example.com\n');
  project.git('init', '-q', '-b', 'main');
  project.git('add', 'a', 'b/b/a');
  project.git('commit', '-qm', 'Old');
  project.git('branch', 'old');
  project.git('add', '-A');
  project.git('commit', '-qm', 'New');
}

/** Whether an editor could save text at this path, with no link to follow. */
function isEditable(project, path) {
  const kindOf = (at) => fs.lstatSync(project.path(at), { throwIfNoEntry: false });
  if (!ancestors(path).every((at) => kindOf(at)?.isDirectory() ?? true)) return false;
  return !kindOf(path) || (kindOf(path).isFile() && !project.read(path).includes('\0'));
}

/** Does each step in the plain copy, and gives the model's reply that does it in Plank. */
function* play(steps, project, plain) {
  const env = { ...plain.env, TMPDIR: temporaryDir() };
  function* run(command) {
    spawnSync('bash', ['-c', command], { cwd: plain.root, env, stdio: 'ignore' });
    yield call('bash', { command });
  }
  function* save({ by, path }, content) {
    if (!isEditable(plain, path)) return;
    if (by === 'tool') {
      plain.write(path, content);
      yield call('read', { path });
      yield call('write', { path, content });
      return;
    }
    // Where Plank has a change pending it merges, which a plain copy cannot.
    const [theirs, ours] = [treeOf(project.root, { less: ['.git'] }), treeOf(plain.root, { less: ['.git'] })];
    const isSame = (at) => project.exists(at) === plain.exists(at);
    if (!isEditable(project, path) || theirs[path] !== ours[path] || !isSame(dirname(path))) return;
    for (const copy of [project, plain]) {
      copy.write(by === 'user' ? path : `${path}~`, content);
      if (by !== 'user') fs.renameSync(copy.path(`${path}~`), copy.path(path));
    }
    // No command may drop a save that the model has not seen. Reading it does not touch the sandbox.
    yield call('read', { path });
  }
  for (const [index, one] of steps.entries()) {
    const [go, done] = [`$TMPDIR/go${index}`, `$TMPDIR/done${index}`];
    if (one.command) yield* run(one.command);
    if (one.background) yield* run(`(${waitUntil(`test -e ${go}`)}\n${one.background}\ntouch ${done}) &`);
    if (!one.command) yield* save(one.edit ?? one, `step ${index}\n`);
    if (one.background) yield* run(`touch ${go}; ${waitUntil(`test -e ${done}`)}`);
  }
  yield* run(`{ ${REPORT}; } > $TMPDIR/report; cp $TMPDIR/report report`);
}

describeBackends('random commands, edits and saves', (backend) => {
  test('give the same tree through a turn and apply as in a plain copy', async () => {
    const sequence = fc.array(step, { minLength: 1, maxLength: 14, size: 'max' });
    const property = fc.asyncProperty(sequence, fc.boolean(), async (steps, isSlow) => {
      const plain = createProject(FILES, { git: false });
      let replies = [].values();
      const { project, model, tell, place, configure } = await startPlan(FILES, () => replies.next().value ?? 'Done.');
      Object.assign(process.env, { HOME: project.home, PLANK_SANDBOX: backend });
      for (const copy of [project, plain]) giveHistory(copy);
      await configure('auto-debug', 'false');
      const usersOwn = () => [treeOf(project.path('.git'), { times: true }), homeOf(project)];
      const before = usersOwn();

      if (isSlow && backend === 'overlay') {
        model.push(call('bash', { command: 'true' }), 'Done.');
        await tell('Run a command, so that the next turn lays its sandbox out early');
        model.push({ ...call('list', {}), whileThinking: () => laidOut(process.env.XDG_STATE_HOME) });
      }
      replies = play(steps, project, plain);
      await tell('Go');
      expect(replies.next().done).toBe(true);
      await applyPending(place());
      expect(treeOf(project.root, { less: ['.git'] })).toEqual(treeOf(plain.root, { less: ['.git'] }));
      expect(usersOwn()).toEqual(before);
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: !process.env.PLANK_TEST_SHRINK });
  }, 3_600_000);
});
