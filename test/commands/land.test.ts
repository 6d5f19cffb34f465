import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { landPlans } from '../../src/engine/actions/land/queue.ts';
import { applyPending } from '../../src/engine/plans/apply/apply.ts';
import { unapplyTogether } from '../../src/engine/plans/apply/together.ts';
import { unapply } from '../../src/engine/plans/apply/unapply.ts';
import { createPlan } from '../../src/engine/plans/create.ts';
import { readTip, requirePlace } from '../../src/engine/plans/place.ts';
import { holdBranch, recordTurn } from '../../src/engine/plans/record.ts';
import { readStatus } from '../../src/engine/plans/status.ts';
import { word } from '../../src/errors.ts';
import { FILE } from '../../src/vfs/changeset.ts';
import { call, startPlan } from '../support/plan.ts';
import { temporaryDir, until } from '../support/project.ts';
import { writeHome } from '../support/sandbox.ts';

const LIST = 'export const list = [0];\n';
const listing = (...items) => ({ 'list.js': `export const list = [${items.join(', ')}];\n` });

/** A git project. `add` makes a plan that writes files, as if its `check` had passed on them. */
async function setUp(files = {}, script = []) {
  const all = { 'list.js': LIST, 'name.txt': 'old\n', ...files };
  const started = await startPlan(all, script, { server: { git: true } });
  const { project, opened } = started;
  Object.assign(process.env, { HOME: project.home, GIT_CONFIG_NOSYSTEM: '1' });
  const placeOf = (plan) => requirePlace({ ...opened, asked: { plan } });
  return {
    ...started,
    placeOf,
    async add(name, writes, command, facts = {}) {
      await recordTurn(await createPlan(opened, { name }), 'tell', async ({ workspace }) => {
        for (const [path, text] of Object.entries(writes))
          await workspace.write(path, text === null ? undefined : { bytes: Buffer.from(text), mode: FILE });
        const check = command && { command, passed: true, tries: 1, ...facts };
        return { summary: `Do ${name}`, prompt: { text: `Do ${name}` }, check };
      });
    },
    async land(names, options) {
      const { landed, left, ...rest } = await landPlans(opened, names, options);
      const reasons = Object.fromEntries(left.map(({ name, message }) => [name, word(message)]));
      return { ...rest, landed, names: landed.map(({ name }) => name), reasons };
    },
    pending: async (plan) => (await readStatus({ ...opened, asked: { plan } })).status.changes.map(({ path }) => path),
  };
}

describe('ten plans', () => {
  const NAMES = Array.from({ length: 10 }, (_, at) => `p${at}`);
  const CHECK = 'echo >> "$COUNTER"; ! { test -e p1.txt && test -e breaks.txt; } || { echo p1 is broken; false; }';

  async function ten(extra) {
    const world = await setUp();
    const counter = join(temporaryDir(), 'counter');
    fs.writeFileSync(counter, '');
    world.project.env.COUNTER = counter;
    writeHome(world.project, '.plank/sandbox.json', { writablePaths: [counter] });
    for (const name of NAMES) await world.add(name, { [`${name}.txt`]: name, ...extra[name] }, CHECK);
    return { ...world, runs: () => fs.readFileSync(counter).length };
  }

  test('that are good land after one run, once the user agrees', async () => {
    const { project, runs } = await ten({});
    expect(await project.run(['land'])).toMatchObject({ code: 5, stderr: expect.stringContaining(NAMES.join(', ')) });
    expect((await project.json('land', '--yes')).landed.map(({ plan }) => plan)).toEqual(NAMES);
    expect(runs()).toBe(1);
    expect(NAMES.map((name) => project.read(`${name}.txt`))).toEqual(NAMES);
  });

  test('with a conflict and a break land but for those two, in at most ten runs', async () => {
    const extra = { p2: { 'name.txt': 'one\n' }, p5: { 'name.txt': 'two\n' }, p8: { 'breaks.txt': '' } };
    const { project, runs, pending } = await ten(extra);
    const { code, stdout } = await project.run(['land', ...NAMES]);
    expect(code).toBe(3);
    expect(stdout).toContain('Left p5 pending. It conflicts with p2 in name.txt.\n');
    expect(stdout).toContain(`Left p8 pending. It fails the check \`${CHECK}\` together with p1.\n  p1 is broken\n`);
    expect(NAMES.filter((name) => !project.exists(`${name}.txt`))).toEqual(['p5', 'p8']);
    expect(runs()).toBeLessThanOrEqual(10);
    expect([await pending('p0'), await pending('p8')]).toEqual([[], ['breaks.txt', 'p8.txt']]);
  });
});

