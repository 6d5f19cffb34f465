import type { Socket } from 'node:net';
import { join } from 'node:path';
import { slots } from '../config/queue.ts';
import { isExcluded, loadSandboxConfig } from '../config/sandbox.ts';
import { explain, PlankError, word } from '../errors.ts';
import { withinProject } from '../vfs/paths.ts';
import type { IgnoredOutput, Workspace } from '../vfs/workspace.ts';
import { chooseBackend, isOverlayKnown } from './confine/backend.ts';
import { confinementFor } from './confine/confinement.ts';
import type { GitWatch } from './git/watch.ts';
import { holdsOnlyCaches } from './layers/caches.ts';
import { sandboxOutput } from './layers/ignored-output.ts';
import { Scratch } from './layers/scratch.ts';
import { HostGate } from './network/hosts.ts';
import { listed } from './notes.ts';
import {
  ANY_HOST,
  type Command,
  type CommandOptions,
  type Effects,
  type Follower,
  type Note,
  noEffects,
  type Outcome,
  type RunOptions,
  type RunResult,
  type ShellOptions,
} from './options.ts';
import { commandText } from './process/command-line.ts';
import { resultOf, type Started, stopProcess, track } from './process/started.ts';
import { waitFor } from './process/wait.ts';
import { hasUnkeptFiles, type LaidOut, type Sandbox } from './sandbox.ts';
import {
  type Conditions,
  closeLasting,
  isBackendOutdated,
  type Lasting,
  layOutFor,
  openLasting,
  readConditions,
  type StartOptions,
  whyStartAgain,
} from './start.ts';
import { findHidden } from './sync/project-index.ts';
import { hasPendingRules } from './sync/rule-files.ts';
import { showStandIns } from './sync/stand-ins.ts';
import { mergeSaves, update } from './sync/update.ts';

/** With more pending, launching a sandbox that may never be used costs more than it can save. */
const MOST_LAID_EARLY = 100;
/** After a command that took this long, starting the sandbox again costs little beside what a crash would lose. */
const SLOW_MS = 2000;

export interface OpenShell extends ShellOptions, Pick<StartOptions, 'only'> {
  /** The shell that this one starts from, while that has a sandbox. It shares the answers about hosts. */
  parent?: Shell;
  /** Shares those answers with a shell that it does not start from. */
  gate?: HostGate;
}

/**
 * Runs commands one after another in one sandbox, and leaves the project as it is. Background processes, `/tmp`, the
 * loopback and git's state last until `close`. It starts another sandbox when what confines it must change. A command
 * that fails, times out or is aborted is a result, not an error.
 */
export class Shell {
  readonly root: string;
  readonly #options: OpenShell & StartOptions;
  readonly #inOrder = slots(1);
  #sandbox: Sandbox | undefined;
  #lasting: Lasting | undefined;
  #early: (LaidOut & Conditions) | undefined;
  #dropping: Promise<void> | undefined;
  /** What has happened that the next result should say, by its text, so that each is said once. */
  readonly #notes = new Map<string, Note>();
  readonly #note = (note: Note): void => void this.#notes.set(word(note), note);
  /** The stamps of the user's saves that are merged into the workspace already. */
  readonly #merged = new Map<string, string>();
  /** Whether a `.gitignore` has had a change pending, and the output that became pending for that. */
  #hadRules = false;
  readonly #unignored = new Set<string>();
  readonly #background: Started[] = [];
  #latest: Started | undefined;
  /** Whether a process was running when the sandbox was last looked at, and whether the last command wrote output. */
  #mayHaveWritten = false;
  #hasWrittenOutput = false;

