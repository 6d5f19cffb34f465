// Watches what one sandbox's processes use together: memory, processes and threads, and disk space.

import { execFile } from 'node:child_process';
import { readFileSync, statfsSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { formatBytes } from '../../config/bytes.ts';
import { plankHome } from '../../config/paths.ts';
import type { ResourceLimits } from '../../config/sandbox.ts';
import { grouped } from '../../config/text.ts';
import { orUndefined } from '../../errors.ts';
import { EMPTIED } from '../confine/bubblewrap.ts';
import { CLOCK_TICK_MS, children, helperEnvironment } from '../files.ts';
import type { Cgroup } from './cgroup.ts';

const LOOK_EVERY_MS = 250;
/** With many processes a look takes long, so the next waits this many times as long as it took. */
const REST_FACTOR = 20;
/** The free space that is left for Plank's store and the user's other programs. */
const SPARE_BYTES = 1e9;

export interface Bounds {
  limits: ResourceLimits;
  /** The directories that hold what commands write, all on one file system. */
  written: readonly string[];
  /** Is told why the sandbox was ended. */
  exceeded(note: string): void;
}

export interface Usage {
  memoryBytes: number;
  processes: number;
}

export interface Watched {
  /** `memoryLimit` says above how many bytes the figure must be exact. */
  usage(memoryLimit: number): Usage | Promise<Usage>;
  cgroup?: Cgroup;
  stop(): void;
}

/** Stops a sandbox that passes a limit. */
export class ResourceWatch {
  readonly #bounds: Bounds;
  readonly #watched: Watched;
  readonly #startedMs = Date.now() - CLOCK_TICK_MS;
  /** How much the sandbox may write, and the free space below which that must be measured. */
  readonly #room: number;
  #measureBelow: number;
  #timer: NodeJS.Timeout | undefined;
  #isOver = false;

  constructor(bounds: Bounds, watched: Watched) {
    this.#bounds = bounds;
    this.#watched = watched;
    const free = this.#freeBytes();
    this.#room = Math.min(bounds.limits.maxDiskMB * 1e6, Math.max(free - SPARE_BYTES, free / 2));
    this.#measureBelow = free - this.#room;
    this.#lookIn(LOOK_EVERY_MS);
  }

  /** Whether the sandbox is ending. A command that the kernel has stopped may end before the next look, so this looks too. */
  hasStopped(): boolean {
    const exceeded = this.#watched.cgroup?.exceeded();
    if (exceeded) this.#stop(exceeded);
    return this.#isOver;
  }

  close(): void {
    this.#isOver = true;
    clearTimeout(this.#timer);
    this.#watched.cgroup?.remove();
  }

  #lookIn(ms: number): void {
    const look = async (): Promise<void> => {
      const startedAt = performance.now();
      // The sandbox may end in the middle of a look.
      const exceeded = await this.#findExceeded().catch(() => undefined);
      if (exceeded) this.#stop(exceeded);
      else this.#lookIn(Math.min(2000, Math.max(LOOK_EVERY_MS, (performance.now() - startedAt) * REST_FACTOR)));
    };
    if (!this.#isOver) this.#timer = setTimeout(look, ms).unref();
  }

  async #findExceeded(): Promise<'memory' | 'processes' | 'disk' | undefined> {
    const { limits, written } = this.#bounds;
    const { cgroup, usage } = this.#watched;
    const free = this.#freeBytes();
    if (free < this.#measureBelow) {
      // Other programs use the same disk, so its free space only says when to measure.
      let used = 0;
      for (const directory of written) used += await bytesWrittenSince(directory, this.#startedMs);
      if (used > this.#room) return 'disk';
      this.#measureBelow = free - Math.max(this.#room - used, this.#room / 10);
    }
    if (cgroup) return cgroup.exceeded();
    const { memoryBytes, processes } = await usage(limits.maxMemoryMB * 1e6);
    if (processes > limits.maxProcesses) return 'processes';
    return memoryBytes > limits.maxMemoryMB * 1e6 ? 'memory' : undefined;
  }

  #stop(resource: 'memory' | 'processes' | 'disk'): void {
    if (this.#isOver) return;
    this.#isOver = true;
    const { maxMemoryMB, maxProcesses, maxDiskMB } = this.#bounds.limits;
    const raise = (key: string): string => `The user can raise "${key}" in ${join(plankHome(), 'sandbox.json')}.`;
    const isFull = this.#room < maxDiskMB * 1e6;
    const [what, advice] = {
      memory: [`used more than ${formatBytes(maxMemoryMB * 1e6)} of memory`, raise('maxMemoryMB')],
      processes: [`ran more than ${grouped(maxProcesses)} processes and threads`, raise('maxProcesses')],
      disk: [`wrote more than ${formatBytes(this.#room)}`, isFull ? 'The disk is nearly full.' : raise('maxDiskMB')],
    }[resource];
    this.#bounds.exceeded(`Commands ${what}, so they were all stopped, background processes included. ${advice}`);
    this.#watched.stop();
  }

  #freeBytes(): number {
    const { bavail = 0, bsize = 0 } = orUndefined(() => statfsSync(this.#bounds.written[0] ?? '/')) ?? {};
    return bavail * bsize;
  }
}

/** The usage of the sandbox whose root is at `root`, from its own `/proc`. Files in its memory count too. */
export function usageUnder(root: string, memoryLimit: number): Usage {
  const read = (path: string): string => orUndefined(() => readFileSync(`${root}/proc/${path}`, 'latin1')) ?? '';
  const field = (text: string, name: string): number => Number.parseInt(text.split(`\n${name}:`, 2)[1] ?? '', 10) || 0;
  const pids = children(`${root}/proc`).flatMap(({ name }) => (/^\d+$/.test(name) ? name : []));
  const statuses = pids.map((pid) => read(`${pid}/status`));
  const inFiles = sum(['/dev', ...EMPTIED], (path) => {
    const { blocks = 0, bfree = 0, bsize = 0 } = orUndefined(() => statfsSync(`${root}${path}`)) ?? {};
    return (blocks - bfree) * bsize;
  });
  const total = (texts: string[], anonymous: string, shared: string, swapped: string): number =>
    1024 * sum(texts, (text) => field(text, anonymous) + field(text, swapped)) +
    Math.max(inFiles, 1024 * sum(texts, (text) => field(text, shared)));
  const atMost = total(statuses, 'RssAnon', 'RssShmem', 'VmSwap');
  // That counts a page once for each forked process that shares it. The exact figure is slow to get.
  const shares = (): string[] =>
    pids.map((pid, index) => {
      const exact = read(`${pid}/smaps_rollup`);
      return exact.includes('Pss_Anon') ? exact : (statuses[index] ?? '').replaceAll('\nRss', '\nPss_');
    });
  return {
    memoryBytes: atMost > memoryLimit ? total(shares(), 'Pss_Anon', 'Pss_Shmem', 'SwapPss') : atMost,
    processes: sum(statuses, (status) => field(status, 'Threads')),
  };
}

/** The usage of a process and its descendants, for a system with no `/proc`. */
export async function usageOfFamily(pid: number): Promise<Usage> {
  const options = { env: helperEnvironment(), maxBuffer: Number.POSITIVE_INFINITY };
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'rss='], options);
  const offspring = new Map<number, [pid: number, kibibytes: number][]>();
  for (const row of stdout.trim().split('\n')) {
    const [child = 0, parent = 0, kibibytes = 0] = row.trim().split(/\s+/).map(Number);
    if (!offspring.get(parent)?.push([child, kibibytes])) offspring.set(parent, [[child, kibibytes]]);
  }
  const family: [pid: number, kibibytes: number][] = [[pid, 0]];
  for (const [member] of family) family.push(...(offspring.get(member) ?? []));
  return { memoryBytes: 1024 * sum(family, ([, kibibytes]) => kibibytes), processes: family.length };
}

async function bytesWrittenSince(path: string, sinceMs: number): Promise<number> {
  const stat = await lstat(path).catch(() => undefined);
  if (!stat) return 0;
  const names = stat.isDirectory() ? await readdir(path).catch(() => []) : [];
  const below = await Promise.all(names.map((name) => bytesWrittenSince(`${path}/${name}`, sinceMs)));
  const own = stat.ctimeMs < sinceMs ? 0 : (stat.blocks * 512) / (stat.isDirectory() ? 1 : stat.nlink);
  return own + sum(below, (bytes) => bytes);
}

function sum<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((total, item) => total + amount(item), 0);
}
