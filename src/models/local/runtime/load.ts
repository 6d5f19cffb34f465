import { statSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import type { Llama, LlamaContext, LlamaModel } from 'node-llama-cpp';
import { formatBytes } from '../../../config/bytes.ts';
import { plankHome } from '../../../config/paths.ts';
import { describeError, either, hint, option, PlankError } from '../../../errors.ts';
import type { Backend } from '../../types.ts';
import { type Dialect, dialectOf } from '../chat/dialect.ts';
import type { EngineInfo, EngineSpec } from '../engine.ts';
import { fitsInMemory, largestWindow, machineMemory, modelMemory } from '../weights/memory.ts';
import { importLibrary, type Library, startLlama } from './library.ts';
import { ModelState } from './state.ts';

const FOUR_BIT = { Q4_0: 4.5, Q4_K: 4.5, IQ4_NL: 4.5, MXFP4: 4.25 };
const SAMPLE_MS = 400;

export interface Loaded {
  library: Library;
  model: LlamaModel;
  dialect: Dialect;
  state: ModelState;
  /** The draft model's state. */
  draft?: ModelState;
  info: EngineInfo;
  /** Fits the number of threads to the load on the machine, unless the user chose it. */
  fitThreads(): void;
  /** Forgets the load so far. What ran between two requests, such as a check, may well have ended. */
  watchLoad(): void;
  /** All that a saved state depends on. */
  stateKey: string;
  unload(): Promise<void>;
}

const MIN_WINDOW = 4096;
/** llama.cpp says only that loading failed when a GPU's memory runs out during it. */
const NO_ROOM = /memory|RAM|create context|failed to load/i;
const GPU_CHUNK = 512;
/** Progress, a side question and Ctrl-C each wait for the chunk that is being read, so a CPU reads small ones. */
const CHUNK_PER_THREAD = 32;

export async function load(spec: EngineSpec): Promise<Loaded> {
  const library = await importLibrary();
  return loadAnywhere(spec, library, (backend) => startLlama(library, backend));
}

/** The library leaves to the CPU the layers that a GPU has no room for. This is for when even the rest does not fit. */
export async function loadAnywhere(
  spec: EngineSpec,
  library: Library,
  start: (backend: Backend) => Promise<Llama>,
): Promise<Loaded> {
  const llama = await start(spec.backend);
  try {
    return await loadOn(llama, library, spec);
  } catch (error) {
    if (spec.backend !== 'auto' || !llama.gpu || !NO_ROOM.test(describeError((error as Error).cause))) throw error;
    const loaded = await loadOn(await start('cpu'), library, spec);
    return { ...loaded, info: { ...loaded.info, isGpuFull: true } };
  }
}

async function loadOn(llama: Llama, library: Library, spec: EngineSpec): Promise<Loaded> {
  const limiter = threadLimiter();
  if (spec.ssdStreaming && !llama.gpu) await requireStreamable(library, spec);
  const models: LlamaModel[] = [];
  const unload = async (): Promise<void> => {
    for (const model of models) await model.dispose();
    llama.maxThreads = 0;
  };
  try {
    const threads = spec.threads ?? Math.min(llama.cpuMathCores, availableParallelism());
    const fitThreads = (): void => {
      const limit = spec.threads ?? limiter.limit(threads);
      // The library shares its limit out among contexts, and 0 means none.
      llama.maxThreads = limit < threads ? limit : 0;
    };
    const context = await loadContext(llama, spec, threads, models);
    fitThreads();
    const { model } = context;
    const state = new ModelState(context);
    const window = Math.min(spec.window ?? spec.advisedWindow ?? spec.maxWindow, context.contextSize);
    const backend = llama.gpu || 'cpu';
    const { size, mtimeMs } = statSync(spec.path);
    const settings = [backend, context.contextSize, context.flashAttention, context.kvCacheKeyType];
    const version = [await library.getModuleVersion(), llama.llamaCppRelease.release];
    return {
      library,
      model,
      dialect: dialectOf(library, model),
      state,
      draft: await loadDraft(spec, context, state, (draft) => loadContext(llama, draft, threads, models)),
      info: { window, backend, threads },
      fitThreads,
      watchLoad: limiter.restart,
      stateKey: JSON.stringify([spec.path, size, mtimeMs, version, settings]),
      unload,
    };
  } catch (error) {
    await unload();
    throw error;
  }
}

/** Adds the model to `models`, for the caller to unload, also when its context fails. */
async function loadContext(
  llama: Llama,
  spec: EngineSpec,
  threads: number,
  models: LlamaModel[],
): Promise<LlamaContext> {
  // Flash attention is a third slower on a CPU.
  const flashAttention = llama.gpu ? 'auto' : false;
  try {
    const model = await llama.loadModel({
      modelPath: spec.path,
      // No layer leaves the GPU for the sake of a window beyond `maxWindow`.
      gpuLayers: { fitContext: { contextSize: spec.window ?? spec.maxWindow } },
      defaultContextFlashAttention: flashAttention,
      // Without the whole cache, a model with a sliding window could not cut its state back.
      defaultContextSwaFullCache: true,
      ...(spec.ssdStreaming && { useMmap: true, lazyMode: true, ignoreMemorySafetyChecks: true }),
    });
    models.push(model);
    const batchSize = llama.gpu ? GPU_CHUNK : Math.min(GPU_CHUNK, Math.max(2, threads) * CHUNK_PER_THREAD);
    const bytesFor = async (contextSize: number): Promise<number> => {
      const options = {
        contextSize,
        batchSize,
        modelGpuLayers: model.gpuLayers,
        flashAttention,
        swaFullCache: true,
      } as const;
      const { cpuRam, gpuVram } = await model.fileInsights.estimateContextResourceRequirementsV2(options);
      return cpuRam + gpuVram;
    };
    const memory = llama.gpu ? modelMemory() : machineMemory();
    const max = Math.min(await largestWindow(spec, memory - model.size, bytesFor), model.trainContextSize);
    return await model.createContext({
      contextSize: spec.window ?? { min: Math.min(MIN_WINDOW, max), max },
      batchSize,
      threads,
      ignoreMemorySafetyChecks: spec.ssdStreaming,
    });
  } catch (cause) {
    const reason = describeError(cause).replace(/\.?\s*$/, '.');
    const next = /memory|RAM|create context/i.test(reason)
      ? either(hint`Lower ${option('ctx')}, choose a smaller model`, hint`pass ${option('ssd-streaming')}`)
      : `It may be damaged, or too new for this llama.cpp: see ${join(plankHome(), 'errors.log')}.`;
    throw new PlankError('failed', `${spec.path} could not be loaded: ${reason}`, { next, cause });
  }
}

async function loadDraft(
  spec: EngineSpec,
  main: LlamaContext,
  state: ModelState,
  open: (spec: EngineSpec) => Promise<LlamaContext>,
) {
  if (!spec.draftPath) return undefined;
  const refuse = (reason: string): PlankError =>
    new PlankError('usage', hint`${option('mtp')} cannot be used: ${reason}.`, { next: 'Leave it out.' });
  if (!state.cuts) throw refuse(`${spec.name} is a hybrid model, for which a wrong guess costs too much`);
  const context = await open({ ...spec, path: spec.draftPath, window: main.contextSize });
  const [ours, theirs] = [main, context].map(({ model }) => model.fileInfo.metadata.tokenizer.ggml.tokens.join('\n'));
  if (ours !== theirs) throw refuse(`${spec.draftPath} has another vocabulary than ${spec.name}`);
  const draft = new ModelState(context);
  if (!draft.cuts) throw refuse(`${spec.draftPath} is a hybrid model, which cannot take back a wrong guess`);
  return draft;
}

/**
 * llama.cpp's threads wait for each other by spinning, so one that shares a core with another program stalls them
 * all. `limit` says how many to use, leaving out the cores that others have used of late.
 */
function threadLimiter(): { limit(most: number): number; restart(): void } {
  let last = sample();
  let freeCores = Number.POSITIVE_INFINITY;
  const restart = (): void => {
    last = sample();
  };
  const limit = (most: number): number => {
    if (last.cores > 0 && performance.now() - last.at >= SAMPLE_MS) {
      const now = sample();
      freeCores = now.cores - (now.othersMs - last.othersMs) / (now.at - last.at);
      last = now;
    }
    // A thread is worth its stalls while others take less of its core than the share of the work that it does.
    return Math.max(1, Math.min(most, Math.floor(freeCores + 1 / most)));
  };
  return { limit, restart };
}

/** The time that all cores together have spent on other processes. Waiting for the disk takes no core. */
function sample(): { at: number; cores: number; othersMs: number } {
  const { user, system } = process.cpuUsage();
  const cores = cpus();
  const busyMs = cores.reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  return { at: performance.now(), cores: cores.length, othersMs: busyMs - (user + system) / 1000 };
}

/**
 * On a CPU, llama.cpp copies weights of these types into memory to reorder them, and the library cannot turn that
 * off. They are given with their bits a weight, and with builds of a model that have none of them.
 */
const COPIED: Record<string, { bits: Record<string, number>; instead: string }> = {
  x64: { bits: FOUR_BIT, instead: 'Q6_K or Q8_0' },
  arm64: { bits: { ...FOUR_BIT, Q5_K: 5.5, Q6_K: 6.5625, Q8_0: 8.5 }, instead: 'IQ3_XXS or F16' },
};

/** Refuses a model that `--ssd-streaming` cannot keep within memory, which would otherwise end by being killed. */
async function requireStreamable(library: Library, { name, path }: EngineSpec): Promise<void> {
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
