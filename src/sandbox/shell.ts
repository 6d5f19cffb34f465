import type { Socket } from 'node:net';
import { join } from 'node:path';
import { isExcluded, loadSandboxConfig } from '../config/sandbox.ts';
import { PlankError } from '../errors.ts';
import { withinProject } from '../vfs/paths.ts';
import type { IgnoredOutput, Workspace } from '../vfs/workspace.ts';
import { chooseBackend } from './confine/backend.ts';
import { confinementFor } from './confine/confinement.ts';
import type { GitWatch } from './git/watch.ts';
import { sandboxOutput } from './layers/ignored-output.ts';
import { HostGate } from './network/hosts.ts';
import { denialNotes } from './notes.ts';
import type { Command, CommandOptions, Effects, Outcome, RunOptions, RunResult, ShellOptions } from './options.ts';
import { commandText } from './process/command-line.ts';
import type { Running } from './process/supervisor.ts';
import { waitFor, withinGrace } from './process/wait.ts';
import { hasUnkeptFiles, type Sandbox } from './sandbox.ts';
import { Session, type SessionOptions } from './session.ts';

/** After a command that took this long, starting the sandbox again costs little beside what a crash would lose. */
const SLOW_MS = 2000;

export interface OpenShell extends ShellOptions, Pick<SessionOptions, 'only' | 'isPreview'> {
  /** The shell that this one starts from, while that has a sandbox. It shares the answers about hosts. */
  parent?: Shell;
}

/** A command that was started, and may have ended. */
export interface Started {
  command: Command;
  running: Running;
  sandbox: Sandbox;
  exitCode?: number;
  /** Whether anything still has its outputs open. */
  isOpen: boolean;
}

/**
 * Runs commands one after another in one sandbox, and leaves the project as it is. Background processes, `/tmp`, the
 * loopback and git's state last until `close`. A command that fails, times out or is aborted is a result, not an error.
 */
