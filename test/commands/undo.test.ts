// A turn that Plank words itself is a prompt too, so undo stops there, and keeps the applied prompt before it.
import { call } from '../support/plan.ts';
import { projectWithModel } from '../support/server.ts';

const write = (path, content) => call('write', { path, content });

test.each([
  ['debug', ['--no-sandbox', '--yes', '--', 'grep -q both b.txt'], () => {}, []],
  ['resolve', [], (project) => project.write('b.txt', 'mine\n'), ['b.txt']],
])('undo after %s takes back only that turn', async (command, words, prepare, conflicts) => {
  const task = [write('a.txt', 'A\n'), write('b.txt', 'B\n'), 'Done.'];
  const { project } = await projectWithModel({}, [...task, write('b.txt', 'both\n'), 'Mended.']);
  const json = async (name) => JSON.parse(await project.plank(name, '--json'));
  await project.plank('tell', 'Write');
  await project.plank('apply', 'a.txt');
  prepare(project);
  await project.plank(command, ...words);
  expect(await project.plank('diff')).toContain('+both');

  await project.plank('undo');
  expect((await json('log')).turns.map(({ kind }) => kind)).toEqual(['apply', 'tell', 'root']);
  expect(await json('status')).toMatchObject({ changes: [{ path: 'b.txt' }], conflicts });
  expect(await project.plank('diff')).not.toContain('+both');
  expect(project.read('a.txt')).toBe('A\n');
});
