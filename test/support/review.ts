import { until } from './project.ts';
import { projectWithModel } from './server.ts';

/** A project, and a `tell` in which the model writes `{path: content}` (or removes, for `null`) and then answers. */
export async function projectToReview(files, options) {
  const { project, model } = await projectWithModel(files, [], options);
  const script = (writes, answer = 'Done.') => {
    const calls = Object.entries(writes).map(([path, content]) =>
      content === null ? ['remove', { path }] : ['write', { path, content }],
    );
    model.push({ calls }, answer);
  };
  const tell = (prompt, writes, answer) => {
    script(writes, answer);
    return project.plank('tell', prompt);
  };
  return { project, model, script, tell };
}

const serving = [];
afterAll(() => {
  for (const { child } of serving) child.kill('SIGKILL');
});

/** Starts `plank diff --ui`, and gives its link beside the running command. */
export async function servePage(project, ...args) {
  const run = project.start(['diff', '--ui', ...args]);
  serving.push(run);
  await until(() => run.output.stdout.includes('\n') || run.child.exitCode !== null);
  if (run.child.exitCode !== null) throw new Error(run.output.stderr);
  return { ...run, url: run.output.stdout.split('\n')[0] };
}
