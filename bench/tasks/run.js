// Runs an agent on the tasks, and reports those solved, malformed actions, tokens and time.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { AGENTS } from './agents.js';
import { loadTasks } from './cases.js';
import { runTrial } from './trial.js';

const USAGE = `npm run bench:tasks -- [options] [-- flags for the agent]
  --agent plank|aider|pi  who does the tasks (plank); --bin is a peer's program, if it is not on the PATH
  --model NAME            the model (smollm2-1.7b)
  --base-url URL          an OpenAI-compatible server; a peer needs one, and offline.sh starts one
  --check                 give the agent the visible part of each test, as a command that must pass
  --set tuning|held-out   only these tasks; --only a,b names some
  --timeout SECONDS       for each task (600)
  --results DIR           where each result and transcript is kept, so that a run can be resumed
  --fresh                 run tasks again that have a result
  --report                run nothing, and compare all the runs that are kept`;

const text = (value) => ({ type: 'string', ...(value && { default: value }) });
const flag = { type: 'boolean' };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ...{ agent: text('plank'), bin: text(), model: text('smollm2-1.7b'), 'base-url': text(), check: flag },
    ...{ set: text(), only: text(), timeout: text('600'), results: text(join(import.meta.dirname, 'results')) },
    ...{ fresh: flag, report: flag, help: flag },
  },
});
const options = { ...values, timeout: Number(values.timeout), rest: positionals };
const setOf = (task) => (task.heldOut ? 'held-out' : 'tuning');
const tasks = loadTasks().filter(
  (task) => (options.set ?? setOf(task)) === setOf(task) && (options.only?.split(',').includes(task.name) ?? true),
);
const lacksServer = options.agent !== 'plank' && !options['base-url'];
if (options.help || !AGENTS[options.agent] || lacksServer || tasks.length === 0 || !(options.timeout > 0)) {
  console.error(USAGE);
  process.exit(options.help ? 0 : 2);
}

const fileOf = (run, task, extension) => join(options.results, run, `${task.name}.${extension}`);
const kept = (run, task) =>
  existsSync(fileOf(run, task, 'json')) && JSON.parse(readFileSync(fileOf(run, task, 'json')));

async function runAll(run) {
  mkdirSync(join(options.results, run), { recursive: true });
  for (const task of tasks) {
    if (options.fresh || !kept(run, task)) {
      const { result, transcript } = await runTrial(task, options);
      writeFileSync(fileOf(run, task, 'log'), transcript);
      if (result.input === 0 && result.exit !== 0 && !result.timedOut) {
        console.error(`${options.agent} failed before it reached the model. See ${fileOf(run, task, 'log')}.`);
        process.exit(1);
      }
      writeFileSync(fileOf(run, task, 'json'), JSON.stringify(result));
    }
    const { solved, timedOut, seconds } = kept(run, task);
    console.error(
      `${task.name.padEnd(24)} ${solved ? 'solved' : timedOut ? 'timed out' : 'failed'}, ${seconds.toFixed(0)} s`,
    );
  }
}

function rowsOf(run) {
  return ['tuning', 'held-out', 'all'].flatMap((set) => {
    const results = tasks.flatMap((task) => ([setOf(task), 'all'].includes(set) && kept(run, task)) || []);
    const total = (field) => Math.round(results.reduce((sum, result) => sum + Number(result[field]), 0));
    const each = total('solved') > 0 ? (total('seconds') / total('solved')).toFixed(1) : 'none';
    const figures = ['malformed', 'input', 'output', 'seconds'].map(total);
    return results.length > 0 ? [[run, set, `${total('solved')} of ${results.length}`, ...figures, each]] : [];
  });
}

const run = [options.agent, basename(options.model), options.check && 'check', ...positionals]
  .filter(Boolean)
  .join(' ')
  .replace(/[^\w. -]/g, '_');
if (!options.report) await runAll(run);
const runs = options.report ? (existsSync(options.results) ? readdirSync(options.results) : []) : [run];
const head = ['Run', 'Tasks', 'Solved', 'Malformed', 'Tokens in', 'Tokens out', 'Seconds', 'Seconds a solved task'];
for (const row of [head, head.map(() => '---'), ...runs.flatMap(rowsOf)]) console.log(`| ${row.join(' | ')} |`);
