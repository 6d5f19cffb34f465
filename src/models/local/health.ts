import { formatBytes } from '../../config/bytes.ts';
import { describeError, type Finding, hint, operation, PlankError } from '../../errors.ts';
import { importLibrary, startLlama } from './runtime/library.ts';
import { allDownloaded, defaultSource } from './weights/library.ts';
import { gpuMemory, machineMemory } from './weights/memory.ts';

/** What `doctor` says about local models. It starts llama.cpp, but loads no weights and downloads nothing. */
export async function checkLocalEngine(): Promise<Finding[]> {
  return [await checkLibrary(), checkModels()];
}

async function checkLibrary(): Promise<Finding> {
  const name = 'local engine';
  try {
    const library = await importLibrary();
    const llama = await startLlama(library, 'auto');
    const devices = llama.gpu
      ? `${llama.gpu} (${(await llama.getGpuDeviceNames()).join(', ')}, ${formatBytes(gpuMemory())} of its own)`
      : 'cpu';
    const detail = `node-llama-cpp ${await library.getModuleVersion()} on ${devices}, ${formatBytes(machineMemory())} of memory`;
    return { name, ok: true, detail };
  } catch (error) {
    if (error instanceof PlankError) return { name, ok: false, detail: error.hints.message, next: error.hints.next };
    return { name, ok: false, detail: describeError(error) };
  }
}

/** Having no model is no fault: the first prompt offers one. */
function checkModels(): Finding {
  const names = allDownloaded().map(({ name }) => name);
  if (names.length > 0) return { name: 'local models', ok: true, detail: names.join(', ') };
  const next = hint`Run ${operation('models pull')} ${defaultSource().name}.`;
  return { name: 'local models', ok: true, detail: 'none downloaded', next };
}
