// The same operations through every front end must store the same result, and be refused for the same reason.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { withEnvironment } from '../src/config/environment.ts';
import { readLog } from '../src/engine/plans/history/names.ts';
import { requirePlace } from '../src/engine/plans/place.ts';
import { openProject as openStore } from '../src/engine/plans/recovery/open.ts';
import { openProject } from '../src/library/index.ts';
import { startEditor } from './support/editor.ts';
import { call } from './support/plan.ts';
import { BIN } from './support/project.ts';
import { projectWithModel } from './support/server.ts';
import { describeInTerminal, openTerminal } from './support/tmux.ts';

const write = (path, content) => call('write', { path, content });
const TASK = [write('a.txt', 'A\n'), write('b.txt', 'B\n'), 'Done.'];
const UNTOUCHED = { 'a.txt': null, 'b.txt': null };
const PENDING = { turns: ['tell'], pending: ['a.txt', 'b.txt'], disk: UNTOUCHED };

/**
 * Each scenario starts in a new plan, after a prompt that left a.txt and b.txt pending, unless it is `fresh`. `words` are
 * what the user types. `mcp` and `library` are the same operation there, if it is offered.
 */
const SCENARIOS = [
  {
    name: 'a prompt leaves its edits pending',
    fresh: true,
    before: ({ model }) => model.push(...TASK),
    words: ['tell', 'Write'],
    library: (project) => project.tell('Write'),
    stored: PENDING,
  },
  {
    name: 'apply writes everything',
    words: ['apply'],
    mcp: () => ['apply', {}],
    library: (project) => project.apply(),
    stored: { turns: ['tell', 'apply'], pending: [], disk: { 'a.txt': 'A\n', 'b.txt': 'B\n' } },
  },
  {
    name: 'apply writes one path',
    words: ['apply', 'b.txt'],
    mcp: () => ['apply', { path: 'b.txt' }],
    library: (project) => project.apply({ paths: ['b.txt'] }),
    stored: { turns: ['tell', 'apply'], pending: ['a.txt'], disk: { 'a.txt': null, 'b.txt': 'B\n' } },
  },
  {
    name: 'apply refuses a path with nothing pending',
    words: ['apply', 'c.txt'],
    mcp: () => ['apply', { path: 'c.txt' }],
    library: (project) => project.apply({ paths: ['c.txt'] }),
    refusal: { kind: 'usage', message: 'Nothing is pending at c.txt.' },
    stored: PENDING,
  },
  {
    name: 'apply refuses a conflict, with advice in its own terms',
    before: ({ project }) => project.write('a.txt', 'mine\n'),
    words: ['apply'],
    mcp: () => ['apply', {}],
    library: (project) => project.apply(),
    refusal: { kind: 'conflict', message: 'a.txt changed on disk and conflicts with the plan. Nothing was written.' },
    advice: {
      cli: 'Run plank resolve, or plank apply --markers.',
      mcp: 'Run plank resolve, or plank apply --markers.',
      repl: 'Run /resolve, or /apply --markers.',
      acp: 'Run /resolve, or /apply --markers.',
      library: '',
    },
    stored: { ...PENDING, disk: { 'a.txt': 'mine\n', 'b.txt': null } },
  },
  {
    name: 'reject drops one path',
    words: ['reject', 'a.txt'],
    library: (project) => project.reject({ paths: ['a.txt'] }),
    stored: { turns: ['tell', 'reject'], pending: ['b.txt'], disk: UNTOUCHED },
  },
  {
    name: 'going back over a prompt takes its apply out of the project',
    before: ({ library }) => library.apply(),
    words: ['undo'],
    mcp: (start) => ['rewind', { turn: start }],
    library: (project) => project.rewind(),
    stored: { turns: [], pending: [], disk: UNTOUCHED },
  },
  {
    name: "going back over a subagent's task keeps the applied prompt before it",
    async before({ library, project, model }) {
      await library.apply();
      model.push('Nothing to report.');
      await project.plank('subagent', 'Look around');
    },
    words: ['undo'],
    library: (project) => project.rewind(),
    stored: { turns: ['tell', 'apply'], pending: [], disk: { 'a.txt': 'A\n', 'b.txt': 'B\n' } },
  },
  {
    name: 'fork starts a branch before the prompt',
    words: ['fork', '--name', 'other'],
    mcp: () => ['fork', { name: 'other' }],
    library: (project) => project.fork({ name: 'other' }),
    stored: { branch: 'other', turns: [], pending: [], disk: UNTOUCHED },
  },
  {
    name: 'fork refuses a name that is taken',
    words: ['fork', '--name', 'main'],
    mcp: () => ['fork', { name: 'main' }],
    library: (project) => project.fork({ name: 'main' }),
    refusal: { kind: 'usage', message: 'There is already a branch named main.' },
    stored: PENDING,
  },
];

