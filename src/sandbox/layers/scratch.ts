import { createHash } from 'node:crypto';
import { rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { statOnDisk } from '../../vfs/disk.ts';
import { ancestors } from '../../vfs/paths.ts';
import { children, loadRecord, lstat, removeTree, saveRecord, stamp } from '../files.ts';
import { holdsOnlyCaches } from './caches.ts';
import { type Layer, layerWith, linkLayers, listInLayers, makeLayer, poolDir, type Writer } from './pool.ts';

/** How many entries of an ignored directory, nearest first, are watched for the user's changes. */
const WATCHED = 300;
/** Once there are more layers of one sort than the first number, the second number of them become one. */
const [MOST_LAYERS, MERGED_AT_ONCE] = [8, 5];

export const SCRATCH_RECORD = 'scratch.json';

/** The version of a file that commands last saw, where that was not simply the project's. */
export interface Shown {
  /** Its blob and mode; absent for a deletion. */
  id?: string;
  size: number;
  mtimeMs: number;
  /** Set once the change is taken back: the stamp of the project's file that shows in its place. */
  disk?: string;
}

export interface SavedScratch {
  layers: Layer[];
  roots: [string, string][];
  removed: string[];
  directories: string[];
  shown: [string, Shown][];
  ignore: string[];
  replaced: [string, string][];
  madeOn?: string;
}

/**
 * The scratch layer: all that commands leave behind and that is no part of the changeset, in the project and in the
 * home. It is a small record in `dir` that lists layers of the pool, so a copy of the record is a copy of it all.
 */
export class Scratch {
  /** Lowest first. */
  layers: Layer[];
  /** The outermost ignored paths that commands wrote, each with a digest of the project's own copy at the time. */
  readonly roots: Map<string, string>;
  /** Ignored paths of the project that commands deleted. */
  readonly removed: Set<string>;
  /** Directories that commands left empty, which a changeset cannot hold. */
  readonly directories: Set<string>;
  readonly shown: Map<string, Shown>;
  /** The rules, beside the project's own, that sent output here. */
  readonly ignore: Set<string>;
  /** The files of the real home that commands replaced, each with the stamp that it had then. */
  readonly replaced: Map<string, string>;
  /** For a check's caches: the output of `setup` that they were made on. */
  madeOn: string | undefined;
  /** Whether there was a record, with all its layers. */
  readonly exists: boolean;
  readonly #record: string;
  readonly #project: string;
  #pool: string | undefined;
  #saved: string;

  /** With `copyDir`, this is a copy of the scratch layer in `dir`, and is saved there instead. */
  constructor(dir: string, project: string, copyDir?: string) {
    this.#record = join(copyDir ?? dir, SCRATCH_RECORD);
    this.#project = project;
    const found = loadRecord<Partial<SavedScratch>>(join(dir, SCRATCH_RECORD));
    // Part of an installation is worse than none.
    const saved = found?.layers?.every((layer) => lstat(this.dirOf(layer))) ? found : undefined;
    this.layers = saved?.layers ?? [];
    this.roots = new Map(saved?.roots);
    this.removed = new Set(saved?.removed);
    this.directories = new Set(saved?.directories);
    this.shown = new Map(saved?.shown);
    this.ignore = new Set(saved?.ignore);
    this.replaced = new Map(saved?.replaced);
    this.madeOn = saved?.madeOn;
    this.exists = saved !== undefined;
    this.#saved = copyDir ? '' : JSON.stringify(this);
  }

  toJSON(): SavedScratch {
    return {
      layers: this.layers,
      roots: [...this.roots],
      removed: [...this.removed],
      directories: [...this.directories],
      shown: [...this.shown],
      ignore: [...this.ignore],
      replaced: [...this.replaced],
      madeOn: this.madeOn,
    };
  }

  save(): void {
    const text = JSON.stringify(this);
    if (text !== this.#saved) saveRecord(this.#record, this);
    this.#saved = text;
  }

  dirOf({ id }: Layer): string {
    this.#pool ??= poolDir(this.#project);
    return join(this.#pool, id);
  }

  /** The directories that hold ignored output at its paths in the project, lowest first. */
  get files(): string[] {
    return this.layers.filter(({ kind }) => kind === 'output').map((layer) => this.dirOf(layer));
  }

  /**
   * The directories that lie over the home for a writer's commands. The user's commands see hidden files and an agent
   * has its keys, so neither is given a start-up file or a setting that another's command wrote.
   */
  homeFor(viewer: Writer): string[] {
    const isAgent = (writer: Writer): boolean => writer.startsWith('agent ');
    const isShown = ({ kind, by }: Layer): boolean => {
      if (kind === 'output') return false;
      if (by === viewer || isAgent(viewer)) return by === viewer;
      return kind === 'downloads' || (!isAgent(by) && (kind !== 'home' || viewer !== 'user'));
    };
    return this.layers.filter(isShown).map((layer) => this.dirOf(layer));
  }

  /** Puts a new layer on top, and lets `fill` put files in its directory. */
  addLayer(sort: Omit<Layer, 'id'>, fill: (dir: string) => void): void {
    const layer = makeLayer(poolDir(this.#project), sort);
    fill(this.dirOf(layer));
    this.adopt([layer], sort.by);
  }

  /** Puts layers on top that exist already, as those of the writer `by`. */
  adopt(layers: readonly Layer[], by: Writer): void {
    for (const { id, kind } of layers.filter((layer) => !this.layers.some((known) => known.id === layer.id))) {
      this.layers.push({ id, kind, by });
      // Setup's layers stay apart, so that what commands have added to them can be named.
      const alike = this.layers.filter(
        (layer) => layer.kind === kind && layer.by !== 'setup' && (kind === 'output' || layer.by === by),
      );
      if (alike.length > MOST_LAYERS) this.#replace(alike.slice(-MERGED_AT_ONCE), new Set());
    }
  }

  /** Keeps only some layers, and no deletion or empty directory. */
  keepOnly(isKept: (layer: Layer) => boolean): void {
    this.layers = this.layers.filter(isKept);
    this.removed.clear();
    this.directories.clear();
    this.settle([...this.roots.keys()]);
    if (this.roots.size === 0) this.shown.clear();
  }

  /** Puts another scratch layer of the same project beneath this one. */
  putOnTopOf(lower: Scratch): void {
    const hasOwnOutput = this.roots.size > 0;
    const known = new Set(this.layers.map(({ id }) => id));
    this.layers = [...lower.layers.filter(({ id }) => !known.has(id)), ...this.layers];
    for (const set of ['removed', 'directories', 'ignore'] as const) for (const path of lower[set]) this[set].add(path);
    for (const [path, was] of lower.replaced) this.replaced.set(path, was);
    if (!hasOwnOutput) this.shown.clear();
    for (const [path, shown] of lower.shown) this.shown.set(path, shown);
    // The two may have been built from different versions of a file, so it must look newer than both.
    for (const [path, shown] of hasOwnOutput ? this.shown : [])
      this.shown.set(path, { ...shown, id: shown.id && 'outdated' });
    this.settle([...lower.roots.keys(), ...this.roots.keys()]);
  }

  /** Whether the user has changed the project's copy of a root since a command wrote it. */
  isStale(root: string): boolean {
    return this.#digest(root) !== this.roots.get(root);
  }

  staleRoots(): string[] {
    return [...this.roots.keys()].filter((root) => this.isStale(root));
  }

  /** Drops what the user has changed their own copy of, in the project or the home. Gives those of the project. */
  giveWay(): string[] {
    const stale = this.staleRoots();
    this.discard(stale);
    const saved = [...this.replaced].flatMap(([path, was]) =>
      stamp(lstat(join(userHome(), path))) === was ? [] : path,
    );
    for (const path of saved) this.replaced.delete(path);
    this.#leaveOut(saved, ({ kind }) => kind !== 'output');
    return stale;
  }

  /** Forgets everything at or under these paths of the project. */
  discard(paths: readonly string[]): void {
    if (paths.length === 0) return;
    const isDiscarded = isUnderAny(new Set(paths));
    for (const known of [this.roots, this.removed, this.directories]) {
      for (const path of known.keys()) if (isDiscarded(path)) known.delete(path);
    }
    this.#leaveOut(paths, ({ kind }) => kind === 'output');
  }

  /** Once work is taken back, so are the deletions and the empty directories that came with it. */
  takeBack(): void {
    this.directories.clear();
    for (const path of this.removed) if (!this.holds(path)) this.removed.delete(path);
    this.settle([]);
  }

  holds(path: string): boolean {
    return layerWith(this.files, path) !== undefined;
  }

  /** The ignored paths at which it holds more than caches. They are never applied. */
  listRoots(): string[] {
    return [...this.roots.keys()].filter((root) => this.holds(root) && !holdsOnlyCaches(this.files, root)).sort();
  }

  /** Notes how the project's copies of these roots stand now, and forgets the roots that have nothing left. */
  settle(roots: Iterable<string>): void {
    for (const root of roots) this.roots.set(root, this.#digest(root));
    const hiding = new Set([...this.removed].flatMap((path) => [path, ...ancestors(path)]));
    for (const root of this.roots.keys()) if (!hiding.has(root) && !this.holds(root)) this.roots.delete(root);
  }

  /** Replaces each of the chosen layers that holds one of `paths` by one that does not. */
  #leaveOut(paths: readonly string[], isChosen: (layer: Layer) => boolean): void {
    for (const layer of paths.length > 0 ? this.layers.filter(isChosen) : []) {
      const held = paths.filter((path) => statOnDisk(this.dirOf(layer), path));
      if (held.length > 0) this.#replace([layer], new Set(held));
    }
  }

  /** Makes one layer of several, in the place of the highest, and without the `leftOut` paths. */
  #replace(old: readonly Layer[], leftOut: ReadonlySet<string>): void {
    const highest = old.at(-1);
    if (!highest) return;
    const layer = makeLayer(poolDir(this.#project), highest);
    const dir = this.dirOf(layer);
    const sources = old.map((one) => this.dirOf(one));
    linkLayers(sources, dir, (path) => leftOut.has(path));
    // A directory that was there only to hold one of those goes too.
    const isOutput = isUnderAny(this.roots);
    for (const directory of [...new Set([...leftOut].flatMap(ancestors))].sort().reverse()) {
      const isEmpty = statOnDisk(dir, directory)?.isDirectory() && children(join(dir, directory)).length === 0;
      if (isEmpty && !isOutput(directory)) rmdirSync(join(dir, directory));
    }
    const replacement = children(dir).length > 0 ? [layer] : [];
    if (replacement.length === 0) removeTree(dir);
    this.layers = this.layers.flatMap((one) => (one === highest ? replacement : old.includes(one) ? [] : one));
  }

  /** Covers the top of the project's copy, and the top of what this layer puts over it. */
  #digest(root: string): string {
    const hash = createHash('sha1');
    for (const layers of [[this.#project], this.files]) {
      const paths = [root];
      for (const path of paths) {
        const stat = lstat(join(this.#project, path));
        hash.update(stamp(stat));
        if (!stat?.isDirectory() || paths.length >= WATCHED) continue;
        const names = listInLayers(layers, path).map(({ name }) => `${path}/${name}`);
        paths.push(...names.sort().slice(0, WATCHED - paths.length));
      }
    }
    return hash.digest('base64');
  }
}

/** Tells whether a path is one of `paths`, or lies under one. */
export function isUnderAny(paths: { has(path: string): boolean }): (path: string) => boolean {
  return (path) => paths.has(path) || ancestors(path).some((directory) => paths.has(directory));
}

/** Those of `paths` that lie under no other. */
export function outermost(paths: Iterable<string>): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !ancestors(path).some((directory) => all.has(directory)));
}
