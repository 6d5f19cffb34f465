import { existsSync } from 'node:fs';
import { loadSandboxConfig } from '../../../config/sandbox.ts';
import { type CommandSettings, loadCommandSettings } from '../../../config/settings.ts';
import { onceEach } from '../../../config/user.ts';
import { freeUnusedIfDue } from '../../../sandbox/layers/free.ts';
import { Scratch } from '../../../sandbox/layers/scratch.ts';
import type { Command, RunOptions, RunResult, SandboxOptions, ShellOptions } from '../../../sandbox/options.ts';
import type { Sandbox } from '../../../sandbox/sandbox.ts';
import type { Shell } from '../../../sandbox/shell.ts';
import { hasPendingRules } from '../../../sandbox/sync/rule-files.ts';
import type { IgnoredOutput, Workspace } from '../../../vfs/workspace.ts';
import { plainScratchDir, type Site, savedScratchDir, scratchDir } from '../../plans/scratch.ts';
import { isManifest } from '../../plans/setup/installers.ts';

export type WorkspaceRun = Omit<RunOptions, 'scratchDir' | 'notice' | 'ask'>;

const loadShell = (): Promise<typeof import('../../../sandbox/shell.ts')> => import('../../../sandbox/shell.ts');

/**
 * Gives `work` the commands of a site that runs no turn. A command that fails, times out or is aborted is a result.
 * Where nothing can confine it and `unconfined` is not set, it throws a `needs-answer` error.
 */
export async function withShell<T>(
  site: Site,
  options: SandboxOptions & Pick<RunOptions, 'signal'>,
  work: (shell: TurnShell) => Promise<T>,
): Promise<T> {
  const shell = new TurnShell(site, options, { signal: options.signal });
  try {
    return await work(shell);
  } finally {
    await shell.close();
  }
}

/** The commands of a turn, or of an MCP client. Nothing is loaded or started until it is opened. */
export class TurnShell {
  readonly site: Site;
  readonly signal: AbortSignal | undefined;
  /** The hosts that its commands have reached. */
  readonly hosts = new Set<string>();
  readonly refusedHosts = new Set<string>();
  readonly #options: SandboxOptions;
  readonly #parent: TurnShell | undefined;
  readonly #sayOnce = onceEach((text) => this.site.user.notice(text));
  /** Whether the scratch layer of each project root has been offered the output of `setup`. */
  readonly #filled = new Set<string>();
  /** What the session's hooks have exported. */
  #added: Record<string, string> = {};
  #hasAgent = false;
  /** The shell whose writes become pending, and the one for chat and plan mode, whose writes are dropped. */
  #keeping: Shell | undefined;
  #dropping: Shell | undefined;
  /** What the shells that have ended, a subagent's included, did to git. */
  #warning: string | undefined;

  /** A subagent's shell starts from what its `parent` has built and installed. */
  constructor(
    site: Site,
    sandbox: SandboxOptions = {},
    { parent, signal }: { parent?: TurnShell; signal?: AbortSignal } = {},
  ) {
    this.site = site;
    this.signal = signal;
    this.#options = sandbox;
    this.#parent = parent;
    if (parent) this.#added = parent.#added;
  }

  get hasBackground(): boolean {
    return this.#keeping?.hasBackground === true;
  }

