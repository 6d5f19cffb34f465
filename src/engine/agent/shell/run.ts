import { existsSync } from 'node:fs';
import { type Hint, word } from '../../../errors.ts';
import type { Command, RunOptions, RunResult, SandboxOptions, ShellOptions } from '../../../sandbox/options.ts';
import type { Shell } from '../../../sandbox/shell.ts';
import { hasPendingRules } from '../../../sandbox/sync/rule-files.ts';
import type { IgnoredOutput, Workspace } from '../../../vfs/workspace.ts';
import { pruneScratch, type Site, scratchDir } from '../../plans/scratch.ts';

export interface WorkspaceRun extends Omit<RunOptions, 'scratchDir' | 'notice' | 'ask'> {
  /** Starts with an empty scratch layer and keeps none, for a workspace that is not the branch's own. */
  throwaway?: boolean;
}

const loadShell = (): Promise<typeof import('../../../sandbox/shell.ts')> => import('../../../sandbox/shell.ts');

/** What a shell takes from its branch and its user. It says each thing once. */
export function siteOptions(site: Site, said = new Set<string>()): Pick<ShellOptions, 'scratchDir' | 'notice' | 'ask'> {
  const dir = site.plan === '' ? undefined : scratchDir(site);
  if (dir && !existsSync(dir)) pruneScratch(site);
  const notice = (given: Hint): void => {
    const text = word(given);
    if (!said.has(text)) site.user.notice(text);
    said.add(text);
  };
  return { scratchDir: dir, notice, ask: site.user.askInPerson };
}

/**
 * Runs one command in a sandbox of its own, on `workspace` and the scratch layer of the site's branch. Its writes are
 * dropped unless `keep` makes them pending in `workspace`. A command that fails, times out or is aborted is a result.
 * Where nothing can confine it and `unconfined` is not set, this throws a `needs-answer` error.
 */
export async function runOnWorkspace(
  site: Site,
  workspace: Workspace,
  command: Command,
  { throwaway, ...options }: WorkspaceRun = {},
): Promise<RunResult> {
  const { runCommand } = await loadShell();
  return runCommand(workspace, command, {
    ...options,
    ...siteOptions(site),
    ...(throwaway && { scratchDir: undefined }),
  });
}

/** The shell of a turn, or of an MCP client. Nothing is loaded or started until it is opened. */
export class TurnShell {
  readonly #site: Site;
  readonly #options: SandboxOptions;
  readonly #parent: TurnShell | undefined;
  readonly #said = new Set<string>();
  /** The shell whose writes become pending, and the one for chat and plan mode, whose writes are dropped. */
  #keeping: Shell | undefined;
  #dropping: Shell | undefined;
  /** What the shells that have ended, a subagent's included, did to git. */
  #warning: string | undefined;
  #commits: string[] = [];

  /** A subagent's shell starts from what its `parent` has built and installed. */
  constructor(site: Site, options: SandboxOptions = {}, parent?: TurnShell) {
    this.#site = site;
    this.#options = options;
    this.#parent = parent;
  }

  /** The messages of the commits that commands made, oldest first. */
  get commits(): string[] {
    return this.#keeping?.git?.messages ?? this.#commits;
  }

  get hasBackground(): boolean {
    return this.#keeping?.hasBackground === true;
  }

  /** The shell that commands run in. `keeping` holds for the one that keeps their writes, if this opens it. */
  async open(root: string, dropsWrites = false, keeping: ShellOptions = {}): Promise<Shell> {
    const { Shell } = await loadShell();
    if (this.#dropping && (!dropsWrites || this.#dropping.root !== root)) await this.#closeDropping();
    if (this.#keeping && this.#keeping.root !== root) await this.close();
    const open = (own: ShellOptions, parent?: Shell): Shell =>
      new Shell(root, { ...this.#options, ...siteOptions(this.#site, this.#said), ...own, parent });
    const above = this.#parent && (await this.#parent.#above(root));
    this.#keeping ??= open({ ...keeping, keep: true }, above);
    if (!dropsWrites) return this.#keeping;
    this.#dropping ??= open({ dropsOutput: true }, this.#keeping);
    return this.#dropping;
  }

  /**
   * `runOnWorkspace`, with what this shell has built and installed. The command sees none of its processes, its `/tmp`
   * or what it has done to git.
   */
  async runApart(workspace: Workspace, command: Command, options: RunOptions): Promise<RunResult> {
    const [{ runCommand }, parent] = await Promise.all([loadShell(), this.#above(workspace.root)]);
    await parent.dropStrayWrites();
    await this.showOutput(workspace);
    return runCommand(workspace, command, {
      ...this.#options,
      ...options,
      ...siteOptions(this.#site, this.#said),
      parent,
    });
  }

  /** Whether `runApart` may run several copies of a command at once. */
  async runsSideBySide(root: string, command: Command): Promise<boolean> {
    return (await this.#above(root)).runsSideBySide(command);
  }

  /** Makes pending what background processes have written, and shows the workspace what commands have left ignored. */
  async collect(workspace: Workspace): Promise<void> {
    const { notes = [] } = (await this.#keeping?.collect(workspace)) ?? {};
    for (const note of notes) this.#site.user.notice(note);
    await this.showOutput(workspace);
  }

  async showOutput(workspace: Workspace): Promise<void> {
    workspace.output = this.#livingOutput(workspace.root);
    const dir = workspace.output || this.#site.plan === '' ? undefined : scratchDir(this.#site);
    if (dir && existsSync(dir))
      workspace.output = (await import('../../../sandbox/layers/ignored-output.ts')).scratchOutput(dir, workspace.root);
  }

  /** Shows the workspace's changes to background processes. */
  async update(workspace: Workspace): Promise<void> {
    if (this.#keeping?.root === workspace.root) await this.#keeping.update(workspace);
  }

  /** Makes pending the output that is no longer ignored. `hadRules` is whether the turn began with a `.gitignore` pending. */
  async keepUnignored(workspace: Workspace, hadRules: boolean): Promise<void> {
    if (!this.#keeping && !((hadRules || hasPendingRules(workspace)) && existsSync(scratchDir(this.#site)))) return;
    const { notes } = await (await this.#above(workspace.root)).keepUnignored(workspace, hadRules);
    for (const note of notes) this.#site.user.notice(note);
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
    return this.#keeping?.git?.warning ?? this.#warning ?? earlierWarning(scratchDir(this.#site), workspace);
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
    const { warning, messages = [] } = shell.git ?? {};
    this.#commits = messages;
    this.#warning ??= warning;
    if (this.#parent) this.#parent.#warning ??= warning;
    for (const note of [...notes, ...(warning ? [warning] : [])]) this.#site.user.notice(note);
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
