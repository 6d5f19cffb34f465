import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { ifExists } from '../../errors.ts';
import { statOnDisk } from '../../vfs/disk.ts';
import { ancestors } from '../../vfs/paths.ts';
import { children, loadRecord, lstat, makeDirectory, removeTree, saveRecord, stamp } from '../files.ts';

/** How many entries of an ignored directory, nearest first, are watched for the user's changes. */
const WATCHED = 300;
/** Branches that share their files each hold a hard link to one file of this name, which so counts them. */
const USER = 'user';

/** The version of a file that commands last saw, where that was not simply the project's. */
export interface Shown {
  /** Its blob and mode; absent for a deletion. */
  id?: string;
  size: number;
  mtimeMs: number;
  /** Set once the change is taken back: the stamp of the project's file that shows in its place. */
  disk?: string;
}

interface Saved {
  roots: [string, string][];
  removed: string[];
  directories: string[];
  shown: [string, Shown][];
  ignore: string[];
}

/** What lasts between a branch's sandboxes and is no part of its changeset. */
export class Scratch {
  /** Ignored output, at its paths in the project. */
  readonly files: string;
  /** The outermost ignored paths that commands wrote, each with a digest of the project's own copy at the time. */
  readonly roots: Map<string, string>;
  /** Ignored paths of the project that commands deleted. */
  readonly removed: Set<string>;
  /** Directories that commands left empty, which a changeset cannot hold. */
  readonly directories: Set<string>;
  readonly shown: Map<string, Shown>;
  /** The rules, beside the project's own, that sent output here. */
  readonly ignore: Set<string>;
  readonly #record: string;
  readonly #project: string;