  constructor(root: string, options: OpenShell = {}) {
    const { parent } = options;
    this.root = root;
    if (parent) parent.#dropEarly();
    this.#options = {
      ...options,
      gate: parent?.gate ?? options.gate ?? new HostGate(root, options),
      whileAsking: (ask) => {
        const latest = this.#latest;
        // The command reads the same keyboard as the question does.
        const paused = options.interactive ? latest?.running : undefined;
        const running = latest && latest.exitCode === undefined ? commandText(latest.command) : undefined;
        paused?.signal('STOP');
        return ask(running).finally(() => paused?.signal('CONT'));
      },
    };
  }

  /** What commands have written to ignored paths, where a living sandbox has that. */
  get output(): IgnoredOutput | undefined {
    const sandbox = this.living;
    return sandbox && sandboxOutput(sandbox);
  }

  /** Its own sandbox, or else the one that it would start from, while that lives. */
  get living(): Sandbox | undefined {
    return this.#sandbox ?? this.#parentSandbox();
  }

  get gate(): HostGate {
    return this.#options.gate;
  }

  get hasBackground(): boolean {
    return this.#mayHaveWritten;
  }

  get git(): GitWatch | undefined {
    return this.#lasting?.git;
  }

  /** Whether anything keeps its commands from the user's secrets. */
  async isConfined(): Promise<boolean> {
    const isOff = this.#options.unconfined || !loadSandboxConfig(this.root).enabled;
    return !isOff && (await chooseBackend(this.root)).confiner !== 'none';
  }

  /** Whether copies of a command can run at once: a sandbox is cheap, and they share no port, database or file. */
  async runsSideBySide(command: Command): Promise<boolean> {
    const { backend, reach } = await confinementFor(this.root, loadSandboxConfig(this.root), this.#options, command);
    return backend.kind === 'overlay' && !reach.network && reach.writable.length === 0 && this.gate.isShut;
  }

  run(workspace: Workspace, command: Command, options: CommandOptions = {}): Promise<RunResult> {
    return this.#inOrder(async () => {
      const { only, interactive } = this.#options;
      const earlier = await this.#collectBackground(workspace);
      if (only === undefined && typeof command === 'string' && isExcluded(loadSandboxConfig(this.root), command)) {
        return runCommand(workspace, command, { ...this.#options, ...options, background: false, parent: this });
      }
      const startedAt = Date.now();
      const sandbox = await this.prepare(workspace);
      const findUnread = this.#options.watchesReads ? await this.#watchReads(sandbox, workspace) : undefined;
      const started = await this.start(sandbox, command, options);
      const { running } = started;
      const ended = this.#waitFor(started, options);
      const followed = options.follow ? await this.#follow(sandbox, workspace, ended, options.follow) : [];
      const ending = await ended;
      const unread = findUnread?.();
      const isGitChanged = sandbox.supervisor.isAlive && this.git?.hasChanged(sandbox) === true;
      const { commits } = workspace;
      if (isGitChanged) await this.git?.read(sandbox, workspace);
      if (isGitChanged && only !== undefined && !this.#options.keep)
        this.#note('Writes to .git are dropped: commits, branches and stashes do not last past the command.');
      // Git cannot be asked once the sandbox has ended.
      if (only !== undefined) await this.git?.findSparse(sandbox);

      const effects = await (only === undefined ? this.#collect(workspace) : this.#rest(workspace));
      if (workspace.commits !== commits) await this.#settleCommits(workspace, commits, effects);
      const written = [...followed, effects].flatMap((one) => (one.kept ? one.written : []));
      if (isGitChanged || this.git?.isBehind) this.git?.record(workspace, written);
      if (only !== undefined && this.git?.warning) this.#note(this.git.warning);
      const unignored = only !== undefined && effects.kept ? [await this.#keepUnignored(workspace)] : [];
      if (only !== undefined && interactive) await running.closed;
      const goesOn = ending === 'running' || (started.isOpen && sandbox.supervisor.hasProcesses());
      this.#hasWrittenOutput = effects.scratch.length > 0;
      if (Date.now() - startedAt > SLOW_MS) await this.#restIfIdle();
      const result = resultOf(started, ending, this.takeNotes(), [earlier, ...followed, effects, ...unignored]);
      if (isGitChanged && this.git?.hasMerged) result.hasMerged = true;
      return { ...result, ...(unread && { unread }), ...(goesOn && { process: this.#background.push(started) }) };
    });
  }

  /** Lays out a first overlay and starts its first process, which leaves `prepare` little to do. No command runs. */
  launchEarly(workspace: Workspace): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#lasting?.count || this.#parentSandbox() || workspace.changes.size > MOST_LAID_EARLY) return;
      if (this.#options.unconfined || !loadSandboxConfig(this.root).enabled || !isOverlayKnown(this.root)) return;
      const conditions = await this.#readConditions();
      if (this.#hasStaleOutput()) return;
      this.#early = { ...conditions, ...(await this.#layOut(workspace, conditions)) };
      this.#early.launch();
    });
  }

  /** Gives a sandbox that shows the workspace, with the user's latest saves. `wake` names saved files to tell watchers of. */
  async prepare(workspace: Workspace, wake?: readonly string[], isRetry = false): Promise<Sandbox> {
    if (this.#options.only === undefined) await this.#mergeSaves(workspace);
    if (!this.living && (await this.#options.beforeStart?.(workspace))) this.#dropEarly();
    const conditions = await this.#readConditions();
    const { index, indexedMs, key } = conditions;
    if (this.#early && (this.#early.key !== key || this.#hasStaleOutput())) this.#dropEarly();
    // Its overlays share their top layers for git with the next one's.
    await this.#dropping;
    const [early, living] = [this.#early, this.#sandbox];
    this.#early = undefined;
    const why = living && whyStartAgain(living, conditions);
    if (why && living.supervisor.hasProcesses())
      this.#note(`The sandbox started again, since ${why}. That ended its background processes.`);
    if (why) await this.#rest(workspace);
    const isNew = !this.#sandbox && !early;
    try {
      this.#sandbox ??= await (early ?? (await this.#layOut(workspace, conditions))).start();
    } catch (error) {
      if (early) return this.prepare(workspace, wake, isRetry);
      if (isRetry || !(await isBackendOutdated(this.root, conditions))) throw error;
      return this.prepare(workspace, wake, true);
    }
    const sandbox = this.#sandbox;
    const { contents, layout, limits } = sandbox;
    if (!isNew || contents.indexedMs !== indexedMs)
      await update(contents, workspace, { index, indexedMs, everyFile: !layout.overlay && !wake, wake });
    limits.hidden = contents.showsHidden ? [] : findHidden(index, contents.isHidden);
    showStandIns(contents, limits.hidden, this.#options.variables);
    await this.git?.withhold(sandbox);
    await this.git?.follow(sandbox, workspace);
    return sandbox;
  }

  /** Starts a command in the sandbox that `prepare` gave, and does not wait for it. */
  async start(sandbox: Sandbox, command: Command, options: CommandOptions): Promise<Started> {
    const cwd = withinProject(this.root, options.cwd ?? '');
    if (cwd === undefined) throw new PlankError('usage', `${options.cwd} is outside the project.`);
    await this.#startServices(sandbox, options.signal);
    if (sandbox.limits.reach.network) this.#options.reached?.(ANY_HOST);
    const root = sandbox.layout.inside(this.root);
    const streams = { ...options, interactive: this.#options.interactive, ...options.brief?.(root) };
    const env = { ...this.#options.variables, ...streams.env };
    const running = await sandbox.supervisor.start(command, join(root, cwd), { ...streams, env });
    this.#latest = track(command, running, sandbox);
    return this.#latest;
  }

  /** What a background process has printed since it was last asked. With `stop`, it is ended first. */
  visit(workspace: Workspace, process: number, stop: boolean): Promise<RunResult> {
    return this.#inOrder(async () => {
      const started = this.#background[process - 1];
      if (!started) throw new PlankError('failed', `There is no process ${process} in this turn.`);
      if (stop) await stopProcess(started);
      const ending = started.exitCode !== undefined && !started.isOpen ? 'exited' : 'running';
      return resultOf(started, ending, this.takeNotes(), [await this.#collect(workspace)]);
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
      const sandbox = this.#sandbox;
      return sandbox?.supervisor.hasProcesses() === true && (await this.prepare(workspace, wake)) !== sandbox;
    });
  }

  /**
   * Makes pending the output that is no longer ignored. This is for when the work is done, since a stash or a checkout
   * may take a rule away for a while. `hadRules` says that a change to a `.gitignore` was pending earlier.
   */
  keepUnignored(workspace: Workspace, hadRules: boolean): Promise<Effects> {
    return this.#inOrder(() => this.#keepUnignored(workspace, hadRules));
  }

  /** Reads git's state afresh, and keeps what must outlast the shell. */
  checkGit(workspace: Workspace): Promise<void> {
    return this.#inOrder(async () => {
      const sandbox = this.#sandbox;
      if (sandbox?.supervisor.isAlive) await this.git?.read(sandbox, workspace, true);
      this.git?.record(workspace);
    });
  }

  /** Hands a connection to whatever listens on a port of the sandbox's loopback. */
  handIn(socket: Socket, port: number): void {
    const bridge = this.#sandbox?.bridge;
    if (bridge) bridge.handIn(socket, port);
    else socket.destroy();
  }

  /** What has been refused or could not be done since the last result. */
  takeNotes(): Note[] {
    const notes = [...this.#notes.values()];
    this.#notes.clear();
    return notes;
  }

  /** Gives the ignored output to the scratch layer now, if that would end no process and lose no file. */
  restIfIdle(): Promise<void> {
    return this.#inOrder(() => this.#restIfIdle());
  }

  /** Takes back what was written to the user's other work, if that would end no process and lose no file. */
  dropStrayWrites(): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#sandbox?.layout.home?.strayWrites().length) await this.#restIfIdle(true);
    });
  }

  /** Ends the sandbox if its services hold ports of the host, which another sandbox's services are about to need. */
  releasePorts(): Promise<void> {
    return this.#inOrder(async () => {
      if (!this.#sandbox?.services || this.#sandbox.bridge?.line !== undefined) return;
      this.#note('The check needed the ports of the services, so they and any background processes were ended.');
      await this.#rest();
    });
  }

  /** Ends every process. With a workspace, what they wrote last becomes pending there. */
  close(workspace?: Workspace): Promise<Effects> {
    return this.#inOrder(async () => {
      const isUncollected = this.#sandbox !== undefined && this.#mayHaveWritten;
      try {
        const { notes, ...effects } = await this.#rest(isUncollected ? workspace : undefined);
        const last = workspace && this.#options.keep ? await this.#keepUnignored(workspace) : undefined;
        return { ...effects, notes: [...notes, ...(last?.notes ?? [])] };
      } finally {
        this.#dropEarly();
        await this.#dropping;
        if (this.#lasting) closeLasting(this.#lasting, this.root, this.#options);
      }
    });
  }

  #parentSandbox(): Sandbox | undefined {
    const { parent } = this.#options;
    return parent?.root === this.root ? parent.living : undefined;
  }

  #readConditions(): Promise<Conditions> {
    this.#lasting ??= openLasting(this.root);
    const earlier = this.living?.contents.index ?? this.#early?.index;
    return readConditions(this.root, this.#options, this.#lasting, earlier);
  }

  #layOut(workspace: Workspace, conditions: Conditions): Promise<LaidOut> {
    const note = this.#note;
    return layOutFor(workspace, conditions, { options: this.#options, parent: this.#parentSandbox(), note });
  }

  /** For when something else may change the scratch layer first. */
  #dropEarly(): void {
    this.#dropping ??= this.#early?.drop().catch(() => {});
    this.#early = undefined;
  }

  #hasStaleOutput(): boolean {
    const { scratchDir } = this.#options;
    return scratchDir !== undefined && new Scratch(scratchDir, this.root).staleRoots().length > 0;
  }

  /** A turn's commands go on without a service that fails, since the model may be able to fix it. */
  async #startServices(sandbox: Sandbox, signal: AbortSignal | undefined): Promise<void> {
    const { services = {}, variables: env, only, isPreview } = this.#options;
    if (sandbox.services || Object.keys(services).length === 0) return;
    const { startServices } = await import('./process/services.ts');
    sandbox.services = startServices(services, { sandbox, env, signal });
    await sandbox.services.catch((error: unknown) => {
      if (only !== undefined || isPreview) throw error;
      this.#note(explain(error));
    });
  }

  async #watchReads({ contents }: Sandbox, workspace: Workspace): Promise<() => string[]> {
    const { watchReads } = await import('./sync/reads.ts');
    return watchReads(contents, workspace.changes.keys(), this.#lasting?.dir ?? '');
  }

  async #mergeSaves(workspace: Workspace): Promise<void> {
    const conflicts = await mergeSaves(workspace, this.#merged);
    if (conflicts.length > 0)
      this.#note(`The user's new edits to ${listed(conflicts)} conflict with the pending ones.`);
  }

  async #follow(
    sandbox: Sandbox,
    workspace: Workspace,
    ended: Promise<unknown>,
    follower: Follower,
  ): Promise<Effects[]> {
    const { followFiles } = await import('./sync/follow.ts');
    const showSaves = async (wake?: readonly string[]): Promise<void> => {
      await this.#mergeSaves(workspace);
      await sandbox.showSaves(workspace, wake);
    };
    const note = this.#note;
    const followed = { sandbox, git: this.git, collect: () => this.#collect(workspace), showSaves, note };
    return followFiles(followed, workspace, ended, follower);
  }

  async #collect(workspace: Workspace): Promise<Effects> {
    this.#hadRules ||= hasPendingRules(workspace);
    const sandbox = this.#sandbox;
    return sandbox?.collect(workspace, async () => this.git?.findSparse(sandbox)) ?? noEffects();
  }

  /** A command's commits are kept if its files are. Where it wrote none, `keep` is asked about the commits alone. */
  async #settleCommits(workspace: Workspace, earlier: Workspace['commits'], effects: Effects): Promise<void> {
    const { keep } = this.#options;
    if (effects.written.length === 0) effects.kept = typeof keep === 'function' ? await keep([]) : true;
    if (!effects.kept) workspace.commits = earlier;
    else this.#note(this.git?.summary ?? 'No commits are pending now.');
  }

  /** Does nothing while git is left in the middle of something, since the rules may then be another commit's. */
  async #keepUnignored(workspace: Workspace, hadRules = false): Promise<Effects> {
    const { scratchDir } = this.#options;
    this.#hadRules ||= hadRules || hasPendingRules(workspace);
    if (!this.#hadRules || !scratchDir || this.git?.advice) return noEffects();
    this.#dropEarly();
    const { keepUnignored } = await import('./layers/unignored.ts');
    return keepUnignored(workspace, this.living, scratchDir, this.#unignored);
  }

  /** Ends the sandbox, so that its output reaches the scratch layer. Gives what its processes wrote last, and that output. */
  async #rest(workspace?: Workspace): Promise<Effects> {
    const sandbox = this.#sandbox;
    await sandbox?.supervisor.stop();
    try {
      const effects = workspace ? await this.#collect(workspace) : noEffects();
      this.#sandbox = undefined;
      return { ...effects, scratch: (await sandbox?.close()) ?? [] };
    } finally {
      if (this.#sandbox) await this.#rest();
    }
  }

  async #collectBackground(workspace: Workspace): Promise<Effects> {
    if (!this.#mayHaveWritten) return noEffects();
    this.#mayHaveWritten = this.#sandbox?.supervisor.hasProcesses() === true;
    return this.#collect(workspace);
  }

  async #restIfIdle(isNeeded = false): Promise<void> {
    const sandbox = this.#sandbox;
    // Caches are not worth starting the sandbox again for.
    const hasOutput = sandbox?.layout.overlay
      ? [...sandbox.contents.outputs].some((path) => !holdsOnlyCaches([sandbox.contents.top], path))
      : this.#hasWrittenOutput;
    if (sandbox && (hasOutput || isNeeded) && !this.#mayHaveWritten && !hasUnkeptFiles(sandbox)) await this.#rest();
  }

  async #waitFor({ running, sandbox: { supervisor } }: Started, options: CommandOptions): Promise<Outcome['ending']> {
    const { interactive } = this.#options;
    const ending = await waitFor(running, supervisor, {
      ...options,
      interactive,
      isAsking: () => this.gate.isAsking,
    });
    this.#mayHaveWritten = supervisor.hasProcesses();
    return ending;
  }
}

/** Runs one command in a sandbox of its own, in which no process outlives it. */
export async function runCommand(
  workspace: Workspace,
  command: Command,
  options: RunOptions & Pick<OpenShell, 'parent' | 'gate'> = {},
): Promise<RunResult> {
  const shell = new Shell(workspace.root, { ...options, only: command });
  try {
    return await shell.run(workspace, command, options);
  } finally {
    await shell.close();
  }
}
