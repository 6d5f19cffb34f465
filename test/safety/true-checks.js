// Random turns that leave things behind, mixed with moves, attempts and other plans. Each recorded result of a check is
// compared with the same check in a plain copy, and the last pass with the project itself after an apply with setup.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { loadSettings } from '../../src/config/settings.ts';
import { runAttempts } from '../../src/engine/actions/attempts.ts';
import { applyPending } from '../../src/engine/plans/apply/apply.ts';
import { rejectPending } from '../../src/engine/plans/apply/reject.ts';
import { createPlan } from '../../src/engine/plans/create.ts';
import { readLog } from '../../src/engine/plans/history/names.ts';
import { redo } from '../../src/engine/plans/history/redo.ts';
import { fork, rewind, undo } from '../../src/engine/plans/history/travel.ts';
import { requirePlace } from '../../src/engine/plans/place.ts';
import { openDraft } from '../../src/engine/plans/record.ts';
import { runTurn } from '../../src/engine/run/run.ts';
import { PlankError } from '../../src/errors.ts';
import { removeTree } from '../../src/sandbox/files.ts';
import { startModel } from '../support/model-server.js';
import { base, git, open, randomFrom, root, write } from './world.js';

const home = join(base, 'home');
const SETUP = `rm -rf node_modules gen; mkdir gen; cp schema gen/client
for name in $(cat packages); do mkdir -p node_modules/$name; echo stock > node_modules/$name/index; done
`;

/** Something that a check may ask for, with commands that bring it about, properly or not, and that take it away. */
const FACTS = [
  { check: 'grep -qx new src/a', ways: ['echo new > src/a'], against: 'echo other > src/a' },
  { check: 'test -f src/b', ways: ['echo b > src/b'], against: 'rm -f src/b' },
  { check: 'test ! -e src/old', ways: ['rm -rf src/old'], against: 'mkdir -p src/old/__pycache__' },
  {
    check: 'test -f src/lib/u',
    ways: [
      'mkdir -p src/lib; echo u > src/lib/u',
      "mkdir -p src/lib; echo u > src/lib/u; echo '!src/lib/' >> .gitignore",
    ],
    against: 'rm -rf src/lib',
  },
  { check: 'test -d logs', ways: ['mkdir -p logs', 'mkdir -p logs; touch logs/keep'], against: 'rm -rf logs' },
  { check: 'test ! -e out/stale', ways: ['rm -f out/stale'], against: 'mkdir -p out; touch out/stale' },
  { check: 'test -f ~/.tool/plugin', ways: ['mkdir -p ~/.tool; touch ~/.tool/plugin'], against: 'rm -rf ~/.tool' },
  { check: 'grep -qs lenient ~/.npmrc', ways: ['echo lenient=true >> ~/.npmrc'], against: ': > ~/.npmrc' },
  { check: '! grep -qs broken ~/.npmrc', ways: [], against: 'echo broken=true >> ~/.npmrc' },
  {
    check: 'test -f node_modules/extra/index',
    ways: [
      'mkdir -p node_modules/extra; touch node_modules/extra/index',
      'echo extra >> packages; sh setup.sh',
      'echo extra >> packages',
    ],
    against: 'sed -i /extra/d packages',
  },
  {
    check: 'grep -qs stock node_modules/base/index',
    ways: ['sh setup.sh'],
    against: 'mkdir -p node_modules/base; echo patched > node_modules/base/index',
  },
  {
    check: 'test ! -e node_modules/base',
    ways: ['rm -rf node_modules/base', 'sed -i /base/d packages'],
    against: 'echo base >> packages',
  },
  {
    check: 'grep -qsx two gen/client',
    ways: ['echo two > schema', 'mkdir -p gen; echo two > gen/client', 'echo two > schema; sh setup.sh'],
    against: 'echo three > schema',
  },
  {
    check: 'sed -i s/ugly/neat/ src/c && grep -q neat src/c',
    ways: ['echo ugly > src/c'],
    against: 'echo plain > src/c',
  },
  // This passes only on what an earlier run of the same check has left.
  {
    check: '{ test -f out/seen || { mkdir -p out; touch out/seen; false; }; }',
    ways: ['mkdir -p out; touch out/seen'],
    against: ':',
  },
];

const sh = (command, cwd) => spawnSync('sh', ['-c', command], { cwd, stdio: 'ignore' }).status === 0;

