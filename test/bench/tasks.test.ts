import { spawnSync } from 'node:child_process';
import { applySolution, judge, loadTasks, writeProject } from '../../bench/tasks/cases.js';
import { temporaryDir } from '../support/project.ts';

const tasks = loadTasks();
const hasPython = spawnSync('python3', ['--version']).status === 0;
if (!hasPython) process.stderr.write('Skipped the Python tasks: no python3 on the PATH.\n');

test('a third of the tasks are held out', () => {
  expect(tasks.filter(({ heldOut }) => heldOut).length * 3).toBe(tasks.length);
});

test.each(tasks.filter(({ name }) => hasPython || name.startsWith('js')))('$name fails until it is solved', (task) => {
  const root = temporaryDir();
  writeProject(task, root);
  expect(judge(task, root)).toBe(false);
  applySolution(task, root);
  expect(judge(task, root)).toBe(true);
});
