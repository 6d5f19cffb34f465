import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { environment } from '../config/environment.ts';
import { isExcluded, loadSandboxConfig, type SandboxConfig } from '../config/sandbox.ts';
import { type ProjectHead, projectHead } from '../git/head.ts';
import type { Workspace } from '../vfs/workspace.ts';
import { chooseBackend, isOverlayKnown } from './confine/backend.ts';
import { confinementFor } from './confine/confinement.ts';
import { fileSystemTime, makeDirectory, nextFileSystemTime, removeTree } from './files.ts';
import { GitWatch } from './git/watch.ts';
import { removeFromMirror } from './layers/mirror.ts';
import { Scratch } from './layers/scratch.ts';
import type { Confinement } from './layout.ts';
import { type Access, openAccess } from './network/access.ts';
import { type Limits, listed } from './notes.ts';
import type { Command, Effects, ShellOptions } from './options.ts';
import { claimMirror, createRunDir } from './places.ts';
import { commandText } from './process/command-line.ts';
import { commandEnvironment } from './process/environment.ts';
import { type LaidOut, layOutSandbox, type Sandbox } from './sandbox.ts';
import { collect } from './sync/collect.ts';
import { findHidden, indexProject, type ProjectIndex } from './sync/project-index.ts';
import { hasPendingRules } from './sync/rule-files.ts';
import { hasRenamedDirectory, mergeSaves, update } from './sync/update.ts';

/** With more pending, laying out a sandbox that may never start costs more than it can save. */
const MOST_LAID_EARLY = 100;

export interface SessionOptions extends ShellOptions, Access {
  /** Gives the living sandbox to start from, if there is one. */
  parent?(): Sandbox | undefined;
  /** The one command that the sandbox is for, if it is for no other. */
  only?: Command;
}

/** All that a sandbox starts from, but the workspace. */
interface Survey {
  config: SandboxConfig;
  confinement: Confinement;
  index: ProjectIndex;
  indexedMs: number;
  /** Changes when a sandbox must start again. */
  startWith: string;
}

/**
 * Keeps a sandbox that shows the workspace. It starts one when there is none, and another when what confines it must
 * change. `/tmp` and git's layer last across those.
 */
export class Session {
  sandbox: Sandbox | undefined;
  git: GitWatch | undefined;
  limits: Limits = { confiner: 'none', network: false, hidden: [], withheld: [], isHomeWritable: true };
  /** What has happened that the next result should say. */
  notes: string[] = [];
  readonly #root: string;
  readonly #options: SessionOptions;
  readonly #merged = new Map<string, string>();
  #dir: string | undefined;
  #temporary: string | undefined;
  #mirror: ReturnType<typeof claimMirror> | undefined;
  /** What the sandbox was started with, and where git's layers were laid. */
  #startedWith = '';
  #gitLaidFor = '';
  #started = 0;
  #early: (LaidOut & Pick<Survey, 'index' | 'startWith'>) | undefined;
  /** The stray writes of this sandbox that have been named. */
  readonly #strays = new Set<string>();
  /** Whether a `.gitignore` has had a change pending, and the output that became pending for that. */
  #hadRules = false;
  readonly #unignored = new Set<string>();

  constructor(root: string, options: SessionOptions) {
    this.#root = root;
    this.#options = options;
  }

