import { existsSync } from 'node:fs';
import type { Llama } from 'node-llama-cpp';
import { logError } from '../../../config/logs.ts';
import { describeError, either, errorCode, hint, operation, option, PlankError } from '../../../errors.ts';
import type { Backend } from '../../types.ts';
import { recordGpuMemory } from '../weights/memory.ts';

export type Library = typeof import('node-llama-cpp');

const REINSTALL = either(
  "Install Plank again with npm's --include=optional",
  hint`use a hosted model with ${option('provider')}`,
);
/** A GPU with memory of its own shows as one of these on Linux and WSL. A Mac's shares the machine's. */
const GPU_DEVICES = ['/dev/nvidiactl', '/dev/dri', '/dev/dxg'];
const started = new Map<Backend, Llama>();

/** node-llama-cpp is optional, and takes half a second to import: this is the one place that does it. */
export async function importLibrary(): Promise<Library> {
  try {
    return await import('node-llama-cpp');
  } catch (cause) {
    const reason = errorCode(cause) === 'ERR_MODULE_NOT_FOUND' ? 'is not installed' : `fails: ${describeError(cause)}`;
    throw new PlankError('failed', `Local models need the optional package node-llama-cpp, which ${reason}.`, {
      next: REINSTALL,
      cause,
    });
  }
}

/** llama.cpp, started once in a process: the library first tries the binary in another, which takes half a second. */
export async function startLlama(library: Library, backend: Backend): Promise<Llama> {
  const llama = started.get(backend) ?? (await startPrebuilt(library, backend));
  if (backend === 'auto' && !started.has(backend)) await recordGpuMemory(llama);
  started.set(backend, llama);
  return llama;
}

/** Brings the record of the GPU's memory up to date, before a model is chosen by it. A failure shows when one is loaded. */
export async function measureGpu(): Promise<void> {
  if (!GPU_DEVICES.some(existsSync)) return recordGpuMemory();
  await importLibrary()
    .then((library) => startLlama(library, 'auto'))
    .catch(() => {});
}

/** It never compiles or downloads a binary. */
async function startPrebuilt(library: Library, backend: Backend): Promise<Llama> {
  try {
    const llama = await library.getLlama({
      gpu: backend === 'cpu' ? false : backend,
      build: 'never',
      skipDownload: true,
      progressLogs: false,
      maxThreads: 0,
      logLevel: library.LlamaLogLevel.error,
      logger: (_level, message) => logError('llama.cpp', message),
    });
    // The library falls back to the CPU without a word.
    if (backend === 'auto' || backend === (llama.gpu || 'cpu')) return llama;
    await llama.dispose();
    throw new Error(`It did not start on ${backend}.`);
  } catch (cause) {
    logError('Starting llama.cpp', cause);
    if (backend === 'auto' || backend === 'cpu') {
      throw new PlankError('failed', 'node-llama-cpp has no build of llama.cpp that runs on this machine.', {
        next: REINSTALL,
      });
    }
    throw new PlankError('failed', `The ${backend} backend is not available on this machine.`, {
      next: either(hint`Run ${operation('doctor')} to see which are`, hint`pass ${option('backend')} auto`),
    });
  }
}
