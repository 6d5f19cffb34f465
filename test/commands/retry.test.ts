import { renameSync } from 'node:fs';
import { until } from '../support/project.ts';
import { projectWithModel } from '../support/server.ts';

const write = (content) => ({ calls: [['write', { path: 'new.txt', content }]] });
const watching = [];
afterAll(() => {
  for (const child of watching) child.kill('SIGKILL');
});
const branchesOf = async (project) =>
  (await project.json('branches')).branches.map(({ name, current }) => (current ? `*${name}` : name));

test('retry rereads the file on a sibling branch with the read files preloaded, and --watch does so on each save', async () => {
  const { project, model } = await projectWithModel({ 'lib.js': 'the library\n', 'task.md': 'First wording' });
  model.push({ calls: [['read', { path: 'lib.js' }]] }, write('one\n'), 'Done.');
  await project.plank('tell', '-f', 'task.md');

  const refused = await project.run(['retry', '--provider', 'anthropic']);
  expect(refused.code).not.toBe(0);
  expect(await branchesOf(project)).toEqual(['*main']);

  project.write('task.md', '\ufeffSecond wording\r\n');
  model.push(write('two\n'), 'Done.');
  const { child, output, done } = project.start(['retry', '--watch', '--model', 'other']);
  watching.push(child);
  const waits = (count) =>
    until(() => output.stderr.split('Watching task.md').length > count || child.exitCode !== null);
  await waits(1);
  const sent = JSON.stringify(model.requests[3].messages);
  expect(model.requests[3].model).toBe('other');
  expect(sent).toMatch(/the library.*Second wording"/);
  expect(sent).not.toContain('First wording');

  model.push(write('three\n'), 'Done.');
  project.write('draft', 'Third wording');
  renameSync(project.path('draft'), project.path('task.md'));
  await waits(2);
  child.kill('SIGINT');
  expect((await done).code).toBe(0);
  expect(JSON.stringify(model.requests[5].messages)).toMatch(/the library.*Third wording"/);
  expect(await branchesOf(project)).toEqual(['main', 'retry', '*retry-2']);
  expect(await project.plank('diff', 'main..retry-2')).toContain('-one\n+three\n');
});

test('tell --attempts runs side by side, and applies only the smallest that passes', async () => {
  const contents = ['good\nbut\nlong\n', 'bad\n', 'good\ntoo\n'];
  let asked = 0;
  const script = async ({ messages, seed }) => {
    if (messages.at(-1).role === 'tool' || messages.length > 3) return `Done ${seed}.`;
    asked++;
    await until(() => asked >= 3);
    return write(contents[seed]);
  };
  const { project } = await projectWithModel({}, script);
  const flags = ['--attempts', '3', '--seed', '0', '--no-sandbox'];
  await project.plank('set-config', 'auto-debug-tries', '1');

  const failing = await project.run(['tell', 'Write it', ...flags, '--check', 'false', '--apply', '--json']);
  const events = failing.stdout.trim().split('\n').map(JSON.parse);
  expect(events.slice(-2)).toMatchObject([
    { type: 'attempts', best: null },
    { type: 'turn.finished', exitCode: 4 },
  ]);
  expect([failing.code, project.exists('new.txt')]).toEqual([4, false]);

  const output = await project.plank('tell', 'Write it', ...flags, '--check', 'grep -q good new.txt', '--apply');
  expect(output).toMatch(/^Done 2\.\n/);
  expect(output).toMatch(
    / {2}attempt-4 +check passed +1 file \+3 -0 +[\d,]+ +[\d.]+ s\n {2}attempt-5 +check failed.*\n\* attempt-6/,
  );
  expect(project.read('new.txt')).toBe('good\ntoo\n');
  expect(await branchesOf(project)).toContain('*attempt-6');
});
