import type { ModelOptions } from '../types.ts';
import type { Job } from './engine.ts';

/** A job with what it leaves open filled in from flags and settings, and without images, which no local model sees. */
export function withOptions(job: Job, options: ModelOptions, maxOutput: number): Job {
  return {
    ...job,
    messages: job.messages.map((message) => (message.role === 'tool' ? { ...message, images: undefined } : message)),
    maxOutput: Math.min(job.maxOutput ?? maxOutput, maxOutput),
    temperature: job.temperature ?? options.temperature,
    seed: job.seed ?? options.seed,
    think: job.think ?? options.think,
    thinkingToolCalls: job.thinkingToolCalls ?? options.thinkingToolCalls,
  };
}
