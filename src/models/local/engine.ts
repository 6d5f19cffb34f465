import type { Profile } from '../profiles.ts';
import type { Backend, Json, ModelEvent, ModelOptions, ModelRequest, Reply } from '../types.ts';

/** What is fixed when weights are loaded. A change to any of it needs another engine. */
export interface EngineSpec {
  name: string;
  path: string;
  /** The window that the user asked for. Without it, the engine takes what fits in memory, up to `maxWindow`. */
  window?: number;
  maxWindow: number;
  /** A larger window than `maxWindow`, for a machine with memory to spare. */
  advisedWindow?: number;
  threads?: number;
  backend: Backend;
  ssdStreaming: boolean;
  draftPath?: string;
}

export interface EngineInfo {
  window: number;
  backend: Exclude<Backend, 'auto'>;
  threads: number;
  /** It runs on the CPU only because the GPU had no room. */
  isGpuFull?: boolean;
}

/** What any client may ask of an engine, also one on another machine. */
export interface EngineRequest extends ModelRequest, Pick<ModelOptions, 'seed' | 'think' | 'thinkingToolCalls'> {
  topP?: number;
  /** A JSON Schema that the text of the reply must fit. */
  schema?: Json;
  /** The reply ends with its first tool call. */
  oneCall?: boolean;
}

/** What only the machine's own user decides about a request. */
export interface Tuning {
  /** For a request that names none. */
  sampling: Profile['sampling'];
  speculate: boolean;
  draft: { tokens: number; margin: number };
  /** The share of the time to compute, and when it was asked for: a later `plank power` overrides it. */
  power?: Power;
  cacheBytes?: number;
}

export interface Power {
  percent: number;
  since: number;
}

export type Emit = (event: ModelEvent) => void;

/** A loaded model, in this process or in the resident one. */
export interface Engine {
  readonly info: EngineInfo;
  /** Rejects with the signal's reason as soon as it is aborted. */
  run(request: EngineRequest, tuning: Tuning, emit: Emit, signal: AbortSignal): Promise<Reply>;
  close(): Promise<void>;
}

/** A request with what it leaves open filled in from flags and settings, and without images, which no local model sees. */
export function withOptions(request: EngineRequest, options: ModelOptions, maxOutput: number): EngineRequest {
  return {
    ...request,
    messages: request.messages.map((message) =>
      message.role === 'tool' ? { ...message, images: undefined } : message,
    ),
    maxOutput: Math.min(request.maxOutput ?? maxOutput, maxOutput),
    temperature: request.temperature ?? options.temperature,
    seed: request.seed ?? options.seed,
    think: request.think ?? options.think,
    thinkingToolCalls: request.thinkingToolCalls ?? options.thinkingToolCalls,
  };
}
