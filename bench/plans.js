// What `plank plans` costs with 100 plans, 20 of them pending, against `plank status` in the same project.
// Usage: node bench/plans.js [files = 1000] [runs = 21]
import * as fs from 'node:fs';
import { join } from 'node:path';
import { BIN, cleanEnv, loadSource, makeProject, pathOf, run, sideBySide, temporaryDir } from './support.js';

const [size = 1000, runs = 21] = process.argv.slice(2).map(Number);
const [PLANS, PENDING, FILES] = [100, 20, 3];

const base = temporaryDir();
const env = { ...cleanEnv(join(base, 'home')), XDG_STATE_HOME: join(base, 'state'), PLANK_SESSION: '' };
process.env = env;
const { createPlan, recordTurn, openStore, fingerprint, FILE } = await loadSource(
  'engine/plans/create',
  'engine/plans/record',
  'engine/plans/checked',
  'store/store',
  'vfs/changeset',
);

/** Each pending plan shares a file with the next, so it conflicts with its neighbours. The last plan is current. */
async function projectWithPlans(checks) {
  const root = makeProject(join(base, `project-${checks}`), size);
  const project = { root, cwd: root, user: console, asked: {}, store: openStore(root) };
  for (let plan = 0; plan < PLANS; plan++) {
    const [place, summary] = [await createPlan(project), `Task number ${plan}`];
    const isPending = plan >= PLANS - PENDING;
    await recordTurn(place, 'tell', async ({ workspace }) => {
      for (let file = 0; isPending && file < FILES; file++) {
        const bytes = Buffer.from(`export const value = 'plan ${plan}';\n`);
        await workspace.write(pathOf(plan * (FILES - 1) + file), { bytes, mode: FILE });
      }
      const check = isPending &&
        plan - (PLANS - PENDING) < checks && {
          check: { command: 'npm test', passed: true, tries: 1 },
          checked: await fingerprint(workspace),
        };
      const usage = { input: 9000, cached: 0, output: 300, cost: 0.04 };
      return { summary, prompt: { text: summary }, answer: 'Done.', model: 'openai/scripted', usage, ...check };
    });
  }
  return { root, cache: join(project.store.dir, 'plank/overview-1.json') };
}

const rows = {};
// With one check fewer, the current plan has none, so that only `plans` has to list the project's files.
for (const checks of [0, PENDING, PENDING - 1]) {
  const { root, cache } = await projectWithPlans(checks);
  const plank = (...args) => run([process.execPath, BIN, ...args], { cwd: root, env });
  const ms = async (...args) => (await plank(...args)).ms;
  const { plans } = JSON.parse((await plank('plans', '--json')).stdout);
  const conflicting = plans.filter(({ conflictsWith }) => conflictsWith.length > 0).length;
  if (plans.length !== PLANS || conflicting !== PENDING) throw new Error('The overview is not what was set up.');
  const times = await sideBySide({ status: () => ms('status'), plans: () => ms('plans') }, runs);
  fs.rmSync(cache);
  rows[`${checks} with a check`] = {
    'status, ms': Math.round(times.status),
    'plans, ms': Math.round(times.plans),
    ratio: Number((times.plans / times.status).toFixed(2)),
    'plans with no cache, ms': Math.round(await ms('plans')),
    'plans --search, ms': Math.round(await ms('plans', '--search', 'number 57')),
  };
}
console.table(rows);
