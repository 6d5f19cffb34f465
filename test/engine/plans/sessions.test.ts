import * as fs from 'node:fs';
import { startEditor } from '../../support/editor.ts';
import { heldReply } from '../../support/repl.ts';
import { projectWithModel } from '../../support/server.ts';
import { describeInTerminal, openTerminal } from '../../support/tmux.ts';

/** A model that answers "make NAME" by writing NAME.txt. It waits first if the name is `held`. */
function maker(held = new Map()) {
  return async ({ messages }) => {
    if (messages.at(-1).role === 'tool') return 'Made it.';
    const name = [...JSON.stringify(messages).matchAll(/make (f\d+)/g)].at(-1)[1];
    await held.get(name)?.reply;
    return { calls: [['write', { path: `${name}.txt`, content: 'text\n' }]] };
  };
}

const written = (project) => fs.readdirSync(project.root).filter((name) => name.endsWith('.txt'));
/** More can be given, as in SEEDS="2 3 4". */
const SEEDS = (process.env.SEEDS ?? '1').split(' ').map(Number);
let sent = 0;

/** A terminal's shell. `run` gives what a command printed. */
async function openShell(project) {
  const terminal = await openTerminal(project, { width: 120 });
  async function run(line) {
    terminal.send(`clear; plank ${line} 2>&1 </dev/null | cat; echo "end $((${++sent}))."`);
    return terminal.sees(`end ${sent}.`);
  }
  const shown = async () =>
    (await run('status --json'))
      .match(/"plan":"(.+?)","branch":"(.+?)"/)
      ?.slice(1)
      .join('/');
  return { terminal, run, shown };
}

async function openRepl(project, flags = '') {
  const shell = await openShell(project);
  const { terminal } = shell;
  terminal.resize(120, 60);
  terminal.send(`plank ${flags}`);
  await terminal.sees(/\d+ pending/);
  async function run(line) {
    terminal.type(`/${line}\x1b[13u`);
    // Lines are carried out in order, so this one's output marks the end of the one before.
    terminal.type(`!!echo "end $((${++sent}))."\x1b[13u`);
    return terminal.sees(new RegExp(`end ${sent}\\..*\\d+ pending`, 's'));
  }
  const shown = async () => [...terminal.screen().matchAll(/^(\S+\/\S+) · .* pending/gm)].at(-1)?.[1];
  return { shell, run, shown };
}