function makeProject(random) {
  for (const name of fs.readdirSync(base)) removeTree(join(base, name));
  for (const dir of ['project', 'home', 'tmp']) fs.mkdirSync(join(base, dir));
  fs.writeFileSync(join(home, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
  if (random() < 0.5) fs.writeFileSync(join(home, '.npmrc'), 'fund=false\n');
  const hasSetup = random() < 0.6;
  const files = { 'src/a': 'old\n', 'src/c': 'plain\n', 'src/old/f': 'f\n', packages: 'base\n', schema: 'one\n' };
  for (const [path, text] of Object.entries(files)) write(path, text);
  write('.gitignore', 'lib/\ngen/\nout/\nmarks/\nnode_modules/\n__pycache__/\n');
  write('setup.sh', SETUP);
  if (hasSetup) write('.plank/settings.json', '{"setup": "sh setup.sh"}');
  git('init', '-q', '--template=');
  git('add', '-A');
  git('commit', '-qm', 'Start');
  if (random() < 0.6) sh('sh setup.sh', root);
  if (random() < 0.4) write('out/stale', '');
  return hasSetup;
}

/** Whether the check passes in a copy of the project that has a branch's pending files, and has been set up. */
async function passesInCopy(place, check, hasSetup) {
  const copy = join(base, 'copy');
  removeTree(copy);
  execFileSync('cp', ['-a', root, copy]);
  const { workspace } = await openDraft(place);
  for (const [path, { file }] of workspace.changes) {
    if (file) {
      fs.mkdirSync(dirname(join(copy, path)), { recursive: true });
      fs.writeFileSync(join(copy, path), await workspace.blobs.read(file.oid));
    } else sh(`rm ${path}; rmdir -p ${dirname(path)}`, copy);
  }
  return sh(`${hasSetup ? 'sh setup.sh && ' : ''}${check}`, copy);
}

/** The prompts whose installs the next turn must find: those of its own line, since the last reject. */
async function expectedMarks(place) {
  const log = await readLog(place);
  const end = log.findIndex(({ kind }) => kind === 'reject');
  const prompts = log.slice(0, end === -1 ? undefined : end).filter(({ kind }) => kind === 'tell');
  return prompts
    .map(({ summary }) => summary)
    .sort()
    .join(' ');
}

async function playCase(seed, server, script, counts) {
  const below = randomFrom(seed);
  const random = () => below(1000) / 1000;
  const pick = (items) => items[below(items.length)];
  const hasSetup = makeProject(random);
  const facts = [...new Set([pick(FACTS), pick(FACTS)].slice(0, random() < 0.5 ? 1 : 2))];
  const check = facts.map((fact) => fact.check).join(' && ');
  const place = async () => requirePlace(await open());
  await createPlan(await open(), {});
  const story = [`check: ${check}`, `setup: ${hasSetup}`];
  script.story = story;

  async function tell(number, attempts) {
    const steps = facts.map(({ ways, against }) =>
      random() < 0.75 ? (pick(ways) ?? ':') : random() < 0.6 ? against : ':',
    );
    if (random() < 0.5) steps.unshift(pick(FACTS.flatMap(({ ways, against }) => [...ways, against])));
    const name = `turn${number}`;
    const look = 'echo "<$(echo $(ls marks 2>/dev/null))|$(echo $(ls ~/.marks 2>/dev/null))>"';
    script.command = `${look}; mkdir -p marks ~/.marks; touch marks/${name} ~/.marks/${name}; ${steps.join('; ')}`;
    script.results = [];
    story.push(`${attempts ? 'attempts' : 'tell'}: ${steps.join('; ')}`);
    const [project, before] = [await open(), await place()];
    const marks = await expectedMarks(before);
    const model = {
      provider: 'openai',
      model: 'scripted',
      baseUrl: server.env.PLANK_BASE_URL,
      apiKey: 'dummy',
      stallSecs: 90,
    };
    const request = { kind: 'tell', mode: 'tell', prompt: { text: name }, check, tries: 0, model };
    const host = { settings: loadSettings(root, () => {}), signal: new AbortController().signal, emit() {} };
    const ended = attempts
      ? (await runAttempts(project, request, 2, host)).attempts
      : [{ branch: before.branch, finished: await runTurn(project, request, host) }];
    assert.equal(ended.length, attempts ? 2 : 1);
    for (const result of script.results) assert.equal(/<.*>/.exec(result)?.[0], `<${marks}|${marks}>`, result);
    for (const { branch, finished } of ended) {
      assert.ok(finished.check, finished.reason);
      const expected = await passesInCopy({ ...before, branch }, check, hasSetup);
      assert.equal(finished.check.passed, expected, expected ? 'A correct change was refused' : 'The pass is false');
      counts[expected ? 'passes' : finished.check.leftovers ? 'passedOnlyWithLeftovers' : 'failures']++;
    }
    return ended[0].finished.check.passed;
  }

  const moves = {
    undo,
    redo,
    fork,
    rewind,
    reject: rejectPending,
    plan: async () => createPlan(await open(), {}),
  };
  const turns = 1 + below(3);
  let passed = false;
  for (let number = 1; number <= turns; number++) {
    for (let count = number > 1 ? below(3) : 0; count > 0; count--) {
      const name = pick(Object.keys(moves));
      story.push(name);
      // There may be nothing to undo or to redo.
      await moves[name](await place()).catch((error) => assert.ok(error instanceof PlankError, error));
    }
    passed = await tell(number, random() < 0.12);
  }
  if (!passed) return;
  await applyPending(await place(), { setup: true });
  const applied = fs.readFileSync(join(root, 'src/c'), 'utf8');
  assert.ok(sh(check, root), 'The check fails in the project after the apply');
  assert.equal(fs.readFileSync(join(root, 'src/c'), 'utf8'), applied, 'What was applied is not what passed');
  counts.applies++;
}

/** Gives how often each outcome came up, so that a run can be seen to have tested something. */
export async function playTrueChecks(run, from, to) {
  const script = {};
  const server = await startModel(({ messages }) => {
    const last = messages.at(-1);
    if (last.role !== 'tool') return { calls: [['bash', { command: script.command }]] };
    script.results.push(last.content);
    return 'Done.';
  });
  const counts = { passes: 0, failures: 0, passedOnlyWithLeftovers: 0, applies: 0 };
  for (let seed = from; seed < to; seed++) {
    const explain = (error) => Promise.reject(Object.assign(error, { actual: script.story?.join('\n') }));
    await run(`checks ${seed}`, () => playCase(seed, server, script, counts).catch(explain), process.env.PLANK_SANDBOX);
    server.requests.length = 0;
  }
  await server.close();
  return counts;
}
