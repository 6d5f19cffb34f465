// A cgroup for one sandbox, where the system has delegated a part of the cgroup v2 tree to the user, as systemd does.
import { accessSync, constants, mkdtempSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { ResourceLimits } from '../../config/sandbox.ts';
import { ifPossible, orUndefined } from '../../errors.ts';
import { isRunning, processName } from '../../store/locks.ts';
import { children } from '../files.ts';

const PREFIX = 'plank-sandbox.';

const read = (path: string): string => orUndefined(() => readFileSync(path, 'utf8')) ?? '';

/**
 * The cgroup in which Plank may make another with limits on memory and processes. One that holds processes cannot have
 * such children, so this is the parent of Plank's own. It is not used if leaving Plank's own would lift a limit.
 */
export function delegatedCgroup(tree = '/sys/fs/cgroup', membership = read('/proc/self/cgroup')): string | undefined {
  const path = /^0::(\/.+)$/m.exec(membership)?.[1];
  // Root may write to any cgroup, so its right to one is no sign of delegation.
  if (path === undefined || !/\/user@\d+\.service\//.test(path)) return undefined;
  const [own, parent] = [join(tree, path), dirname(join(tree, path))];
  const controllers = read(join(parent, 'cgroup.subtree_control')).split(/\s/);
  const isLimited = ['memory.max', 'memory.high', 'cpu.max'].some((name) => /^\d/.test(read(join(own, name))));
  if (isLimited || !controllers.includes('memory') || !controllers.includes('pids')) return undefined;
  return orUndefined(() => {
    accessSync(join(parent, 'cgroup.procs'), constants.W_OK);
    return parent;
  });
}

export interface Cgroup {
  /** The limit that the kernel has enforced, if any. */
  exceeded(): 'memory' | 'processes' | undefined;
  remove(): void;
}

/** Moves a process, and so all that it goes on to start, into a new cgroup. Gives nothing if the system refuses. */
export async function enterCgroup(parent: string, pid: number, limits: ResourceLimits): Promise<Cgroup | undefined> {
  for (const { name } of children(parent).filter((entry) => entry.name.startsWith(PREFIX)))
    if (!isRunning(name.split('.')[1] ?? '')) ifPossible(() => rmdirSync(join(parent, name)));
  const dir = orUndefined(() => mkdtempSync(join(parent, `${PREFIX}${processName()}.`)));
  if (dir === undefined) return undefined;
  const remove = (): void => ifPossible(() => rmdirSync(dir));
  try {
    writeFileSync(join(dir, 'memory.max'), String(limits.maxMemoryMB * 1e6));
    writeFileSync(join(dir, 'pids.max'), String(limits.maxProcesses));
    ifPossible(() => writeFileSync(join(dir, 'memory.swap.max'), '0'));
    await writeFile(join(dir, 'cgroup.procs'), String(pid));
  } catch {
    remove();
    return undefined;
  }
  return {
    exceeded() {
      if (/^oom_kill [1-9]/m.test(read(join(dir, 'memory.events')))) return 'memory';
      return /^max [1-9]/m.test(read(join(dir, 'pids.events'))) ? 'processes' : undefined;
    },
    remove,
  };
}
