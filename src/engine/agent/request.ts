import type { AgentDefinition } from '../../extensions/agents.ts';
import type { ServerConfig } from '../../extensions/mcp/servers.ts';
import type { HostAddress } from '../../extensions/mcp/session-host.ts';
import type { ModelOptions, UserMessage } from '../../models/types.ts';
import type { Outcome, SandboxOptions } from '../../sandbox/options.ts';
import type { GivenCheck, Prompt } from '../../store/format.ts';

/** How any turn is run. */
export interface TurnOptions {
  maxSteps?: number;
  maxTokens?: number;
  /** In seconds, from when the model is open. */
  maxTime?: number;
  /** US dollars. */
  maxCost?: number;
  /** End after one response. */
  stop?: boolean;
  apply?: boolean;
  /** Whoever started the turn applies its work, so `auto-apply` does not. */
  neverApplies?: boolean;
  commit?: boolean;
  /** Runs `setup` in the project after an apply, without asking. */
  setup?: boolean;
  /** A command that must pass, in place of the plan's `check`. */
  check?: string;
  /** Where the check runs, from the working directory. The default is that directory, or for the plan's check the root. */
  checkDir?: string;
  sandbox?: SandboxOptions;
  /** The outside agent that does the work in place of the model, as `NAME` or `NAME/MODEL`. */
  outsideAgent?: string;
  /** An editor's MCP servers, which start beside the configured ones. */
  mcpServers?: ServerConfig[];
  /** The REPL's or the editor's session that keeps the MCP servers running. */
  mcpHost?: HostAddress;
  /** The turn is one of a longer session, whose owner runs the `SessionEnd` hooks. */
  session?: 'starts' | 'continues';
}

interface Prompted {
  prompt?: Prompt;
  /** Files to load as if the prompt had named them. */
  preload?: string[];
  /** The check that this prompt had when it was first sent. It holds unless another is given. */
  retriedCheck?: GivenCheck;
  /** Start a new plan. */
  fresh?: boolean;
  /** The turn is opened only to show its first request, so no hook runs. */
  dryRun?: boolean;
}

/** `mode: 'chat'` may read, and never changes a file. `summary` is the log's line where there is no prompt. */
type Kinds =
  /** An `attempt` is one of several tries at a task. */
  | ({ kind: 'tell'; mode: 'tell'; noBuild?: boolean; planFirst?: boolean; attempt?: boolean } & Prompted)
  /** An `aside` is no part of the session. */
  | ({ kind: 'chat'; mode: 'chat'; aside?: boolean } & Prompted)
  | { kind: 'continue'; mode: 'tell' | 'chat'; summary: string; noBuild?: boolean }
  /** `opening` holds Plank's own messages, which stand in for a prompt. */
  | { kind: 'resolve'; mode: 'tell'; summary: string; opening: UserMessage[]; preload: string[] }
  /** The model may mend the failing check `tries` times. */
  | { kind: 'debug'; mode: 'tell'; summary: string; opening: UserMessage[]; tries?: number; failure?: FailedRun }
  /** A `modelFree` turn opens no model, and ends unfinished if it needs one after all. */
  | { kind: 'build'; mode: 'tell'; summary: string; preload: string[]; modelFree: boolean }
  /** `keep` is what the summary must keep. */
  | { kind: 'compact'; mode: 'chat'; summary: string; keep?: string }
  /** The turn of `plank subagent`, which records a task and the report on it. */
  | { kind: 'subagent'; mode: 'tell'; summary?: string; delegate: Delegation; fresh?: boolean }
  /** A subagent's own turn. With `isolate`, it works in a new worktree of that name. */
  | { kind: 'subagent'; mode: 'tell' | 'chat'; prompt: Prompt; instructions?: string; isolate?: string };

/** The run of the check that a turn starts from. */
export interface FailedRun extends Pick<Outcome, 'exitCode' | 'ending' | 'output'> {
  seconds: number;
  failedSetup?: string;
}

export interface Delegation {
  prompt: Prompt;
  agent?: AgentDefinition;
}

/** A field of another kind cannot be given, and reads as `undefined`. */
type Exclusive<T, Keys extends PropertyKey = T extends unknown ? keyof T : never> = T extends unknown
  ? T & { [Key in Exclude<Keys, keyof T>]?: undefined }
  : never;

/** What a turn is for, whichever model runs it. */
export type Purpose = Exclusive<Kinds> & TurnOptions;

/** What a command asks of a turn. It is plain data, so that another process can run it. */
export type TurnRequest = Purpose & { model: ModelOptions };

export function prompted(mode: 'tell' | 'chat', fields: Prompted): Purpose {
  return mode === 'tell' ? { kind: mode, mode, ...fields } : { kind: mode, mode, ...fields };
}
