import { type Dirent, readdirSync, type Stats } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { LIMITS, tooLarge } from '../config/limits.ts';
import { grouped } from '../config/text.ts';
import { ifExists, PlankError } from '../errors.ts';
import type { PendingCommits } from '../git/repository.ts';
import {
  type Blobs,
  type Change,
  type Changeset,
  type Conflict,
  type Entry,
  filterChanges,
  LINK,
  loadVersion,
  type OpenConflict,
  type Pending,
  type StoredConflict,
  sameEntry,
  storeVersion,
  type Version,
} from './changeset.ts';
import { projectPath, readFromDisk, statOnDisk } from './disk.ts';
import { decodeFile } from './file-text.ts';
import { foldCase, ignoresCase, spellingOnDisk } from './letter-case.ts';
import { ancestors, isSafePath } from './paths.ts';

const MAX_LINKS = 40;
const MAX_NAME_BYTES = 255;

export function hasMarkers(bytes: Buffer): boolean {
  return /^(<{7,}|>{7,}) /m.test(decodeFile(bytes)?.text ?? '');
}

/** What commands have written to the paths that git ignores. No changeset holds it. */
export interface IgnoredOutput {
  covers(path: string): boolean;
  stat(path: string): Stats | undefined;
  read(path: string, limit: number): Version | undefined;
  list(directory: string): Dirent[];
}

/** The project seen through a changeset. It never writes to the project. */
export class Workspace {
  readonly root: string;
  readonly blobs: Blobs;
  readonly #opened = Date.now();
  readonly #changes = new Map<string, Change>();
  /** How many pending files lie under each directory. */
  readonly #filesUnder = new Map<string, number>();
  /** Where the disk ignores letter case: the spellings of each pending file and directory, by their folded form. */
  readonly #spellings = new Map<string, Set<string>>();
  readonly #conflicts = new Map<string, OpenConflict>();
  /** Changes that are stored as they were made on another git branch, whatever shows here, until they are written to. */
  readonly #elsewhere = new Map<string, { gitBranch: string; stored: StoredConflict }>();
  /** Why a pending path's file could not be read. Such a path is also a conflict. */
  readonly unreadable = new Map<string, string>();

  /** Set while a model's tools are at work. `kind` and `read` then show it in place of the project's files. */
  output?: IgnoredOutput;

  /** The git branch that the project was on when a turn's changes were laid over it. */
  gitBranch?: string;

  /** What commands have done to the git branch. The files of these commits are among the changes, like any others. */
  commits?: PendingCommits;

  /** Each of the `changes` must start from the project's present version, as for `set`. */
  constructor(root: string, blobs: Blobs, changes: Changeset = new Map()) {
    this.root = root;
    this.blobs = blobs;
    for (const [path, change] of changes) this.set(path, change);
  }

  /** What the workspace shows in place of the project's files. It is live: copy it to keep it. */
  get changes(): Changeset {
    return this.#changes;
  }

