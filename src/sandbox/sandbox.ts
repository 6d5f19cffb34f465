import { statfsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { PlankError } from '../errors.ts';
import { realPath } from '../vfs/disk.ts';
import { hiddenRules } from '../vfs/hidden.ts';
import { withinProject } from '../vfs/paths.ts';
import type { Workspace } from '../vfs/workspace.ts';
import type { Limits } from './confine/denials.ts';
import {
  childPath,
  children,
  fileSystemTime,
  lstat,
  makeDirectory,
  nextFileSystemTime,
  removeTree,
  saveRecord,
  stamp,
} from './files.ts';
import { copyHomeToParent, moveHomeToScratch } from './home/layer.ts';
import { keepLogins, type Login } from './home/logins.ts';
import { isCachePath } from './layers/caches.ts';
import { copyToParent, findOutput, moveToScratch, reusableOutput } from './layers/keep-output.ts';
import type { Writer } from './layers/pool.ts';
import { isUnderAny, Scratch } from './layers/scratch.ts';
import { buildView, type View } from './layers/view.ts';
import { type Laying, type Layout, layOut } from './layout.ts';
import type { Bridge } from './network/bridge.ts';
import { listed } from './notes.ts';
import { type Effects, noEffects, type ShellOptions } from './options.ts';
import { Pipes } from './process/pipes.ts';
import { Supervisor } from './process/supervisor.ts';
import { collect, type FindSparse } from './sync/collect.ts';
import { type Contents, type Copy, DELETED, pendingId, UNREAD } from './sync/contents.ts';
import { ignoreParser } from './sync/ignored.ts';
import { findHidden, indexProject, type ProjectIndex } from './sync/project-index.ts';
import { Tree } from './sync/tree.ts';
import { update } from './sync/update.ts';

/** With less than this free, output is dropped, so that there is room to record the turn. */
const LEAST_FREE_BYTES = 4 * 1024 * 1024;

/** One set of mounts and the processes on it. A shell has one at a time. */
export interface Sandbox {
  contents: Contents;
  layout: Layout;
  supervisor: Supervisor;
  /** The home as its commands see it, if what a sandbox that starts from this one writes there may be copied in. */
  home?: Tree;
  bridge?: Bridge;
  /** The roots of the scratch layer that it started with. */
  scratchRoots: ReadonlySet<string>;
  notes: string[];
  /** The key of the conditions that it started under, and what those keep from its commands. */
  key: string;
  limits: Limits;
  /** Settles when its services are ready. */
  services?: Promise<void>;
  /** Finds what commands have written since this was last called, and makes it pending if the shell keeps writes. */
  collect(workspace: Workspace, findSparse?: FindSparse): Promise<Effects>;
  /** Shows it the user's saves, whatever else has changed around it. `wake` names saved files to tell watchers of. */
  showSaves(workspace: Workspace, wake?: readonly string[]): Promise<void>;
  /** Ends its processes, keeps what outlasts it, and gives the ignored paths that it wrote. */
  close(): Promise<string[]>;
}

export interface Opening
  extends Omit<Laying, 'start' | 'hidden' | 'pipes' | 'scratchDir'>,
    Pick<Sandbox, 'key' | 'limits'> {
  options: ShellOptions;
  env: NodeJS.ProcessEnv;
  index: ProjectIndex;
  indexedMs: number;
  bridge?: Bridge;
  /** Takes what the next command's result should say. */
  note(text: string): void;
  /** A living sandbox to start from, since it has output that the scratch layer has not been given yet. */
  parent?: Sandbox;
}

/** A sandbox's files. */
export interface LaidOut {
  /** Starts its first process ahead of `start`. Nothing has then looked at the project through its mounts. */
  launch(): void;
  start(): Promise<Sandbox>;
  /** For one that is not started. */
  drop(): Promise<void>;
}

/** With a parent, the sandbox shows what that does, and needs an `update` before its first command. */
export async function layOutSandbox(workspace: Workspace, opening: Opening): Promise<LaidOut> {
  const { root, dir, backend, reach, options, parent } = opening;
  const scratchDir = options.scratchDir ?? opening.shellDir;
  const secrets = reach.private.flatMap((path) => withinProject(root, path) || []);
  const [isUnderSecret, matches] = [isUnderAny(new Set(secrets)), hiddenRules(root)];
  const isSecret = (path: string): boolean => isUnderSecret(path.replace(/\/$/, ''));
  const isHidden = (path: string): boolean => matches(path) || isSecret(path);
  const hidden = options.showHidden ? [] : findHidden(opening.index, matches);
  const notes: string[] = [];
  const begun = parent
    ? inherit(parent)
    : await begin(workspace, scratchDir, [...hidden, ...secrets], isHidden, opening, notes);

  const pipes = new Pipes(root, join(makeDirectory(dir), 'pipes'));
  const layout = await layOut({ ...opening, start: begun.start, hidden, scratchDir, pipes: pipes.dir });
  const removeFiles = (): void => {
    if (backend.confiner === 'bubblewrap') pipes.giveBack();
    removeTree(dir);
  };
  let launched: Launched | undefined;
  const launch = (): Launched => {
    launched ??= launchSupervisor(opening, layout, pipes);
    return launched;
  };
  return {
    launch,
    start: () => startSandbox(opening, { begun, layout, scratchDir, notes, isHidden, isSecret, launch, removeFiles }),
    async drop() {
      await launched?.ready.catch(() => {});
      await launched?.supervisor.stop();
      opening.bridge?.close();
      removeFiles();
    },
  };
}

interface Launched {
  supervisor: Supervisor;
  ready: Promise<unknown>;
}

function launchSupervisor(opening: Opening, layout: Layout, pipes: Pipes): Launched {
  const { backend, options, bridge } = opening;
  const written = [opening.shellDir, ...(layout.overlay ? [] : [opening.mirrorDir()])];
  const supervisor = new Supervisor({
    prefix: layout.prefix,
    isBubblewrap: backend.confiner === 'bubblewrap',
    env: { ...opening.env, ...layout.env, ...layout.homeCopy?.env, ...bridge?.env },
    bridge: bridge?.line,
    recordsReads: options.watchesReads,
    pipes,
    pipesInside: layout.pipesInside,
    interactive: options.interactive,
    keepsDescriptors: options.interactive && options.showHidden,
    bounds: backend.confiner === 'none' ? undefined : { limits: opening.resources, written, exceeded: opening.note },
  });
  const ready = Promise.all([supervisor.ready(), bridge?.attach(supervisor.child), pipes.makeIfNone()]);
  // `start` reports a failure.
  ready.catch(() => {});
  return { supervisor, ready };
}

interface Starting extends Pick<Contents, 'isHidden' | 'isSecret'> {
  launch(): Launched;
  removeFiles(): void;
  begun: Begun;
  layout: Layout;
  scratchDir: string;
  notes: string[];
}

async function startSandbox(opening: Opening, starting: Starting): Promise<Sandbox> {
  const { root, options, parent, bridge, key, limits } = opening;
  const { begun, layout, scratchDir, notes, isHidden, isSecret } = starting;
  const freshMs = layout.overlay ? opening.indexedMs : await nextFileSystemTime(opening.shellDir);
  const { supervisor, ready } = starting.launch();
  const stamps = layout.stamps ?? stampsUnder(layout.top);
  await ready.catch(async (error: unknown) => {
    await supervisor.stop();
    throw error;
  });
  if (!supervisor.isAlive) throw new PlankError('failed', 'The sandbox ended before its first command.');
  const tree = new Tree(layout.overlay ? supervisor.outside(root) : layout.top);
  const homeAt = layout.home ? supervisor.outside(layout.home.at) : layout.homeCopy?.dir;
  const home = homeAt ? new Tree(homeAt) : undefined;
  const logins = (opening.grant?.logins ?? []).map(
    (path): Login => [path, layout.homeCopy?.pathOf(path) ?? relative(layout.home?.at ?? '', realPath(path))],
  );
  const saveLogins = home && logins.length > 0 ? keepLogins(home, logins, options.notice) : undefined;
  const { start: _, scratchRoots, masked, ...known } = begun;
  const contents: Contents = {
    ...known,
    ...{ root, tree, top: layout.top, stamps, firstStamps: new Map(stamps), freshMs, isHidden, isSecret },
    masked: new Set([...masked, ...layout.leftOut]),
    standIns: new Map(),
    showsHidden: options.showHidden === true,
    ignore: opening.grant?.ignore ?? parent?.contents.ignore ?? [],
    parseIgnores: parent?.contents.parseIgnores ?? ignoreParser(),
  };

  const namedStrays = new Set<string>();
  async function collectWrites(workspace: Workspace, findSparse?: FindSparse): Promise<Effects> {
    if (options.isPreview) return noEffects();
    const collectedMs = await nextFileSystemTime(opening.shellDir);
    const effects = await collect(contents, workspace, options.keep, findSparse);
    contents.freshMs = collectedMs;
    const strays = (layout.home?.strayWrites() ?? []).filter((path) => !namedStrays.has(path));
    for (const path of strays) namedStrays.add(path);
    if (strays.length > 0)
      effects.notes.push(
        `Outside the project, so never applied, and dropped when the sandbox ends: ${listed(strays)}.`,
      );
    return effects;
  }

  function showSaves(workspace: Workspace, wake?: readonly string[]): Promise<void> {
    const indexedMs = fileSystemTime(opening.shellDir);
    const index = indexProject(root, contents.index);
    return update(contents, workspace, { index, indexedMs, everyFile: !layout.overlay && !wake, wake });
  }

  function keepOutput(): string[] {
    const by = writerOf(opening);
    const found = findOutput(contents, parent?.contents.tree);
    const output = by === 'check' ? reusableOutput(contents, found) : found;
    const roots = [
      ...new Set(output.flatMap(({ root, path, kind }) => (kind === 'removed' || isCachePath(path) ? [] : root))),
    ].sort();
    const { bavail, bsize } = statfsSync(opening.shellDir);
    if (bavail * bsize < LEAST_FREE_BYTES) {
      options.notice?.("The disk that holds Plank's state is full, so what commands installed or built was not kept.");
      return [];
    }
    // Read afresh, since another sandbox may have run on this branch meanwhile.
    const scratch = new Scratch(scratchDir, root);
    // It was freed meanwhile, and changes to an installation are of no use without it.
    if (!parent && !scratch.exists && contents.scratch.length > 0) return [];
    if (parent) copyToParent(contents, output, parent.contents);
    else moveToScratch(contents, output, scratch, by);
    if (layout.home && parent?.home) copyHomeToParent(layout.home, parent.home);
    else if (layout.home) moveHomeToScratch(layout.home, scratch, by);
    scratch.save();
    return roots;
  }

  async function close(): Promise<string[]> {
    await supervisor.stop();
    bridge?.close();
    try {
      saveLogins?.();
      if (home) layout.home?.settle(home);
      return options.dropsOutput ? [] : keepOutput();
    } finally {
      tree.close();
      home?.close();
      starting.removeFiles();
    }
  }
  notes.push(...layout.notes);
  return {
    contents,
    layout,
    supervisor,
    home: opening.grant ? undefined : home,
    bridge,
    scratchRoots,
    notes,
    key,
    limits,
    collect: collectWrites,
    showSaves,
    close,
  };
}

function writerOf({ options, grant }: Opening): Writer {
  return options.role ?? (grant ? `agent ${grant.agent}` : options.showHidden ? 'user' : 'model');
}

/** Whether a sandbox holds files that would be lost with it. */
export function hasUnkeptFiles({ contents }: Sandbox): boolean {
  return [...contents.copies.values()].some(({ unkept }) => unkept);
}

type Begun = Pick<
  Contents,
  'copies' | 'masked' | 'scratch' | 'outputs' | 'directories' | 'shown' | 'index' | 'indexedMs'
> &
  Pick<Sandbox, 'scratchRoots'> &
  Pick<Laying, 'start'>;

async function begin(
  workspace: Workspace,
  scratchDir: string,
  masked: string[],
  isHidden: (path: string) => boolean,
  opening: Opening,
  notes: string[],
): Promise<Begun> {
  const { options, index, indexedMs } = opening;
  const scratch = new Scratch(scratchDir, workspace.root);
  const hiding = { paths: masked, matches: options.showHidden ? () => false : isHidden };
  const { view, gaveWay, shown } = await buildView(workspace, scratch, hiding, options);
  // No other command may free these layers while they are mounted.
  if (scratch.layers.length > 0) saveRecord(join(opening.shellDir, 'mounted.json'), { layers: scratch.layers });
  const lost = options.role ? [] : gaveWay.filter((path) => !isCachePath(path));
  if (lost.length > 0) notes.push(`The project's own ${listed(lost)} changed, and replaces the scratch layer's.`);
  return {
    ...{
      start: { view, home: scratch.homeFor(writerOf(opening)) },
      copies: copiesIn(view, workspace),
      masked: new Set(view.masked),
      scratch: view.scratch,
      shown,
      index,
      indexedMs,
    },
    outputs: new Set(),
    directories: new Set(view.directories),
    scratchRoots: new Set(scratch.roots.keys()),
  };
}

function copiesIn({ files }: View, workspace: Workspace): Map<string, Copy> {
  const copies = new Map<string, Copy>();
  for (const [path, { file }] of workspace.changes) if (!file) copies.set(path, { id: DELETED, pending: DELETED });
  for (const [path, { id }] of files) copies.set(path, { id, pending: pendingId(workspace, path) });
  return copies;
}

function inherit({ contents, layout, scratchRoots }: Sandbox): Begun {
  const { tree, masked, scratch, index, indexedMs } = contents;
  // What the parent has and the workspace lacks is taken away by the first update.
  const copies = new Map(
    [...contents.copies].map(([path, copy]) => [path, copy.unkept ? { id: UNREAD } : { ...copy }]),
  );
  return {
    ...{ start: { parent: layout, tree }, copies, masked, scratch, index, indexedMs },
    outputs: new Set(),
    directories: new Set(contents.directories),
    shown: new Map(contents.shown),
    scratchRoots: new Set([...scratchRoots, ...contents.outputs]),
  };
}

function stampsUnder(top: string, directory = '', stamps = new Map<string, string>()): Map<string, string> {
  stamps.set(directory, stamp(lstat(`${top}/${directory}`)));
  for (const entry of children(`${top}/${directory}`)) {
    const path = childPath(directory, entry.name);
    if (entry.isDirectory()) stampsUnder(top, path, stamps);
    else stamps.set(path, stamp(lstat(`${top}/${path}`)));
  }
  return stamps;
}
