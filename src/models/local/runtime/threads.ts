import { cpus } from 'node:os';

const SAMPLE_MS = 400;

/**
 * llama.cpp's threads wait for each other by spinning, so one that shares a core with another program stalls them
 * all. The function that this gives says how many to use, leaving out the cores that others have used of late.
 */
export function threadLimiter(): (most: number) => number {
  let last = sample();
  let freeCores = Number.POSITIVE_INFINITY;
  return (most) => {
    if (last.cores > 0 && performance.now() - last.at >= SAMPLE_MS) {
      const now = sample();
      freeCores = now.cores - (now.othersMs - last.othersMs) / (now.at - last.at);
      last = now;
    }
    // A thread is worth its stalls while others take less of its core than the share of the work that it does.
    return Math.max(1, Math.min(most, Math.floor(freeCores + 1 / most)));
  };
}

/** The time that all cores together have spent on other processes. Waiting for the disk takes no core. */
function sample(): { at: number; cores: number; othersMs: number } {
  const { user, system } = process.cpuUsage();
  const cores = cpus();
  const busyMs = cores.reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  return { at: performance.now(), cores: cores.length, othersMs: busyMs - (user + system) / 1000 };
}
