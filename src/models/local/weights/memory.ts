import { totalmem } from 'node:os';
import { formatBytes } from '../../../config/bytes.ts';
import { PlankError } from '../../../errors.ts';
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

/** The catalogue's models that suit a machine, best first. The smallest stands in where none does. */
export function suitableModels(memory = machineMemory()): CatalogueEntry[] {
  const last = CATALOGUE.at(-1);
  return CATALOGUE.filter((entry) => entry === last || entry.memoryGiB * GIB * REPORTED_SHARE <= memory);
}

export function fitsInMemory(weightBytes: number, memory = machineMemory()): boolean {
  return weightBytes + OVERHEAD <= memory;
}

export function requireMemory(name: string, weightBytes: number, memory = machineMemory()): void {
  if (fitsInMemory(weightBytes, memory)) return;
  throw new PlankError(
    'failed',
    `${name} needs at least ${formatBytes(weightBytes + OVERHEAD)} of memory, and this machine has ${formatBytes(memory)}.`,
    { next: 'Run plank models for one that fits, or pass --ssd-streaming to page it from disk.' },
  );
}