export class Shell {
  readonly root: string;
  readonly #options: OpenShell;
  readonly #session: Session;
  readonly #gate: HostGate;
  readonly #background: Started[] = [];
  #latest: Started | undefined;
  /** Whether a process was running when the sandbox was last looked at, and whether the last command wrote output. */
  #mayHaveWritten = false;
  #hasWrittenOutput = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(root: string, options: OpenShell = {}) {
    const { parent } = options;
    this.root = root;
    this.#options = options;
    if (parent) parent.#session.dropEarly();
    this.#gate = parent ? parent.#gate : new HostGate(root, options);
    this.#session = new Session(root, {
      ...options,
      gate: this.#gate,
      parent: () => (parent?.root === root ? parent.#living() : undefined),
      whileAsking: (ask) => {
        const latest = this.#latest;
        // The command reads the same keyboard as the question does.
        const paused = options.interactive ? latest?.running : undefined;
        const running = latest && latest.exitCode === undefined ? commandText(latest.command) : undefined;
        paused?.signal('STOP');
        return ask(running).finally(() => paused?.signal('CONT'));
      },
    });
  }

  /** What commands have written to ignored paths, where a living sandbox has that. */
  get output(): IgnoredOutput | undefined {
    const sandbox = this.#living();
    return sandbox && sandboxOutput(sandbox);
  }

  get hasBackground(): boolean {
    return this.#mayHaveWritten;
  }

  get git(): GitWatch | undefined {
    return this.#session.git;
  }

  /** Whether anything keeps its commands from the user's secrets. */
  async isConfined(): Promise<boolean> {
    const isOff = this.#options.unconfined || !loadSandboxConfig(this.root).enabled;
    return !isOff && (await chooseBackend(this.root)).confiner !== 'none';
  }

  /** Whether copies of a command can run at once: a sandbox is cheap, and they share no port, database or file. */
  async runsSideBySide(command: Command): Promise<boolean> {
    const { backend, reach } = await confinementFor(this.root, loadSandboxConfig(this.root), this.#options, command);
    return backend.kind === 'overlay' && !reach.network && reach.writable.length === 0 && this.#gate.isShut;
  }

  run(workspace: Workspace, command: Command, options: CommandOptions = {}): Promise<RunResult> {
    return this.#inOrder(async () => {
      const { only, interactive } = this.#options;
      const earlier = await this.#collectBackground(workspace);
      if (only === undefined && typeof command === 'string' && isExcluded(loadSandboxConfig(this.root), command)) {
        return runCommand(workspace, command, { ...this.#options, ...options, background: false, parent: this });
      }
      const startedAt = Date.now();
      const started = await this.start(workspace, command, options);
      const { running, sandbox } = started;
      const ended = this.#waitFor(started, options);
      const followed = options.follow
        ? await (await import('./sync/follow.ts')).followFiles(this.#session, sandbox, workspace, ended, options.follow)
        : [];
      const ending = await ended;
      const isGitChanged = sandbox.supervisor.isAlive && this.git?.hasChanged(sandbox) === true;
      if (isGitChanged && this.#options.keep) await this.git?.read(sandbox);
      if (isGitChanged && only !== undefined)
        this.#session.notes.push(
          'Writes to .git are dropped: commits, branches and stashes do not last past the command.',
        );

      const effects = await (only === undefined ? this.#session.collect(workspace) : this.#session.rest(workspace));
      const written = [...followed, effects].flatMap((one) => (one.kept ? one.written : []));
      if (isGitChanged || this.git?.isBehind) this.git?.record(workspace, written);
      if (only !== undefined && this.git?.warning) this.#session.notes.push(this.git.warning);
      const unignored = only !== undefined && effects.kept ? [await this.#session.keepUnignored(workspace)] : [];
      if (only !== undefined && interactive) await running.closed;
      const goesOn = ending === 'running' || (started.isOpen && sandbox.supervisor.hasProcesses());
      this.#hasWrittenOutput = effects.scratch.length > 0;
      if (Date.now() - startedAt > SLOW_MS) await this.#restIfIdle();
      const result = this.#result(started, ending, [earlier, ...followed, effects, ...unignored]);
      return goesOn ? { ...result, process: this.#background.push(started) } : result;
    });
  }

  /** Does ahead of time what a first command needs and that starts nothing. */
  layOutEarly(workspace: Workspace): Promise<void> {
    return this.#inOrder(() => this.#session.layOutEarly(workspace));
  }

  /** Gives a sandbox that shows the workspace. */
  prepare(workspace: Workspace): Promise<Sandbox> {
    return this.#session.prepare(workspace);
  }

  /** Starts a command, and does not wait for it. */
  async start(workspace: Workspace, command: Command, options: CommandOptions): Promise<Started> {
    const cwd = withinProject(this.root, options.cwd ?? '');
    if (cwd === undefined) throw new PlankError('usage', `${options.cwd} is outside the project.`);
    const sandbox = await this.prepare(workspace);
    const root = sandbox.layout.inside(this.root);
    const streams = { ...options, interactive: this.#options.interactive, ...options.brief?.(root) };
    const running = await sandbox.supervisor.start(command, join(root, cwd), streams);
    const started: Started = { command, running, sandbox, isOpen: true };
    void running.exited.then((exitCode) => Object.assign(started, { exitCode }));
    void running.closed.then(() => Object.assign(started, { isOpen: false }));
    this.#latest = started;
    return started;
  }

  /** What a background process has printed since it was last asked. With `stop`, it is ended first. */
  visit(workspace: Workspace, process: number, stop: boolean): Promise<RunResult> {
    return this.#inOrder(async () => {
      const started = this.#background[process - 1];
      if (!started) throw new PlankError('failed', `There is no process ${process} in this turn.`);
      const hasEnded = (): boolean => started.exitCode !== undefined && !started.isOpen;
      for (const signal of stop ? (['TERM', 'KILL'] as const) : []) {
        started.running.signal(signal);
        await withinGrace(Promise.all([started.running.exited, started.running.closed]));
      }
      const ending = hasEnded() ? 'exited' : 'running';
      return this.#result(started, ending, [await this.#session.collect(workspace)]);
    });
  }

  /** Makes pending what background processes have written. */
  collect(workspace: Workspace): Promise<Effects> {
    return this.#inOrder(() => this.#collectBackground(workspace));
  }

  /**
   * Shows the workspace's changes, and those of the user, to background processes. `wake` names files that the user has
   * saved, for their watchers. Gives whether the sandbox had to start again, which ended them.
   */
  update(workspace: Workspace, wake?: readonly string[]): Promise<boolean> {
    return this.#inOrder(async () => {
      const { sandbox } = this.#session;
      return sandbox?.supervisor.hasProcesses() === true && (await this.#session.prepare(workspace, wake)) !== sandbox;
    });
  }

  /**
   * Makes pending the output that is no longer ignored. This is for when the work is done, since a stash or a checkout
   * may take a rule away for a while. `hadRules` says that a change to a `.gitignore` was pending earlier.
   */
  keepUnignored(workspace: Workspace, hadRules: boolean): Promise<Effects> {
    return this.#inOrder(() => this.#session.keepUnignored(workspace, hadRules));
  }

  /** Reads git's state afresh, and keeps what must outlast the shell. */
  checkGit(workspace: Workspace): Promise<void> {
    return this.#inOrder(async () => {
      const { sandbox } = this.#session;
      if (sandbox?.supervisor.isAlive && this.#options.keep) await this.git?.read(sandbox, true);
      this.git?.record(workspace);
    });
  }

  /** Hands a connection to whatever listens on a port of the sandbox's loopback. */
  handIn(socket: Socket, port: number): void {
    const bridge = this.#session.sandbox?.bridge;
    if (bridge) bridge.handIn(socket, port);
    else socket.destroy();
  }

  /** What has been refused or could not be done since the last result. */
  takeNotes(): string[] {
    return [...new Set(this.#session.notes.splice(0))];
  }

  /** Gives the ignored output to the scratch layer now, if that would end no process and lose no file. */
  restIfIdle(): Promise<void> {
    return this.#inOrder(() => this.#restIfIdle());
  }

  /** Takes back what was written to the user's other work, if that would end no process and lose no file. */
  dropStrayWrites(): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#session.sandbox?.layout.home?.strayWrites().length) await this.#restIfIdle(true);
    });
  }

  /** Ends every process. With a workspace, what they wrote last becomes pending there. */
  close(workspace?: Workspace): Promise<Effects> {
    return this.#inOrder(async () => {
      const isUncollected = this.#session.sandbox !== undefined && this.#mayHaveWritten;
      try {
        const { notes, ...effects } = await this.#session.rest(isUncollected ? workspace : undefined);
        const last = workspace && this.#options.keep ? await this.#session.keepUnignored(workspace) : undefined;
        return { ...effects, notes: [...notes, ...(last?.notes ?? [])] };
      } finally {
        await this.#session.close();
      }
    });
  }

  #living(): Sandbox | undefined {
    const { parent } = this.#options;
    return this.#session.sandbox ?? (parent?.root === this.root ? parent.#living() : undefined);
  }

  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #collectBackground(workspace: Workspace): Promise<Effects> {
    if (!this.#mayHaveWritten) return { written: [], kept: false, scratch: [], notes: [] };
    this.#mayHaveWritten = this.#session.sandbox?.supervisor.hasProcesses() === true;
    return this.#session.collect(workspace);
  }

  async #restIfIdle(isNeeded = false): Promise<void> {
    const { sandbox } = this.#session;
    const hasOutput = sandbox?.layout.overlay ? sandbox.contents.outputs.size > 0 : this.#hasWrittenOutput;
    if (sandbox && (hasOutput || isNeeded) && !this.#mayHaveWritten && !hasUnkeptFiles(sandbox))
      await this.#session.rest();
  }

  async #waitFor({ running, sandbox: { supervisor } }: Started, options: CommandOptions): Promise<Outcome['ending']> {
    const { interactive } = this.#options;
    const ending = await waitFor(running, supervisor, { ...options, interactive, isAsking: () => this.#gate.isAsking });
    this.#mayHaveWritten = supervisor.hasProcesses();
    return ending;
  }

  #result({ running, exitCode = 0 }: Started, ending: Outcome['ending'], all: readonly Effects[]): RunResult {
    const outcome = {
      ending,
      exitCode: { exited: exitCode, timeout: 124, aborted: 130, running: 0 }[ending],
      ...running.output.take(),
    };
    const own = this.takeNotes();
    return {
      ...outcome,
      written: [...new Map(all.flatMap(({ written }) => written.map((one) => [one.path, one] as const))).values()],
      kept: all.some(({ kept }) => kept),
      scratch: [...new Set(all.flatMap(({ scratch }) => scratch))],
      notes: [...own, ...denialNotes(outcome, this.#session.limits, own), ...all.flatMap(({ notes }) => notes)],
    };
  }
}

/** Runs one command in a sandbox of its own, in which no process outlives it. */
export async function runCommand(
  workspace: Workspace,
  command: Command,
  options: RunOptions & Pick<OpenShell, 'parent'> = {},
): Promise<RunResult> {
  const shell = new Shell(workspace.root, { ...options, only: command });
  try {
    return await shell.run(workspace, command, options);
  } finally {
    await shell.close();
  }
}