describeInTerminal('sessions', () => {
  test('a REPL keeps its plan while another terminal starts one, and hands it to its own terminal', async () => {
    const { project } = await projectWithModel({}, maker());
    await project.plank('new', 'mine');
    const [repl, other] = [await openRepl(project), await openShell(project)];
    await repl.run('tell make f1');
    await other.run('tell --bg --new "make f2"');
    await project.plank('wait');
    await repl.run('tell make f3');
    await repl.run('apply');
    expect(written(project)).toEqual(['f1.txt', 'f3.txt']);
    expect(await repl.run('tell make f4')).toMatch(/mine\/main .* 1 pending/);

    repl.shell.terminal.type('/quit\x1b[13u');
    await repl.shell.terminal.ending();
    expect(await repl.shell.run('status')).toMatch(/Plan mine,[\s\S]*make-f2 became current elsewhere/);
    expect(await project.json('status')).toMatchObject({ plan: 'make-f2' });
    expect(await (await openShell(project)).shown()).toBe('make-f2/main');
  });

  test('a REPL that was started on a branch goes where the user moves', async () => {
    const { project } = await projectWithModel({}, maker());
    await project.plank('new', 'work');
    for (const branch of ['foo', 'bar']) await project.plank('clone', branch);
    await project.plank('checkout', 'main');
    const repl = await openRepl(project, '--branch foo');
    const pending = async (branch) =>
      (await project.json('status', '--branch', branch)).changes.map(({ path }) => path);
    expect(await repl.shown()).toBe('work/foo');
    await repl.run('checkout bar');
    await repl.run('tell make f1');
    await repl.run('fork');
    await project.plank('checkout', 'main');
    await repl.run('tell make f2');
    expect({ main: await pending('main'), bar: await pending('bar'), fork: await pending('fork') }).toEqual({
      main: [],
      bar: ['f1.txt'],
      fork: ['f2.txt'],
    });
  });

  test.each(SEEDS)('three terminals and two jobs at random apply only what they show (seed %i)', async (seed) => {
    const random = (count) => {
      seed = (seed * 48271 + 11) % 2147483647;
      return (seed >> 4) % count;
    };
    const held = new Map();
    const { project } = await projectWithModel({}, maker(held));
    await project.plank('new', 'p0');
    const sessions = [await openShell(project), await openShell(project), await openRepl(project)];
    for (const session of sessions) Object.assign(session, { plan: (await session.shown()).split('/')[0] });
    const pending = { p0: [] };
    const applied = [];
    const jobs = [];
    let [made, applies] = [0, 0];

    async function newPlan(session) {
      session.plan = `p${++made}`;
      pending[session.plan] = [];
      await session.run(`new ${session.plan}`);
    }
    async function endJob() {
      const [{ id, name, plan }] = jobs.splice(random(jobs.length), 1);
      held.get(name).give();
      await project.plank('wait', id);
      pending[plan].push(`${name}.txt`);
    }
    async function startJob(session) {
      if (jobs.length === 2) await endJob();
      await newPlan(session);
      const name = `f${++made}`;
      held.set(name, heldReply());
      await session.run(`tell --bg "make ${name}"`);
      const { id } = (await project.json('ps')).jobs[0];
      jobs.push({ id, name, plan: session.plan });
    }
    const isBusy = ({ plan }) => jobs.some((job) => job.plan === plan);
    async function tell(session) {
      while (isBusy(session)) await endJob();
      await session.run(`tell "make f${++made}"`);
      pending[session.plan].push(`f${made}.txt`);
    }
    async function switchPlan(session) {
      session.plan = Object.keys(pending)[random(Object.keys(pending).length)];
      await session.run(`switch ${session.plan}`);
    }
    /** Another session, or a script, moves between the look and the apply. */
    async function apply(session) {
      if (pending[session.plan].length === 0 && !isBusy(session)) await tell(session);
      expect(await session.shown()).toBe(`${session.plan}/main`);
      const script = { run: (line) => project.plank(...line.split(' ')) };
      const other = [...sessions.filter((one) => one !== session), script][random(3)];
      await [switchPlan, other === script ? newPlan : startJob][random(2)](other);
      await session.run('apply');
      if (!isBusy(session) && applied.push(...pending[session.plan].splice(0))) applies++;
      expect(written(project).sort()).toEqual(applied.sort());
    }

    const steps = [apply, apply, apply, startJob, tell, switchPlan];
    while (jobs.length < 2) await startJob(sessions[random(3)]);
    for (let step = 0; step < 8 || applies < 4; step++) await steps[random(steps.length)](sessions[random(3)]);
    while (jobs.length > 0) await endJob();
  });
});

test('a session follows a rename, and never falls back on work that it has not shown', async () => {
  const { project } = await projectWithModel({}, maker());
  const inSession = (name, ...args) => project.run(args, { env: { PLANK_SESSION: name } });
  const shown = async (name) => JSON.parse((await inSession(name, 'status', '--json')).stdout);
  expect(await shown('early')).toMatchObject({ plan: null });
  await project.plank('tell', 'make f1');
  await inSession('early', 'apply');
  expect(written(project)).toEqual([]);

  await inSession('late', 'clone', 'side');
  await project.plank('checkout', 'main');
  await project.plank('rename', 'renamed');
  expect(await shown('late')).toMatchObject({ plan: 'renamed', branch: 'side' });
  await project.plank('delete-branch', 'side', '--yes');
  expect(await shown('late')).toMatchObject({ plan: null });

  await inSession('late', 'switch', 'renamed');
  await project.plank('delete-plan', '--yes');
  await project.plank('new', 'renamed');
  expect(await shown('late')).toMatchObject({ plan: null });
});

test("an editor's thread stays on its branch when a terminal checks out another", async () => {
  const { project } = await projectWithModel({}, maker());
  const thread = await (await startEditor(project)).open(project.root);
  await thread.prompt('make f1');
  await project.plank('fork');
  await project.plank('tell', 'make f2');
  await thread.prompt('/apply');
  expect(written(project)).toEqual(['f1.txt']);
});
