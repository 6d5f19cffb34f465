import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectWithModel } from '../support/server.ts';

// KILL_RUNS=100 is the full trial.
const RUNS = Number(process.env.KILL_RUNS ?? 4);
const NAMES = Array.from({ length: 40 }, (_, index) => `f${index}`);
const TIMEOUT_MS = 60_000 + RUNS * 20_000;

async function setUp() {
  let steps = [];
  const { project } = await projectWithModel(
    Object.fromEntries(NAMES.map((name) => [name, '0'])),
    () => steps.shift() ?? 'Done.',
  );
  const { store } = await project.json('status');
  return {
    project,
    /** The next turn rewrites every file, in four steps. */
    willWrite(content) {
      const calls = NAMES.map((path) => ['write', { path, content }]);
      steps = [0, 10, 20, 30].map((at) => ({ calls: calls.slice(at, at + 10) }));
    },
    fsck: () =>
      existsSync(store) &&
      execFileSync('git', ['--git-dir', store, 'fsck', '--strict'], { env: project.env, stdio: 'pipe' }),
    contents: () => [
      ...new Set(
        readdirSync(project.root)
          .filter((name) => name !== '.git')
          .map((name) => project.read(name)),
      ),
    ],
  };
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Kills a command at a random moment of its work, which starts about when `status` would have ended. */
async function kill(project, args, [from, to]) {
  const { child, done } = project.start(args);
  await sleep(from * 0.7 + Math.random() * (to - from * 0.7));
  child.kill('SIGKILL');
  await done;
}

test(
  'a killed tell leaves a sound store, with whole steps pending',
  async () => {
    const { project, willWrite, fsck, contents } = await setUp();
    willWrite('first');
    const span = [await timed(() => project.plank('status')), await timed(() => project.plank('tell', 'Go.'))];
    for (let run = 1; run <= RUNS; run++) {
      willWrite(`run ${run}`);
      await kill(project, ['tell', 'Go.', '--new'], span);
      fsck();
      expect((await project.json('status')).changes.length % 10).toBe(0);
      fsck();
      expect(contents()).toEqual(['0']);
    }
  },
  TIMEOUT_MS,
);

test(
  'after a killed apply the project is wholly before it or wholly after',
  async () => {
    const { project, willWrite, fsck, contents } = await setUp();
    willWrite('first');
    await project.plank('tell', 'Go.');
    const span = [await timed(() => project.plank('status')), await timed(() => project.plank('apply'))];
    let [before, after] = ['first', 'first'];
    for (let run = 1; run <= RUNS; run++) {
      if (before === after) {
        after = `run ${run}`;
        willWrite(after);
        await project.plank('tell', 'Go.', '--new');
      }
      await kill(project, ['apply'], span);
      fsck();
      const { changes } = await project.json('status');
      if (changes.length === 0) before = after;
      expect([contents(), changes.length]).toEqual([[before], before === after ? 0 : NAMES.length]);
      fsck();
    }
  },
  TIMEOUT_MS,
);
