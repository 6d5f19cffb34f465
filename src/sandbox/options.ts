import type { ChangeKind } from '../vfs/changeset.ts';

/** What the user allowed on the command line. */
export interface SandboxOptions {
  /** Lets commands reach the network. */
  network?: boolean;
  /** Consent to run commands on the mirror with nothing confining them. */
  unconfined?: boolean;
}

/** A line for the shell, or a program and its arguments. */
export type Command = string | readonly string[];

export interface Written {
  path: string;
  change: ChangeKind;
}

export interface RunOptions extends SandboxOptions {
  /** Where this line of work keeps its scratch layer between commands. Without one, nothing lasts. */
  scratchDir?: string;
  /** A directory of the workspace, absolute or relative to the project. The default is the project's root. */
  cwd?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Gets the output as it comes. It is the command's own text, so it is not yet safe for a terminal. */
  onOutput?(text: string, stream: 'stdout' | 'stderr'): void;
  /** Standard input. Without it, the command reads an empty one. */
  input?: string;
  /** Added to the environment, after keys are taken out of it. */
  env?: Readonly<Record<string, string>>;
  /** Gives both of those, for the path at which the command finds the workspace. A mirror's may not be the project's. */
  brief?(root: string): Pick<RunOptions, 'input' | 'env'>;
  /** Directories within Plank's own that the command may read. */
  readable?: readonly string[];
  /** Sends standard error to standard output, which keeps their order exact. */
  mergeOutput?: boolean;
  /** Joins the command to Plank's own standard input and outputs, byte for byte. */
  interactive?: boolean;
  /** Shows the files that are hidden from the model. What is written to them is dropped all the same. */
  showHidden?: boolean;
  /** Whether what the command wrote becomes pending in the workspace. By default it is dropped. */
  keep?: boolean | ((written: readonly Written[]) => Promise<boolean>);
  /** Tells the user of ignored settings, and that a command runs unconfined. */
  notice?(text: string): void;
}

export interface Outcome {
  ending: 'exited' | 'timeout' | 'aborted';
  /** As a shell gives it: 128 and the number of a signal, 124 after a timeout, 130 after an abort. */
  exitCode: number;
  /** Both streams, in the order of their arrival. Of each of these three, the first and last 512 KiB are held. */
  output: string;
  stdout: string;
  stderr: string;
}

export interface RunResult extends Outcome {
  /** How the command changed the workspace's files, whether or not that was kept. */
  written: Written[];
  kept: boolean;
  /** The ignored paths that the command wrote, which are now in the scratch layer. */
  scratch: string[];
  /** For whoever ran the command: what was denied or could not be kept, and what would allow it. */
  notes: string[];
}
