import { loadContext } from '../../../src/engine/features/context/load.ts';
import { removeContext } from '../../../src/engine/features/context/manage.ts';
import { fork } from '../../../src/engine/plans/history/travel.ts';
import { PROVIDERS } from '../../../src/models/hosted/providers.ts';
import { startPlan } from '../../support/plan.ts';
import { SERVICES } from '../../support/provider-rules.js';

const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489', 'hex');
const LONG = (word) => `${word} is a line of a long file\n`.repeat(380);
const FILES = { 'a.txt': 'one\n', 'notes.txt': 'Be kind.\n', 'shot.png': PNG };
for (const name of 'uvwxyz') FILES[`${name}.txt`] = LONG(name);

const step = (...calls) => ({ reasoning: 'Let me see.', calls });
const read = (path) => ['read', { path }];
const answer = (text) => ({ reasoning: 'That is all.', text });
const ANOTHER_SERVERS_ID = `chatcmpl-tool-${'0f'.repeat(32)}`;
const SUMMARY = () => answer('A summary.');

Object.assign(process.env, { ANTHROPIC_VERTEX_PROJECT_ID: 'dummy', PLANK_TRUST: '1' });
delete process.env.CLOUD_ML_REGION;

const TABLE = { ...PROVIDERS };
afterEach(() => Object.assign(PROVIDERS, TABLE));

/** A plan on a provider's scripted service, whose address counts as that provider's own. `without` drops one quirk. */
async function planOn(name, { without, window } = {}) {
  const service = SERVICES[name];
  const { provider, models } = service;
  const row = TABLE[provider];
  const others = ({ [without]: _, ...rest }) => rest;
  PROVIDERS[provider] = {
    ...row,
    hosts: /^127\.0\.0\.1:/,
    quirks: {
      ...others(row.quirks),
      ...(provider === 'anthropic' && without === 'thinkOff' && { thinkOff: 'disabled' }),
    },
    models: row.models.map(([pattern, quirks]) => [pattern, others(quirks)]),
    ...(without === 'windows' && { windows: 'models' }),
  };
  const replies = [];
  const script = (body) =>
    JSON.stringify((body.messages ?? body.input).at(-1)).includes('Write a summary') ? SUMMARY() : replies.shift();
  const plan = await startPlan(FILES, script, { server: { service, window } });
  plan.project.write('.plank/settings.json', '{"engine.webSearch": true}');
  const model = (more) => ({
    provider,
    model: models[0],
    baseUrl: plan.model.url,
    apiKey: 'dummy',
    stallSecs: 90,
    ...more,
  });
  /** A turn, which must end well and meet no refusal. */
  async function run(purpose, script, options) {
    replies.push(...script);
    const finished = await plan.run({ mode: 'tell', ...purpose, model: model(options) });
    if (plan.model.refusals.length > 0) throw new Error(plan.model.refusals[0]);
    expect(finished).toMatchObject({ status: 'done', exitCode: 0 });
    return finished;
  }
  return { ...plan, run, tell: (text, script, options) => run({ kind: 'tell', prompt: { text } }, script, options) };
}

async function scenario(name, options) {
  const plan = await planOn(name, options);
  const last = () => JSON.stringify(plan.model.requests.at(-1));
  const edit = (from, to) => step(['edit', { path: 'a.txt', old: from, new: to }]);

  await loadContext(plan.opened, { words: ['notes.txt', 'shot.png'] });
  const first = await plan.tell('Change a.txt.', [
    step(read('a.txt'), ['search', { query: 'one' }, ANOTHER_SERVERS_ID]),
    { calls: [read('shot.png')] },
    edit('one', 'two'),
    answer('Changed.'),
  ]);
  expect(last().split(PNG.toString('base64'))).toHaveLength(3);
  await plan.tell('Quickly now.', [edit('two', 'three'), answer('Done.')], {
    think: 'off',
    temperature: 0.2,
    seed: 1,
    maxOutput: 2000,
  });

  await removeContext(plan.place(), ['notes.txt']);
  await plan.tell('Go on.', [step(read('a.txt')), answer('Read.')], { think: 'max', temperature: 0.2 });
  const patch = '*** Begin Patch\n*** Add File: b.txt\n+patched\n*** End Patch';
  const patching = last().includes('"apply_patch"')
    ? ['apply_patch', { input: patch }]
    : ['bash', { command: `apply_patch <<'EOF'\n${patch}\nEOF` }];
  await plan.tell('Add b.txt.', [step(patching), answer('Added.')]);
  expect(await plan.shows('b.txt')).toBe('patched\n');
  if (last().includes('"web_search"')) {
    const found = { text: 'Version 2 is out.', sources: [{ title: 'News', url: 'https://example.com/news' }] };
    await plan.tell('What is new?', [step(['web_search', { query: 'news' }]), found, answer('Version 2.')]);
    expect(last()).toContain('Version 2 is out.');
  }
  plan.project.write('.plank/skills/release/SKILL.md', 'Prepare a release.');
  await plan.tell('And with a skill?', [step(read('a.txt')), answer('Yes.')]);
  await plan.tell('Are you sure?', [answer('Quite.')], { model: SERVICES[name].models[1] });

  await plan.tell('Read them all.', [...[...'uvwxyz'].map((name) => step(read(`${name}.txt`))), answer('All read.')]);
  await plan.run({ kind: 'compact', mode: 'chat' }, []);
  await plan.tell('Once more.', [edit('three', 'four'), answer('Four.')]);
  expect(last()).toContain('A summary.');

  await fork(plan.place());
  await plan.tell('Another way.', [edit('three', 'five'), answer('Five.')]);
  await plan.tell('Now you.', [edit('five', 'six'), answer('Six.')], { model: SERVICES[name].models[1], think: 'off' });
  expect(await plan.shows('a.txt')).toBe('six\n');
  return first;
}

describe.each(Object.entries(SERVICES))('%s', (name, { rules, tooLong }) => {
  test('takes tools, patches, searches, images, changes of context, compaction, a fork and a change of model, and has a price', async () => {
    const { usage } = await scenario(name);
    if (name === 'ollama') expect(usage.cost).toBe(0);
    else expect(usage.cost).toBeGreaterThan(0);
  });

  for (const { fix, error } of rules.filter(({ fix }) => fix)) {
    test(`refuses that scenario without the quirk ${fix}`, async () => {
      await expect(scenario(name, { without: fix })).rejects.toThrow(error.message ?? error);
    });
  }

  if (!tooLong) return;
  test('a request that is too long teaches Plank the window, and the turn goes on', async () => {
    const plan = await planOn(name, { window: 12_000 });
    const reads = [...'uvwxyz'].map((name) => step(read(`${name}.txt`)));
    expect((await plan.tell('Read them all.', [...reads, answer('All read.')])).answer).toBe('All read.');
    expect(plan.notices).toContainEqual(expect.stringContaining('Compacted'));
    const { overflows } = plan.model;
    await plan.tell('Again.', [...reads, answer('All read.')]);
    expect([overflows, plan.model.overflows]).toEqual([1, /\d/.test(JSON.stringify(tooLong(12_000))) ? 1 : 2]);
  });
});
