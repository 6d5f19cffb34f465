// The pieces of work that are timed. Each checks that the work was really done, and gives its milliseconds.
import { ok } from 'node:assert';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startModel } from '../../test/support/model-server.js';
import { cleanEnv, pathOf, run } from '../support.js';
import { AGENTS, NEW, OLD, TARGET } from './agents.js';

const ANSWER = 'All is well.';
const PIPED = Array.from({ length: 40 }, (_, line) => `+const line${line} = ${line};\n`).join('');

/** An agent with its own home and its own scripted model. `program` is the start of its command line. */
export async function openAgent(name, program, base) {
  const agent = AGENTS[name];
  const model = await startModel([], { format: agent.format });
  const home = join(base, `home-${name}`);
  const env = { ...cleanEnv(home), ...agent.setUp(model, home) };
  const start = (args, cwd, { before = [], input } = {}) => run([...before, ...program, ...args], { cwd, env, input });
  const wasSent = (text) => JSON.stringify(model.requests.splice(0).at(-1)).includes(text);

  async function task(root, before) {
    writeFileSync(join(root, TARGET), `export const ${OLD}\n`);
    model.push(...agent.calls.map((call) => ({ calls: [call] })), ANSWER);
    const { ms, stdout } = await start(agent.work('Change the first value, and look at the result.'), root, { before });
    ok(stdout.includes(ANSWER), `${name} gave no answer`);
    const { messages, input } = model.requests.splice(0).at(-1);
    const result = messages?.findLast(({ role }) => role === 'tool') ?? input.at(-1);
    ok(JSON.stringify(result).includes(NEW), `the command of ${name} saw no edit`);
    return ms;
  }

  return {
    model,
    start,
    task,
    /** A task of `count` commands, every fourth of which writes. */
    async commands(root, count) {
      const line = (n) => (n % 4 === 0 ? `echo ${n} | tee -a ${pathOf(9)}` : `grep value ${pathOf(10 + n)}`);
      model.push(...Array.from({ length: count }, (_, n) => ({ calls: [agent.shell(line(n))] })), ANSWER);
      const { ms, stdout } = await start(agent.work('Look around.'), root);
      ok(stdout.includes(ANSWER) && wasSent(`value = ${count + 9};`), `${name} did not run its commands`);
      return ms;
    },
    /** A turn that searches the whole project once. */
    async search(root) {
      model.push({ calls: [['search', { query: 'value = 77;' }]] }, ANSWER);
      const { ms, stdout } = await start(agent.work('Find it.'), root);
      ok(stdout.includes(ANSWER) && wasSent(pathOf(77)), `${name} did not find the line`);
      return ms;
    },
    async question(root) {
      model.push(ANSWER);
      const { ms, stdout } = await start(agent.ask('Review this.'), root, { input: PIPED });
      ok(stdout.includes(ANSWER) && wasSent('line39'), `${name} did not answer the piped question`);
      return ms;
    },
    /** The peak resident memory of its largest process during the task, in MiB. */
    async memory(root) {
      const file = join(base, 'peak');
      await task(root, ['/usr/bin/time', '-f', '%M', '-o', file]);
      return Number(readFileSync(file, 'utf8')) / 1024;
    },
    /** The system prompt and the tools, as they are sent. */
    async preamble(root) {
      model.push(ANSWER);
      await start(agent.work('Hello.'), root);
      const { messages = [], input = [], instructions = '', tools } = model.requests.splice(0)[0];
      const system = [...messages, ...input].filter(({ role }) => role === 'system' || role === 'developer');
      const texts = system.flatMap(({ content }) => content).map((part) => part.text ?? part);
      return [instructions, ...texts, JSON.stringify(tools)].join('');
    },
  };
}

/** Makes a change to each of a project's `size` files pending, in a new plan. */
export async function changeAll(plank, root, size) {
  const line = `// ${performance.now()}`;
  const script = `for f in d*/d*/*.js; do echo '${line}' >> $f; done`;
  plank.model.push({ calls: [['bash', { command: script }]] }, ANSWER);
  await plank.start(['tell', '--new', 'Mark every file.'], root);
  return {
    async diff() {
      const { ms, stdout } = await plank.start(['diff'], root);
      ok(stdout.split(line).length - 1 === size, 'the diff is not whole');
      return ms;
    },
    async apply() {
      const { ms } = await plank.start(['apply'], root);
      ok(readFileSync(join(root, pathOf(size - 1)), 'utf8').includes(line), 'the change was not applied');
      return ms;
    },
  };
}
