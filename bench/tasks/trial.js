// One agent on one task, in a throw-away project with a throw-away home.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CLOCK, now } from './clock.js';
import { plank } from './plank.js';

/** Gives the task's figures, and a transcript that ends with the diff, and with the real fix if there is one. */
export async function runTrial(task, options) {
  const base = mkdtempSync(join(tmpdir(), 'plank-task-'));
  const [root, home] = [join(base, 'project'), join(base, 'home')];
  try {
    mkdirSync(home);
    writeFileSync(join(home, '.gitconfig'), '[user]\nname = Bench\nemail = bench@example.com\n');
    const check = task.write(root);
    const env = { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8', ...task.env, ...plank.env(home, options) };
    const git = (...args) => execFileSync('git', args, { cwd: root, env, encoding: 'utf8', maxBuffer: 1 << 28 });
    for (const args of [
      ['init', '-q', '-b', 'main'],
      ['add', '-A'],
      ['commit', '-qm', 'Start'],
    ])
      git(...args);

    const [program, ...args] = plank.command({ task, check, options, home });
    const started = now();
    const child = spawn(program, args, { cwd: root, env, stdio: ['ignore', 'pipe', 'pipe'] });
    const stop = () => child.killed || child.kill(plank.stopSignal);
    const limit = setInterval(() => now() - started > options.timeout && stop(), 250).unref();
    const [stdout, stderr, [exit]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    const seconds = Number((now() - started).toFixed(1));
    clearInterval(limit);

    if (exit !== 0) plank.afterFailure({ options, cwd: root, env });
    git('add', '--intent-to-add', '--', '.');
    const transcript = `${stdout}\n${stderr}\n${git('diff')}${task.realFix ? `\nThe real fix:\n${task.realFix()}` : ''}`;
    const whole = stdout.slice(0, stdout.lastIndexOf('\n') + 1);
    return {
      transcript,
      result: {
        ...task.judge(root),
        seconds,
        clock: CLOCK,
        exit,
        timedOut: child.killed,
        ...plank.measure(whole),
      },
    };
  } finally {
    rmSync(base, { recursive: true, force: true, maxRetries: 3 });
  }
}
