// Plank's speed against a scripted model that answers at once, beside bare Node and the peers that are named.
// Usage: node bench/speed/run.js [--codex PROGRAM] [--pi PROGRAM] [--runs 15] [--files 50000] [--changed 5000] [part…]
// The parts are look, question, task, commands, memory, tokens, scale and search. docs/benchmarks.md has the method.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { rgPath } from '@vscode/ripgrep-universal';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { BIN, cleanEnv, makeProject, run, sideBySide, temporaryDir } from '../support.js';
import { changeAll, openAgent } from './trials.js';

const text = (fallback) => ({ type: 'string', ...(fallback && { default: fallback }) });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { codex: text(), pi: text(), runs: text('15'), files: text('50000'), changed: text('5000') },
});
const [runs, large, changed] = [values.runs, values.files, values.changed].map(Number);
const SMALL = 100;
const FEW_RUNS = 3;

const peers = ['codex', 'pi'].filter((name) => values[name]);
const addresses = Object.values(networkInterfaces()).flat();
if (peers.length > 0 && addresses.some(({ internal }) => !internal)) {
  console.error(`Run peers with loopback alone: unshare -rn sh -c 'ip link set lo up && node bench/speed/run.js …'`);
  process.exit(2);
}

const base = temporaryDir();
const small = makeProject(join(base, 'small'), SMALL);
const plank = await openAgent('plank', [process.execPath, BIN], base);
const agents = { plank };
for (const name of peers) agents[name] = await openAgent(name, [values[name]], base);

const forEach = (trial) => Object.fromEntries(Object.entries(agents).map(([name, one]) => [name, () => trial(one)]));

/** Prints each figure, and the first one's ratio to each of the others. */
function report(what, unit, figures) {
  const [[name, own], ...others] = Object.entries(figures);
  const ratios = others.map(
    ([other, figure]) => `${(own / figure).toFixed(2)}x ${other} (${figure.toFixed(0)} ${unit})`,
  );
  console.log([`${what}: ${name} ${own.toFixed(0)} ${unit}`, ...ratios].join(', '));
}

const PARTS = {
  async look() {
    await plank.task(small);
    const env = cleanEnv(join(base, 'home-node'));
    for (const command of ['status', 'diff', 'log']) {
      const trials = {
        plank: async () => (await plank.start([command], small)).ms,
        'node -e 0': async () => (await run([process.execPath, '-e', '0'], { env })).ms,
      };
      report(command, 'ms', await sideBySide(trials, runs));
    }
  },
  async question() {
    const trials = forEach((agent) => agent.question(small));
    report('A piped question', 'ms', await sideBySide(trials, runs));
  },
  async task() {
    const roots = { [SMALL]: small, [large]: makeProject(join(base, 'large'), large) };
    execFileSync('sync');
    const pairs = Object.entries(roots).flatMap(([size, root]) =>
      Object.entries(agents).map(([name, agent]) => [`${name} ${size}`, () => agent.task(root)]),
    );
    const ms = await sideBySide(Object.fromEntries(pairs), runs);
    for (const size of Object.keys(roots)) {
      const figures = Object.keys(agents).map((name) => [name, ms[`${name} ${size}`]]);
      report(`Read, edit, shell, answer at ${size} files`, 'ms', Object.fromEntries(figures));
    }
    report('A turn', 'ms', { [`at ${large} files`]: ms[`plank ${large}`], [`at ${SMALL}`]: ms[`plank ${SMALL}`] });
  },
  async commands() {
    const trials = forEach((agent) => agent.commands(small, 20));
    report('A task of 20 commands', 'ms', await sideBySide(trials, runs));
  },
  async memory() {
    const trials = forEach((agent) => agent.memory(small));
    report('Peak memory', 'MiB', await sideBySide(trials, FEW_RUNS));
  },
  async tokens() {
    const trials = forEach(async (agent) => countTokens(await agent.preamble(small)));
    report('System prompt and tools', 'tokens', await sideBySide(trials, 1));
  },
  async search() {
    const root = makeProject(join(base, 'huge'), 3 * large);
    execFileSync('sync');
    const env = cleanEnv(join(base, 'home-git'));
    const timeOf = async (...command) => (await run(command, { cwd: root, env })).ms;
    const trials = {
      async plank() {
        // Each run is the project's first turn.
        rmSync(join(base, 'home-plank/.local'), { recursive: true, force: true });
        return plank.search(root);
      },
      'git status and ripgrep': async () =>
        (await timeOf('git', 'status')) + (await timeOf(rgPath, '-F', 'value = 77;', '.')),
    };
    report(`A first turn with a search at ${3 * large} files`, 'ms', await sideBySide(trials, FEW_RUNS));
  },
  async scale() {
    const sizes = [changed, changed / 10];
    const trials = sizes.flatMap((size) => {
      const root = makeProject(join(base, `changed-${size}`), size);
      let pending;
      const diff = async () => {
        pending = await changeAll(plank, root, size);
        return pending.diff();
      };
      return [
        [`diff ${size}`, diff],
        [`apply ${size}`, () => pending.apply()],
      ];
    });
    const ms = await sideBySide(Object.fromEntries(trials), FEW_RUNS);
    for (const command of ['diff', 'apply'])
      report(command, 'ms', Object.fromEntries(sizes.map((size) => [`of ${size} files`, ms[`${command} ${size}`]])));
  },
};

try {
  for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[part]();
} finally {
  for (const { model } of Object.values(agents)) await model.close();
}
