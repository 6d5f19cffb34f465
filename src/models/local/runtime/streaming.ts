import { formatBytes } from '../../../config/bytes.ts';
import { PlankError } from '../../../errors.ts';
import type { EngineSpec } from '../engine.ts';
import { fitsInMemory } from '../weights/memory.ts';
import type { Library } from './library.ts';

const FOUR_BIT = { Q4_0: 4.5, Q4_K: 4.5, IQ4_NL: 4.5, MXFP4: 4.25 };

/**
 * On a CPU, llama.cpp copies weights of these types into memory to reorder them, and the library cannot turn that
 * off. They are given with their bits a weight, and with builds of a model that have none of them.
 */
const COPIED: Record<string, { bits: Record<string, number>; instead: string }> = {
  x64: { bits: FOUR_BIT, instead: 'Q6_K or Q8_0' },
  arm64: { bits: { ...FOUR_BIT, Q5_K: 5.5, Q6_K: 6.5625, Q8_0: 8.5 }, instead: 'IQ3_XXS or F16' },
};

/** Refuses a model that `--ssd-streaming` cannot keep within memory, which would otherwise end by being killed. */
export async function requireStreamable(library: Library, { name, path }: EngineSpec): Promise<void> {
  const copied = COPIED[process.arch];
  // Loading says what is wrong with a file that cannot be read.
  const file = await library.readGgufFileInfo(path, { logWarnings: false }).catch(() => undefined);
  if (!copied || !file?.fullTensorInfo) return;
  const bytes = file.fullTensorInfo.reduce((sum, { ggmlType, dimensions }) => {
    const weights = dimensions.map(Number).reduce((product, size) => product * size, 1);
    return sum + (weights * (copied.bits[library.GgmlType[ggmlType]] ?? 0)) / 8;
  }, 0);
  if (fitsInMemory(bytes)) return;
  throw new PlankError(
    'failed',
    `${name} cannot be paged from disk: on this CPU, llama.cpp copies ${formatBytes(bytes)} of it into memory.`,
    { next: `Use its ${copied.instead} build, whose weights stay on disk.` },
  );
}
