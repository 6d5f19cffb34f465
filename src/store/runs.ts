import { randomBytes } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { atPath, ifExists } from '../errors.ts';
import { removeFile } from '../vfs/disk.ts';
import { NO_PROCESS, processName } from './locks.ts';
import { parseLines, type Store } from './store.ts';

const KEPT = 30;

/** The journal of one run of a turn. While it is open, its name holds the process that writes it. */
export interface RunFile {
  id: string;
  path: string;
  process?: string;
}

/** Ids sort by time. */
export function newRunId(): string {
  return Date.now().toString(36) + randomBytes(2).toString('hex');
}

/** Oldest first. */
export function listRuns({ stateDir }: Store): RunFile[] {
  const dir = join(stateDir, 'runs');
  const names = ifExists(() => readdirSync(dir)) ?? [];
  return names.sort().flatMap((name) => {
    const [, id, process] = name.match(/^(\w+)(?:\.([\d-]+))?\.jsonl$/) ?? [];
    return id ? [{ id, process, path: `${dir}/${name}` }] : [];
  });
}

export function readRun<Line>({ path }: RunFile): Line[] {
  return parseLines<Line>(ifExists(() => readFileSync(path, 'utf8')));
}

export interface RunWriter<Line> {
  append(line: Line): void;
  close(): void;
  /** Ends writing, and leaves the journal to be recovered as if its process had died. */
  abandon(): void;
}

/** Starts a journal, or takes over the one of a process that died. Closing it drops the oldest closed ones. */
export function writeRun<Line>(store: Store, run: RunFile | string): RunWriter<Line> {
  const dir = join(store.stateDir, 'runs');
  const { id, path } = typeof run === 'string' ? { id: run, path: join(dir, `${run}.${processName()}.jsonl`) } : run;
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  let file: number | undefined = openSync(path, 'a', 0o600);
  let mayBeTorn = typeof run !== 'string';
  const end = (name: string): boolean => {
    const open = file;
    file = undefined;
    if (open === undefined) return false;
    atPath(path, () => closeSync(open));
    renameSync(path, join(dir, name));
    return true;
  };
  return {
    append(line) {
      const [open, text] = [file, `${mayBeTorn ? '\n' : ''}${JSON.stringify(line)}\n`];
      mayBeTorn = true;
      if (open !== undefined) atPath(path, () => writeFileSync(open, text));
      mayBeTorn = false;
    },
    close() {
      if (!end(`${id}.jsonl`)) return;
      const closed = listRuns(store).filter((other) => other.process === undefined);
      for (const old of closed.slice(0, -KEPT)) removeFile(old.path);
    },
    abandon: () => void end(`${id}.${NO_PROCESS}.jsonl`),
  };
}
