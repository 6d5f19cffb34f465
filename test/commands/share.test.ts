import { execFileSync } from 'node:child_process';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { createProject, temporaryDir } from '../support/project.ts';
import { startModel } from '../support/server.ts';

const LINES = Array.from({ length: 20 }, (_, index) => `line ${index + 1}\n`).join('');

/** Two clones of one repository, each with its own home. */
async function twoClones() {
  const model = await startModel();
  const origin = temporaryDir();
  const [ci, person] = [createProject({ a: LINES }, { env: model.env }), createProject({}, { env: model.env })];
  ci.git('init', '-q', '--bare', origin);
  for (const clone of [ci, person]) clone.git('remote', 'add', 'origin', origin);
  ci.git('push', '-q', 'origin', 'main');
  person.git('fetch', '-q');
  person.git('reset', '-q', '--hard', 'origin/main');
  const tell = (clone, old, to, ...flags) => {
    model.push({ calls: [['edit', { path: 'a', old: `${old}\n`, new: `${to}\n` }]] }, 'Done.');
    return clone.plank('tell', ...(flags.includes('-f') ? [] : ['Fix it']), ...flags);
  };
  return { ci, person, origin, model, tell };
}

/** Pushes a plan whose tip is the current turn with some of its files replaced, as stock git can. */
async function pushAltered({ ci, origin }, name, alter) {
  const { store } = await ci.json('status');
  const git = (args, input) =>
    execFileSync('git', ['--git-dir', store, ...args], { env: ci.env, input, encoding: 'utf8' }).trim();
  const blob = (text) => `100644 blob ${git(['hash-object', '-w', '--stdin'], text)}`;
  const tree = (entries) =>
    `040000 tree ${git(
      ['mktree'],
      Object.entries(entries)
        .map(([key, entry]) => `${entry}\t${key}\n`)
        .join(''),
    )}`;
  const json = (file, change) => blob(JSON.stringify({ ...JSON.parse(git(['show', `HEAD:${file}`])), ...change }));
  const top = Object.fromEntries(
    git(['ls-tree', 'HEAD'])
      .split('\n')
      .map((line) => line.split('\t').reverse()),
  );
  const commit = git([
    'commit-tree',
    '-p',
    'HEAD^',
    '-m',
    'x',
    tree({ ...top, ...alter({ blob, tree, json }) }).slice(12),
  ]);
  git(['push', '-q', origin, `${commit}:refs/plank/${name}/main`]);
}

test('a plan is pushed, pulled at a later commit, continued, and applied as a merge', async () => {
  const { ci, person, model, tell } = await twoClones();
  await tell(ci, 'line 2', 'from the plan');
  expect((await ci.run(['push'])).stderr).toContain('conversation goes too');
  expect(await ci.run(['push'])).toMatchObject({ code: 0, stderr: '' });

  person.write('a', LINES.replace('line 18', 'from the person'));
  person.git('commit', '-qam', 'Later');
  await person.plank('pull');
  expect((await person.json('status')).turn).toBe((await ci.json('status')).turn);
  await tell(person, 'line 10', 'continued');
  expect(JSON.stringify(model.requests.at(-1))).toContain('from the plan');
  await person.plank('apply');
  expect(person.read('a')).toBe(
    LINES.replace('line 2\n', 'from the plan\n').replace('line 10', 'continued').replace('line 18', 'from the person'),
  );
  expect(person.git('for-each-ref', 'refs/plank')).toBe('');
  await person.plank('git', 'fsck', '--strict');
});

test('diverged branches both survive, and each side finds its own again', async () => {
  const { ci, person, tell } = await twoClones();
  await tell(ci, 'line 2', 'shared');
  await ci.plank('push');
  await person.plank('pull');
  await tell(ci, 'line 5', 'ci');
  await tell(person, 'line 5', 'person');
  await ci.plank('push');
  await person.plank('push');
  const tips = [(await ci.json('status')).turn, (await person.json('status')).turn];
  for (const [index, clone] of [ci, person].entries()) {
    await clone.plank('pull');
    const { branches } = await clone.json('branches');
    expect(branches.map(({ turn }) => turn)).toEqual([tips[index], tips[1 - index]]);
  }
});

