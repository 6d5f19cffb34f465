// What a task's time is measured by. Each clock gives seconds since some fixed moment.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

/** A process's own CPU ticks, and those of its children that have ended. */
function ticksOf(pid) {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const [user, system, childUser, childSystem] = stat
      .slice(stat.lastIndexOf(')'))
      .split(' ')
      .slice(12, 16)
      .map(Number);
    return { own: user + system, children: childUser + childSystem };
  } catch {
    return { own: 0, children: 0 }; // It has just ended, and now counts for its parent.
  }
}

/** The CPU time of every process but this one. In the namespace that offline.sh makes, they are the model and the agent. */
function cpuClock() {
  const ticksASecond = Number(execFileSync('getconf', ['CLK_TCK']));
  return () => {
    let ticks = 0;
    for (const pid of readdirSync('/proc').map(Number).filter(Boolean)) {
      const { own, children } = ticksOf(pid);
      ticks += children + (pid === process.pid ? 0 : own);
    }
    return ticks / ticksASecond;
  };
}

export const CLOCK = process.env.BENCH_NAMESPACE ? 'CPU' : 'wall';
export const now = CLOCK === 'CPU' ? cpuClock() : () => performance.now() / 1000;
