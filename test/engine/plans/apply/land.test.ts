import { unapply } from '../../../../src/engine/plans/apply/unapply.ts';
import { undo } from '../../../../src/engine/plans/history/travel.ts';
import { advance, newRecord, saveTurn } from '../../../../src/engine/plans/record.ts';
import { publish } from '../../../../src/store/publish.ts';
import { numbered } from '../../../support/changes.ts';
import { DIVERGED, RESOLVE, startGitPlan } from '../../../support/commits.ts';
import { temporaryDir } from '../../../support/project.ts';
import { describeBackends, describeConfined, describeUnless, hasProgram, treeOf } from '../../../support/sandbox.ts';

const commit = (name) => `echo ${name} > ${name}; git add ${name}; git commit -qm ${name} ${name}`;
const REBASE = `git rebase main; ${RESOLVE}; git rebase --continue`;
const hook = (name, body) => `printf '#!/bin/sh\\n%s\\n' '${body}' > .git/hooks/${name}; chmod +x .git/hooks/${name}`;

describeBackends('pending commits', (backend) => {
  test('last from turn to turn, are seen by a check, rewind, and land as they were made', async () => {
    const plan = await startGitPlan('echo mine >> b.txt; echo staged > s; git add s', { backend });
    const { project, work, status, subjects } = plan;
    const before = treeOf(project.root);
    await work([commit('one'), `${commit('two')} --author='Ann <ann@example.com>'`]);
    const check = 'test "$(git log -1 --format=%s)" = three';
    const third = await work(`${commit('three')}; echo rest > rest; git status --short`, { check });
    expect(third.output).toMatch(/^ M b.txt\nA {2}s\n\?\? rest\n/);
    expect(third.check.passed).toBe(true);
    await work(commit('four'));
    await undo(plan.place());
    const { commits } = await status();
    expect(commits).toMatchObject({ summary: 'adds 3 commits to main', rewrites: false });
    expect(await project.plank('exec', '--', 'git rev-parse HEAD')).toBe(`${commits.list[2].id}\n`);
    expect(treeOf(project.root)).toEqual(before);

    await plan.apply({ commit: true, message: 'The rest' });
    expect(subjects()).toEqual(['The rest', 'three', 'two', 'one', 'Start']);
    expect(project.git('log', '-2', '--format=%H %an', '@~')).toBe(
      `${commits.list[2].id} Test\n${commits.list[1].id} Ann\n`,
    );
    expect(project.git('status', '--short')).toBe(' M b.txt\nA  s\n');
    expect(await status()).not.toHaveProperty('commits');
  });

  test("finish the user's rebase, which stays as it was until then", async () => {
    const plan = await startGitPlan(`${DIVERGED}; git rebase main || true`, { backend });
    const { project, work, subjects } = plan;
    const before = treeOf(project.root);
    const finished = await work(`${RESOLVE}; git rebase --continue`, { apply: true });
    expect(finished.reason).toContain('finishes your rebase on topic: 2 commits');
    expect(treeOf(project.root)).toEqual(before);
    expect((await work('git status')).output).toMatch(/On branch topic\nnothing to commit/);
    await plan.land();
    expect(subjects()).toEqual(['Topic two', 'Topic one', 'Main two', 'Main one', 'Start']);
    expect(project.git('status')).toBe('On branch topic\nnothing to commit, working tree clean\n');
    expect(project.git('log', '-1', '--format=%P', 'topic@{1}')).not.toBe(project.git('log', '-1', '--format=%P'));
  });

  test('a sparse checkout deletes nothing', async () => {
    const plan = await startGitPlan('true', { backend, files: { 'out/x': 'x\n', 'src/y': 'y\n' } });
    await plan.work(['git sparse-checkout set out; test ! -e src/y', 'rm b.txt']);
    expect((await plan.status()).changes).toEqual([{ path: 'b.txt', change: 'deleted' }]);
  });
});

