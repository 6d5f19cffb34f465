import { forModel } from '../../../../src/engine/agent/shell/report.ts';
import { temporaryDir } from '../../../support/project.ts';
import { describeBackends, describeConfined, treeOf } from '../../../support/sandbox.ts';
import { projectWithModel } from '../../../support/server.ts';

const FILES = { '.gitignore': 'dist\n.env\n', '.env': 'SECRET=hidden-value\n', 'src/a': 'a\n' };
const bash = (command, more) => ({ calls: [['bash', { command, ...more }]] });
const results = (model) =>
  model.requests
    .at(-1)
    .messages.filter(({ role }) => role === 'tool')
    .map(({ content }) => content);

describeBackends('the bash tool', (backend) => {
  test('rm -rf of everything is a pending deletion, which reject takes back', async () => {
    const script = [bash('rm -rf "$PWD"/* "$PWD"/.[a-z]*'), 'Gone.'];
    const { project } = await projectWithModel(FILES, script, { env: { PLANK_SANDBOX: backend } });
    const before = treeOf(project.root, { times: true });
    await project.plank('tell', 'Clean up');
    expect((await project.json('status')).changes).toEqual([
      { path: '.gitignore', change: 'deleted' },
      { path: 'src/a', change: 'deleted' },
    ]);
    await project.plank('reject', '--all');
    expect(await project.plank('exec', '--', 'cat src/a .env')).toBe('a\nSECRET=hidden-value\n');
    expect(treeOf(project.root, { times: true })).toEqual(before);
  });
});

describeConfined('the bash tool', () => {
  test('shares the workspace with the file tools, and tells the model what happened', async () => {
    const { project, model } = await projectWithModel(FILES, [
      { calls: [['write', { path: 'b', content: 'b\n' }]] },
      bash('mkdir dist; cat b | tee c dist/out'),
      { calls: [['read', { path: 'c' }]] },
      bash('cat .env; printenv OPENAI_API_KEY'),
      bash('sleep 600', { timeout_sec: 1 }),
      bash('true'),
      'Done.',
    ]);
    await project.plank('tell', 'Go');
    expect(results(model).slice(1)).toEqual([
      expect.stringMatching(/^b\n\[Now pending: c \(added\)\.\]\n.*scratch layer.*dist/),
      expect.stringContaining('b'),
      expect.stringMatching(
        /^Tool error: the command exited with 1\.\n#.*\nSECRET=plank-withheld\n\[plank-withheld stands for.*$/,
      ),
      expect.stringMatching(/^Tool error: the command was stopped after 1 s/),
      '[No output.]',
    ]);
  });

  test('asks first without auto-exec, and never runs without can-exec', async () => {
    const { project, model } = await projectWithModel(FILES, [bash('touch x')]);
    await project.plank('new');
    await project.plank('set-config', 'auto-exec', 'false');
    expect(await project.run(['tell', 'Go'])).toMatchObject({ code: 5, stderr: expect.stringContaining('--yes') });
    model.push(bash('touch y'), 'Done.', bash('touch z'), 'Done.');
    await project.plank('tell', 'Go', '--yes');
    await project.plank('set-config', 'can-exec', 'false');
    await project.plank('tell', 'Go', '--yes');
    expect(results(model).at(-1)).toMatch(/^Tool error: .*can-exec/);
    expect((await project.json('status')).changes).toEqual([{ path: 'y', change: 'added' }]);
  });
});

(process.platform === 'linux' ? test : test.skip)(
  'with nothing to confine it, a command needs --no-sandbox',
  async () => {
    const script = [bash('echo x > f'), bash('echo x > f'), 'Done.'];
    const { project, model } = await projectWithModel(FILES, script, { git: false, env: { PATH: temporaryDir() } });
    const refused = { code: 5, stderr: expect.stringContaining('--no-sandbox') };
    expect(await project.run(['tell', 'Go', '--check', 'true', '--yes'])).toMatchObject(refused);
    expect(model.requests).toEqual([]);
    expect(await project.run(['tell', 'Go', '--yes'])).toMatchObject(refused);
    const { code, stderr } = await project.run(['tell', 'Go', '--no-sandbox']);
    expect([code, stderr, project.exists('f')]).toEqual([0, expect.stringContaining('unconfined'), false]);
  },
);

test('output for the model keeps its start and its end, as a terminal would show them', () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `\x1b[31mlíne ${index}\x1b[0m\r\n`);
  const text = forModel(`10%\r100%\n${lines.join('')}`, ['A note.'], 1000);
  expect(text).toMatch(/^100%\nlíne 0\n[^[]*\d\n\[[\d,]+ bytes left out.*\]\nlíne [^[]*líne 4999\n\[A note\.\]$/);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1000);
  expect(Buffer.byteLength(forModel('😀'.repeat(5000), [], 1000))).toBeLessThanOrEqual(1000);
});
