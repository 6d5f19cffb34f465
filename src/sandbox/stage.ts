import { join } from 'node:path';
import { userHome } from '../config/sandbox.ts';
import type { Backend } from './backend.ts';
import { confinement } from './bubblewrap.ts';
import { makeDirectory } from './files.ts';
import { findHidden } from './hidden-files.ts';
import { MAX_COPIED_BYTES, removeFromMirror, updateMirror } from './mirror.ts';
import { listed } from './notes.ts';
import { layersOf, mountOverlay, readUpper } from './overlay.ts';
import { claimMirror } from './places.ts';
import { contains, type Reach, realPaths } from './reach.ts';
import { seatbelt } from './seatbelt.ts';
import type { View, Writes } from './view.ts';

const CACHE = '/tmp/.plank-cache';
/** Tools that fail outright when they cannot write their cache, and where they keep it under the home directory. */
const CACHES = { npm_config_cache: '.npm', GOCACHE: '.cache/go-build' };

/** A view made ready for one command. */
export interface Stage {
  /** What goes before the command to confine it. */
  prefix: string[];
  /** Where the command finds the workspace. */
  root: string;
  env: Record<string, string>;
  notes: string[];
  readWrites(): Promise<Writes>;
}

export interface Setting {
  backend: Backend;
  reach: Reach;
  /** The project's hidden paths, unless the view shows them. */
  hidden: readonly string[];
  showsHidden: boolean;
  runDir: string;
  scratchDir: string;
}

/** Calls `use` with the view staged by the back end. The written files lie in place until it ends. */
export async function withStage<T>(view: View, setting: Setting, use: (stage: Stage) => Promise<T>): Promise<T> {
  const { backend, reach, runDir } = setting;
  const temporary = makeDirectory(join(runDir, 'tmp'));
  const cache = makeDirectory(join(setting.scratchDir, 'cache'));
  const inBubblewrap = (program: string[], workspace: string[]): Pick<Stage, 'prefix' | 'root' | 'env'> => {
    const places = { root: view.root, workspace, temporary, lasting: { [CACHE]: cache } };
    const prefix = [...program, '--json-status-fd', '3', ...confinement(places, reach)];
    return { prefix, root: view.root, env: placesEnvironment('/tmp', CACHE, reach) };
  };

  if (backend.kind === 'overlay') {
    const layers = await layersOf(view, runDir);
    const { program, mount } = mountOverlay(backend, layers, runDir, view.root);
    return use({ ...inBubblewrap(program, mount), notes: [], readWrites: () => readUpper(backend, layers, runDir) });
  }

  const { dir, release } = claimMirror(view.root);
  try {
    const { tree, leftOut, readWrites } = updateMirror(view, dir);
    const notes = leftOut.length
      ? [`The mirror leaves out files over ${MAX_COPIED_BYTES / 2 ** 20} MiB: ${listed(leftOut)}.`]
      : [];
    const mirrored = { notes, readWrites: async () => readWrites() };
    if (backend.confiner === 'bubblewrap') {
      return await use({ ...mirrored, ...inBubblewrap([backend.bwrap], ['--bind', tree, view.root]) });
    }
    if (backend.confiner === 'none') return await use({ ...mirrored, prefix: [], root: tree, env: {} });
    const prefix = seatbelt(view.root, realPaths([tree, temporary, cache]), reach, setting.hidden);
    return await use({ ...mirrored, prefix, root: tree, env: placesEnvironment(temporary, cache, reach) });
  } finally {
    if (setting.showsHidden) removeFromMirror(dir, findHidden(view.root));
    release();
  }
}

function placesEnvironment(temporary: string, cache: string, { writable }: Reach): Record<string, string> {
  const isWritable = (path: string): boolean => writable.some((dir) => contains(dir, path));
  const moved = Object.entries(CACHES).filter(
    ([name, path]) => !isWritable(process.env[name] ?? join(userHome(), path)),
  );
  return { TMPDIR: temporary, ...Object.fromEntries(moved.map(([name, path]) => [name, join(cache, path)])) };
}
