import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import type { Llama } from 'node-llama-cpp';
import { formatBytes } from '../../../config/bytes.ts';
import { plankHome } from '../../../config/paths.ts';
import { either, hint, ifExists, operation, option, PlankError } from '../../../errors.ts';
import { CATALOGUE, type CatalogueEntry } from './catalogue.ts';

const GIB = 1024 ** 3;
/** Firmware and the kernel keep some memory, so a 16 GiB machine reports a little less. */
const REPORTED_SHARE = 0.9;
/** The least that a context and the runtime take, beside the weights. */
const OVERHEAD = GIB / 2;

/** The memory that this process may use: the machine's, or its container's. */
export function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}

const gpuRecord = (): string => join(plankHome(), 'gpu-memory');

/** Starting llama.cpp to ask it takes too long for every command, so its last answer is kept. */
export async function recordGpuMemory(llama?: Pick<Llama, 'gpu' | 'getVramState'>): Promise<void> {
  const { total, unifiedSize } = llama?.gpu ? await llama.getVramState() : { total: 0, unifiedSize: 0 };
  // What a GPU shares with the CPU is part of the machine's memory already.
  const own = Math.max(0, total - unifiedSize);
  if (own === gpuMemory()) return;
  mkdirSync(plankHome(), { recursive: true });
  writeFileSync(gpuRecord(), String(own));
}

export function gpuMemory(): number {
  return Number(ifExists(() => readFileSync(gpuRecord(), 'utf8'))) || 0;
}

/** What a model can be spread over. */
export function modelMemory(): number {
  return machineMemory() + gpuMemory();
}

/** The catalogue's models that suit a machine, best first. The smallest stands in where none does. */
export function suitableModels(memory = modelMemory()): CatalogueEntry[] {
  const last = CATALOGUE.at(-1);
  return CATALOGUE.filter((entry) => entry === last || entry.memoryGiB * GIB * REPORTED_SHARE <= memory);
}

export function fitsInMemory(weightBytes: number, memory = machineMemory()): boolean {
  return weightBytes + OVERHEAD <= memory;
}

/**
 * Doubles the window towards the advised one while it takes at most half of `spare`, the memory beside the weights. The
 * rest is for the user's programs and tests. Free memory is not asked, since a saved state needs the same window again.
 */
export async function largestWindow(
  { maxWindow, advisedWindow = maxWindow }: { maxWindow: number; advisedWindow?: number },
  spare: number,
  bytesFor: (window: number) => Promise<number>,
): Promise<number> {
  let window = maxWindow;
  while (window * 2 <= advisedWindow && (await bytesFor(window * 2)) <= spare / 2) window *= 2;
  return window;
}

export function requireMemory(name: string, weightBytes: number, memory = modelMemory()): void {
  if (fitsInMemory(weightBytes, memory)) return;
  throw new PlankError(
    'failed',
    `${name} needs at least ${formatBytes(weightBytes + OVERHEAD)} of memory, and this machine has ${formatBytes(memory)}.`,
    {
      next: either(
        hint`Run ${operation('models')} for one that fits`,
        hint`pass ${option('ssd-streaming')} to page it from disk`,
      ),
    },
  );
}
