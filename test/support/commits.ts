import { execFileSync } from 'node:child_process';
import { applyPending } from '../../src/engine/plans/apply/apply.ts';
import { readStatus } from '../../src/engine/plans/status.ts';
import { numbered } from './changes.ts';
import { call, startPlan } from './plan.ts';

/** Runs a line of shell in a directory, with a project's environment. */
export const shIn = (cwd, env, line) =>
  execFileSync('bash', ['-ec', line], { cwd, env, encoding: 'utf8', stdio: 'pipe' });

/** `topic` is checked out, with two commits. `main` has two others, the second of which conflicts with topic's first. */
export const DIVERGED = `
  git checkout -qb topic
  sed -i 's/line 3$/topic/' a.txt; git commit -qam 'Topic one'
  echo t > t.txt; git add t.txt; git commit -qm 'Topic two'
  git checkout -q main
  echo m > m.txt; git add m.txt; git commit -qm 'Main one'
  sed -i 's/line 3$/main/' a.txt; git commit -qam 'Main two'
  git checkout -q topic`;

export const RESOLVE = "sed -i '/^<<<<<<< /,/^>>>>>>> /c both' a.txt; git add a.txt";

/** A git project whose model runs commands, with turns and applies in this process. `setUp` is a line of the user's. */
export async function startGitPlan(setUp = 'true', { backend, files = {} } = {}) {
  const start = { 'a.txt': numbered(12), 'b.txt': numbered(12), ...files };
  const plan = await startPlan(start, [], { server: { git: true } });
  const { project, model } = plan;
  if (backend) project.env.PLANK_SANDBOX = backend;
  process.env = { ...project.env, CLAUDE_CONFIG_DIR: '/dev/null' };
  const sh = (line) => shIn(project.root, project.env, line);
  sh(setUp);
  await plan.configure('auto-exec', 'true');
  return {
    ...plan,
    sh,
    /** Runs a turn of these commands, and gives what the last one printed. */
    async work(commands, more) {
      const calls = [commands].flat().map((command) => call('bash', { command }));
      model.push(...calls, 'Done.', ...(more?.isSentBack ? ['Done all the same.'] : []));
      const finished = await plan.tell('Work', more);
      return { ...finished, output: model.requests.at(-1).messages.findLast(({ role }) => role === 'tool')?.content };
    },
    status: async () => (await readStatus(plan.opened)).status,
    apply: (options) => applyPending(plan.place(), options),
    /** Lands the commits, and agrees to any rewrite. */
    async land() {
      plan.answers.splice(0, Infinity, true);
      return applyPending(plan.place(), { commit: true });
    },
    subjects: (...args) =>
      project
        .git('log', '--format=%s', ...args)
        .trim()
        .split('\n'),
  };
}
