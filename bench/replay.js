// Replays the commands that a strong model ran on real tasks, through `plank tell` and in a plain shell, and compares
// exit codes, final trees and time. Run it in a network namespace, as docs/benchmarks.md shows.
// Usage: node bench/replay.js --runs DIR --tasks FILE --repository DIR --python BIN --results FILE
//          [--count 30] [--commands 1000] [--seed 1] [--plank BIN]
// DIR holds mini-swe-agent's trajectories, and FILE lists each task's `instance_id` and `base_commit`. A run that is in the
// results already is not repeated.
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, run, temporaryDir } from './support.js';

const option = (fallback) => ({ type: 'string', ...(fallback && { default: fallback }) });
const { values } = parseArgs({
  options: {
    ...Object.fromEntries(['runs', 'tasks', 'repository', 'python', 'results'].map((name) => [name, option()])),
    count: option('30'),
    commands: option('1000'),
    seed: option('1'),
    plank: option(BIN),
  },
});
const TIMEOUT_SECS = 900;
const CLOCK_TICKS_A_SECOND = 100;

/** A run's commands. Those that passed the recording's own time limit never gave a result, and are left out. */
function commandsOf(id) {
  const { messages } = JSON.parse(fs.readFileSync(join(values.runs, id, `${id}.traj.json`), 'utf8'));
  return messages.flatMap(({ role, content }, index) => {
    const blocks = role === 'assistant' ? [...(content ?? '').matchAll(/```bash\s*\n(.*?)\n```/gs)] : [];
    const timedOut = messages[index + 1]?.content.startsWith('The last command');
    return blocks.length === 1 && !timedOut ? [blocks[0][1]] : [];
  });
}

/** The runs in the order of a seeded hash of their names, until there are enough runs and enough commands. */
function chooseRuns() {
  const rank = (id) => createHash('sha256').update(`${values.seed} ${id}`).digest('hex');
  const chosen = [];
  let total = 0;
  for (const id of fs.readdirSync(values.runs).sort((a, b) => rank(a).localeCompare(rank(b)))) {
    if (chosen.length >= Number(values.count) && total >= Number(values.commands)) break;
    chosen.push({ id, commands: commandsOf(id) });
    total += chosen.at(-1).commands.length;
  }
  return chosen;
}

/** The CPU time of all the child processes that have ended, with their descendants. */
function childSeconds() {
  const fields = fs.readFileSync('/proc/self/stat', 'latin1').split(') ')[1].split(' ');
  return (Number(fields[13]) + Number(fields[14])) / CLOCK_TICKS_A_SECOND;
}

async function checkOut(dir, commit) {
  const root = join(dir, 'testbed');
  const python = resolve(values.python);
  const env = { ...cleanEnv(join(dir, 'home')), PATH: `${python}:/usr/bin:/bin`, PYTHONPATH: root, PAGER: 'cat' };
  // Python orders sets at random otherwise, and a few of sympy's results follow that order.
  env.PYTHONHASHSEED = '0';
  const git = (...args) => run(['git', ...args], { cwd: dir, env });
  await git('clone', '-q', '--shared', '--no-checkout', resolve(values.repository), root);
  await git('-C', root, 'checkout', '-q', '-b', 'task', commit);
  // Git reads again each file that is as new as its index, and how many those are is chance.
  await sleep(1100);
  await git('-C', root, 'status');
  const tree = async () => {
    await git('-C', root, 'add', '-A');
    return (await git('-C', root, 'write-tree')).stdout.trim();
  };
  return { root, env, tree, relocate: (command) => command.replaceAll('/testbed', root) };
}

async function inPlainShell(command, { root, env }) {
  const options = { cwd: root, env, stdio: ['ignore', 'pipe', 'pipe'], timeout: TIMEOUT_SECS * 1000 };
  const child = spawn('bash', ['-c', command], options);
  const [[code]] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
  return code;
}