/** Each front end gives a function that runs a scenario, and returns its refusal: the text, and the kind if it shows one. */
const FRONT_ENDS = {
  cli:
    ({ project }) =>
    async ({ words }) => {
      const { code, stderr } = await project.run(words);
      return code === 0
        ? undefined
        : { kind: { 2: 'usage', 3: 'conflict' }[code], text: stderr.replace(/^plank: /, '').trim() };
    },

  async repl({ project }) {
    const terminal = await openTerminal(project, { width: 200, height: 200 });
    terminal.send('plank');
    await terminal.sees('0 pending');
    let count = 0;
    return async ({ words }, { plan }) => {
      // Each line ends with the kitty protocol's Enter, and runs once the one before has ended.
      terminal.type(`/switch ${plan}\x1b[13u/${words.join(' ')}\x1b[13u!!echo end-$((0+${++count}))\x1b[13u`);
      const screen = await terminal.sees(new RegExp(`^end-${count}\n.*\\d pending`, 'ms'));
      const text = /^plank: (.*)/m.exec(screen.slice(screen.lastIndexOf(`› /${words[0]}`)))?.[1];
      return text && { text };
    };
  },

  async acp({ project }) {
    const editor = await startEditor(project);
    return async ({ words: [name, ...rest] }, { plan }) => {
      const session = editor.track(plan, project.root);
      await session.load('resume');
      return session.prompt((name === 'tell' ? rest : [`/${name}`, ...rest]).join(' ')).then(
        () => undefined,
        ({ data, message }) => ({ kind: data.kind, text: message }),
      );
    };
  },

  mcp:
    ({ project: { root, env } }) =>
    async ({ mcp }, { turn }) => {
      const client = new Client({ name: 'test', version: '1' });
      const args = [BIN, 'mcp', 'serve', '--allow-apply'];
      await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: root, env }));
      const [name, input] = mcp(turn);
      const { content, isError } = await client.callTool({ name, arguments: input }).finally(() => client.close());
      return isError ? { text: content[0].text.replace('Tool error: ', '') } : undefined;
    },

  library:
    ({ library }) =>
    (scenario) =>
      scenario.library(library).then(
        () => undefined,
        ({ kind, message, next }) => ({ kind, text: [message, next].filter(Boolean).join(' ') }),
      ),
};

async function stored({ project, library }) {
  const { branch, changes } = await library.status();
  const log = await withEnvironment(project.env, async () =>
    readLog(requirePlace(await openStore({ root: project.root, cwd: project.root, asked: {} }))),
  );
  return {
    branch,
    turns: log
      .map(({ kind }) => kind)
      .reverse()
      .slice(1),
    pending: changes.map(({ path }) => path),
    disk: Object.fromEntries(
      ['a.txt', 'b.txt'].map((path) => [path, project.exists(path) ? project.read(path) : null]),
    ),
  };
}

for (const [name, open] of Object.entries(FRONT_ENDS)) {
  (name === 'repl' ? describeInTerminal : describe)(`through the front end ${name}`, () => {
    const offered = SCENARIOS.filter((scenario) => name !== 'mcp' || scenario.mcp);

    test(`${offered.length} scenarios store the same result and are refused alike`, async () => {
      const { project, model } = await projectWithModel({}, []);
      const world = { project, model, library: await openProject(project.root, { env: project.env }) };
      const run = await open(world);
      for (const scenario of offered) {
        project.git('clean', '-fq');
        const start = await world.library.newPlan();
        if (!scenario.fresh) {
          model.push(...TASK);
          await world.library.tell('Write');
        }
        await scenario.before?.(world);

        const refused = await run(scenario, start);
        const { refusal, advice } = scenario;
        const text = advice
          ? `${refusal.message} ${advice[name]}`.trim()
          : expect.stringContaining(refusal?.message ?? '');
        expect({ name: scenario.name, refused, stored: await stored(world) }).toEqual({
          name: scenario.name,
          refused: refusal && { text, ...(refused && 'kind' in refused && { kind: refusal.kind }) },
          stored: { branch: 'main', ...scenario.stored },
        });
      }
    });
  });
}
