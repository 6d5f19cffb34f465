// Two measures on the real bugs that need no model. Each resumes where it stopped.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { BIN, cleanEnv } from '../support.js';
import { suiteOf } from './suites.js';
import { rateSwaps } from './swaps.js';

const USAGE = `node bench/tasks/without-model.js places|swaps --data DIR [options]
  places                  whether \`plank debug\` names the place of the real fix among its three suspects
  swaps                   what becomes of the token swaps that pass, with a stand-in that favours every swap near the real fix
  --set tuning|held-out   the bugs (held-out); --first N takes that many of them
  --bin FILE              another checkout's bin/run.js, and --label NAME for its run
  --results DIR           where each result is kept`;

const string = (value) => ({ type: 'string', ...(value && { default: value }) });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ...{ data: string(), set: string('held-out'), first: string(), bin: string(BIN), label: string('plank') },
    results: string(join(import.meta.dirname, 'results')),
  },
});

/** What the stand-in answers. It writes nothing, so a turn ends once its swaps are spent. */
let served;
const server = createServer(async (request, response) => {
  const { plain } = await json(request);
  const reply = {
    message: { role: 'assistant', content: '', calls: [] },
    usage: { input: 0, cached: 0, output: 0 },
    finish: plain ? 'length' : 'end',
    rated: plain?.rateFrom === undefined ? undefined : served.rate(plain),
  };
  const model = { id: 'local/stand-in', window: 32_768, maxOutput: 8192, rates: served.rate !== undefined };
  response.end(`${JSON.stringify({ type: 'result', value: request.url.endsWith('model') ? model : reply })}\n`);
});

/** Runs Plank in a bug's project, and gives its events. Its sandbox gives the project's code no network. */
async function plank(task, root, home, args) {
  const remote = ['--json', '--remote', `http://127.0.0.1:${server.address().port}`];
  const options = { cwd: root, env: { ...cleanEnv(home), ...task.env }, stdio: ['ignore', 'pipe', 'pipe'] };
  const child = spawn(
    process.execPath,
    [resolve(values.bin), 'debug', '1', ...remote, ...args, '--', task.check],
    options,
  );
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const events = output.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
  if (!events.some(({ type }) => type === 'turn.started'))
    throw new Error(`No turn started for ${task.name}:\n${output}${errors}`);
  return events;
}

const count = (results, isCounted) => results.filter(isCounted).length;
const MEASURES = {
  places: {
    async run(task, root, home) {
      served = {};
      const events = await plank(task, root, home, ['--actions', 'native', '--max-tokens', '1']);
      const named = events.find((event) => event.text?.startsWith('The most suspect code'))?.text ?? '';
      const isFixed = ([, path, first, last]) => task.places[path]?.some((line) => line >= first && line <= last);
      const places = [...named.matchAll(/(\S+):(\d+)-(\d+)/g)];
      const lines = places.reduce((sum, [, , first, last]) => sum + (last - first + 1), 0);
      return { rank: places.findIndex(isFixed) + 1, lines, named };
    },
    columns: {
      First: (results) => count(results, ({ rank }) => rank === 1),
      'Among three': (results) => count(results, ({ rank }) => rank > 0),
      'No suspects': (results) => count(results, ({ named }) => !named),
      'Median lines shown': (results) => results.map(({ lines }) => lines).sort((a, b) => a - b)[results.length >> 1],
    },
  },
  swaps: {
    async run(task, root, home) {
      served = { rate: rateSwaps(task, root) };
      const events = await plank(task, root, home, ['--actions', 'guided', '--apply']);
      const { check } = events.at(-1);
      const applied = events.some(({ type }) => type === 'applied');
      const options = { cwd: root, env: cleanEnv(home), encoding: 'utf8' };
      if (check?.passed && !applied) execFileSync(process.execPath, [resolve(values.bin), 'apply', '--yes'], options);
      return {
        candidates: events.findLast(({ type }) => type === 'search')?.candidates ?? 0,
        ...(check?.passed && { applied, doubts: check.doubts, patch: execFileSync('git', ['diff', '-U1'], options) }),
        ...(check?.passed && { realFix: task.realFix() }),
      };
    },
    columns: {
      Candidates: (results) => results.reduce((sum, { candidates }) => sum + candidates, 0),
      'Bugs with a patch': (results) => count(results, ({ patch }) => patch),
      'Applied automatically': (results) => count(results, ({ applied }) => applied),
    },
  },
};

const measure = MEASURES[positionals[0]];
if (!measure || !values.data) {
  console.error(USAGE);
  process.exit(2);
}
const { tasks: all } = await suiteOf({ ...values, suite: 'real' });
const tasks = all
  .filter(({ heldOut }) => heldOut === (values.set === 'held-out'))
  .slice(0, Number(values.first ?? Infinity));
const folder = join(values.results, positionals[0], values.label);
fs.mkdirSync(folder, { recursive: true });
await once(server.listen(0, '127.0.0.1').unref(), 'listening');

const results = [];
for (const task of tasks) {
  const file = join(folder, `${task.name}.json`);
  if (!fs.existsSync(file)) {
    const base = fs.mkdtempSync(join(tmpdir(), 'plank-task-'));
    const [root, home] = [join(base, 'project'), join(base, 'home')];
    task.write(root);
    const commit =
      'git init -q && git add -A && git -c user.name=Bench -c user.email=bench@example.com commit -qm Start';
    execFileSync('sh', ['-c', commit], { cwd: root, env: cleanEnv(home), stdio: 'ignore' });
    fs.writeFileSync(file, JSON.stringify(await measure.run(task, root, home)));
    execFileSync('sh', ['-c', 'chmod -R u+rwX "$0" && rm -r "$0"', base]);
    console.error(`${task.name}: ${fs.readFileSync(file, 'utf8').slice(0, 160)}`);
  }
  results.push({ ...JSON.parse(fs.readFileSync(file, 'utf8')), project: task.project });
}

const head = ['Bugs', 'Count', ...Object.keys(measure.columns)];
const rows = [...new Set(results.map(({ project }) => project).sort()), 'all'].map((name) => {
  const own = results.filter(({ project }) => name === 'all' || project === name);
  return [name, own.length, ...Object.values(measure.columns).map((column) => column(own))];
});
for (const row of [head, head.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
