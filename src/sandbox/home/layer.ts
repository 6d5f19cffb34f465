// A copy-on-write home. Each sandbox writes to a layer of its own, since overlays that run at once cannot share one,
// and that layer joins the project's cache when the sandbox ends.
import { renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../../errors.ts';
import { statOnDisk } from '../../vfs/disk.ts';
import { ancestors } from '../../vfs/paths.ts';
import {
  childPath,
  children,
  loadRecord,
  lstat,
  makeDirectory,
  removeTree,
  saveRecord,
  stamp,
  unlock,
} from '../files.ts';
import { maskLayer, type Overlay } from '../layers/overlay.ts';
import { outermost } from '../layers/scratch.ts';
import { cacheDir } from '../places.ts';
import type { Tree } from '../sync/tree.ts';
import { agentLayer } from './agent.ts';
import { type HomeRules, showHome } from './shown.ts';
import { findStrayWrites, nameStrayWrite } from './stray-writes.ts';

export interface HomeLayer extends Overlay {
  /** The layers that a sandbox that starts from this one lays over its cache. */
  handedOn: string[];
  /** Names what was written to the user's own work, which is never kept. */
  strayWrites(): string[];
  /** Keeps what was written for later sandboxes. `shown` is the home as this one showed it, with no process left. */
  keep(shown: Tree): void;
}

/** The cache's files that stand in for files of the real home, each with the stamp that the real one had. */
type Replaced = Record<string, string>;

export interface HomeSetup extends HomeRules {
  root: string;
  /** What the sandbox that this one starts from hands on. */
  inherited: readonly string[];
}

export function layerHome(setup: HomeSetup): HomeLayer {
  const { root, home, inherited, grant, dir, deletion } = setup;
  const { layers, secrets, own } = showHome(setup);
  const cache = grant ? agentLayer(root, grant, home) : makeDirectory(join(cacheDir(root), 'home'));
  const record = join(cacheDir(root), 'replaced.json');
  if (!grant) giveWay(home, cache, record);
  const upper = makeDirectory(join(dir, 'home'));
  const startedMs = statSync(upper).ctimeMs;
  const spared = new Set([...own, ...secrets]);
  return {
    at: home,
    layers: [...layers, cache, ...inherited],
    upper,
    handedOn: grant
      ? [cache, ...inherited, upper, maskLayer(join(dir, 'agent-mask'), outermost(own), deletion)]
      : [...inherited, upper],
    strayWrites: () => findStrayWrites(home, upper, spared).flatMap((path) => nameStrayWrite(upper, path) ?? []),
    keep(shown) {
      if (children(upper).length === 0) return;
      const dropped = new Set([...secrets, ...findStrayWrites(home, upper, spared)]);
      const replaced = joinCache({ home, cache, upper, shown, dropped, startedMs });
      if (!grant && Object.keys(replaced).length > 0)
        saveRecord(record, { ...loadRecord<Replaced>(record), ...replaced });
    },
  };
}

/** Where the user has changed a file since a command did, theirs shows again. */
function giveWay(home: string, cache: string, record: string): void {
  const replaced = Object.entries(loadRecord<Replaced>(record) ?? {});
  const stale = new Set(replaced.filter(([path, was]) => stamp(lstat(join(home, path))) !== was));
  if (stale.size === 0) return;
  for (const [path] of stale) if (statOnDisk(cache, path)) removeTree(join(cache, path));
  saveRecord(record, Object.fromEntries(replaced.filter((entry) => !stale.has(entry))));
}

interface Joining {
  home: string;
  cache: string;
  upper: string;
  shown: Tree;
  /** What a command wrote to these paths is not kept: a stray write, or what may be a key that the user typed. */
  dropped: ReadonlySet<string>;
  startedMs: number;
}

/** Moves the top layer into the cache, a whole directory at a time where it is new. */
function joinCache({ home, cache, upper, shown, dropped, startedMs }: Joining): Replaced {
  const aboveDropped = new Set([...dropped].flatMap(ancestors));
  const replaced: Replaced = {};
  const joinDirectory = (directory: string): void => {
    const cached = children(join(cache, directory));
    const names = new Set(cached.length > 0 ? shown.list(directory).map(({ name }) => name) : []);
    for (const { name } of cached.filter((entry) => !names.has(entry.name) && !entry.isCharacterDevice())) {
      // A newer one came from a sandbox that ran beside this one.
      const at = join(cache, directory, name);
      if ((lstat(at)?.ctimeMs ?? 0) < startedMs) removeTree(at);
    }
    for (const { name } of children(join(upper, directory))) {
      try {
        joinEntry(childPath(directory, name));
      } catch (error) {
        // Another sandbox is moving the same path in, and either version will do.
        if (!['ENOENT', 'ENOTEMPTY', 'EEXIST'].includes(errorCode(error) ?? '')) throw error;
      }
    }
  };
  const joinEntry = (path: string): void => {
    const [from, to] = [join(upper, path), join(cache, path)];
    const [own, real, cached] = [lstat(from), statOnDisk(home, path), lstat(to)];
    if (!own || dropped.has(path)) return;
    if (own.isDirectory()) unlock(from, own);
    if (own.isDirectory() && (cached?.isDirectory() || real?.isDirectory() || aboveDropped.has(path))) {
      if (cached?.isDirectory()) unlock(to, cached);
      else removeTree(to);
      makeDirectory(to);
      joinDirectory(path);
      return;
    }
    removeTree(to);
    if (real) replaced[path] = stamp(real);
    if (real || !own.isCharacterDevice()) renameSync(from, to);
  };
  joinDirectory('');
  return replaced;
}
