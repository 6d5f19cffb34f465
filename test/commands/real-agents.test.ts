// The real codex, aider and pi against scripted servers. With PLANK_AGENTS set to the directories that hold them:
// unshare -n sh -c 'ip link set lo up && npm test -- real-agents'
import { execFileSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { AGENTS, NEW, OLD, TARGET } from '../../bench/speed/agents.js';
import { projectWithAgents } from '../support/agents.ts';
import { startModel } from '../support/model-server.js';
import { until } from '../support/project.ts';
import { treeOf } from '../support/sandbox.ts';
import { openTerminal } from '../support/tmux.ts';

const { PLANK_AGENTS } = process.env;
const TASK = `Change the value in ${TARGET}.`;
const ANSWER = 'All is well.';
const content = (value) => `export const ${value}\n`;

const aider = {
  format: 'openai',
  setUp(model) {
    const own = { AIDER_MODEL: 'openai/scripted', AIDER_EDIT_FORMAT: 'whole', AIDER_SHOW_MODEL_WARNINGS: 'false' };
    const quiet = { AIDER_ANALYTICS: 'false', AIDER_AUTO_COMMITS: 'false', LITELLM_LOCAL_MODEL_COST_MAP: 'True' };
    return { OPENAI_API_BASE: model.url, OPENAI_API_KEY: 'dummy', ...own, ...quiet };
  },
};
const REAL = {
  codex: {
    ...AGENTS.codex,
    args: ['exec', TASK],
    script: [{ calls: [AGENTS.codex.calls[1]] }, ANSWER],
  },
  aider: {
    ...aider,
    args: ['--yes-always', '--message', TASK],
    script: [`${ANSWER}\n\n${TARGET}\n\`\`\`\n${content(NEW)}\`\`\`\n`],
  },
  pi: {
    ...AGENTS.pi,
    args: AGENTS.pi.work(TASK),
    given: 'pi/mock/scripted',
    script: [{ calls: [AGENTS.pi.calls[1]] }, ANSWER],
  },
};

const models = [];
afterEach(() => Promise.all(models.splice(0).map((model) => model.close())));

async function setUp(...names) {
  if (Object.values(networkInterfaces()).some((addresses) => addresses.some(({ internal }) => !internal)))
    throw new Error('Run real agents with loopback alone.');
  const project = projectWithAgents({}, { [TARGET]: content(OLD) });
  project.env.PATH = `${PLANK_AGENTS}:${project.env.PATH}`;
  for (const name of names) {
    models.push(await startModel([], { format: REAL[name].format }));
    Object.assign(project.env, REAL[name].setUp(models.at(-1), project.home));
  }
  return project;
}

/** The project with its .git, and all in the home that is not Plank's. */
function outsidePlank({ root, home }) {
  const others = [
    '-path',
    './.plank',
    '-prune',
    '-o',
    '-path',
    './.local/state/plank',
    '-prune',
    '-o',
    '!',
    '-type',
    'd',
  ];
  const files = execFileSync('find', ['.', ...others, '-printf', '%p %s %C@\n'], { cwd: home, encoding: 'utf8' });
  return [treeOf(root, { times: true }), files.split('\n').sort()];
}

(PLANK_AGENTS ? describe : describe.skip)('real agents', () => {
  describe.each(Object.keys(REAL))('%s', (name) => {
    const { args, given = name, script } = REAL[name];
    test.each([
      ['run', ['run', '--yes', '--', name, ...args]],
      ['tell', ['tell', '--yes', '--agent', given, TASK]],
    ])('makes a change under plank %s, which undo takes back and apply writes', async (_, command) => {
      const project = await setUp(name);
      const before = outsidePlank(project);
      models[0].push(...script);
      const ran = await project.run(command);
      expect(ran).toMatchObject({ code: 0, stdout: expect.stringContaining(ANSWER) });
      expect(await project.pending()).toEqual([TARGET]);
      expect(outsidePlank(project)).toEqual(before);
      await project.plank('undo');
      expect(await project.pending()).toEqual([]);
      await project.plank('redo');
      await project.plank('apply');
      expect(project.read(TARGET)).toBe(content(NEW));
    });
  });

  test('two race, and the one that passes the check is left current', async () => {
    const project = await setUp('codex', 'pi');
    const wrong = [{ calls: [['exec_command', { cmd: `echo wrong > ${TARGET}` }]] }, 'Done.'];
    models[0].push(...wrong, ...Array(5).fill('I see no fault.'));
    models[1].push(...REAL.pi.script);
    const agents = ['--agent', 'codex', '--agent', REAL.pi.given];
    const table = await project.plank('tell', '--yes', ...agents, '--check', `grep '${NEW}' ${TARGET}`, TASK);
    expect(table).toMatch(/\n {2}codex +codex +check failed.*\n\* pi +pi\S+ +check passed/);
    expect(JSON.stringify(models[0].requests.at(-1))).toContain('Fix the cause');
    expect(await project.exec(`cat ${TARGET}`)).toBe(content(NEW));
  });

  test("two work at once with Plank's own model, on one line, and all three land together", async () => {
    const project = await setUp('codex', 'pi');
    models.push(await startModel([]));
    Object.assign(project.env, models[2].env);
    project.write('list.js', 'export const list = [0];\n');
    project.git('add', '-A');
    project.git('commit', '-qm', 'Add a list');
    const workers = { codex: ['--agent', 'codex'], pi: ['--agent', REAL.pi.given], plank: [] };
    const names = Object.keys(workers);
    const turns = [];
    for (const [at, name] of names.entries()) {
      // No model answers until all three have been asked.
      const whileThinking = () => until(() => models.every(({ requests }) => requests.length > 0));
      const edit = AGENTS[name].shell(`sed -i "s/0/0, '${name}'/" list.js; echo ${name} > ${name}.txt`);
      models[at].push({ calls: [edit], whileThinking }, ANSWER);
      await project.plank('new', name);
      const check = `grep -q ${name} list.js && test -e ${name}.txt`;
      turns.push(project.plank('tell', '--yes', '--plan', name, ...workers[name], '--check', check, `Add ${name}`));
    }
    await Promise.all(turns);
    const { landed, runs } = await project.json('land', ...names, '--commit');
    expect({ merged: landed.map(({ merged }) => merged), runs }).toEqual({
      merged: [[], ['list.js'], ['list.js']],
      runs: 3,
    });
    expect(project.read('list.js')).toBe("export const list = [0, 'codex', 'pi', 'plank'];\n");
    expect([project.git('rev-list', '--count', 'HEAD'), project.git('status', '--short')]).toEqual(['5\n', '']);
  });

  test('one is driven in a terminal, followed from outside, and rewound to the middle of its session', async () => {
    const project = await setUp('pi');
    const terminal = await openTerminal(project, { width: 100, height: 40 });
    terminal.send('plank run --yes -- pi --model mock/scripted');
    await terminal.sees(/\d%/);
    for (const [index, name] of ['one', 'two', 'three'].entries()) {
      models[0].push({ calls: [['bash', { command: `echo ${name} > ${name}.txt` }]] }, `Wrote ${name}.`);
      terminal.send(`Write ${name}.`);
      await terminal.sees(`Wrote ${name}.`);
      await until(async () => (await project.turns()).length === index + 1);
      expect(await project.pending()).toContain(`${name}.txt`);
    }
    terminal.press('C-d');
    await terminal.sees('Recorded as 3 turns');
    expect(await terminal.ending()).toEqual({ code: 0, restored: true });
    await project.plank('rewind', (await project.turns())[1].id);
    expect(await project.pending()).toEqual(['one.txt', 'two.txt']);
  });
});
