import * as fs from 'node:fs';
import { join } from 'node:path';
import { createProject } from '../support/project.ts';
import { projectWithModel } from '../support/server.ts';

const WRITE = { calls: [['write', { path: 'a.txt', content: 'a\n' }]] };

test('config sets a key beside the comments, and shows where each value came from', async () => {
  const project = createProject({ '.plank/settings.json': '{\n  // Ours.\n  "engine": { "threads": 3 },\n}\n' });
  await project.plank('config', 'engine.ctx', '65536');
  await project.plank('config', '--user', 'ui.crtOff', 'false');
  expect(project.read('.plank/settings.json')).toBe('{\n  // Ours.\n  "engine": { "threads": 3, "ctx": 65536 },\n}\n');

  const elsewhere = { cwd: project.home, env: { PLANK_MODEL: 'm' } };
  const { settings, plan } = JSON.parse(
    (await project.run(['config', '--json', '--chdir', project.root], elsewhere)).stdout,
  );
  expect(
    Object.fromEntries([...settings, ...plan].map(({ key, value, source }) => [key, `${value} ${source}`])),
  ).toMatchObject({
    'engine.ctx': '65536 project',
    'ui.crtOff': 'false user',
    'engine.model': 'm environment',
    'mcp.timeoutSecs': '30 default',
    'auto-mode': 'semi default',
  });
  expect(await project.plank('config', 'engine.threads')).toBe('3\n');
});

test('config sets a plan key for the current plan, and with --user for new plans', async () => {
  const project = createProject();
  expect(await project.plank('config', 'check', 'npm test')).toContain('check is npm test for the plan');
  expect(await project.json('config', '--user', 'budget', '5')).toMatchObject({ plan: null, config: { budget: 5 } });
  const { config } = await project.json('config', '--unset', 'check');
  expect([config.check, config.budget]).toEqual([undefined, undefined]);
  await project.plank('new');
  expect(await project.plank('config', 'budget')).toBe('5\n');
});

test.each([
  ['config budget lots', 'budget must be'],
  ['config engine.ctx many', 'must be a whole number'],
  ['config --user engine.ctx', '--user needs a key with a value'],
  ['config threads 3', 'Did you mean engine.threads?'],
  ['set-config engine.ctx 9000', 'Use plank config engine.ctx'],
  ['set-auto most', 'none, basic, plus, semi, full'],
  ['set-config check npm test', 'Quote a value'],
])('plank %s is a usage error that writes nothing', async (line, message) => {
  const project = createProject({}, { git: false });
  expect(await project.run(line.split(' '))).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
  expect([...fs.readdirSync(project.root), ...fs.readdirSync(project.home)]).toEqual([]);
});

test('a level sets its keys, one key makes it custom, and full applies by itself', async () => {
  const { project } = await projectWithModel({}, [WRITE, 'Done.']);
  await project.plank('set-default-auto', 'basic');
  const { config } = await project.json('set-config', 'can-exec', 'true');
  expect(config).toMatchObject({ 'auto-mode': 'custom', 'can-exec': true, 'auto-exec': false, 'auto-build': true });
  await project.plank('set-auto', 'full');
  await project.plank('tell', 'Add a.txt');
  expect(project.read('a.txt')).toBe('a\n');

  await project.plank('set-config', 'default', 'auto-commit', 'true');
  expect((await project.json('set-auto', 'default', 'plus')).config).toMatchObject({
    'auto-mode': 'plus',
    'auto-commit': false,
  });
  expect(await project.plank('config', 'auto-mode')).toBe('full\n');
});

test('init makes a starter AGENTS.md pending, and replaces none unasked', async () => {
  const manifest = JSON.stringify({
    name: 'shop',
    description: 'Sells things.',
    scripts: { test: 'jest', start: 'node .' },
  });
  const project = createProject({
    'package.json': manifest,
    'yarn.lock': '',
    'src/cart/a.js': '',
    'out/a.js': '',
    '.gitignore': 'out\n',
  });
  await project.plank('init');
  expect(project.exists('AGENTS.md')).toBe(false);
  await project.plank('apply');
  expect(project.read('AGENTS.md')).toContain(
    '# shop\n\nSells things.\n\n## Commands\n\n- `yarn run test`\n\n## Layout\n\n- `src/`: cart/\n\n',
  );
  expect(await project.run(['init'])).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
});

test('repro holds the prompt that the model then gets, and no key, and changes nothing', async () => {
  const key = 'sk-not-a-real-key';
  const files = { 'AGENTS.md': 'Use tabs.', '.plank/settings.json': '{"engine.ctx": 65536}' };
  const { project, model } = await projectWithModel(files, [WRITE, `Done, with ${key}.`, 'Yes.'], {
    env: { OPENAI_API_KEY: key },
  });
  await project.plank('remember', 'Prefer', 'pnpm');
  const { stderr } = await project.run(['tell', 'Add a.txt']);
  expect(stderr).toContain(`plank: settings in effect (${project.path('.plank/settings.json')}): ctx=65536\n`);
  const log = await project.json('log');

  const { path } = await project.json('repro');
  const report = fs.readFileSync(path, 'utf8');
  expect(path).toMatch(join(project.home, '.plank/repro/repro-'));
  expect([await project.json('log'), model.requests.length]).toEqual([log, 2]);
  expect(report).not.toContain(key);
  expect(report).toMatch(/engine\.ctx +65536/);

  await project.plank('chat', 'Is it there?');
  const { messages, tools } = model.requests[2];
  expect(messages[1].content).toMatch(/Use tabs\..*- Prefer pnpm/s);
  for (const { content } of messages.slice(0, -1)) {
    for (const piece of (content ?? '').split('\n\n')) expect(report).toContain(piece);
  }
  for (const tool of tools) expect(report).toContain(JSON.stringify(tool.function));
});
