import type { User } from '../../config/user.ts';
import type { Message, Model, ModelOptions, Reply } from '../types.ts';
import type { Emit, Engine, EngineSpec, Job, Tuning } from './engine.ts';
import { specOf } from './spec.ts';

/** A model that takes all that a local engine can be asked. */
export interface LocalModel extends Model {
  respond(job: Job, emit: Emit, signal: AbortSignal): Promise<Reply>;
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
  const { window } = engine.info;
  const id = `local/${spec.name}`;
  const maxOutput = options.maxOutput ?? Math.min(profile.maxOutput, Math.floor(window / 4));
  return {
    id,
    window,
    maxOutput,
    actions: options.actions ?? profile.actions,
    steers: true,
    seesImages: false,
    async respond(job, emit, signal) {
      const messages = job.messages.map((message) => forModel(message, id));
      const reply = await engine.run({ ...withOptions(job, options, maxOutput), messages }, tuning, emit, signal);
      if (reply.message.reasoning) reply.message.opaque = { model: id, data: null };
      return reply;
    },
    close: () => engine.close(),
  };
}

/** A job with what it leaves open filled in from flags and settings. */
export function withOptions(job: Job, options: ModelOptions, maxOutput: number): Job {
  return {
    ...job,
    maxOutput: Math.min(job.maxOutput ?? maxOutput, maxOutput),
    temperature: job.temperature ?? options.temperature,
    seed: job.seed ?? options.seed,
    think: job.think ?? options.think,
    thinkingToolCalls: job.thinkingToolCalls ?? options.thinkingToolCalls,
  };
}

/** Leaves out what this model cannot use: images, and the reasoning of another. */
function forModel(message: Message, id: string): Message {
  if (message.role === 'tool') return { ...message, images: undefined };
  if (message.role === 'user' || message.opaque?.model === id) return message;
  return { ...message, reasoning: undefined, opaque: undefined };
}

async function startEngine(spec: EngineSpec, _options: ModelOptions, _user: User): Promise<Engine> {
  return (await import('./runtime/runner.ts')).Runner.start(spec);
}