describe('checks', () => {
  test("a plan that breaks another's check stays held to it, until the landing is undone", async () => {
    const { add, land, project, opened } = await setUp();
    await add('a', { 'a.txt': 'a' }, 'test -e a.txt && grep -q old name.txt');
    await add('b', { 'name.txt': 'new\n' }, 'grep -q new name.txt');
    expect(await project.run(['land', 'a', 'b'])).toMatchObject({
      code: 4,
      stdout: expect.stringContaining('with a.'),
    });
    expect((await land(['b'])).names).toEqual([]);
    await unapplyTogether(opened);
    expect((await land(['b'])).names).toEqual(['b']);
  });

  test('work with no check gives way to the work that it breaks', async () => {
    const { add, land } = await setUp();
    await add('unchecked', { 'name.txt': 'new\n' });
    await add('checked', { 'a.txt': 'a' }, 'grep -q old name.txt');
    const { names, reasons } = await land(['unchecked', 'checked']);
    expect({ names, left: Object.keys(reasons) }).toEqual({ names: ['checked'], left: ['unchecked'] });
  });

  test('a plan that conflicts only with one that fails lands', async () => {
    const { add, land } = await setUp();
    await add('bad', { 'name.txt': 'bad\n' }, 'false');
    await add('good', { 'name.txt': 'good\n' }, 'true');
    expect(await land(['bad', 'good'])).toMatchObject({
      names: ['good'],
      reasons: { bad: 'It fails the check `false` by itself.' },
    });
  });

  test('what a formatter changes is what lands', async () => {
    const { add, land, project } = await setUp();
    await add('a', { 'a.txt': 'untidy\n' }, 'sed -i s/untidy/tidy/ a.txt');
    await land(['a']);
    expect(project.read('a.txt')).toBe('tidy\n');
  });

  test('a plan that is running, or that passes by editing tests, does not block the others', async () => {
    const { add, land, placeOf } = await setUp();
    const editedTests = { paths: ['a.test.js'], originalsPass: false, failedBefore: true };
    await add('cheat', { 'a.txt': 'a' }, 'true', { editedTests });
    for (const name of ['busy', 'good']) await add(name, { [name]: name });
    const { names, reasons } = await holdBranch(placeOf('busy'), 'tell', () => land(['cheat', 'busy', 'good']));
    expect(names).toEqual(['good']);
    expect(reasons.cheat).toMatch(/^The check passes only because tests were edited/);
    expect(reasons.busy).toMatch(/already running/);
  });

  test('a dry run checks, and changes neither the project nor a plan', async () => {
    const { add, land, project, placeOf } = await setUp();
    await add('a', { 'a.txt': 'a' }, 'true');
    await add('b', { 'b.txt': 'b' }, 'false');
    const tips = () => Promise.all(['a', 'b'].map(async (plan) => (await readTip(placeOf(plan))).id));
    const before = await tips();
    expect((await land(['a', 'b'], { dryRun: true })).names).toEqual(['a']);
    expect([await tips(), project.git('status', '--short')]).toEqual([before, '']);
  });
});

