// Runs the same random git commands in Plank's turns and in a plain clone. GIT_SEEDS=200 runs more of them.
import { createHash } from 'node:crypto';
import { undo } from '../../../../src/engine/plans/history/travel.ts';
import { shIn, startGitPlan } from '../../../support/commits.ts';
import { describeBackends, treeOf } from '../../../support/sandbox.ts';

const SEEDS = Number(process.env.GIT_SEEDS ?? 2);
const add = (name) => `echo ${name} > ${name}; git add ${name}; git commit -qm ${name}`;
const SET_UP = `git branch side; git branch topic; ${add('main1')}; ${add('main2')}
  git checkout -q side; ${add('side1')}; ${add('side2')}
  git checkout -q topic; ${add('topic1')}; ${add('topic2')}
  git clone -q . ../plain; git -C ../plain branch main origin/main; git -C ../plain branch side origin/side
  for dir in . ../plain; do echo mine >> $dir/b.txt; echo notes > $dir/notes; done`;

/** A step that git refuses is given up, in both places alike. */
const STEPS = [
  (name) => add(name),
  (name) => add(name),
  (name) => `echo ${name} >> a.txt; git commit -qm ${name} a.txt`,
  (name) => `echo ${name} > ${name}; git add ${name}; git commit -q --amend --no-edit`,
  (name) => `git commit -q --amend -m ${name}`,
  () => 'git reset -q --keep @~',
  (name) => `git reset -q --soft @~2 && git commit -q --allow-empty -m ${name}`,
  (name, other) => `git merge -q -m ${name} ${other} || git merge --abort`,
  (_, other) => `git rebase -q --autostash ${other} || git rebase --abort`,
  (_, other) => `git cherry-pick ${other} || git cherry-pick --abort`,
  (name) => `echo ${name} > loose-${name}`,
];

/** A commit with all that led to it, and without ids or times. */
function graphOf(sh) {
  const graphs = new Map();
  for (const line of sh("git log --topo-order --reverse --format='%H|%P|%s %an %T'").trim().split('\n')) {
    const [id, parents, own] = line.split('|');
    graphs.set(id, { own, parents: parents.split(' ').map((parent) => graphs.get(parent)) });
  }
  return [...graphs.values()].at(-1);
}

/** Does in the clone what a person would with git, once the user has moved from `base` to `head`. */
function carryOver(plain, { base, tip, loose }, head) {
  plain(
    `git reset -q --keep ${tip}; rm -f loose-*; ${loose.map((name) => `echo ${name.slice(6)} > ${name}`).join(';')}`,
  );
  if (base === head) return;
  const list = (args) => plain(`git rev-list --first-parent --reverse ${args}`).split('\n').filter(Boolean);
  const line = list(`${tip} ^${base}`);
  const isOnTop =
    tip === base || (line.length > 0 && plain(`git rev-list -1 --parents ${line[0]}`).split(/\s/)[1] === base);
  const isAdded = isOnTop && line.length === list(`${tip} ^${base} ^main ^side`).length;
  if (isAdded) plain(`git reset -q --keep ${head}`);
  for (const id of isAdded ? line : list(`${head} ^${base}`)) {
    const merge = `git merge -q --no-ff -s ours --no-commit ${id}^2; git diff ${id}^ ${id} | git apply --index --allow-empty; git commit -q -C ${id}`;
    plain(`if git rev-parse -q --verify ${id}^2; then ${merge}; else git cherry-pick --allow-empty ${id}; fi`);
  }
}

describeBackends('random git commands', (backend) => {
  const seeds = Array.from({ length: SEEDS }, (_, at) => 2 * at + Number(backend === 'mirror'));
  test.each(seeds)('land as in a plain clone (seed %i)', async (seed) => {
    let count = 0;
    const random = (bound) => createHash('sha1').update(`${seed} ${count++}`).digest().readUInt32BE() % bound;
    const plan = await startGitPlan(SET_UP, { backend });
    const { project, sh } = plan;
    const plain = (line) => shIn(project.path('../plain'), project.env, line);
    const idIn = (run) => run('git rev-parse HEAD').trim();
    const turns = [{ base: idIn(sh), tip: idIn(sh), loose: [] }];
    let before = treeOf(project.root);

    for (let move = 0; move < 6; move++) {
      const kind = random(6);
      if (kind === 0 && turns.length > 1) {
        await undo(plan.place());
        turns.pop();
      } else if (kind === 1) {
        expect(treeOf(project.root)).toEqual(before);
        sh(add(`user${move}`));
        plain('git fetch -q');
        before = treeOf(project.root);
      } else {
        const steps = Array.from({ length: 1 + random(3) }, (_, at) => {
          const date = `export GIT_COMMITTER_DATE='@${2e9 + 10 * move + at} +0000'; export GIT_AUTHOR_DATE=$GIT_COMMITTER_DATE`;
          return `set +e; ${date}; ${STEPS[random(STEPS.length)](`step${move}${at}`, ['main', 'side'][random(2)])}; true`;
        });
        carryOver(plain, turns.at(-1), idIn(sh));
        const start = idIn(plain);
        for (const step of steps) plain(step);
        expect((await plan.work(steps)).exitCode).toBe(0);
        const loose = plain('ls').match(/^loose-.*/gm) ?? [];
        turns.push({ ...(idIn(plain) === start ? turns.at(-1) : { base: idIn(sh), tip: idIn(plain) }), loose });
      }
    }
    await plan.status();
    expect(treeOf(project.root)).toEqual(before);

    carryOver(plain, turns.at(-1), idIn(sh));
    if (turns.at(-1).loose.length > 0) plain('git add loose-*; git commit -qm Rest');
    await project.plank('apply', '--commit', '--yes', '-m', 'Rest');
    expect(graphOf(sh)).toEqual(graphOf(plain));
    expect(sh('git status --short --branch').replace(/^.*/, '')).toBe(
      plain('git status --short --branch').replace(/^.*/, ''),
    );
    expect(treeOf(project.root, { less: ['.git'] })).toEqual(treeOf(project.path('../plain'), { less: ['.git'] }));
    expect(sh('git fsck --strict --no-dangling')).toBe('');
  });
});
