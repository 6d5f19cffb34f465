// A copy-on-write home. Each sandbox writes to a directory of its own, since overlays that run at once cannot share
// one, and what it wrote joins the scratch layer when it ends.
import { renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPossible } from '../../errors.ts';
import { statOnDisk } from '../../vfs/disk.ts';
import { ancestors } from '../../vfs/paths.ts';
import { childPath, children, lstat, makeDirectory, removeTree, stamp, unlock } from '../files.ts';
import { HOME_CACHES, HOME_INSTALLS, stripMavenInstalls, VERIFIED_DOWNLOADS } from '../layers/caches.ts';
import { maskLayer, type Overlay } from '../layers/overlay.ts';
import type { Layer, Writer } from '../layers/pool.ts';
import { outermost, type Scratch } from '../layers/scratch.ts';
import type { Tree } from '../sync/tree.ts';
import { agentLayer } from './agent.ts';
import { keepAgentFiles } from './agent-files.ts';
import { type HomeRules, showHome } from './shown.ts';
import { findStrayWrites, nameStrayWrite } from './stray-writes.ts';

export interface HomeLayer extends Overlay {
  /** The layers that a sandbox that starts from this one lays over the user's home. */
  handedOn: string[];
  /** Names what was written to the user's own work, which is never kept. */
  strayWrites(): string[];
  /**
   * Once no process is left: takes out what is never kept, and saves an outside agent's own files. `shown` is the home
   * as this sandbox showed it.
   */
  settle(shown: Tree): void;
}

export interface HomeSetup extends HomeRules {
  root: string;
  /** What earlier commands wrote: the scratch layer's directories, or those of the sandbox that this one starts from. */
  inherited: readonly string[];
}

export function layerHome(setup: HomeSetup): HomeLayer {
  const { root, home, inherited, grant, dir, deletion } = setup;
  const { layers, secrets, own } = showHome(setup);
  const agents = grant ? [agentLayer(root, grant, home)] : [];
  const upper = makeDirectory(join(dir, 'home'));
  const startedMs = statSync(upper).ctimeMs;
  const spared = new Set([...own, ...secrets]);
  const agentMask = grant ? [maskLayer(join(dir, 'agent-mask'), outermost(own), deletion)] : [];
  return {
    at: home,
    layers: [...layers, ...inherited, ...agents],
    upper,
    handedOn: [...inherited, upper, ...agentMask],
    strayWrites: () => findStrayWrites(home, upper, spared).flatMap((path) => nameStrayWrite(upper, path) ?? []),
    settle(shown) {
      if (children(upper).length === 0) return;
      // A secret there may be a key that the user typed.
      for (const path of [...secrets, ...findStrayWrites(home, upper, spared)]) removeWritten(upper, path);
      for (const lasting of agents) keepAgentFiles({ home, lasting, upper, shown, own, startedMs });
      for (const path of own) removeWritten(upper, path);
      removeUnchanged(upper, [home, ...layers], '');
    },
  };
}

function removeWritten(upper: string, path: string): void {
  // Nearly all of these paths are missing, which one look at their first name shows.
  if (!lstat(`${upper}/${path.split('/', 1)[0]}`) || !statOnDisk(upper, path)) return;
  openWayTo(upper, path);
  removeTree(join(upper, path));
}

/** Gives the owner back the use of the directories down to a path, which a command may have locked. */
function openWayTo(upper: string, path: string): void {
  for (const at of [...ancestors(path), path]) {
    const stat = lstat(join(upper, at));
    if (stat?.isDirectory()) unlock(join(upper, at), stat);
  }
}

/** Removes the empty directories that are only copies of the home's own. */
function removeUnchanged(upper: string, below: readonly string[], directory: string): void {
  for (const entry of children(join(upper, directory))) {
    const path = childPath(directory, entry.name);
    if (!entry.isDirectory() || !below.some((layer) => lstat(join(layer, path))?.isDirectory())) continue;
    openWayTo(upper, path);
    removeUnchanged(upper, below, path);
    if (children(join(upper, path)).length === 0) removeTree(join(upper, path));
  }
}

/** Moves what a settled home holds into the scratch layer, with the caches in layers of their own. */
export function moveHomeToScratch({ at: home, upper }: HomeLayer, scratch: Scratch, by: Writer): void {
  if (children(upper).length === 0) return;
  if (by === 'check' && statOnDisk(upper, '.m2/repository')) stripMavenInstalls(join(upper, '.m2/repository'));
  const take = (kind: Layer['kind'], paths: readonly string[]): Layer[] => {
    const written = paths.filter((path) => statOnDisk(upper, path));
    if (written.length === 0) return [];
    scratch.addLayer({ kind, by }, (layer) => {
      for (const path of written) {
        openWayTo(upper, path);
        makeDirectory(join(layer, dirname(path)));
        renameSync(join(upper, path), join(layer, path));
        for (const directory of ancestors(path).reverse())
          if (children(join(upper, directory)).length === 0) removeTree(join(upper, directory));
      }
    });
    return scratch.layers.slice(-1);
  };
  for (const path of findReplaced(home, upper, '')) scratch.replaced.set(path, stamp(lstat(join(home, path))));
  const downloads = take('downloads', VERIFIED_DOWNLOADS);
  const caches = take('caches', HOME_CACHES);
  const installed = by === 'check' ? [] : take('installed', HOME_INSTALLS);
  const names = children(upper).map(({ name }) => name);
  const rest = by === 'check' ? [] : take('home', names);
  // A directory that was removed and made again hides what is beneath it, so those that lie inside it must be on top.
  const ordered = [...rest, ...installed, ...caches, ...downloads];
  scratch.layers = [...scratch.layers.filter((layer) => !ordered.includes(layer)), ...ordered];
}

/** The files of the real home that `upper` replaces or deletes. */
function findReplaced(home: string, upper: string, directory: string): string[] {
  return children(join(upper, directory)).flatMap((entry) => {
    const path = childPath(directory, entry.name);
    const real = lstat(join(home, path));
    if (!real) return [];
    return real.isDirectory() && entry.isDirectory() ? findReplaced(home, upper, path) : [path];
  });
}

/** Copies what a settled home holds into the home of the living sandbox that it started from. */
export function copyHomeToParent({ upper }: HomeLayer, parent: Tree): void {
  for (const { name } of children(upper)) ifPossible(() => parent.copy(name, join(upper, name)));
}