describeConfined('landing commits', () => {
  test('a rebase is described, shown apart from upstream, agreed to, and can be taken back', async () => {
    const plan = await startGitPlan(`${DIVERGED}; git update-ref refs/remotes/origin/topic topic~`);
    const { project, subjects } = plan;
    const old = project.git('rev-parse', 'HEAD');
    await plan.work(REBASE);
    expect(await project.plank('status')).toMatch(/rebases topic onto main: 2 commits\n.* Topic one\n.* Topic two\n/);
    const shown = await project.plank('diff', '--commits');
    expect(shown).toMatch(/Topic one.*-<<<<<<<.*\+both.*Topic two\n\nRewritten, with the same changes/s);
    expect(shown).not.toContain('m.txt');
    await expect(plan.apply()).rejects.toThrow('would look like uncommitted work');
    expect((await project.run(['reject', 'm.txt'])).stderr).toContain('so nothing was rejected');
    expect(await project.run(['apply', '--commit'])).toMatchObject({
      code: 5,
      stderr: expect.stringContaining('1 of the old commits is already on origin/topic'),
    });
    expect(project.git('status', '--short') + project.git('rev-parse', 'HEAD')).toBe(old);

    await project.plank('apply', '--commit', '--yes');
    expect(subjects()).toEqual(['Topic two', 'Topic one', 'Main two', 'Main one', 'Start']);
    expect(project.git('status', '--short') + project.git('rev-parse', 'topic@{1}')).toBe(old);
    await expect(undo(plan.place())).rejects.toThrow('merged or rewrote the git branch');
    await unapply(plan.place());
    expect(project.git('status', '--short') + project.git('rev-parse', 'HEAD')).toBe(old);
    expect((await plan.status()).commits.summary).toBe('rebases topic onto main: 2 commits');
  });

  test.each([
    ['that the model starts', 'true', 'git merge main;'],
    ['that the user has started', 'git merge main || true', ''],
  ])('a merge %s has both parents', async (_, users, models) => {
    const plan = await startGitPlan(`${DIVERGED}; ${users}`);
    const { project } = plan;
    const parents = project.git('rev-parse', 'topic', 'main');
    plan.answers.push(true, true);
    const finished = await plan.work(`${models} ${RESOLVE}; git commit`, { apply: true, commit: true });
    expect(finished.exitCode).toBe(0);
    expect(project.git('rev-parse', '@^1', '@^2')).toBe(parents);
    expect(project.git('status')).toBe('On branch topic\nnothing to commit, working tree clean\n');
    expect(project.read('a.txt')).toBe(numbered(12, { 3: 'both' }));
  });

  test("the user's cherry-pick is finished, and a rebase that the model leaves half way is not applied", async () => {
    const plan = await startGitPlan(`${DIVERGED}; git cherry-pick main || true`);
    await plan.work(`${RESOLVE}; git cherry-pick --continue`);
    await plan.land();
    expect(plan.subjects('-2')).toEqual(['Main two', 'Topic two']);
    expect(plan.project.git('status')).toBe('On branch topic\nnothing to commit, working tree clean\n');

    plan.sh('git rebase main || true');
    const before = treeOf(plan.project.root);
    const finished = await plan.work(`${RESOLVE}; git commit -m Half; echo x > x`, { apply: true, isSentBack: true });
    expect(finished.exitCode).toBe(4);
    await expect(plan.apply()).rejects.toThrow('your rebase is as you left it');
    expect(treeOf(plan.project.root)).toEqual(before);
  });

  test("commits are replayed on the user's, in the sandbox too, or the exit code is 3", async () => {
    const plan = await startGitPlan();
    await plan.work(commit('one'));
    plan.sh(commit('mine'));
    expect((await plan.work('git status --short; git log --format=%s')).output).toMatch(/^one\nmine\nStart/);
    await plan.apply({ commit: true });
    expect(plan.subjects()).toEqual(['one', 'mine', 'Start']);

    await plan.work(["sed -i 's/line 3$/first/' a.txt; git commit -qam First", 'git revert --no-edit HEAD']);
    plan.sh("sed -i 's/line 3$/user/' a.txt; git commit -qam User");
    expect(await plan.project.run(['apply', '--commit'])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('in a.txt'),
    });
    await plan.project.plank('reject', '--commits');
    expect(await plan.status()).not.toHaveProperty('commits');
  });

  test("the user's uncommitted work can be split into commits, and a later edit goes on top without theirs", async () => {
    const plan = await startGitPlan("sed -i 's/line 1$/mine/' a.txt b.txt; echo new > new");
    await plan.work([
      'git add new; git commit -qm New',
      'git commit -qm A a.txt',
      "sed -i 's/line 9$/plan/' a.txt b.txt",
    ]);
    await plan.apply({ commit: true, message: 'Rest' });
    expect(plan.subjects()).toEqual(['Rest', 'A', 'New', 'Start']);
    expect(plan.project.git('show', '@:a.txt', '@:b.txt')).toBe(
      numbered(12, { 1: 'mine', 9: 'plan' }) + numbered(12, { 9: 'plan' }),
    );
    expect(plan.project.git('status', '--short')).toBe(' M b.txt\n');
  });

  test('a plain apply writes only files, and the commits can follow; a rejected file takes them along', async () => {
    const plan = await startGitPlan();
    await plan.work(`git checkout -qb fix; ${commit('one')}; echo rest > rest`);
    await plan.apply();
    expect(plan.project.git('status', '--short')).toBe('?? one\n?? rest\n');
    await plan.apply({ commit: true });
    expect(plan.project.git('status', '--short', '--branch')).toBe('## main\n');
    expect(plan.subjects().slice(1)).toEqual(['one', 'Start']);
    expect(plan.project.git('show', '--format=', '--name-only')).toBe('rest\n');

    await plan.work([commit('two'), commit('three')]);
    const { turn } = await plan.project.json('reject', 'two');
    expect(await plan.status()).not.toHaveProperty('commits');
    await plan.project.plank('undo', turn);
    expect((await plan.status()).commits.list).toHaveLength(2);
  });

  test("the user's hooks judge each commit, and nothing else of the sandbox's repository comes out", async () => {
    const preCommit = hook(
      'pre-commit',
      'git diff --cached --name-only >> ../seen; git add b.txt; ! test -e ../refuse',
    );
    const plan = await startGitPlan(
      `echo mine >> b.txt; touch ../refuse; ${preCommit}; ${hook('commit-msg', 'echo "Change-Id: 1" >> "$1"')}`,
    );
    const { project } = plan;
    const planted = `${hook('post-commit', 'touch planted')}; git config alias.planted log; git tag planted`;
    await plan.work([`${commit('one')} -n`, `${commit('two')} -n; ${planted}; echo rest > rest`]);
    await expect(plan.apply({ commit: true })).rejects.toThrow(
      /applied, but the git branch has not moved.*refused "one"/,
    );
    expect(plan.subjects()).toEqual(['Start']);
    plan.sh('rm ../refuse ../seen');
    await plan.apply({ commit: true });
    expect(project.read('../seen')).toBe('one\ntwo\nrest\n');
    expect(project.git('log', '-2', '--format=%B', '@~')).toBe('two\nChange-Id: 1\n\none\nChange-Id: 1\n\n');
    expect(project.git('status', '--short')).toBe(' M b.txt\n');
    expect(plan.sh('grep -rl planted .git || true; git tag')).toBe('');
  });

  test("commits are signed with the user's key", async () => {
    const signer = `printf '#!/bin/sh\\ncat >/dev/null; echo >&2; echo "[GNUPG:] SIG_CREATED " >&2; echo SIGNED\\n' > ../gpg; chmod +x ../gpg`;
    const plan = await startGitPlan(`${signer}; git config gpg.program "$PWD/../gpg"; git config commit.gpgSign true`);
    await plan.work([`${commit('one')} --author='Ann <ann@example.com>' --date=@1000000000`, 'echo rest > rest']);
    await plan.apply({ commit: true });
    expect(plan.project.git('cat-file', 'commit', '@')).toContain('gpgsig SIGNED');
    expect(plan.project.git('cat-file', 'commit', '@~')).toMatch(
      /author Ann <ann@example.com> 1000000000 .*gpgsig SIGNED/s,
    );
  });

  test.each([
    ['a hidden file', 'git add -f .env', 'hidden from plans: .env'],
    ['a denied edit', 'mkdir migrations; echo x > migrations/1; git add migrations; rm -r migrations', 'falls under'],
  ])('%s in a commit is refused, though a later commit takes it out', async (_, stage, refusal) => {
    const files = { '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Edit(./migrations/**)'] } }) };
    const plan = await startGitPlan('echo KEY=a1b2c3d4e5f6 > .env', { files });
    await plan.work(`${stage}; git commit -qm In; git read-tree @~; git commit -qm Out`);
    const before = treeOf(plan.project.root);
    await expect(plan.apply({ commit: true })).rejects.toThrow(refusal);
    expect((await plan.project.run(['export-branch', 'x'])).stderr).toContain(refusal);
    expect(treeOf(plan.project.root)).toEqual(before);
  });

  test('a merge may bring a protected file along, and the model may not change it in passing', async () => {
    const files = { '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Edit(./m.txt)'] } }) };
    const plan = await startGitPlan(DIVERGED, { files });
    await plan.work(`git merge main; ${RESOLVE}; echo changed > m.txt; git commit -a`);
    await expect(plan.land()).rejects.toThrow('The change to m.txt falls under');
    await undo(plan.place());
    await plan.work(['git merge main', `${RESOLVE}; git commit`]);
    await plan.land();
    expect(plan.sh('git status --short; cat m.txt')).toBe('m\n');
  });

  test('a commit that points to a commit which stayed in a submodule is refused', async () => {
    const library = 'git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library vendor';
    const plan = await startGitPlan(`${library}; git commit -qm Library`);
    await plan.work('git -C vendor commit -q --allow-empty -m Inside; git commit -qam Outside');
    await expect(plan.apply({ commit: true })).rejects.toThrow('points the submodule vendor to');
  });

  test('a pulled plan cannot name an option, bring an unsound object, or have unapply move the branch', async () => {
    const plan = await startGitPlan(`${commit('mine')}; git init -q --bare ../origin; git remote add origin ../origin`);
    const { project, sh } = plan;
    const [head, first] = project.git('rev-parse', '@', '@~').trim().split('\n');
    const elsewhere = { env: { XDG_STATE_HOME: temporaryDir() } };
    const share = async (commits, fields) => {
      const place = plan.place();
      const tip = await plan.tip();
      const record = await newRecord(place, fields ? 'apply' : 'exec', tip, { summary: 'Forged', ...fields });
      const turn = await saveTurn(place, { ...tip, parent: tip.id, record, commits });
      await publish(place.store, advance(place, turn));
      project.git(
        '--git-dir',
        place.store.dir,
        'push',
        '-q',
        project.path('../origin'),
        `+HEAD:refs/plank/${place.plan}/main`,
      );
      return project.run(['pull'], elsewhere);
    };
    await share(undefined, { landed: { branch: 'main', from: first, to: head } });
    expect((await project.run(['unapply', '--yes'], elsewhere)).code).toBe(0);
    expect(plan.subjects()).toEqual(['mine', 'Start']);

    elsewhere.env.XDG_STATE_HOME = temporaryDir();
    const tree = "$(printf '100644 blob %s\\t.git\\n' $(git rev-parse @:mine) | git mktree)";
    const tip = sh(`git clone -q . ../forger; cd ../forger; git commit-tree -p @ -m Bad ${tree}`).trim();
    sh(`printf '${tip}\\n^${head}\\n' | git -C ../forger pack-objects --revs --stdout -q > ../pack`);
    const packs = [await plan.opened.store.blobs.write(project.read('../pack', null))];
    await share({ base: head, tip, packs });
    expect(await project.run(['apply', '--commit', '--yes'], elsewhere)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('damaged'),
    });
    expect((await share({ base: head, tip: '--output=planted', packs })).stderr).toContain('wrong commits.tip');
    expect(plan.subjects()).toEqual(['mine', 'Start']);
  });

  test('export-branch keeps the commits, and --onto stacks one plan on another', async () => {
    const plan = await startGitPlan();
    const { project } = plan;
    await plan.work([commit('one'), commit('two'), 'echo rest > rest']);
    await project.plank('export-branch', 'first', '-m', 'Rest');
    expect((await plan.status()).commits.summary).toBe('adds 2 commits to main');
    await project.plank('new');
    await project.plank('exec', '--keep', '--', commit('three'));
    await project.plank('export-branch', 'second', '--onto', 'first');
    expect(plan.subjects('second')).toEqual(['three', 'Rest', 'two', 'one', 'Start']);
    await project.plank('exec', '--keep', '--', 'echo other > one');
    expect((await project.run(['export-branch', 'third', '--onto', 'first'])).code).toBe(3);
    expect(project.git('status', '--short', '--branch')).toBe('## main\n');
  });

  const moved = (make) => `mv ../project ../source; ${make}; cd ../project`;
  test.each([
    ['a linked worktree', moved('git -C ../source worktree add -q -b linked "$(dirname "$PWD")/project"')],
    ['a shallow clone', `${commit('old')}; ${moved('git clone -q --depth 1 "file://$(pwd -P)" ../project')}`],
    ['a SHA-256 repository', 'rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm Start'],
    ['a detached HEAD', 'git checkout -q --detach'],
  ])('commits land in %s', async (_, setUp) => {
    const plan = await startGitPlan(
      `${setUp}; ${commit('base')}; ${hook('../../pre-commit', 'true').replaceAll('.git/hooks/../../', '../')}; git config core.hooksPath "$PWD/.."`,
    );
    await plan.work(['git commit -q --amend -m amended', commit('one')]);
    plan.sh(commit('mine'));
    await plan.work(`${commit('two')}; echo rest > rest`);
    await plan.land();
    expect(plan.subjects('-5')).toEqual(['Work', 'two', 'mine', 'one', 'amended']);
    expect(plan.sh('git status --short; git fsck --strict --no-dangling')).toBe('');
    await unapply(plan.place());
    expect(plan.sh('git status --short; git log -2 --format=%s')).toBe('mine\nbase\n');
  });

  test('the first commits of a repository land', async () => {
    const plan = await startGitPlan('rm -rf .git; git init -q');
    await plan.work(commit('one'));
    await plan.work(commit('two'));
    await plan.apply({ commit: true });
    expect(plan.subjects()).toEqual(['two', 'one']);
    expect(plan.project.git('status', '--short')).toBe('?? a.txt\n?? b.txt\n');
  });
});

