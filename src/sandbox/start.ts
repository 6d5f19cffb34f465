// What a shell needs to start a sandbox: the conditions of the moment, and the places that outlast a restart.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { environment } from '../config/environment.ts';
import { isExcluded, loadSandboxConfig, type SandboxConfig } from '../config/sandbox.ts';
import { type ProjectHead, projectHead } from '../git/head.ts';
import type { Workspace } from '../vfs/workspace.ts';
import { chooseBackend } from './confine/backend.ts';
import { confinementFor } from './confine/confinement.ts';
import { fileSystemTime, makeDirectory, removeTree } from './files.ts';
import { GitWatch } from './git/watch.ts';
import { removeFromMirror } from './layers/mirror.ts';
import type { Confinement } from './layout.ts';
import { type Access, openAccess } from './network/access.ts';
import { listed } from './notes.ts';
import type { Command, ShellOptions } from './options.ts';
import { claimMirror, createRunDir, sandboxDir } from './places.ts';
import { commandText } from './process/command-line.ts';
import { commandEnvironment } from './process/environment.ts';
import { type LaidOut, layOutSandbox, type Sandbox } from './sandbox.ts';
import { findHidden, indexProject, type ProjectIndex } from './sync/project-index.ts';
import { hasRenamedDirectory } from './sync/update.ts';

export interface StartOptions extends ShellOptions, Access {
  /** The one command that the sandbox is for, if it is for no other. */
  only?: Command;
}

/** What one shell's sandboxes have in common, so that `/tmp` and git's layer last when a sandbox starts again. */
export interface Lasting {
  /** The shell's own directory. */
  dir: string;
  temporary?: string;
  mirror?: ReturnType<typeof claimMirror>;
  git?: GitWatch;
  /** The back end and the places for which git's layers were made. */
  gitLaidFor?: string;
  /** How many sandboxes have been laid out. */
  count: number;
}

export const openLasting = (root: string): Lasting => ({ dir: createRunDir(root), count: 0 });

export function closeLasting(lasting: Lasting, root: string, { showHidden }: ShellOptions): void {
  const { dir, temporary, mirror } = lasting;
  lasting.mirror = undefined;
  if (mirror && showHidden) {
    const hidden = findHidden(indexProject(root)).map((path) => join(root, path));
    removeFromMirror(mirror.dir, hidden);
  }
  mirror?.release();
  for (const path of [temporary, dir]) if (path) removeTree(path);
}

/** All that a sandbox starts from, apart from the workspace. */
export interface Conditions {
  root: string;
  lasting: Lasting;
  config: SandboxConfig;
  confinement: Confinement;
  index: ProjectIndex;
  indexedMs: number;
  /** Changes when a sandbox must start again. */
  key: string;
}

export async function readConditions(
  root: string,
  options: StartOptions,
  lasting: Lasting,
  earlier: ProjectIndex | undefined,
): Promise<Conditions> {
  const config = loadSandboxConfig(root, options.notice);
  const confining = confinementFor(root, config, options, options.only);
  // The first trial of a back end takes a process, and the project is indexed meanwhile. A refusal comes at once.
  await (earlier ? confining : Promise.race([confining, setImmediate()]));
  const indexedMs = fileSystemTime(lasting.dir);
  const index = indexProject(root, earlier);
  const confinement = await confining;
  const key = JSON.stringify([confinement, config.passEnv, index.patterns]);
  return { root, lasting, config, confinement, index, indexedMs, key };
}

export interface Starter {
  options: StartOptions;
  /** A living sandbox to start from. */
  parent?: Sandbox;
  /** Takes what the next command's result should say. */
  note(text: string): void;
}

/** Lays out a sandbox's files. Nothing is mounted or running until the result is started. */
export async function layOutFor(workspace: Workspace, conditions: Conditions, starter: Starter): Promise<LaidOut> {
  const { root, lasting, confinement, config, index, indexedMs, key } = conditions;
  const { options, parent, note } = starter;
  const { backend, reach, home, grant } = confinement;
  const isConfined = backend.confiner !== 'none';
  const keepsKeys = !isConfined && options.only !== undefined && isExcluded(config, commandText(options.only));
  const { variables, withheld } = keepsKeys
    ? { variables: environment(), withheld: [] }
    : commandEnvironment(
        root,
        [...config.passEnv, ...(grant?.passEnv ?? [])],
        reach.network || !isConfined,
        options.interactive,
        backend.kind === 'mirror',
      );
  // A socket's path may take only 104 bytes on macOS, where commands see the real one.
  lasting.temporary ??=
    backend.confiner === 'seatbelt' ? mkdtempSync('/private/tmp/plank-') : makeDirectory(join(lasting.dir, 'tmp'));
  const bridge = await openAccess(confinement, options, note);
  const gitLaidFor = JSON.stringify([backend.kind, backend.confiner, confinement.gitPlaces]);
  const isRestart = gitLaidFor === lasting.gitLaidFor;
  const readHead = async (): Promise<ProjectHead | undefined> => (isRestart ? undefined : projectHead(root));
  // A mirror copies git as it is now, and an overlay shows it as it is at the start.
  const copiedHead = backend.kind === 'mirror' ? await readHead() : undefined;
  const closeBridge = (error: unknown): never => {
    bridge?.close();
    throw error;
  };
  const laidOut = await layOutSandbox(workspace, {
    ...confinement,
    root,
    options,
    index,
    indexedMs,
    key,
    bridge,
    note,
    env: variables,
    limits: {
      confiner: backend.confiner,
      reach,
      places: [root, ...confinement.gitPlaces],
      hidden: [],
      withheld,
      isHomeWritable: home !== undefined,
    },
    shellDir: lasting.dir,
    temporary: lasting.temporary,
    dir: join(lasting.dir, String(++lasting.count)),
    parent: backend.kind === 'mirror' || parent?.layout.overlay ? parent : undefined,
    isRestart,
    mirrorDir: () => {
      lasting.mirror ??= claimMirror(sandboxDir(root));
      return lasting.mirror.dir;
    },
  }).catch(closeBridge);

  const start = async (): Promise<Sandbox> => {
    const head = copiedHead ?? (await readHead());
    const sandbox = await laidOut.start().catch(closeBridge);
    lasting.gitLaidFor = gitLaidFor;
    if (!isRestart) lasting.git = new GitWatch(sandbox, options, head, note);
    for (const text of sandbox.notes) note(text);
    const strays = parent?.layout.home?.strayWrites() ?? [];
    if (strays.length > 0)
      note(`This ran with writes outside the project, which are never applied: ${listed(strays)}.`);
    return sandbox;
  };
  return { ...laidOut, start };
}

/** Why a sandbox cannot go on under the conditions as they are `now`, if it cannot. */
export function whyStartAgain({ supervisor, layout, contents, key }: Sandbox, now: Conditions): string | undefined {
  if (!supervisor.isAlive) return 'it had ended';
  if (key !== now.key) return 'what it must hide or allow has changed';
  return layout.overlay && hasRenamedDirectory(contents.index, now.index) ? 'the user renamed a directory' : undefined;
}

/** For a sandbox that did not start: whether the machine has changed since its back end was seen to work. */
export async function isBackendOutdated(
  root: string,
  { confinement: { backend, host } }: Conditions,
): Promise<boolean> {
  if (backend.confiner === 'none') return false;
  const now = await chooseBackend(root, { afresh: true, readable: [...host.layered, ...host.sealed] });
  return JSON.stringify(now) !== JSON.stringify(backend);
}