  constructor(dir: string, project: string) {
    this.files = join(dir, 'files');
    this.#record = join(dir, 'scratch.json');
    this.#project = project;
    const saved = loadRecord<Saved>(this.#record);
    this.roots = new Map(saved?.roots);
    this.removed = new Set(saved?.removed);
    this.directories = new Set(saved?.directories);
    this.shown = new Map(saved?.shown);
    this.ignore = new Set(saved?.ignore);
  }

  save(): void {
    const { roots, removed, directories, shown, ignore } = this;
    const saved: Saved = {
      roots: [...roots],
      removed: [...removed],
      directories: [...directories],
      shown: [...shown],
      ignore: [...ignore],
    };
    if (JSON.stringify(loadRecord(this.#record)) !== JSON.stringify(saved)) saveRecord(this.#record, saved);
  }

  /** Whether the user has changed the project's copy of a root since a command wrote it. */
  isStale(root: string): boolean {
    return this.#digest(root) !== this.roots.get(root);
  }

  staleRoots(): string[] {
    return [...this.roots.keys()].filter((root) => this.isStale(root));
  }

  /** Drops each root that is stale, and gives their paths. */
  giveWay(): string[] {
    const stale = this.staleRoots();
    this.discard(stale);
    return stale;
  }

  /** Forgets everything at or under these paths. */
  discard(paths: readonly string[]): void {
    if (paths.length === 0) return;
    const isDiscarded = isUnderAny(new Set(paths));
    for (const known of [this.roots, this.removed, this.directories]) {
      for (const path of known.keys()) if (isDiscarded(path)) known.delete(path);
    }
    for (const path of paths) {
      if (!this.holds(path)) continue;
      this.#own();
      removeTree(join(this.files, path));
      this.#pruneAbove(path);
    }
  }

  /** Once work is taken back, so are the deletions and the empty directories that came with it. */
  takeBack(): void {
    this.directories.clear();
    for (const path of this.removed) if (!this.holds(path)) this.removed.delete(path);
    this.settle([]);
  }

  holds(path: string): boolean {
    return statOnDisk(this.files, path) !== undefined;
  }

  /** Takes in the file or the whole directory at `source` by moving it. With no `source`, a directory is made. */
  add(path: string, source?: string): void {
    this.#own();
    const target = join(this.files, path);
    // A link that an earlier command left must never be followed.
    for (const at of [...ancestors(path), path]) {
      const stat = lstat(join(this.files, at));
      if (stat && (!stat.isDirectory() || (at === path && source))) removeTree(join(this.files, at));
    }
    makeDirectory(source ? dirname(target) : target);
    if (source) fs.renameSync(source, target);
  }

  /** Notes how the project's copies of these roots stand now, and forgets the roots that have nothing left. */
  settle(roots: Iterable<string>): void {
    for (const root of roots) this.roots.set(root, this.#digest(root));
    const hiding = new Set([...this.removed].flatMap((path) => [path, ...ancestors(path)]));
    for (const root of this.roots.keys()) if (!hiding.has(root) && !this.holds(root)) this.roots.delete(root);
  }

  /** Ends the sharing of the files, before one changes. They are only ever replaced, so links serve as copies. */
  #own(): void {
    if (!lstat(this.files)?.isSymbolicLink()) return;
    const [shared, own, user] = [fs.readlinkSync(this.files), `${this.files}.new`, join(dirname(this.files), USER)];
    removeTree(own);
    if (fs.statSync(user).nlink > 2) linkTree(shared, own);
    else fs.renameSync(shared, own);
    fs.unlinkSync(this.files);
    fs.renameSync(own, this.files);
    fs.unlinkSync(user);
  }

  /** Removes the directories that were there only to hold `path`. */
  #pruneAbove(path: string): void {
    const isOutput = isUnderAny(this.roots);
    for (const directory of ancestors(path).reverse()) {
      if (isOutput(directory) || children(join(this.files, directory)).length > 0) return;
      removeTree(join(this.files, directory));
    }
  }

  /** Covers the top of the project's copy, and the top of what this layer puts over it. */
  #digest(root: string): string {
    const hash = createHash('sha1');
    for (const tree of [this.#project, this.files]) {
      const paths = [root];
      for (const path of paths) {
        const stat = lstat(join(this.#project, path));
        hash.update(stamp(stat));
        if (!stat?.isDirectory() || paths.length >= WATCHED) continue;
        const entries = children(join(tree, path)).slice(0, WATCHED - paths.length);
        paths.push(...entries.map(({ name }) => `${path}/${name}`));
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

/** Starts the scratch layer `to` as `from` is now. Both use one set of files, kept in `pool`, until either writes. */
export function shareScratch(from: string, to: string, pool: string): void {
  const [files, record] = [join(from, 'files'), join(from, 'scratch.json')];
  removeTree(to);
  if (!lstat(record) || !lstat(files)) return;
  const use = (dir: string, shared: string): void => {
    fs.rmSync(join(makeDirectory(dir), USER), { force: true });
    fs.linkSync(join(dirname(shared), USER), join(dir, USER));
    fs.symlinkSync(shared, join(dir, 'files'));
  };
  if (lstat(files)?.isDirectory()) {
    const kept = makeDirectory(join(pool, randomUUID()));
    fs.writeFileSync(join(kept, USER), '');
    fs.renameSync(files, join(kept, 'files'));
    use(from, join(kept, 'files'));
  }
  use(to, fs.readlinkSync(files));
  for (const { name } of children(from).filter((entry) => entry.name.endsWith('.json'))) {
    fs.copyFileSync(join(from, name), join(to, name));
  }
}

/** Removes the shared files that no branch uses any more. */
export function pruneShared(pool: string): void {
  for (const { name } of children(pool)) if (lstat(join(pool, name, USER))?.nlink === 1) removeTree(join(pool, name));
}

function linkTree(from: string, to: string): void {
  fs.mkdirSync(to);
  for (const entry of children(from)) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory()) linkTree(source, target);
    else if (entry.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source, 'buffer'), target);
    else if (entry.isFile()) ifExists(() => fs.linkSync(source, target));
  }
}

/** The ignored paths that a scratch layer holds. They are never applied. */
export function listScratch(dir: string, project: string): string[] {
  const scratch = new Scratch(dir, project);
  return [...scratch.roots.keys()].filter((root) => scratch.holds(root)).sort();
}
