// What a long plan costs the commands that read it, against a plan of 10 turns: first loose, then after `plank gc`.
// Usage: node bench/history.js [turns = 2000] [runs = 21]
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const [many = 2000, runs = 21] = process.argv.slice(2).map(Number);
const FEW = 10;
const FILES = 5;
const LINES = 200;
const REPOSITORY = fileURLToPath(new URL('..', import.meta.url));
const TARGETS = { status: 1.2, diff: 1.2, log: 2, tree: 2, fork: 2 };

const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'plank-bench-')));
const home = { PLANK_HOME: join(base, 'home'), XDG_STATE_HOME: join(base, 'state') };
Object.assign(process.env, home);

/** The engine's own functions write the turns, which spares a process for each. */
async function loadEngine() {
  const modules = ['engine/plans/create', 'engine/plans/record', 'store/store', 'vfs/changeset'];
  const contents = modules.map((name) => `export * from './src/${name}.ts';`).join('\n');
  const outfile = join(base, 'engine.cjs');
  const options = { bundle: true, platform: 'node', mainFields: ['module', 'main'], logLevel: 'error' };
  await build({ ...options, stdin: { contents, resolveDir: REPOSITORY }, outfile });
  return (await import(pathToFileURL(outfile))).default;
}

/** A project in whose plan each prompt has read a file and changed a line of it. Both plans end with 5 lines pending. */
async function projectWith({ createPlan, recordTurn, openStore, FILE }, turns) {
  const root = join(base, `project-${turns}`);
  const text = (first) =>
    [first, ...Array.from({ length: LINES }, (_, n) => `export const v${n} = ${n};`), ''].join('\n');
  fs.mkdirSync(join(root, '.plank'), { recursive: true });
  for (let file = 0; file < FILES; file++) fs.writeFileSync(join(root, `f${file}.js`), text('// Start.'));
  const place = await createPlan({ root, cwd: root, user: console, asked: {}, store: openStore(root) });
  for (let turn = 1; turn <= turns; turn++) {
    const [path, content] = [`f${turn % FILES}.js`, text(`// Turn ${turn}.`)];
    const summary = `Make the first line of ${path} say that this is turn ${turn}`;
    await recordTurn(place, 'tell', async ({ workspace }) => {
      await workspace.write(path, { bytes: Buffer.from(content), mode: FILE });
      const messages = [
        { role: 'user', kind: 'file', path, content },
        { role: 'user', kind: 'prompt', content: summary },
        { role: 'assistant', content: 'Done.', calls: [] },
      ];
      return { summary, prompt: { text: summary }, messages, answer: 'Done.' };
    });
  }
  return root;
}

function plank(cwd, command) {
  const start = performance.now();
  const env = { PATH: process.env.PATH, HOME: base, ...home };
  execFileSync(process.execPath, [join(REPOSITORY, 'bin/run.js'), command], { cwd, env, maxBuffer: 2 ** 28 });
  return performance.now() - start;
}

/** The two projects take turns, so that a change in the machine's load meets both. */
function compare(roots, command) {
  const times = roots.map(() => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, root] of roots.entries()) {
      times[index].push(plank(root, command));
      if (command === 'fork') plank(root, 'redo');
    }
  }
  const [few, long] = times.map((all) => all.sort((a, b) => a - b)[runs >> 1]);
  return {
    [`${FEW} turns, ms`]: Math.round(few),
    [`${many} turns, ms`]: Math.round(long),
    ratio: Number((long / few).toFixed(2)),
    target: TARGETS[command],
  };
}

try {
  const engine = await loadEngine();
  const roots = [await projectWith(engine, FEW), await projectWith(engine, many)];
  const rows = {};
  for (const form of ['loose', 'packed']) {
    if (form === 'packed') for (const root of roots) plank(root, 'gc');
    for (const command of Object.keys(TARGETS)) rows[`${command}, ${form}`] = compare(roots, command);
  }
  console.table(rows);
} finally {
  fs.rmSync(base, { recursive: true, force: true });
}
