import { closeSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import type { User } from '../../config/user.ts';
import { either, hint, ifExists, operation, PlankError } from '../../errors.ts';
import { LOCAL_PROFILE, type Profile, profileFor } from '../profiles.ts';
import type { Message, Model, ModelOptions, Reply } from '../types.ts';
import { type Emit, type Engine, type EngineRequest, type EngineSpec, type Tuning, withOptions } from './engine.ts';
import { connectResident } from './resident/client.ts';
import { importLibrary, measureGpu } from './runtime/library.ts';
import { isModelFile, sourceOf } from './weights/address.ts';
import { bestAvailable, ensureDownloaded } from './weights/ensure.ts';
import { defaultSource, findDownloaded } from './weights/library.ts';
import { fitsInMemory, machineMemory, modelMemory, requireMemory } from './weights/memory.ts';

/** A model that takes all that a local engine can be asked. */
export interface LocalModel extends Model {
  respond(request: EngineRequest, emit: Emit, signal: AbortSignal): Promise<Reply>;
}

const DRAFT = { tokens: 7, margin: 0.8 };

export async function openLocal(options: ModelOptions, user: User): Promise<LocalModel> {
  const { spec, profile } = await specOf(options, user);
  const { speculate = true, draft, power, cacheBytes } = options.local ?? {};
  const tuning: Tuning = {
    sampling: profile.sampling,
    speculate,
    draft: { tokens: draft?.tokens ?? DRAFT.tokens, margin: draft?.margin ?? DRAFT.margin },
    power: power === undefined ? undefined : { percent: power, since: Date.now() },
    cacheBytes,
  };
  const engine = await startEngine(spec, options, user);
  const { window, isGpuFull } = engine.info;
  if (isGpuFull)
    user.notice([
      'The GPU has no room, so the model runs on the CPU.',
      hint`Free some, and run ${operation('engine stop')}.`,
    ]);
  const id = `local/${spec.name}`;
  const maxOutput = options.maxOutput ?? Math.floor(Math.min(window, profile.advisedWindow ?? profile.window) / 4);
  const filled = { ...options, think: options.think ?? profile.think };
  return {
    id,
    window,
    maxOutput,
    actions: options.actions ?? profile.actions,
    steers: true,
    rates: true,
    seesImages: false,
    async respond(request, emit, signal) {
      const messages = request.messages.map((message) => forModel(message, id));
      const reply = await engine.run(withOptions({ ...request, messages }, filled, maxOutput), tuning, emit, signal);
      if (reply.message.reasoning) reply.message.opaque = { model: id, data: null };
      return reply;
    },
    close: () => engine.close(),
  };
}

/** Leaves out the reasoning of another model. */
function forModel(message: Message, id: string): Message {
  if (message.role !== 'assistant' || message.opaque?.model === id) return message;
  return { ...message, reasoning: undefined, opaque: undefined };
}

async function startEngine(spec: EngineSpec, { local }: ModelOptions, user: User): Promise<Engine> {
  if (local?.daemon === false || process.platform === 'win32') {
    return (await import('./runtime/runner.ts')).Runner.start(spec);
  }
  return connectResident(spec, local ?? {}, user);
}

/** Finds the weights that the options name, with a download if the user agrees, and says how to load them. */
async function specOf(options: ModelOptions, user: User): Promise<{ spec: EngineSpec; profile: Profile }> {
  const { threads, backend = 'auto', ssdStreaming = false, draft } = options.local ?? {};
  const draftPath = draft && ggufFile(draft.path);
  const { name, path } = await findWeights(options, user);
  const { size } = statSync(path);
  if (!ssdStreaming && backend !== 'cpu' && !fitsInMemory(size, modelMemory())) await measureGpu();
  if (!ssdStreaming) requireMemory(name, size, backend === 'cpu' ? machineMemory() : modelMemory());
  const profile = profileFor(name) ?? LOCAL_PROFILE;
  const spec = {
    name,
    path,
    window: options.ctx,
    maxWindow: profile.window,
    advisedWindow: profile.advisedWindow,
    threads,
    backend,
    ssdStreaming,
    draftPath,
  };
  return { spec, profile };
}

async function findWeights({ model, local }: ModelOptions, user: User): Promise<{ name: string; path: string }> {
  if (model !== undefined && isModelFile(model)) return { name: basename(model), path: ggufFile(model) };
  let source = model === undefined ? defaultSource() : sourceOf(model);
  if (!findDownloaded(source)) {
    // Nobody should wait for a download that nothing here can run.
    await importLibrary();
    if (model === undefined) source = await bestAvailable(user);
  }
  return { name: source.name, path: realpathSync(await ensureDownloaded(source, user, local ?? {})) };
}

function ggufFile(path: string): string {
  if (!ifExists(() => statSync(path))?.isFile()) {
    throw new PlankError('usage', `There is no model file ${path}.`, {
      next: hint`Run ${operation('models')} for the catalogue.`,
    });
  }
  const magic = Buffer.alloc(4);
  const fd = openSync(path, 'r');
  readSync(fd, magic);
  closeSync(fd);
  if (magic.toString('latin1') === 'GGUF') return realpathSync(path);
  throw new PlankError('usage', `${path} is not a GGUF file.`, {
    next: either('Download it again', hint`run ${operation('models')}`),
  });
}