  get conflicts(): string[] {
    return [...this.#conflicts.keys()].sort();
  }

  /** The conflicts that lie between two versions, and not in a file that could not be read. */
  get resolvable(): string[] {
    return this.conflicts.filter((path) => !this.unreadable.has(path));
  }

  /** The changes as a turn stores them. */
  pending(): Pending {
    const changes = new Map(this.#changes);
    const conflicts: Conflict[] = [];
    for (const path of [...new Set([...this.#conflicts.keys(), ...this.#elsewhere.keys()])].sort()) {
      const { change, marked = false, sides } = (this.#elsewhere.get(path) ?? this.#conflicts.get(path))?.stored ?? {};
      if (change) changes.set(path, change);
      if (marked || this.#conflicts.has(path)) conflicts.push({ path, marked, ...(sides && { sides }) });
    }
    const elsewhere = [...this.#elsewhere].map(([path, { gitBranch }]) => ({ path, gitBranch }));
    const { commits } = this;
    return { changes, conflicts, ...(elsewhere.length > 0 && { elsewhere }), ...(commits && { commits }) };
  }

  /**
   * The project path that `path` names once links are followed, or `undefined` if that is outside the project or under
   * a `.git`. With `keepLast`, a link at the end is named itself.
   */
  async resolve(path: string, { keepLast = false } = {}): Promise<string | undefined> {
    let resolved = projectPath(this.root, path);
    for (let links = 0; resolved; links++) {
      if (!isSafePath(resolved)) return undefined;
      const link = [...ancestors(resolved), ...(keepLast ? [] : [resolved])].find((at) => this.kind(at) === 'link');
      if (link === undefined) break;
      if (links === MAX_LINKS) throw new PlankError('failed', `${path} leads through too many symbolic links.`);
      const target = String((await this.read(link))?.bytes);
      const start = isAbsolute(target) ? target : join(link, '..', target);
      resolved = projectPath(this.root, join(start, resolved.slice(link.length)));
    }
    return resolved;
  }

  /** What lies at a resolved path. */
  kind(path: string): 'file' | 'link' | 'directory' | undefined {
    const change = this.#changes.get(path);
    if (change?.file) return change.file.mode === LINK ? 'link' : 'file';
    if (path === '' || this.#filesUnder.get(path)) return 'directory';
    const output = this.outputAt(path);
    const stat = change ? undefined : output ? output.stat(path) : statOnDisk(this.root, path);
    if (stat?.isDirectory()) return !output && this.#isEmptied(path) ? undefined : 'directory';
    return stat && (stat.isSymbolicLink() ? 'link' : 'file');
  }

  /** `output`, if that is what shows at a resolved path. */
  outputAt(path: string): IgnoredOutput | undefined {
    return !this.#changes.has(path) && this.output?.covers(path) ? this.output : undefined;
  }

  /** The file or link at a resolved path. */
  async read(path: string, limit: number = LIMITS.readBytes): Promise<Version | undefined> {
    const change = this.#changes.get(path);
    const output = this.outputAt(path);
    if (!change) return output ? output.read(path, limit) : readFromDisk(this.root, path, limit);
    const version = await loadVersion(this.blobs, change.file);
    if (version && version.bytes.length > limit) throw tooLarge(path, limit);
    return version;
  }

  /** Whether a file that is none of the `pending` ones was saved in the project after this workspace was opened. */
  wasJustSaved(path: string, pending: Changeset = this.#changes): boolean {
    const stat = pending.has(path) ? undefined : statOnDisk(this.root, path);
    return stat !== undefined && Math.floor(Math.min(stat.mtimeMs, stat.ctimeMs)) > this.#opened;
  }

  /** The entry at a resolved path, with its content in the blobs. */
  async entry(path: string): Promise<Entry | undefined> {
    const change = this.#changes.get(path);
    return change ? change.file : storeVersion(this.blobs, readFromDisk(this.root, path));
  }

  /** Makes `version` pending at a resolved path; `undefined` deletes. A version without markers settles a conflict. */
  write(path: string, version: Version | undefined): Promise<void> {
    return this.#write(path, version, () => this.entry(path));
  }

  /**
   * Like `write`, for a version that was made from `shown`, which `read` or `entry` gave. The change starts from there,
   * so what the user has saved since is merged with it, and not overwritten.
   */
  replace(path: string, shown: Version | Entry | undefined, version: Version | undefined): Promise<void> {
    return this.#write(path, version, async () => (shown && 'oid' in shown ? shown : storeVersion(this.blobs, shown)));
  }

  async #write(path: string, version: Version | undefined, baseOf: () => Promise<Entry | undefined>): Promise<void> {
    if (!isSafePath(path)) throw new PlankError('failed', `write path escapes workspace: ${path}`);
    if (version) this.#checkRoomFor(path, version);
    const overlaps = (other: string): boolean => other.startsWith(`${path}/`) || path.startsWith(`${other}/`);
    const unsettled = [...this.#conflicts].find(([other, { stored }]) => stored.change && overlaps(other))?.[0];
    if (unsettled)
      throw new PlankError('conflict', `Cannot change ${path} until the conflict in ${unsettled} is settled.`);
    const known = this.#changes.get(path);
    const base = known ? known.base : await baseOf();
    this.set(path, { base, file: await storeVersion(this.blobs, version) });
    const earlier = this.#conflicts.get(path);
    if (earlier) this.setConflict(path, await this.#readConflict(path, earlier, known?.file));
  }

  /** Sets a change whose `base` is the project's present version. One that changes nothing is dropped. */
  set(path: string, change: Change): void {
    const known = this.#changes.get(path);
    const dropped = sameEntry(change.base, change.file);
    if (!dropped && !known && this.#changes.size >= LIMITS.changedFiles) {
      throw new PlankError('failed', `At most ${grouped(LIMITS.changedFiles)} files can be pending.`, {
        next: 'Apply or reject some first, or add generated files to .gitignore.',
      });
    }
    this.#elsewhere.delete(path);
    if (dropped) this.#changes.delete(path);
    else this.#changes.set(path, change);
    for (const at of change.file && ignoresCase(this.root) ? [...ancestors(path), path] : []) {
      this.#spellings.set(foldCase(at), (this.#spellings.get(foldCase(at)) ?? new Set<string>()).add(at));
    }
    const added = Number(!dropped && change.file !== undefined) - Number(known?.file !== undefined);
    for (const directory of ancestors(path))
      this.#filesUnder.set(directory, (this.#filesUnder.get(directory) ?? 0) + added);
  }

  setConflict(path: string, conflict: OpenConflict | undefined): void {
    if (conflict) this.#conflicts.set(path, conflict);
    else this.#conflicts.delete(path);
  }

  conflictAt(path: string): OpenConflict | undefined {
    return this.#conflicts.get(path);
  }

  /** Takes the markers in a pending file for a conflict. */
  async markConflict(path: string): Promise<void> {
    this.setConflict(path, { stored: { marked: true } });
    const conflict = await this.#readConflict(path);
    if (conflict) this.setConflict(path, conflict);
  }

  async #readConflict(path: string, earlier?: OpenConflict, shown?: Entry): Promise<OpenConflict | undefined> {
    const { readConflict } = await import('./conflicts.ts');
    return readConflict(this.blobs, this.#changes.get(path) ?? {}, earlier, shown);
  }

  /** Has `pending` give what is `stored` for a path, so that a look from here neither drops nor alters it. */
  keepFor(gitBranch: string, path: string, stored: StoredConflict): void {
    this.#elsewhere.set(path, { gitBranch, stored });
  }

  /** The pending changes, but for those that are kept for another git branch and that this one has already. */
  pendingHere(): Changeset {
    return filterChanges(this.pending().changes, (path) => this.#changes.has(path) || this.#conflicts.has(path));
  }

  isConflicted(path: string): boolean {
    return this.#conflicts.has(path);
  }

  /** Drops a pending change, and its conflict, so that the project's own version shows. */
  drop(path: string): void {
    this.set(path, {});
    this.#conflicts.delete(path);
  }

  /** Why no file can be made at a path: something else is there, or is where one of its directories should be. */
  obstacle(path: string): string | undefined {
    if (this.kind(path) === 'directory') return `${path} is a directory`;
    const file = ancestors(path).find((directory) => (this.kind(directory) ?? 'directory') !== 'directory');
    if (file) return `${file} is not a directory`;
    for (const at of ignoresCase(this.root) ? [...ancestors(path), path] : []) {
      const spellings = [spellingOnDisk(this.root, at), ...(this.#spellings.get(foldCase(at)) ?? [])];
      const twin = spellings.find((other) => other !== at && this.kind(other));
      if (twin) return `${twin} is there, and this disk does not tell the two names apart`;
    }
    return undefined;
  }

  #checkRoomFor(path: string, { bytes }: Version): void {
    if (bytes.length > LIMITS.changedFileBytes) throw tooLarge(path, LIMITS.changedFileBytes);
    if (path.split('/').some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)) {
      throw new PlankError('failed', `Cannot write ${path}: a name may take at most ${MAX_NAME_BYTES} bytes.`);
    }
    const obstacle = this.obstacle(path);
    if (obstacle) throw new PlankError('failed', `Cannot write ${path}: ${obstacle}.`);
  }

  /** Whether pending deletions take every file out of a directory of the project. */
  #isEmptied(directory: string): boolean {
    if (!this.#filesUnder.has(directory)) return false;
    const isGone = (path: string): boolean =>
      (ifExists(() => readdirSync(join(this.root, path), { withFileTypes: true })) ?? []).every((child) =>
        child.isDirectory() ? isGone(`${path}/${child.name}`) : this.#changes.has(`${path}/${child.name}`),
      );
    return isGone(directory);
  }
}