describe('a finer merge', () => {
  async function both(checkOfA, checkOfB) {
    const world = await setUp();
    await world.add('a', listing(0, 1), checkOfA);
    await world.add('b', listing(0, 2), checkOfB);
    return world;
  }

  test('lands if both checks pass, is shown as such, and is undone to what each plan had', async () => {
    const { project, placeOf } = await both('grep -q 1 list.js', 'grep -q 2 list.js');
    const before = (await readTip(placeOf('b'))).changes;
    expect(await project.plank('land', 'a', 'b')).toContain('list.js  (merged by Plank with a)');
    expect(project.read('list.js')).toBe(listing(0, 1, 2)['list.js']);
    expect(await project.plank('land', '--undo')).toBe('Pending again: a, b\n');
    expect([project.read('list.js'), (await readTip(placeOf('b'))).changes]).toEqual([LIST, before]);
  });

  test.each([
    ['together', [['a', 'b']]],
    ['one after the other', [['a'], ['b']]],
  ])("is not kept if it fails the other plan's check, when they land %s", async (_, landings) => {
    const { land, project } = await both("grep -qF '1]' list.js", 'true');
    let reasons = {};
    for (const names of landings) ({ reasons } = await land(names));
    expect(reasons.b).toMatch(/^It conflicts with a in list.js, and Plank's merge fails the check/);
    expect(project.read('list.js')).toBe(listing(0, 1)['list.js']);
  });

  test('is only offered where a plan has no check', async () => {
    const { project, land, opened } = await both('true');
    const refusal = { code: 3, stdout: expect.stringContaining('Plank can merge them, but there is no check in b') };
    expect(await project.run(['land', 'a', 'b', '--yes', '--dry-run'])).toMatchObject(refusal);
    expect((await land(['a', 'b'], { check: 'true', dryRun: true })).names).toEqual(['a', 'b']);
    opened.user.askInPerson = async (question) => question.includes('+export const list = [0, 1, 2];');
    expect((await land(['a', 'b'])).names).toEqual(['a', 'b']);
  });
});

test('a finer merge with uncommitted edits is not written if it cannot be committed', async () => {
  const { project, add, land } = await setUp();
  await add('a', listing(0, 1), 'true');
  project.write('list.js', listing(0, 9)['list.js']);
  expect((await land(['a'], { commit: true })).reasons.a).toContain('uncommitted edits touch the same lines');
  expect((await land(['a'])).landed).toMatchObject([{ merged: ['list.js'] }]);
  expect(project.read('list.js')).toBe(listing(0, 9, 1)['list.js']);
});

test('an interrupt during the check lands nothing', async () => {
  const { project, add } = await setUp();
  await add('a', { 'a.txt': 'a' }, 'sleep 60');
  const { child, output, done } = project.start(['land', 'a']);
  await until(() => output.stderr.includes('Checking a'));
  child.kill('SIGINT');
  expect([(await done).code, project.exists('a.txt')]).toEqual([130, false]);
});

test('an undo keeps later work pending, and is refused once that is applied', async () => {
  const { project, add, land, opened, placeOf, pending } = await setUp();
  for (const name of ['a', 'b']) await add(name, { [name]: name });
  await land(['a', 'b']);
  await recordTurn(placeOf('a'), 'tell', async ({ workspace }) => {
    await workspace.write('later', { bytes: Buffer.from('later'), mode: FILE });
    return { summary: 'More' };
  });
  await applyPending(placeOf('a'));
  await expect(unapplyTogether(opened)).rejects.toThrow('More of a has been applied');
  await unapply(placeOf('a'));
  await unapplyTogether(opened);
  expect([await pending('a'), await pending('b'), project.git('status', '--short')]).toEqual([
    ['a', 'later'],
    ['b'],
    '',
  ]);
});

test('a lockfile that two plans change is made again', async () => {
  const manifest = (dependencies) => `${JSON.stringify({ name: 'app', dependencies }, undefined, 2)}\n`;
  const packages = ['a', 'b'].map((name) => [`${name}/package.json`, JSON.stringify({ name, version: '1.0.0' })]);
  const { project, add, land } = await setUp({ ...Object.fromEntries(packages), '.gitignore': 'node_modules\n' });
  const locked = (dependencies) => {
    project.write('package.json', manifest(dependencies));
    execFileSync('npm', ['install', '--package-lock-only', '--offline', '--no-update-notifier'], {
      cwd: project.root,
      env: project.env,
    });
    return { 'package.json': manifest(dependencies), 'package-lock.json': project.read('package-lock.json') };
  };
  const [a, b, none] = [locked({ a: 'file:a' }), locked({ b: 'file:b' }), locked({})];
  await add('a', a, 'true');
  await add('b', b, 'true');
  expect(project.read('package-lock.json')).toBe(none['package-lock.json']);
  expect((await land(['a', 'b'])).landed[1]).toMatchObject({
    regenerated: ['package-lock.json'],
    merged: ['package.json'],
  });
  const lock = JSON.parse(project.read('package-lock.json'));
  expect(Object.keys(lock.packages)).toEqual(expect.arrayContaining(['node_modules/a', 'node_modules/b']));
});

test("--commit makes each plan's own commits, leaves the user's work out, and is undone whole", async () => {
  const { project, add, pending } = await setUp();
  await add('a', listing(0, 1), 'true');
  await project.plank('new', 'b');
  await project.plank('exec', '--keep', '--', 'for n in 1 2; do touch b$n; git add b$n; git commit -qm "B $n"; done');
  await project.plank('new', 'c');
  await project.plank('exec', '--keep', '--', "sed -i 's/0/0, 2/' list.js; git commit -qam 'C'");
  project.write('name.txt', 'mine\n');
  const { code, stderr } = await project.run([
    'land',
    'a',
    'b',
    'c',
    '--commit',
    '--check',
    'true',
    '--provider',
    'local',
  ]);
  expect({ code, stderr }).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('cannot replay the commits of c'),
  });
  expect(project.git('log', '--format=%s')).toBe('C\nB 2\nB 1\nDo a\nStart\n');
  expect(project.git('show', 'HEAD~:list.js', 'HEAD:list.js')).toMatch(/\[0, 1\].*\[0, 1, 2\]/s);
  expect(project.git('status', '--short')).toBe(' M name.txt\n');

  await project.plank('land', '--undo');
  expect([project.git('log', '--format=%s'), project.git('status', '--short')]).toEqual(['Start\n', ' M name.txt\n']);
  expect(await pending('b')).toEqual(['b1', 'b2']);
  expect((await project.json('status', '--plan', 'b')).commits.summary).toBe('adds 2 commits to main');
});

