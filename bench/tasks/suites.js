// The four sets of tasks. What takes time to prepare is kept under the results, in prepared/.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { smallTasks } from './cases.js';
import { humanEvalTasks } from './humaneval.js';

/** `undefined` if the options name no suite, or lack its data. */
export async function suiteOf({ suite, check, data, results }) {
  if (suite === 'small') return { tasks: smallTasks(check), timeout: 600 };
  const folder = resolve(results, 'prepared');
  mkdirSync(folder, { recursive: true });
  if (suite === 'libraries') return { tasks: (await import('./libraries.js')).libraryTasks(folder), timeout: 150 };
  if (suite === 'real' && data) return { tasks: (await import('./bugs.js')).bugTasks(data, folder), timeout: 300 };
  if (suite !== 'humaneval' || !data) return undefined;
  const list = join(folder, 'humaneval.json');
  const known = existsSync(list) ? JSON.parse(readFileSync(list, 'utf8')) : {};
  const tasks = humanEvalTasks(data, (task) => {
    known[task.name] ??= isSound(task, folder);
    return known[task.name];
  });
  writeFileSync(list, JSON.stringify(known));
  return { tasks, timeout: 75 };
}

/** Whether a task fails as it is given, and passes with the data set's own solution. */
function isSound(task, folder) {
  const root = mkdtempSync(join(folder, 'task-'));
  try {
    // Otherwise Node would take Plank's own package.json for the task's.
    writeFileSync(join(root, 'package.json'), '{}');
    task.write(root);
    if (task.judge(root).solved) return false;
    task.solve(root);
    return task.judge(root).solved;
  } finally {
    rmSync(root, { recursive: true });
  }
}
