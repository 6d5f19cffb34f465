// A session is a terminal, an editor's thread, or whatever PLANK_SESSION names. Each has a HEAD of its own.
import { fstatSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { environment } from '../config/environment.ts';
import { ifExists, ifPossible } from '../errors.ts';
import { isRunning, processFields, processName } from './locks.ts';

/** Relative to the store, and outside it, so that a session can begin before there is a store. */
const DIRECTORY = '../sessions';
const DAY_MS = 24 * 60 * 60 * 1000;

let terminal: string | undefined;

/** The session of this process. It is empty where there is none, and the project's current plan then applies. */
export function currentSession(): string {
  const named = environment().PLANK_SESSION;
  if (named !== undefined) return named;
  terminal ??= terminalName();
  return terminal;
}

/** A session that lasts as long as this process. */
export function ownSession(name: string): string {
  return `${processName()}.${name}`;
}

/**
 * On Linux a terminal goes by its session leader, which is usually its shell, so redirections do not hide it. Elsewhere
 * it goes by its device, which is made anew for each window.
 */
function terminalName(): string {
  const fields = processFields('self');
  if (fields) {
    const [, , , leader, device] = fields;
    return device === '0' ? '' : processName(Number(leader));
  }
  const stream = [process.stderr, process.stdout, process.stdin].find(({ isTTY }) => isTTY);
  if (stream === undefined) return '';
  const { rdev, ino } = fstatSync(stream.fd);
  return `tty-${rdev}-${ino}`;
}

/** The path of a session's HEAD in the store. */
export function sessionFile(session: string): string {
  return `${DIRECTORY}/${encodeURIComponent(session).slice(0, 200)}.head`;
}

export function sessionFiles(storeDir: string): string[] {
  return (ifExists(() => readdirSync(join(storeDir, DIRECTORY))) ?? []).map((name) => `${DIRECTORY}/${name}`);
}

/** Gives a new session its HEAD, and forgets old sessions whose process has ended. */
export function beginSession(storeDir: string, session: string, head: string): void {
  ifPossible(() => {
    mkdirSync(join(storeDir, DIRECTORY), { recursive: true, mode: 0o700 });
    writeFileSync(join(storeDir, sessionFile(session)), head, { flag: 'wx', mode: 0o600 });
    for (const file of sessionFiles(storeDir)) {
      const owner = /\/(\d+-\d+)\./.exec(file)?.[1];
      const path = join(storeDir, file);
      if (owner && Date.now() - statSync(path).mtimeMs > DAY_MS && !isRunning(owner)) rmSync(path);
    }
  });
}