test('--resolve gives back a conflict and a failure, and lands what is fixed as one landing', async () => {
  const fix = (command) => [call('bash', { command }), 'Fixed.'];
  const { project, add, sent } = await setUp({}, [...fix('echo one two > name.txt'), ...fix('rm breaks.txt')]);
  await add('a', { 'name.txt': 'one\n' }, 'grep -q one name.txt && ! ls breaks.txt');
  await add('b', { 'name.txt': 'two\n' }, 'grep -q two name.txt');
  await add('c', { 'breaks.txt': '', 'c.txt': 'c' }, 'true');
  expect(await project.run(['land', 'a', 'b', 'c', '--resolve'])).toMatchObject({ code: 0 });
  expect(sent(0)).toContain('Settle the conflicts in name.txt');
  expect(sent(2)).toContain('together with a');
  expect([project.read('name.txt'), project.git('status', '--short')]).toEqual([
    'one two\n',
    ' M name.txt\n?? c.txt\n',
  ]);
  expect((await project.json('land', '--undo')).plans).toEqual(['a', 'b', 'c']);
  expect(project.git('status', '--short')).toBe('');
});

test('an undo is refused while a plan of the last landing is deleted, and takes no earlier landing back', async () => {
  const { project, add, land, opened } = await setUp();
  for (const name of ['a', 'b']) {
    await add(name, { [name]: name });
    await land([name]);
  }
  await project.plank('delete-plan', 'b', '--yes');
  const { code, stderr } = await project.run(['land', '--undo']);
  expect([code, project.exists('a')]).toEqual([1, true]);
  await project.plank(.../git branch b\/main \w+/.exec(stderr)[0].split(' '));
  expect((await unapplyTogether(opened)).plans).toEqual(['b']);
  expect((await unapplyTogether(opened)).plans).toEqual(['a']);
});

test('a file and a directory of one name are a conflict between their plans', async () => {
  const { add, land } = await setUp();
  await add('first', { one: '1', 'two/inside': '2' });
  await add('directory', { 'one/inside': '1' });
  await add('file', { two: '2' });
  expect((await land(['first', 'directory', 'file'])).reasons).toEqual({
    directory: 'It conflicts with first in one/inside.',
    file: 'It conflicts with first in two.',
  });
});
