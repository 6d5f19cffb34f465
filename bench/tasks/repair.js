// Every benchmark of the local models, on the held-out tasks. It resumes where it stopped.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const USAGE = `npm run bench:repair -- --data DIR [--results DIR] [--parts a,b] [--report]
  --data     the folder with HumanEvalFix's python.jsonl and js.jsonl, and the real bugs as bugs.js describes them
  --parts    some of real, humaneval, libraries, small, smollm3 and smollm3-repair
  --report   run nothing, and print what is kept`;

const text = { type: 'string' };
const { values } = parseArgs({
  options: { data: text, results: text, parts: text, report: { type: 'boolean' } },
});
const smolLm3 = (way, ...args) => [...args, '--warm', '--model', 'smollm3-3b', '--', '--actions', way];
const repairs = (suite) => ['--suite', suite, '--set', 'held-out'];
const REAL = [...repairs('real'), '--most-lines', '10', '--first', '20'];
const PARTS = {
  real: [[...REAL, '--model', 'smollm3-3b']],
  humaneval: [repairs('humaneval')],
  libraries: [repairs('libraries')],
  small: [[], ['--check']],
  smollm3: ['native', 'guided'].map((way) => smolLm3(way, '--timeout', '180')),
  // Most of the native runs last to their cap, so they get the smaller sample.
  'smollm3-repair': [
    smolLm3('guided', ...repairs('humaneval'), '--every', '2'),
    smolLm3('guided', ...repairs('libraries'), '--every', '3'),
    smolLm3('native', ...repairs('humaneval'), '--every', '8'),
    smolLm3('native', ...repairs('libraries'), '--every', '6'),
  ],
};
const parts = values.parts?.split(',') ?? Object.keys(PARTS);
if (!values.data || !parts.every((part) => PARTS[part])) {
  console.error(USAGE);
  process.exit(2);
}

function run(args, stdout) {
  const shared = ['--data', values.data, ...(values.results ? ['--results', values.results] : [])];
  const { status } = spawnSync(process.execPath, [join(import.meta.dirname, 'run.js'), ...shared, ...args], {
    stdio: ['ignore', stdout, 'inherit'],
  });
  if (status !== 0) process.exit(status ?? 1);
}

for (const args of values.report ? [] : parts.flatMap((part) => PARTS[part])) {
  console.error(`\nbench:tasks ${args.join(' ')}`);
  run(args, 'ignore');
}
for (const args of [REAL, repairs('humaneval'), repairs('libraries'), ['--suite', 'small']]) {
  if (!parts.some((part) => PARTS[part].some((own) => (own.includes('--suite') ? own : ['small']).includes(args[1]))))
    continue;
  console.log(`\n${args[1]}\n`);
  run([...args, '--report'], 'inherit');
}
