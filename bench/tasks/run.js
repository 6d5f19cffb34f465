// Runs Plank on the tasks, and reports those solved, malformed actions, tokens and time.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { suiteOf } from './suites.js';
import { runTrial } from './trial.js';

const USAGE = `npm run bench:tasks -- [options] [-- flags for the agent]
  --suite NAME            small (the 27 tasks), libraries, or with --data DIR humaneval or real; all but small have a check
  --bin FILE              another checkout's bin/run.js
  --label NAME            the run's name for the agent
  --model NAME            the model (smollm2-1.7b)
  --base-url URL          an OpenAI-compatible server, in place of Plank's own engine
  --check                 give the agent the visible part of each test, as a command that must pass
  --set tuning|held-out   only these tasks; --only a,b names some, and --every N thins them out
  --most-lines N          only real bugs whose fix has at most N lines; --first N takes that many of the tasks
  --timeout SECONDS       for each task (600, 150, 75 and 300 for the four suites)
  --results DIR           where each result and transcript is kept, so that a run can be resumed
  --warm                  let the tasks share the engine's cache, so that the system prompt is read once
  --fresh                 run tasks again that have a result
  --report                run nothing, and compare all the runs that are kept`;

const text = (value) => ({ type: 'string', ...(value && { default: value }) });
const flag = { type: 'boolean' };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ...{ bin: text(), model: text('smollm2-1.7b'), 'base-url': text(), check: flag },
    ...{
      set: text(),
      only: text(),
      timeout: text(),
      every: text('1'),
      first: text(),
      'most-lines': text(),
      results: text(join(import.meta.dirname, 'results')),
    },
    ...{ suite: text('small'), data: text(), label: text('plank'), warm: flag, fresh: flag, report: flag, help: flag },
  },
});
const suite = values.help ? undefined : await suiteOf(values);
const options = { ...values, timeout: Number(values.timeout ?? suite?.timeout), rest: positionals };
const setOf = (task) => (task.heldOut ? 'held-out' : 'tuning');
const tasks = (suite?.tasks ?? [])
  .filter(
    (task) => (options.set ?? setOf(task)) === setOf(task) && (options.only?.split(',').includes(task.name) ?? true),
  )
  .filter(({ size }) => !(size > Number(options['most-lines'])))
  .filter((_, index) => index % Number(options.every) === 0)
  .slice(0, Number(options.first ?? Infinity));
if (options.help || tasks.length === 0 || !(options.timeout > 0)) {
  console.error(USAGE);
  process.exit(options.help ? 0 : 2);
}

const folder = join(options.results, options.suite);
const fileOf = (run, task, extension) => join(folder, run, `${task.name}.${extension}`);
const kept = (run, task) =>
  existsSync(fileOf(run, task, 'json')) && JSON.parse(readFileSync(fileOf(run, task, 'json')));

async function runAll(run) {
  mkdirSync(join(folder, run), { recursive: true });
  for (const task of tasks) {
    if (options.fresh || !kept(run, task)) {
      const { result, transcript } = await runTrial(task, options);
      writeFileSync(fileOf(run, task, 'log'), transcript);
      if (result.input === 0 && ![0, 4].includes(result.exit) && !result.timedOut) {
        console.error(`Plank failed before it reached the model. See ${fileOf(run, task, 'log')}.`);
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

/** The tasks of a row: each set, each of its groups, and all. */
const PARTS = ['tuning', 'held-out'].flatMap((set) => {
  const own = tasks.filter((task) => setOf(task) === set);
  const groups = [...new Set(own.flatMap(({ group }) => group ?? []))];
  return [[set, own], ...groups.map((group) => [`${set}, ${group}`, own.filter((task) => task.group === group)])];
});
if (!options.set) PARTS.push(['all', tasks]);

const total = (results, field) => Math.round(results.reduce((sum, result) => sum + Number(result[field] ?? 0), 0));
const totalOf = (field) => (results) => total(results, field);
const COLUMNS = {
  Solved: (results) => `${total(results, 'solved')} of ${results.length}`,
  ...(options.suite === 'libraries' && {
    'Pass the hidden tests': totalOf('restored'),
    'Left worse': totalOf('worse'),
  }),
  ...(options.suite === 'real' && {
    'Pass the whole suite': totalOf('restored'),
    'Applied automatically': totalOf('applied'),
  }),
  Malformed: totalOf('malformed'),
  'Calls run': (results) => `${total(results, 'calling')} of ${total(results, 'calling') + total(results, 'missed')}`,
  'Tokens in': totalOf('input'),
  'Tokens out': totalOf('output'),
  Seconds: totalOf('seconds'),
  'Median seconds': (results) => results.map(({ seconds }) => seconds).sort((a, b) => a - b)[results.length >> 1],
  'Seconds a solved task': (results) =>
    total(results, 'solved') > 0 ? (total(results, 'seconds') / total(results, 'solved')).toFixed(1) : 'none',
};

function rowsOf(run) {
  return PARTS.flatMap(([name, own]) => {
    const results = own.flatMap((task) => kept(run, task) || []);
    return results.length > 0 ? [[run, name, ...Object.values(COLUMNS).map((column) => column(results))]] : [];
  });
}

const run = [options.label, basename(options.model), options.check && 'check', ...positionals]
  .filter(Boolean)
  .join(' ')
  .replace(/[^\w. -]/g, '_');
if (!options.report) await runAll(run);
const runs = options.report ? (existsSync(folder) ? readdirSync(folder) : []) : [run];
const head = ['Run', 'Tasks', ...Object.keys(COLUMNS)];
for (const row of [head, head.map(() => '---'), ...runs.flatMap(rowsOf)]) console.log(`| ${row.join(' | ')} |`);
