// What a long plan costs the commands that read it, against a plan of 10 turns: first loose, then after `plank gc`.
// Usage: node bench/history.js [turns = 2000] [runs = 21]
import * as fs from 'node:fs';
import { join } from 'node:path';
import { BIN, cleanEnv, loadSource, run, sideBySide, temporaryDir } from './support.js';

const [many = 2000, runs = 21] = process.argv.slice(2).map(Number);
const FEW = 10;
const FILES = 5;
const LINES = 200;
const TARGETS = { status: 1.2, diff: 1.2, log: 2, tree: 2, fork: 2 };

const base = temporaryDir();
const env = { ...cleanEnv(join(base, 'home')), XDG_STATE_HOME: join(base, 'state') };
process.env = env;
// The engine's own functions write the turns, which spares a process for each.
const { createPlan, recordTurn, openStore, FILE } = await loadSource(
  'engine/plans/create',
  'engine/plans/record',
  'store/store',
  'vfs/changeset',
);

/** A project in whose plan each prompt has read a file and changed a line of it. Both plans end with 5 lines pending. */
async function projectWith(turns) {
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

const plank = async (cwd, command) => (await run([process.execPath, BIN, command], { cwd, env })).ms;

async function compare(roots, command) {
  const trials = roots.map((root) => async () => {
    const ms = await plank(root, command);
    if (command === 'fork') await plank(root, 'redo');
    return ms;
  });
  const [few, long] = Object.values(await sideBySide(trials, runs));
  return {
    [`${FEW} turns, ms`]: Math.round(few),
    [`${many} turns, ms`]: Math.round(long),
    ratio: Number((long / few).toFixed(2)),
    target: TARGETS[command],
  };
}

const roots = [await projectWith(FEW), await projectWith(many)];
const rows = {};
for (const form of ['loose', 'packed']) {
  if (form === 'packed') for (const root of roots) await plank(root, 'gc');
  for (const command of Object.keys(TARGETS)) rows[`${command}, ${form}`] = await compare(roots, command);
}
console.table(rows);
