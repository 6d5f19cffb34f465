import type * as fs from 'node:fs';
import type { FileStat, TurnEvent, TurnFinished } from '../engine/project.ts';
import type { ModelOptions, Provider } from '../models/types.ts';

export interface ProjectOptions {
  /** Where Plank keeps its settings, models and plans. Without it, they are the command's own. */
  home?: string;
  /** The whole environment, in place of the process's. */
  env?: Readonly<Record<string, string | undefined>>;
  /** What is left out comes from the settings. */
  model?: ModelChoice;
  /** Answers a question that the command would ask. Without it, such a question ends the work as `needs-answer`. */
  confirm?(question: string): boolean | Promise<boolean>;
  /** Hears what the command would say on standard error. During a turn, that is a `notice` event. */
  onNotice?(text: string): void;
}

export interface ModelChoice {
  provider?: Provider;
  name?: string;
  baseUrl?: string;
  apiKey?: string;
  /** The context window, in tokens. */
  ctx?: number;
  maxOutput?: number;
  temperature?: number;
  think?: ModelOptions['think'];
}

export interface ChatOptions {
  /** Text that goes with the prompt, as from a pipe. */
  input?: string;
  maxSteps?: number;
  maxTokens?: number;
  /** If this throws, the turn is interrupted, and the call rejects with that error. */
  onEvent?(event: TurnEvent): void;
  /** Interrupts the turn. What it had finished is kept. */
  signal?: AbortSignal;
}

export interface TellOptions extends ChatOptions {
  /** A command that must pass. The model is handed its failures. */
  check?: string;
  /** Lets commands reach the network. */
  network?: boolean;
  /** Applies the work if it is whole and passes its check. */
  apply?: boolean;
  /** If the turn applies, runs setup in the project, outside the sandbox. */
  setup?: boolean;
}

export interface ApplyOptions {
  paths?: readonly string[];
  commit?: boolean;
  /** Runs setup in the project afterwards, outside the sandbox. */
  setup?: boolean;
}

export interface ExecOptions {
  /** Makes what the command wrote pending, as a turn. */
  keep?: boolean;
  network?: boolean;
  signal?: AbortSignal;
}

export interface FileChange {
  path: string;
  change: 'added' | 'modified' | 'deleted';
}

export interface FileDiff extends FileChange, FileStat {
  /** As `git apply` takes it. */
  patch: string;
}

/** A branch of a plan, and its last turn. */
export interface Head {
  plan: string;
  branch: string;
  turn: string;
}

/** The first three are `null` where there is no plan. */
export interface Status {
  plan: string | null;
  branch: string | null;
  turn: string | null;
  changes: FileChange[];
  conflicts: string[];
}

/** A project. It acts on the current plan and branch, as the command does, unless it came from `at`. */
export interface Project {
  /** Its real path. The paths that are given and returned are relative to this. */
  readonly root: string;
  /** The same project, acting on this plan or branch without making it current. */
  at(where: { plan?: string; branch?: string }): Project;
  /** The most recently used first. */
  plans(): Promise<{ name: string; branch: string; current: boolean; archived: boolean }[]>;
  /** Starts a plan and makes it current. */
  newPlan(name?: string): Promise<Head>;
  status(): Promise<Status>;
  /** Gives the model a task. This rejects only if the turn cannot start: `status` and `reason` say how it ended. */
  tell(prompt: string, options?: TellOptions): Promise<TurnFinished>;
  /** Like `tell`, but the model may only read. */
  chat(prompt: string, options?: ChatOptions): Promise<TurnFinished>;
  /** What is pending, or with `a..b`, what differs between two turns or branches. */
  diff(range?: string): Promise<FileDiff[]>;
  /** Runs a line for the shell, or a program with its arguments, in the sandbox on the pending changes. */
  exec(
    command: string | readonly string[],
    options?: ExecOptions,
  ): Promise<{ exitCode: number; stdout: string; stderr: string; written: FileChange[] }>;
  /** Hands `work` the workspace as Node's `fs`. What it has written when it ends is pending, as one turn. */
  edit(summary: string, work: (workspace: typeof fs) => unknown): Promise<FileChange[]>;
  /** Writes what is pending, or only that at these `paths`, to the project. */
  apply(options?: ApplyOptions): Promise<{ changes: FileChange[]; commit?: string }>;
  /** Drops what is pending, or only that at these `paths`, and gives the paths. */
  reject(options?: { paths?: readonly string[] }): Promise<string[]>;
  /** Starts a branch just before a prompt, counted from 1; the last unless given. */
  fork(options?: { prompt?: number; name?: string }): Promise<Head>;
  /** Takes back this many prompts, or goes back to the turn or checkpoint of this name. */
  rewind(to?: number | string): Promise<Head>;
}
