// Where a sandbox's files come from on each back end, and the command line that confines it there.
import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { environment, userHome } from '../config/environment.ts';
import type { ResourceLimits } from '../config/sandbox.ts';
import { findRepository } from '../git/repository.ts';
import type { Backend } from './confine/backend.ts';
import { bind, bubblewrap, type HostView } from './confine/bubblewrap.ts';
import { contains, realPaths } from './confine/paths.ts';
import type { Reach } from './confine/reach.ts';
import { seatbelt, seatbeltEnvironment } from './confine/seatbelt.ts';
import { loadRecord, makeDirectory, removeTree, saveRecord } from './files.ts';
import { configurationFiles } from './git/configuration.ts';
import { agentDir } from './home/agent.ts';
import { type HomeLayer, layerHome } from './home/layer.ts';
import { type HomeCopy, standInHome } from './home/stand-in.ts';
import { MAX_COPIED_BYTES, mirrored, updateMirror } from './layers/mirror.ts';
import { type Mount, maskLayer, type Overlay, overlayOf, whiteout } from './layers/overlay.ts';
import { redirectPython } from './layers/python-paths.ts';
import { outermost } from './layers/scratch.ts';
import type { View } from './layers/view.ts';
import { listed } from './notes.ts';
import type { Grant } from './options.ts';
import type { Tree } from './sync/tree.ts';

const PIPES = '/dev/plank';
const CACHE = '/tmp/.plank-cache';
/** Tools that fail outright when they cannot write their cache, and where they keep it under a read-only home. */
const CACHES = { npm_config_cache: '.npm', GOCACHE: '.cache/go-build', UV_CACHE_DIR: '.cache/uv' };

/** What confines a sandbox. When any of it changes, the sandbox must start again. */
export interface Confinement {
  backend: Backend;
  reach: Reach;
  host: HostView;
  /** The user's settings files, each with the text that commands get. */
  settings: ReadonlyMap<string, string>;
  resources: ResourceLimits;
  /** Whether commands are given secrets: hidden files, or an outside agent's keys. */
  hasKeys: boolean;
  /** Git's directories, and the home, if the sandbox has its own version of it. */
  gitPlaces: readonly string[];
  home?: string;
  grant?: Grant;
}

export interface Laying extends Confinement {
  root: string;
  /** What to start from: the workspace with the scratch layer's part of the home, or a living sandbox. */
  start: { view: View; home: readonly string[] } | { parent: Layout; tree: Tree };
  hidden: readonly string[];
  /** This sandbox's own directory, and the one for what outlasts it within its shell. */
  dir: string;
  shellDir: string;
  scratchDir: string;
  temporary: string;
  pipes: string;
  mirrorDir(): string;
  /** Git's layers hold what earlier commands did, and must not be laid afresh. */
  isRestart: boolean;
}

export interface Layout {
  /** What goes before a program to confine it. */
  prefix: string[];
  env: Record<string, string>;
  /** The path at which commands find one of the user's. */
  inside(path: string): string;
  pipesInside: string;
  /** Where the files that commands write lie. */
  top: string;
  overlay?: Overlay;
  home?: HomeLayer;
  /** The home of an outside agent, or of any command on macOS, where there is no layer. */
  homeCopy?: HomeCopy;
  /** The stamps of the mirror's files, and the project's files that it lacks. */
  stamps?: Map<string, string>;
  leftOut: string[];
  notes: string[];
}

export async function layOut(laying: Laying): Promise<Layout> {
  const { root, backend, reach, settings, start, dir, temporary, grant } = laying;
  const deletion = backend.kind === 'overlay' || laying.home ? await whiteout(root) : '';
  const inherited = 'parent' in start ? (start.parent.home?.handedOn ?? []) : start.home;
  const home = laying.home
    ? layerHome({ root, home: laying.home, reach, settings, inherited, grant, hasKeys: laying.hasKeys, dir, deletion })
    : undefined;
  const standIn = grant
    ? join(agentDir(root, grant.agent), 'copy')
    : backend.confiner === 'seatbelt' && join(dir, 'home');
  const homeCopy =
    standIn && !home ? standInHome({ dir: standIn, reach, settings, own: grant?.paths ?? [] }) : undefined;
  const {
    overlays = [],
    binds = [],
    ...files
  } = backend.kind === 'overlay' ? asOverlays(laying, deletion) : asMirror(laying);
  const tools = (): string => makeDirectory(join(laying.scratchDir, 'tools'));
  const places = [root, ...laying.gitPlaces];

  if (backend.confiner === 'bubblewrap') {
    const mounts: Mount[] = [
      { at: PIPES, args: ['--ro-bind', laying.pipes, PIPES] },
      ...(home ? [] : [bind(tools(), CACHE)]),
      ...(homeCopy ? [bind(homeCopy.dir, homeCopy.dir)] : []),
      ...binds,
    ];
    const prefix = bubblewrap({ ...laying, mounter: backend, places, overlays, mounts, home });
    // A monorepo's package is a mount of its own here, above which git would not look.
    const env = { TMPDIR: '/tmp', GIT_DISCOVERY_ACROSS_FILESYSTEM: '1', ...(!home && movedCaches(CACHE, reach)) };
    return { ...files, prefix, env, inside: (path) => path, pipesInside: PIPES, home, homeCopy };
  }

  const inside = (path: string): string => relocated(laying, path);
  const { PYTHONPATH, PATH = '' } = environment();
  const env = { ...redirectPython(root, inside(root), dir, PYTHONPATH), PATH: PATH.split(':').map(inside).join(':') };
  if (backend.confiner === 'none') return { ...files, prefix: [], env, inside, pipesInside: laying.pipes, homeCopy };
  const own = realPaths([laying.mirrorDir(), temporary, tools(), laying.pipes, ...(homeCopy ? [homeCopy.dir] : [])]);
  // Commands use copies of git's configuration and of the user's settings, and the real ones may hold secrets.
  const { commonDir } = findRepository(root) ?? {};
  const hidden = [
    ...laying.hidden.map((path) => join(root, path)),
    ...(commonDir ? configurationFiles(commonDir) : []),
    ...[...settings.keys()].filter((path) => contains(reach.home ?? root, path)),
  ];
  const java = seatbeltEnvironment(homeCopy?.dir ?? userHome(), environment().JAVA_TOOL_OPTIONS);
  return {
    ...files,
    prefix: seatbelt(reach, { project: places, hidden, own }),
    env: { ...env, TMPDIR: temporary, ...movedCaches(tools(), reach), ...java },
    inside,
    pipesInside: laying.pipes,
    homeCopy,
  };
}