test('two plans of one name stay two', async () => {
  const { ci, person, tell } = await twoClones();
  for (const clone of [ci, person]) {
    await tell(clone, 'line 2', 'changed');
    await clone.plank('push');
  }
  await ci.plank('pull');
  expect((await ci.json('plans')).plans).toHaveLength(2);
});

test('a pulled plan turns nothing on, and names no file to read', async () => {
  const clones = await twoClones();
  const { ci, person, tell } = clones;
  await tell(ci, 'line 2', 'changed');
  await pushAltered(clones, 'eager', ({ json }) => ({
    'state.json': json('state.json', { config: { 'auto-apply': true, check: 'touch ran' } }),
    'turn.json': json('turn.json', { prompt: { text: 'Fix it', file: join(person.home, 'secret') } }),
  }));
  expect((await person.run(['pull'])).stderr).toMatch(/auto-apply, check: a pulled plan turns nothing on/);
  await tell(person, 'line 5', 'more');
  expect(person.read('a')).toBe(LINES);
  expect((await person.json('status')).check).toBeUndefined();
});

test('unsound plans are refused one by one, and the sound one is taken', async () => {
  const clones = await twoClones();
  const { ci, person, tell } = clones;
  await tell(ci, 'line 2', 'changed');
  await ci.plank('push');
  const alterations = {
    parent: ({ blob, tree }) => ({ files: tree({ '..': tree({ out: blob('x') }) }) }),
    hook: ({ blob, tree }) => ({ files: tree({ '.git': tree({ config: blob('x') }) }) }),
    secret: ({ blob, tree }) => ({ files: tree({ '.env': blob('x') }) }),
    garbled: ({ blob }) => ({ 'turn.json': blob('{') }),
    shape: ({ json }) => ({ 'turn.json': json('turn.json', { messages: [{ role: 'user', content: 7 }] }) }),
    command: ({ json }) => ({
      'state.json': json('state.json', { proposals: [{ id: 'a', name: 'bash', arguments: '{}' }] }),
    }),
    newer: ({ json }) => ({ 'turn.json': json('turn.json', { format: 99 }) }),
  };
  for (const [name, alter] of Object.entries(alterations)) await pushAltered(clones, name, alter);
  const { code, stdout } = await person.run(['pull', '--json']);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).refused.map(({ plan }) => plan)).toEqual(Object.keys(alterations).sort());
  expect((await person.json('plans')).plans.map(({ name }) => name)).toEqual(['fix']);
});

test("doctor finds a moved project's old store, and pull recovers its plans", async () => {
  const { ci, tell } = await twoClones();
  await tell(ci, 'line 2', 'changed');
  const { store, turn } = await ci.json('status');
  const cwd = `${ci.root}-moved`;
  renameSync(ci.root, cwd);
  expect((await ci.run(['doctor'], { cwd })).stdout).toContain(`plank pull ${store}`);
  await ci.run(['pull', store], { cwd });
  expect(JSON.parse((await ci.run(['status', '--json'], { cwd })).stdout).turn).toBe(turn);
});

test('a missing remote is named', async () => {
  const project = createProject();
  expect(await project.run(['pull'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no remote named origin'),
  });
  expect(await project.run(['pull', 'nowhere'])).toMatchObject({ code: 1, stderr: expect.stringContaining('nowhere') });
});

test('no move writes either side of a pulled apply without asking', async () => {
  const { ci, person, tell } = await twoClones();
  await tell(ci, 'line 2', 'from the plan', '--apply');
  await ci.plank('push');
  await person.plank('pull');
  const { turn } = await person.json('status');
  const asks = async (...args) => {
    const before = person.read('a');
    expect(await person.run(args)).toMatchObject({ code: 5, stderr: expect.stringContaining('from a pulled plan') });
    expect(person.read('a')).toBe(before);
  };
  await person.plank('undo');
  await asks('rewind', turn);
  await person.plank('rewind', turn, '--yes');
  expect(person.read('a')).toContain('from the plan');
  await asks('unapply');
  await asks('fork', '--revert');
  await person.plank('redo');
  await person.plank('redo');
  expect(person.read('a')).toBe(LINES);
});