describeConfined('--commit with no pending commit', () => {
  test("leaves out the user's line that a hook stages, and keeps a formatter's", async () => {
    const plan = await startGitPlan(
      `echo mine >> a.txt; ${hook('pre-commit', 'echo formatted >> new; git add a.txt new')}`,
    );
    await plan.work("sed -i 's/line 3$/plan/' a.txt; echo new > new");
    await plan.apply({ commit: true });
    expect(plan.project.git('show', '@:a.txt', '@:new')).toBe(`${numbered(12, { 3: 'plan' })}new\nformatted\n`);
    expect(plan.project.git('status', '--short')).toBe(' M a.txt\n');
  });

  test('offers to commit what was applied', async () => {
    const plan = await startGitPlan('echo mine >> b.txt');
    await plan.work('echo new > new');
    await plan.apply();
    await plan.land();
    expect(plan.questions).toEqual(['Nothing is pending. Commit what was applied earlier, in new?']);
    expect(plan.sh('git log -1 --format=%s; git status --short')).toBe('Work\n M b.txt\n');
  });

  test('merges a file that git stores through a filter as the user sees it', async () => {
    const filter =
      "git config filter.z.clean 'gzip -n'; git config filter.z.smudge gunzip; echo 'a.txt filter=z' > .gitattributes";
    const plan = await startGitPlan(
      `${filter}; git add --renormalize .; git add -A; git commit -qm Filter; sed -i 's/line 1$/mine/' a.txt`,
    );
    await plan.work("sed -i 's/line 9$/plan/' a.txt");
    await plan.apply({ commit: true });
    expect(plan.sh('git cat-file --filters @:a.txt')).toBe(numbered(12, { 9: 'plan' }));
  });
});

