import type { Service } from '../config/keys.ts';
import type { Hint } from '../errors.ts';
import type { ChangeKind } from '../vfs/changeset.ts';
import type { Workspace } from '../vfs/workspace.ts';

/** What the user allowed on the command line. */
export interface SandboxOptions {
  /** Lets commands share the host's network. */
  network?: boolean;
  /** The hosts that commands may reach without it, as `HOST[:PORT]`. */
  allowHosts?: readonly string[];
  /** Absolute paths outside the project that commands may read. */
  allowRead?: readonly string[];
  /** Consent to run commands on the mirror without a sandbox. */
  unconfined?: boolean;
}

export const ANY_HOST = '*';

/** A line for the shell, or a program and its arguments. */
export type Command = string | readonly string[];

export interface Written {
  path: string;
  change: ChangeKind;
}

/** What an outside agent is given, beyond what any command has. A shell that starts from its shell gets none of it. */
export interface Grant {
  agent: string;
  /** It is refused any other host that is not allowed already, with no question. */
  hosts: readonly string[];
  passEnv: readonly string[];
  /** Its own files and folders, which it sees and writes in a version of its own. */
  paths: readonly string[];
  /** The files among those whose renewed tokens are copied back. */
  logins: readonly string[];
  /** More ignore rules. */
  ignore: readonly string[];
}

/** Hears of a running command's writes, once they are pending. */
export interface Follower {
  wrote(): Promise<void>;
  /** Nothing is being written, so the workspace holds whole files. */
  settled?(): Promise<void>;
}

/** What holds for every command of one shell. */
export interface ShellOptions extends SandboxOptions {
  /** Where this line of work keeps its scratch layer. Without one, nothing lasts. */
  scratchDir?: string;
  /** Whether what commands write becomes pending in the workspace. By default it is dropped. */
  keep?: boolean | ((written: readonly Written[]) => Promise<boolean>);
  /** Drops ignored output and writes to the home too, which otherwise go to the scratch layer. */
  dropsOutput?: boolean;
  /** Marks the sandbox of `setup` or of a check. Of a check's output, only caches that cannot change a later result are kept. */
  role?: 'setup' | 'check';
  /** Directories within Plank's own that commands may read. */
  readable?: readonly string[];
  /** The absolute path of a program that the user has named, and that must be able to start wherever it lies. */
  program?: string;
  /** Joins commands to Plank's own standard input and outputs, byte for byte. */
  interactive?: boolean;
  /** Shows the files that are hidden from the model. What is written to them is dropped all the same. */
  showHidden?: boolean;
  grant?: Grant;
  /** Connections will be handed to it, and what it writes is never looked at. */
  isPreview?: boolean;
  /** Finds the pending files that its one command does not read. */
  watchesReads?: boolean;
  /** The `env` and `services` settings. */
  variables?: Readonly<Record<string, string>>;
  services?: Readonly<Record<string, Service>>;
  /** Runs before a first sandbox starts from the scratch layer. Gives whether it has changed that layer. */
  beforeStart?(workspace: Workspace): Promise<boolean>;
  /** Hears of each host that a command reaches, or of `ANY_HOST` if commands have the whole network. */
  reached?(host: string): void;
  /** Told of each host that a command was not allowed to reach. */
  refused?(host: string): void;
  /** Tells the user of ignored settings, and that a command runs unconfined. */
  notice?: (text: Hint) => void;
  /** Asks the user about a host. It rejects where nobody can be asked. */
  ask?(question: string): Promise<boolean>;
}

export interface CommandOptions {
  /** A directory of the workspace, absolute or relative to the project. The default is the project's root. */
  cwd?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Gets the output as it comes. It is the command's own text, so it is not yet safe for a terminal. */
  onOutput?(text: string, stream: 'stdout' | 'stderr'): void;
  /** How much of the output a result holds. Of more, it holds the start and the end. */
  heldCharacters?: number;
  /** Gets standard output as it is, which is then no part of the result. */
  onBytes?(bytes: Buffer): void;
  /** Standard input. Without it, the command reads an empty one. */
  input?: string | Buffer;
  /** Added to the environment, after keys are taken out of it. */
  env?: Readonly<Record<string, string>>;
  /** Gives both of those, for the path at which the command finds the workspace. A mirror's may not be the project's. */
  brief?(root: string): Pick<CommandOptions, 'input' | 'env'>;
  /** Sends standard error to standard output, which keeps their order exact. */
  mergeOutput?: boolean;
  /** When the time is up, the command is left running. */
  background?: boolean;
  /** Collects its writes while it runs, and shows it the user's saves. When aborted, it has a moment to end by itself. */
  follow?: Follower;
}

export type RunOptions = ShellOptions & CommandOptions;

export interface Outcome {
  ending: 'exited' | 'timeout' | 'aborted' | 'running';
  /** As a shell gives it: 128 and the number of a signal, 124 after a timeout, 130 after an abort. */
  exitCode: number;
  /** Both streams, in the order of their arrival. Of each of these three, the first and last 512 KiB are held. */
  output: string;
  stdout: string;
  stderr: string;
}

export interface Effects {
  /** How commands changed the workspace's files, whether or not that was kept. */
  written: Written[];
  kept: boolean;
  /** The ignored paths that they wrote, which belong to the scratch layer. */
  scratch: string[];
  /** For whoever ran the command: what was denied or could not be kept, and what would allow it. */
  notes: Note[];
}

export const noEffects = (): Effects => ({ written: [], kept: false, scratch: [], notes: [] });

export interface RunResult extends Outcome, Effects {
  /** The number under which it, or something that it started, goes on in the background. */
  process?: number;
  /** Set if it merged or rebased, so that what it wrote may only come from another branch. */
  hasMerged?: boolean;
  /** What `watchesReads` has found. */
  unread?: string[];
}

/** What the model and the user are told about a command. A note on a host that it may not reach names that host. */
export type Note = Hint & { refusedHost?: string };
