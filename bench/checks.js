// What installs cost a move through history, and what a clean start costs a check.
//
//   node bench/checks.js [--runs 9]
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startModel } from '../test/support/model-server.js';
import { BIN, cleanEnv, makeProject, run, sideBySide, temporaryDir } from './support.js';

const { values } = parseArgs({ options: { runs: { type: 'string', default: '9' } } });
const runs = Number(values.runs);
const base = temporaryDir();
/** Each prompt is a command for the model to run, or else the text of a new file for it to write. */
const model = await startModel(({ messages }) => {
  const { role, content } = messages.at(-1);
  if (role === 'tool') return 'Done.';
  const [, kind, text] = /^(run|write) (.*)/m.exec(content);
  return { calls: [kind === 'run' ? ['bash', { command: text }] : ['write', { path: `${text}.js`, content: '1' }]] };
});

function plankIn(name, size) {
  const cwd = makeProject(join(base, name), size);
  const env = { ...cleanEnv(`${cwd}-home`), ...model.env };
  return async (...args) => (await run([process.execPath, BIN, ...args], { cwd, env })).ms;
}
const show = (what, ms, usual) =>
  console.log(`${what}: ${ms.toFixed(0)} ms against ${usual.toFixed(0)} ms, ${(ms / usual).toFixed(2)}`);

const INSTALL =
  'for p in $(seq 300); do mkdir -p node_modules/$p; (cd node_modules/$p; touch $(seq 100)); done; touch a';
const moves = {};
for (const [name, first] of Object.entries({ installed: INSTALL, none: 'touch a' })) {
  const plank = plankIn(name, 100);
  await plank('tell', `run ${first}`);
  await plank('tell', 'run touch b');
  await plank('tell', 'run touch c');
  const thenBack = (...args) =>
    plank(...args).finally(() => plank(...(args[0] === 'undo' ? ['redo'] : ['checkout', 'main'])));
  moves[`undo ${name}`] = () => thenBack('undo');
  moves[`fork ${name}`] = () => thenBack('fork', '3');
  // A move leaves its work to the next command, so that is timed too.
  moves[`fork and a command ${name}`] = async () =>
    (await plank('fork', '3')) + (await thenBack('exec', '--', 'mkdir -p node_modules; touch node_modules/new'));
}
const moved = await sideBySide(moves, runs);
for (const move of ['undo', 'fork', 'fork and a command'])
  show(`${move}, with 30,000 installed files and with none`, moved[`${move} installed`], moved[`${move} none`]);

let count = 0;
for (const size of [100, 10_000]) {
  const plank = plankIn(`project-${size}`, size);
  for (const [what, prompt] of Object.entries({ 'writes a file': 'write ', 'runs a command': 'run touch ' })) {
    const turn = (...flags) => plank('tell', `${prompt}f${count++}`, ...flags);
    const { checked, plain } = await sideBySide({ plain: turn, checked: () => turn('--check', 'true') }, runs);
    show(`A turn that ${what}, at ${size} files, with a check and with none`, checked, plain);
  }
}
await model.close();