describeUnless(!hasProgram('git-lfs') && 'git-lfs is not installed', 'Git LFS', () => {
  const TRACKED =
    'git lfs install --local; git lfs track a.txt; git add --renormalize .; git add -A; git commit -qm LFS';
  test("a file is committed beside the user's edit, and a version that only the sandbox had is refused", async () => {
    const plan = await startGitPlan(`${TRACKED}; sed -i 's/line 1$/mine/' a.txt`);
    await plan.work("sed -i 's/line 9$/plan/' a.txt");
    await plan.apply({ commit: true });
    expect(plan.sh('git cat-file --filters @:a.txt')).toBe(numbered(12, { 9: 'plan' }));
    await plan.work('echo one > a.txt; git commit -qam One');
    await plan.apply({ commit: true });
    expect(plan.sh('git cat-file --filters @:a.txt')).toBe('one\n');
    await plan.work('echo two > a.txt; git commit -qam Two; echo three > a.txt; git commit -qam Three');
    await expect(plan.apply({ commit: true })).rejects.toThrow("stayed in the sandbox's Git LFS store");
  });
});

describeUnless(!hasProgram('jj') && 'jj is not installed', 'a repository that is shared with jj', () => {
  test('jj works in every turn, and its directory stays as it is', async () => {
    const plan = await startGitPlan('jj git init --colocate');
    const before = treeOf(plan.project.root);
    await plan.work('echo new > new; jj st');
    expect((await plan.work('jj st')).output).toContain('A new');
    expect((await plan.status()).changes).toEqual([{ path: 'new', change: 'added' }]);
    expect(treeOf(plan.project.root)).toEqual(before);
  });
});
