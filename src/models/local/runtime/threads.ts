import { cpus } from 'node:os';
import type { Llama } from 'node-llama-cpp';

const SAMPLE_MS = 400;

/**
 * llama.cpp's threads wait for each other by spinning, so one that shares a core with another program stalls them
 * all. The function that this gives is called between computations, and leaves out the cores that others are using.
 */
export function threadFitter(llama: Llama, most: number): () => void {
  let last = sample();
  return () => {
    if (performance.now() - last.at < SAMPLE_MS) return;
    const now = sample();
    const free = (now.availableMs - last.availableMs) / (now.at - last.at);
    // The library shares its limit out among contexts, and 0 means none.
    const threads = now.availableMs > 0 ? threadsFor(free, most) : most;
    llama.maxThreads = threads < most ? threads : 0;
    last = now;
  };
}

/** A thread is worth its stalls while others take less of its core than the share of the work that it does. */
export function threadsFor(freeCores: number, most: number): number {
  return Math.max(1, Math.min(most, Math.floor(freeCores + 1 / most)));
}

/** The time that all cores together have spent idle or on this process. */
function sample(): { at: number; availableMs: number } {
  const { user, system } = process.cpuUsage();
  const cores = cpus();
  const idleMs = cores.reduce((sum, { times }) => sum + times.idle, 0);
  return { at: performance.now(), availableMs: cores.length > 0 ? idleMs + (user + system) / 1000 : 0 };
}