  /** Lays out the files of a first overlay, which leaves `prepare` less to do. Nothing is mounted or started. */
  async layOutEarly(workspace: Workspace): Promise<void> {
    if (this.#started > 0 || this.#options.parent?.() || workspace.changes.size > MOST_LAID_EARLY) return;
    if (this.#options.unconfined || !loadSandboxConfig(this.#root).enabled || !isOverlayKnown(this.#root)) return;
    const survey = await this.#survey();
    // With no layer over the home, a settings file that is made meanwhile would show its secrets.
    if (!survey.confinement.home || this.#hasStaleOutput()) return;
    this.#early = { ...survey, ...(await this.#layOut(workspace, survey)) };
  }

  /** For when something else may change the scratch layer first. */
  dropEarly(): void {
    this.#early?.drop();
    this.#early = undefined;
  }

  /** Gives a sandbox that shows the workspace, with the user's latest saves. `wake` names saved files to tell watchers of. */
  async prepare(workspace: Workspace, wake?: readonly string[], isRetry = false): Promise<Sandbox> {
    const [root, options] = [this.#root, this.#options];
    if (options.only === undefined) await this.#mergeSaves(workspace);
    const survey = await this.#survey();
    const { confinement, index, indexedMs, startWith } = survey;
    if (this.#early && (this.#early.startWith !== startWith || this.#hasStaleOutput())) this.dropEarly();
    const early = this.#early;
    this.#early = undefined;
    const { sandbox: living } = this;
    if (living) {
      const why =
        (!living.supervisor.isAlive && 'it had ended') ||
        (startWith !== this.#startedWith && 'what it must hide or allow has changed') ||
        (living.layout.overlay && hasRenamedDirectory(living.contents.index, index) && 'the user renamed a directory');
      if (why && living.supervisor.hasProcesses())
        this.notes.push(`The sandbox started again, since ${why}. That ended its background processes.`);
      if (why) await this.rest(workspace);
    }
    const isNew = !this.sandbox && !early;
    try {
      this.sandbox ??= await (early ?? (await this.#layOut(workspace, survey))).start();
    } catch (error) {
      if (early) return this.prepare(workspace, wake, isRetry);
      // The machine may have changed since this back end was seen to work.
      const isOutdated =
        confinement.backend.confiner !== 'none' &&
        JSON.stringify(await chooseBackend(root, { afresh: true })) !== JSON.stringify(confinement.backend);
      if (isRetry || !isOutdated) throw error;
      return this.prepare(workspace, wake, true);
    }
    this.#startedWith = startWith;
    const { contents, layout } = this.sandbox;
    if (!isNew || contents.indexedMs !== indexedMs)
      await update(contents, workspace, { index, indexedMs, everyFile: !layout.overlay && !wake, wake });
    await this.git?.follow(this.sandbox);
    this.limits.hidden = contents.showsHidden ? [] : findHidden(index, contents.isHidden);
    return this.sandbox;
  }

  /** `prepare` for a sandbox whose program must not be ended, whatever has changed around it. */
  async showSaves(workspace: Workspace, wake?: readonly string[]): Promise<void> {
    if (!this.sandbox) return;
    const { contents, layout } = this.sandbox;
    await this.#mergeSaves(workspace);
    const indexedMs = fileSystemTime(this.#runDir());
    const index = indexProject(this.#root, contents.index);
    await update(contents, workspace, { index, indexedMs, everyFile: !layout.overlay && !wake, wake });
  }

  async collect(workspace: Workspace): Promise<Effects> {
    if (!this.sandbox || this.#options.isPreview) return { written: [], kept: false, scratch: [], notes: [] };
    this.#hadRules ||= hasPendingRules(workspace);
    const { contents, layout } = this.sandbox;
    const collectedMs = await nextFileSystemTime(this.#runDir());
    const effects = await collect(contents, workspace, this.#options.keep);
    contents.freshMs = collectedMs;
    const strays = (layout.home?.strayWrites() ?? []).filter((path) => !this.#strays.has(path));
    for (const path of strays) this.#strays.add(path);
    if (strays.length > 0)
      effects.notes.push(
        `Outside the project, so never applied, and dropped when the sandbox ends: ${listed(strays)}.`,
      );
    return effects;
  }

  /** Does nothing while git is left in the middle of something, since the rules may then be another commit's. */
  async keepUnignored(workspace: Workspace, hadRules = false): Promise<Effects> {
    const { scratchDir, parent } = this.#options;
    this.#hadRules ||= hadRules || hasPendingRules(workspace);
    if (!this.#hadRules || !scratchDir || this.git?.advice) return { written: [], kept: false, scratch: [], notes: [] };
    this.dropEarly();
    const { keepUnignored } = await import('./layers/unignored.ts');
    return keepUnignored(workspace, this.sandbox ?? parent?.(), scratchDir, this.#unignored);
  }

  /** Ends the sandbox, so that its output reaches the scratch layer. Gives what its processes wrote last, and that output. */
  async rest(workspace?: Workspace): Promise<Effects> {
    const { sandbox } = this;
    await sandbox?.supervisor.stop();
    try {
      const effects = await (workspace ? this.collect(workspace) : { written: [], kept: false, notes: [] });
      this.sandbox = undefined;
      this.#strays.clear();
      return { ...effects, scratch: (await sandbox?.close()) ?? [] };
    } finally {
      if (this.sandbox) await this.rest();
    }
  }

  async close(): Promise<void> {
    try {
      this.dropEarly();
      await this.rest();
    } finally {
      if (this.#mirror && this.#options.showHidden) {
        removeFromMirror(
          this.#mirror.dir,
          findHidden(indexProject(this.#root)).map((path) => join(this.#root, path)),
        );
      }
      this.#mirror?.release();
      for (const dir of [this.#temporary, this.#dir]) if (dir) removeTree(dir);
      [this.#mirror, this.#temporary, this.#dir] = [undefined, undefined, undefined];
    }
  }

  async #mergeSaves(workspace: Workspace): Promise<void> {
    const conflicts = await mergeSaves(workspace, this.#merged);
    if (conflicts.length > 0)
      this.notes.push(`The user's new edits to ${listed(conflicts)} conflict with the pending ones.`);
  }

  #runDir(): string {
    this.#dir ??= createRunDir(this.#root);
    return this.#dir;
  }

  #hasStaleOutput(): boolean {
    const { scratchDir } = this.#options;
    return scratchDir !== undefined && new Scratch(scratchDir, this.#root).staleRoots().length > 0;
  }

  async #survey(): Promise<Survey> {
    const [root, options] = [this.#root, this.#options];
    const config = loadSandboxConfig(root, options.notice);
    const confinement = await confinementFor(root, config, options, options.only);
    const indexedMs = fileSystemTime(this.#runDir());
    const index = indexProject(root, (this.sandbox ?? options.parent?.())?.contents.index ?? this.#early?.index);
    const startWith = JSON.stringify([confinement, config.passEnv, index.patterns]);
    return { config, confinement, index, indexedMs, startWith };
  }

  async #layOut(workspace: Workspace, { confinement, config, index, indexedMs }: Survey): Promise<LaidOut> {
    const [root, options, shellDir] = [this.#root, this.#options, this.#runDir()];
    const { backend, reach, home, grant } = confinement;
    const isConfined = backend.confiner !== 'none';
    const keepsKeys = !isConfined && options.only !== undefined && isExcluded(config, commandText(options.only));
    const { variables, withheld } = keepsKeys
      ? { variables: environment(), withheld: [] }
      : commandEnvironment(root, [...config.passEnv, ...(grant?.passEnv ?? [])], reach.network || !isConfined);
    // A socket's path may take only 104 bytes on macOS, where commands see the real one.
    this.#temporary ??=
      backend.confiner === 'seatbelt' ? mkdtempSync('/private/tmp/plank-') : makeDirectory(join(shellDir, 'tmp'));
    const bridge = await openAccess(confinement, options, (note) => this.notes.push(note));
    const parent = options.parent?.();
    const gitLaidFor = JSON.stringify([backend.kind, backend.confiner, confinement.gitPlaces]);
    const readHead = async (): Promise<ProjectHead | undefined> =>
      this.git || !options.keep ? undefined : projectHead(root);
    // A mirror copies git as it is now, and an overlay shows it as it is at the start.
    const copiedHead = backend.kind === 'mirror' ? await readHead() : undefined;
    const closeBridge = (error: unknown): never => {
      bridge?.close();
      throw error;
    };
    const laidOut = await layOutSandbox(workspace, {
      ...{
        ...confinement,
        root,
        options,
        index,
        indexedMs,
        bridge,
        shellDir,
        env: variables,
        temporary: this.#temporary,
      },
      dir: join(shellDir, String(++this.#started)),
      parent: backend.kind === 'mirror' || parent?.layout.overlay ? parent : undefined,
      isRestart: gitLaidFor === this.#gitLaidFor,
      mirrorDir: () => {
        this.#mirror ??= claimMirror(root);
        return this.#mirror.dir;
      },
    }).catch(closeBridge);
    const start = async (): Promise<Sandbox> => {
      const head = copiedHead ?? (await readHead());
      const sandbox = await laidOut.start().catch(closeBridge);
      this.#gitLaidFor = gitLaidFor;
      this.git ??= new GitWatch(sandbox, options.scratchDir, head);
      this.limits = {
        confiner: backend.confiner,
        network: reach.network,
        hidden: [],
        withheld,
        isHomeWritable: home !== undefined,
      };
      this.notes.push(...sandbox.notes);
      const strays = parent?.layout.home?.strayWrites() ?? [];
      if (strays.length > 0)
        this.notes.push(`This ran with writes outside the project, which are never applied: ${listed(strays)}.`);
      return sandbox;
    };
    return { ...laidOut, start };
  }
}