/** The scripted model runs each command in the plain shell just before it gives it to Plank, so load falls on both. */
async function replay({ id, commands }, commit) {
  const dir = temporaryDir();
  const [plain, confined] = [await checkOut(join(dir, 'a'), commit), await checkOut(join(dir, 'b'), commit)];
  const [plainCodes, results, seconds] = [[], [], { wall: 0, cpu: 0 }];
  const model = await startModel(async ({ messages }) => {
    if (results.length < plainCodes.length) results.push(messages.findLast(({ role }) => role === 'tool').content);
    model.requests.length = 0;
    const command = commands[plainCodes.length];
    if (command === undefined) return 'Done.';
    const [startedAt, cpu] = [performance.now(), childSeconds()];
    plainCodes.push(await inPlainShell(plain.relocate(command), plain));
    seconds.wall += (performance.now() - startedAt) / 1000;
    seconds.cpu += childSeconds() - cpu;
    return { calls: [['bash', { command: confined.relocate(command), timeout_sec: TIMEOUT_SECS }]] };
  });
  const plank = async (...args) => {
    const options = { cwd: confined.root, env: { ...confined.env, ...model.env }, stdio: ['ignore', 'ignore', 'pipe'] };
    const child = spawn(process.execPath, [values.plank, ...args], options);
    const [[code], stderr] = await Promise.all([once(child, 'close'), text(child.stderr)]);
    return { code, stderr };
  };

  const [startedAt, cpu] = [performance.now(), childSeconds()];
  const told = await plank('tell', 'Fix the bug.', '--yes', '--ctx', '1000000', '--max-steps', '1000');
  await plank('apply', '--yes');
  const both = { wall: (performance.now() - startedAt) / 1000, cpu: childSeconds() - cpu };
  await model.close();
  const sameTree = (await plain.tree()) === (await confined.tree());
  execFileSync('chmod', ['-R', 'u+rwX', dir]);
  for (const side of ['a', 'b']) fs.rmSync(join(dir, side), { recursive: true });

  const codeOf = (result) => (result?.startsWith('Tool error') ? Number(/exited with (\d+)/.exec(result)?.[1]) : 0);
  const differences = commands.flatMap((command, index) => {
    const [result, expected] = [results[index], plainCodes[index]];
    return result !== undefined && codeOf(result) === expected
      ? []
      : [{ command, expected, result: result?.slice(-600) }];
  });
  return {
    id,
    commands: commands.length,
    failing: plainCodes.filter((code) => code !== 0).length,
    differences,
    sameTree,
    filtered: results.filter((result) => /plank-(redacted|withheld)/.test(result)).length,
    ending: told.code === 0 ? undefined : told.stderr.slice(-600),
    plain: seconds,
    plank: { wall: both.wall - seconds.wall, cpu: both.cpu - seconds.cpu },
    // What the scripted model spends on reading and checking requests, apart from the plain shell's commands.
    modelSeconds: model.answeringMs / 1000 - seconds.wall,
  };
}

function report(results) {
  const total = (amount) => results.reduce((sum, result) => sum + amount(result), 0);
  const [commands, differing] = [total((one) => one.commands), total((one) => one.differences.length)];
  console.log(`${results.length} runs, ${commands} commands, of which ${total((one) => one.failing)} fail`);
  console.log(`Exit codes that agree: ${commands - differing}. Trees that agree: ${total((one) => one.sameTree)}.`);
  console.log(`Outputs that the filter changed: ${total((one) => one.filtered)}.`);
  for (const kind of ['wall', 'cpu']) {
    const [plank, plain] = [total((one) => one.plank[kind]), total((one) => one.plain[kind])];
    console.log(`${kind}: ${plank.toFixed(0)} s against ${plain.toFixed(0)} s, ${(plank / plain).toFixed(3)}x`);
  }
  const own = total((one) => one.plank.wall - one.modelSeconds) / total((one) => one.plain.wall);
  console.log(
    `wall, less the scripted model's own ${total((one) => one.modelSeconds).toFixed(1)} s: ${own.toFixed(3)}x`,
  );
  for (const { id, differences } of results)
    for (const { command, expected, result } of differences) console.log(`\n${id}, ${expected}: ${command}\n${result}`);
}

const commits = new Map(
  JSON.parse(fs.readFileSync(values.tasks, 'utf8')).map((task) => [task.instance_id, task.base_commit]),
);
const lines = fs.existsSync(values.results) ? fs.readFileSync(values.results, 'utf8').split('\n').filter(Boolean) : [];
const done = new Map(lines.map((line) => JSON.parse(line)).map((result) => [result.id, result]));
const chosen = chooseRuns();
for (const one of chosen.filter(({ id }) => !done.has(id))) {
  done.set(one.id, await replay(one, commits.get(one.id)));
  fs.appendFileSync(values.results, `${JSON.stringify(done.get(one.id))}\n`);
}
report(chosen.map(({ id }) => done.get(id)));