  /** The shell that commands run in. `keeping` holds for the one that keeps their writes, if this opens it. */
  async open(root: string, dropsWrites = false, keeping: ShellOptions = {}): Promise<Shell> {
    const { Shell } = await loadShell();
    if (this.#dropping && (!dropsWrites || this.#dropping.root !== root)) await this.#closeDropping();
    if (this.#keeping && this.#keeping.root !== root) await this.close();
    if (this.#keeping && !dropsWrites) return this.#keeping;
    this.#hasAgent ||= keeping.grant !== undefined;
    const open = (own: ShellOptions, parent?: Shell): Shell =>
      new Shell(root, { ...this.shellOptions(root), ...own, parent });
    const above = this.#parent && (await this.#parent.#above(root));
    this.#keeping ??= open({ ...keeping, keep: true }, above);
    if (!dropsWrites) return this.#keeping;
    this.#dropping ??= open({ dropsOutput: true }, this.#keeping);
    return this.#dropping;
  }

  /** The `setup`, `env` and `services` settings. An outside agent has its keys, so it counts as unconfined. */
  settings(): CommandSettings {
    const { root } = this.site;
    const isConfined = !this.#hasAgent && !this.#options.unconfined && loadSandboxConfig(root).enabled;
    return loadCommandSettings(root, isConfined, this.#sayOnce);
  }

  /** Gives commands more variables, unless a shell is open already. The `env` setting goes before them. */
  addVariables(variables: Record<string, string>): void {
    this.#added = { ...this.#added, ...variables };
  }

  /** What a shell takes from its branch, its user and the settings. */
  shellOptions(root: string): ShellOptions {
    const { env: variables, services, setup } = this.settings();
    const dir = this.#scratchDir(root, scratchDir);
    const beforeStart = async (workspace: Workspace): Promise<boolean> => {
      const mayNeedSetup = setup !== undefined || [...workspace.changes.keys()].some(isManifest);
      if (!dir || !mayNeedSetup || this.#filled.has(root)) return false;
      this.#filled.add(root);
      return (await import('./clean.ts')).fillFromSetup(this, workspace, dir);
    };
    return {
      ...this.#options,
      scratchDir: dir,
      variables: { ...this.#added, ...variables },
      services,
      beforeStart,
      notice: this.#sayOnce,
      ask: this.site.user.askInPerson,
      reached: (host) => this.#reached(host),
      refused: (host) => this.refusedHosts.add(host),
    };
  }

  /**
   * Runs one command in a sandbox of its own, with what this shell has built and installed. It sees none of this shell's
   * processes or its `/tmp`. Its writes are dropped unless `keep` makes them pending.
   */
  async runApart(workspace: Workspace, command: Command, options: RunOptions): Promise<RunResult> {
    const [{ runCommand }, parent] = await Promise.all([loadShell(), this.#above(workspace.root)]);
    await parent.dropStrayWrites();
    if (parent.living) await this.showOutput(workspace);
    return runCommand(workspace, command, { ...this.shellOptions(workspace.root), ...options, parent });
  }

  /** Runs `setup` or a check on the scratch layer in `dir`, with nothing that this shell has left behind. */
  async runFrom(dir: string, workspace: Workspace, command: Command, options: RunOptions): Promise<RunResult> {
    const [{ runCommand }, above] = await Promise.all([loadShell(), this.#above(workspace.root)]);
    const { services, beforeStart: _, ...usual } = this.shellOptions(workspace.root);
    if (options.role === 'check') await above.releasePorts();
    const own = { scratchDir: dir, gate: above.gate, services: options.role === 'check' ? services : undefined };
    return runCommand(workspace, command, { ...usual, ...options, ...own });
  }

  /** What its commands have left behind: the scratch layer, and a sandbox that has not been added to that yet. */
  async output(root: string): Promise<{ scratch?: Scratch; living?: Sandbox }> {
    const dir = this.#scratchDir(root, savedScratchDir);
    return {
      scratch: dir === undefined ? undefined : new Scratch(dir, root),
      living: (await this.#above(root)).living,
    };
  }

  /** Whether `runApart` may run several copies of a command at once. */
  async runsSideBySide(root: string, command: Command): Promise<boolean> {
    return (await this.#above(root)).runsSideBySide(command);
  }

  /** Makes pending what background processes have written, and shows the workspace what commands have left ignored. */
  async collect(workspace: Workspace): Promise<void> {
    const { notes = [] } = (await this.#keeping?.collect(workspace)) ?? {};
    for (const note of notes) this.site.user.notice(note);
    await this.showOutput(workspace);
  }

  async showOutput(workspace: Workspace): Promise<void> {
    workspace.output = this.#livingOutput(workspace.root);
    const dir = workspace.output ? undefined : this.#scratchDir(workspace.root, savedScratchDir);
    if (dir && existsSync(dir))
      workspace.output = (await import('../../../sandbox/layers/ignored-output.ts')).scratchOutput(dir, workspace.root);
  }

  /** Shows the workspace's changes to background processes. */
  async update(workspace: Workspace): Promise<void> {
    if (this.hasBackground && this.#keeping?.root === workspace.root) await this.#keeping.update(workspace);
  }

  /** Makes pending the output that is no longer ignored. `hadRules` is whether the turn began with a `.gitignore` pending. */
  async keepUnignored(workspace: Workspace, hadRules: boolean): Promise<void> {
    if (!this.#keeping && !((hadRules || hasPendingRules(workspace)) && existsSync(savedScratchDir(this.site)))) return;
    const { notes } = await (await this.#above(workspace.root)).keepUnignored(workspace, hadRules);
    for (const note of notes) this.site.user.notice(note);
    await this.showOutput(workspace);
  }

  /** For a shell that may stay idle for long: lets other commands on the branch see what it has built. */
  async restIfIdle(): Promise<void> {
    await this.#keeping?.restIfIdle();
  }

  /** What the model must do in git before it ends, if anything. */
  async gitAdvice(workspace: Workspace): Promise<string | undefined> {
    await this.#keeping?.checkGit(workspace);
    return this.#keeping?.git?.advice;
  }

  /** Why what is pending must not be applied unseen: it holds a stash's or a checkout's doing, now or from earlier. */
  async gitWarning(workspace: Workspace): Promise<string | undefined> {
    const { earlierWarning } = await import('../../../sandbox/git/set-aside.ts');
    return this.#keeping?.git?.warning ?? this.#warning ?? earlierWarning(savedScratchDir(this.site), workspace);
  }

  /** Ends every process. What they wrote last becomes pending in `workspace`. */
  async close(workspace?: Workspace): Promise<void> {
    await this.#closeDropping();
    const shell = this.#keeping;
    this.#keeping = undefined;
    if (workspace) workspace.output = undefined;
    if (!shell) return;
    const own = workspace?.root === shell.root ? workspace : undefined;
    const { notes } = await Promise.resolve(own && shell.checkGit(own)).then(
      () => shell.close(own),
      (error: unknown) => shell.close().then(() => Promise.reject(error)),
    );
    const { warning } = shell.git ?? {};
    this.#warning ??= warning;
    if (this.#parent) this.#parent.#warning ??= warning;
    for (const note of [...notes, ...(warning ? [warning] : [])]) this.site.user.notice(note);
    if (!this.#parent) freeUnusedIfDue();
  }

  /** A turn that has moved to a worktree uses that project's own layer. One that is not recorded keeps none. */
  #scratchDir(root: string, find: (site: Site) => string): string | undefined {
    if (this.site.plan === '') return undefined;
    return root === this.site.root ? find(this.site) : plainScratchDir(root);
  }

  #reached(host: string): void {
    this.hosts.add(host);
    if (this.#parent) this.#parent.#reached(host);
  }

  async #closeDropping(): Promise<void> {
    const shell = this.#dropping;
    this.#dropping = undefined;
    await shell?.close();
  }

  /** The shell that others start from. They share its answers about hosts, even if it never runs a command. */
  async #above(root: string): Promise<Shell> {
    return this.#keeping ?? this.open(root);
  }

  #livingOutput(root: string): IgnoredOutput | undefined {
    const own = this.#dropping ?? this.#keeping;
    if (own?.root === root && own.output) return own.output;
    return this.#parent ? this.#parent.#livingOutput(root) : undefined;
  }
}
