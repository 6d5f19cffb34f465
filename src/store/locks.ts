import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { atPath, errorCode, ifExists, ifPossible, orUndefined, PlankError } from '../errors.ts';
import { removeFile } from '../vfs/disk.ts';

let ownName: string | undefined;

/** Names a process, by default this one, in a way that a later one with the same pid does not match. */
export function processName(pid?: number): string {
  if (pid === undefined) {
    ownName ??= processName(process.pid);
    return ownName;
  }
  return `${pid}-${startTime(pid) ?? 0}`;
}

/** A name that no process has. */
export const NO_PROCESS = '0-0';

export function isRunning(name: string): boolean {
  if (name === NO_PROCESS) return false;
  const pid = Number.parseInt(name, 10);
  if (existsSync('/proc/self/stat')) return name === processName(pid);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** What Linux says of a process, from its state on. */
export function processFields(pid: number | 'self'): string[] | undefined {
  return orUndefined(() => readFileSync(`/proc/${pid}/stat`, 'latin1'))
    ?.split(') ')
    .at(-1)
    ?.split(' ');
}

function startTime(pid: number): string | undefined {
  const fields = processFields(pid);
  return fields?.[0] === 'Z' ? undefined : fields?.[19];
}

/** This process's claims that it has given up, but could not remove. */
const stuck = new Set<string>();

export type Attempt = { release: () => void } | { holder: string };

/**
 * Takes a lock, or says what its holder is doing. A lock is a directory of claims, each named for its process, so that
 * a dead owner's claim can be dropped at once with no race. A claim is empty until it has won.
 */
export async function tryLock(stateDir: string, name: string, doing: string): Promise<Attempt> {
  const dir = join(stateDir, 'locks', createHash('sha1').update(name).digest('hex').slice(0, 16));
  const mine = `${processName()}.${randomUUID()}`;
  const release = (): void => {
    stuck.add(mine);
    ifPossible(() => {
      removeFile(join(dir, mine));
      stuck.delete(mine);
    });
  };
  // Truncating the claim to write it again would make ext4 send it to the disk.
  const claim = (text: string): void => atPath(dir, () => appendFileSync(join(dir, mine), text));
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  try {
    for (;;) {
      claim('');
      const rivals = readdirSync(dir).filter((other) => other !== mine && isLive(dir, other));
      if (rivals.length === 0) {
        claim(`${doing} (process ${process.pid})`);
        return { release };
      }
      removeFile(join(dir, mine));
      const holder = rivals.map((other) => ifExists(() => readFileSync(join(dir, other), 'utf8'))).find(Boolean);
      if (holder) return { holder };
      await sleep(Math.random() * 20);
    }
  } catch (error) {
    release();
    throw error;
  }
}

function isLive(dir: string, claim: string): boolean {
  if (!stuck.has(claim) && isRunning(claim.slice(0, claim.indexOf('.')))) return true;
  removeFile(join(dir, claim));
  return false;
}

const PATIENCE_MS = 120_000;

/** Runs `work` under a lock that is only ever held briefly, waiting for it if need be. */
export async function withLock<T>(stateDir: string, name: string, work: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(5 + Math.random() * 20)) {
    const attempt = await tryLock(stateDir, name, name);
    if ('holder' in attempt) {
      if (Date.now() < deadline) continue;
      throw new PlankError('failed', `Gave up waiting for another command: ${attempt.holder}.`);
    }
    try {
      return await work();
    } finally {
      attempt.release();
    }
  }
}