type Files = Pick<Layout, 'top' | 'overlay' | 'stamps' | 'leftOut' | 'notes'> & {
  overlays?: Overlay[];
  binds?: Mount[];
};

function privateIn(place: string, { reach }: Laying): string[] {
  return outermost(
    reach.private.filter((path) => path !== place && contains(place, path)).map((path) => relative(place, path)),
  );
}

function asOverlays(laying: Laying, deletion: string): Files {
  const { root, start, dir, shellDir } = laying;
  const below =
    'parent' in start && start.parent.overlay ? [...start.parent.overlay.layers, start.parent.overlay.upper] : [];
  const overlay =
    'view' in start
      ? overlayOf(start.view, dir, deletion)
      : { at: root, layers: below, upper: makeDirectory(join(dir, 'upper')) };
  const git = laying.gitPlaces.map((at, index) => {
    const masked = privateIn(at, laying);
    const masks = masked.length > 0 ? [maskLayer(join(dir, `git-mask${index}`), masked, deletion)] : [];
    return { at, layers: [at, ...masks], upper: makeDirectory(join(shellDir, `git${index}`)) };
  });
  return { top: overlay.upper, overlay, overlays: [overlay, ...git], leftOut: [], notes: [] };
}

function asMirror(laying: Laying): Files {
  const { root, start, gitPlaces, backend } = laying;
  const dir = laying.mirrorDir();
  const isAtRealPaths = backend.confiner === 'bubblewrap';
  const places = [root, ...gitPlaces];
  const usual = (at: string): { apart: string[]; relocate?: (path: string) => string } => ({
    apart: places.filter((place) => place !== at),
    relocate: isAtRealPaths ? undefined : (path) => relocated(laying, path),
  });
  const binds = places.map((at) => bind(mirrored(dir, at), at));
  for (const at of gitPlaces) {
    const record = join(laying.shellDir, `installed-${places.indexOf(at)}.json`);
    const installed = laying.isRestart
      ? (loadRecord<string[]>(record) ?? [])
      : updateMirror(dir, {
          root: at,
          masked: new Set(privateIn(at, laying)),
          skipsInstalled: contains(at, root),
          ...usual(at),
        }).installed;
    saveRecord(record, installed);
    for (const path of installed) {
      if (isAtRealPaths) binds.push({ at: path, args: ['--ro-bind-try', path, path] });
      else {
        removeTree(mirrored(dir, path));
        symlinkSync(path, mirrored(dir, path));
      }
    }
  }
  const source = 'view' in start ? start.view : { root, from: start.tree };
  const { stamps, leftOut, tooLarge } = updateMirror(dir, { ...source, ...usual(root) });
  const notes =
    tooLarge.length > 0
      ? [`The mirror leaves out files over ${MAX_COPIED_BYTES / 2 ** 20} MiB: ${listed(tooLarge)}.`]
      : [];
  return { top: mirrored(dir, root), binds, stamps, leftOut, notes };
}

/** Where the mirror has a path of the project or of git, also if another mirror's name for it is given. */
function relocated({ root, gitPlaces, mirrorDir }: Laying, given: string): string {
  const path = given.replace(/^.*\/mirrors\/\d+\/copy(?=\/)/, '');
  return [root, ...gitPlaces].some((place) => contains(place, path)) ? mirrored(mirrorDir(), path) : given;
}

function movedCaches(cache: string, { writable }: Reach): Record<string, string> {
  const isWritable = (path: string): boolean => writable.some((dir) => contains(dir, path));
  const moved = Object.entries(CACHES).filter(
    ([name, path]) => !isWritable(environment()[name] ?? join(userHome(), path)),
  );
  return Object.fromEntries(moved.map(([name, path]) => [name, join(cache, path)]));
}
