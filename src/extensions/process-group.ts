import type { ChildProcess } from 'node:child_process';

/** Signals a child that was spawned `detached`, and all that it started. */
export function killGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(-pid, signal);
  } catch {
    // They have all ended already.
  }
}
