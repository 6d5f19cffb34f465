// The folder that an editor works in. A file that differs from what was last in step there is a save of the user's, and is
// never overwritten. That record is on disk, so a save is found however late the next look comes.
import { randomBytes } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { WORKTREES } from '../../../config/paths.ts';
import { readUserText } from '../../../config/text.ts';
import { PlankError } from '../../../errors.ts';
import { findExcludes } from '../../../git/excludes.ts';
import {
  CLOCK_TICK_MS,
  childPath,
  children,
  ifReadable,
  loadRecord,
  lstat,
  makeDirectory,
  removeTree,
  stamp,
} from '../../../sandbox/files.ts';
import { mirrored, updateMirror } from '../../../sandbox/layers/mirror.ts';
import { listed } from '../../../sandbox/notes.ts';
import { ignoreParser, ignoreRules, trackedPaths } from '../../../sandbox/sync/ignored.ts';
import { writeStoreFile } from '../../../store/store.ts';
import {
  blobId,
  type Change,
  type Changeset,
  deletionsFirst,
  type Entry,
  loadVersion,
  sameEntry,
  type Version,
} from '../../../vfs/changeset.ts';
import { statOnDisk } from '../../../vfs/disk.ts';
import { ancestors, isSafePath, REPOSITORY_DIRECTORIES } from '../../../vfs/paths.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { look, matches, type Writes } from '../../../vfs/write/files.ts';
import { abandonWrites, rollBackWrites } from '../../../vfs/write/roll-back.ts';
import {
  clearTemporaries,
  missingDirectories,
  placeWrites,
  requireInside,
  stageWrites,
} from '../../../vfs/write/write.ts';
import type { Project } from '../place.ts';
import { copyPackages, holdsPackages } from './packages.ts';

/** What editors and file managers leave beside the user's files. */
const EDITOR_FILES = /^(\.#.*|#.*#|.*~|\..*\.sw[a-px]|4913|.*___jb_\w+___|\.DS_Store|\.idea)$/;

/** A file as it was when the folder and the workspace last agreed. An empty stamp makes the next look read the file. */
interface InStep {
  entry: Entry;
  stamp: string;
  /** The stamp of the project's file, or the pending version, that it shows. */
  source: string;
}

interface FolderRecord {
  files: [string, InStep][];
  /** The directories of installed packages and caches, which are the folder's own and are not kept in step. */
  installed: string[];
  /** The writes that may have been cut short. */
  writing?: { token: string; changes: [string, Change][] };
  /** The saves that the branch may or may not have got. */
  recording?: [string, Change][];
}

/** A file that differs from what was last in step. It has no `version` if it was deleted. */
export interface Save {
  path: string;
  base?: Entry;
  version?: Version | 'other';
  stamp: string;
  isIgnored: boolean;
}

const entryOf = ({ bytes, mode }: Version): Entry => ({ oid: blobId(bytes), mode });

export class Folder {
  readonly path: string;
  readonly #project: Project;
  readonly #dir: string;
  readonly #parse = ignoreParser();
  #files = new Map<string, InStep>();
  #installed: string[] = [];
  /** The paths that were pending when the workspace was last shown. */
  #pending: string[] = [];
  #tracked = new Set<string>();

  /** `dir` holds the folder and its record. The caller holds its lock. */
  constructor(project: Project, dir: string) {
    this.#project = project;
    this.#dir = dir;
    this.path = join(dir, 'files', basename(project.root));
  }

  /** Takes up the folder as it was left, and says whether there is one. */
  async load(): Promise<boolean> {
    const record = loadRecord<FolderRecord>(join(this.#dir, 'record.json'));
    this.#tracked = await trackedPaths(this.#project.root);
    if (!record || children(this.path).length === 0) return false;
    this.#files = new Map(record.files);
    this.#installed = record.installed;
    // If the user has taken such a save back since, that is a save too.
    for (const [path, change] of record.recording ?? [])
      if (matches(look(this.path, path), change.base)) this.#noteWritten(path, change);
    if (!record.writing) return true;
    const changes = new Map(record.writing.changes);
    abandonWrites(this.#writes(record.writing.token, changes));
    for (const [path, change] of changes)
      if (matches(look(this.path, path), change.file)) this.#noteWritten(path, change);
    this.#store();
    return true;
  }

  /** Copies the project. Files that are in the folder with no record of them are moved aside. */
  async create(): Promise<void> {
    const { root, user } = this.#project;
    rmSync(join(this.#dir, 'record.json'), { force: true });
    if (children(this.path).length > 0) {
      const aside = `${this.#dir}.${Date.now()}.kept`;
      renameSync(this.path, aside);
      user.notice(`The folder's earlier files could not be matched with the plan. They are kept in ${aside}.`);
    }
    const sources = await this.#list(root);
    const work = join(this.#dir, 'new');
    const masked = new Set([...REPOSITORY_DIRECTORIES, WORKTREES]);
    const { installed } = updateMirror(work, { root, masked, apart: [], skipsInstalled: true });
    const copy = mirrored(work, root);
    const isOwn = (path: string): boolean => !this.#tracked.has(path) && basename(path) !== '__pycache__';
    this.#installed = installed.map((path) => relative(root, path)).filter(isOwn);
    const packages = this.#installed.filter((path) => holdsPackages(join(root, path)));
    if (packages.length > 0) user.notice(`Copying ${listed(packages)} into the folder.`);
    for (const path of this.#installed) {
      if (packages.includes(path)) copyPackages(work, join(root, path), root, this.path);
      else removeTree(join(copy, path));
    }
    this.#files = new Map();
    for (const [path, now] of (await this.#list(copy)).stamps) {
      const version = look(copy, path);
      if (version && version !== 'other')
        this.#files.set(path, { entry: entryOf(version), stamp: now, source: sources.stamps.get(path) ?? '' });
    }
    removeTree(this.path);
    makeDirectory(dirname(this.path));
    renameSync(copy, this.path);
    this.#store();
    removeTree(work);
  }

  /** Looks at the `touched` paths, or else at all. */
  async findSaves(touched?: readonly string[]): Promise<Save[]> {
    const { stamps, isIgnored } = await this.#list(this.path, touched);
    const saves: Save[] = [];
    for (const [path, now] of stamps) {
      const known = this.#files.get(path);
      if (now && now === known?.stamp) continue;
      const version = ifReadable(() => [look(this.path, path)])?.[0];
      // What cannot be read was not deleted, and a file that is too large to follow was copied as it is.
      if ((now && !version) || (version === 'other' && !known && statOnDisk(this.#project.root, path))) continue;
      if (!matches(version, known?.entry))
        saves.push({ path, base: known?.entry, version, stamp: now, isIgnored: isIgnored(path) });
      else if (known && Date.now() - (lstat(join(this.path, path))?.ctimeMs ?? 0) > CLOCK_TICK_MS) known.stamp = now;
    }
    return saves;
  }

  noteRecording(saves: readonly Save[]): void {
    const recording = saves.flatMap(({ path, base, version }): [string, Change][] =>
      version === 'other' ? [] : [[path, { base, file: version && entryOf(version) }]],
    );
    this.#store({ recording });
  }

  /** Notes that the branch now holds these saves. */
  noteRecorded(saves: readonly Save[]): void {
    for (const { path, version } of saves)
      this.#noteWritten(path, { file: version && version !== 'other' ? entryOf(version) : undefined });
    this.#store();
  }

  /** Writes what the workspace shows, wherever the folder holds no save. With `touched`, the rest of the project is as it was. */
  async show(workspace: Workspace, touched?: readonly string[]): Promise<void> {
    const settled = this.#pending.filter((path) => !workspace.changes.has(path));
    const { stamps: sources } = await this.#list(workspace.root, touched && [...touched, ...settled]);
    this.#pending = [...workspace.changes.keys()];
    for (const [path, { file }] of workspace.changes) sources.set(path, file ? `${file.oid}:${file.mode}` : '');
    const changes = new Map<string, Change>();
    for (const [path, source] of sources) {
      const known = this.#files.get(path);
      if ((source && source === known?.source) || ancestors(path).some((at) => this.#installed.includes(at))) continue;
      const version = await versionAt(workspace, path);
      if (version === 'other') continue;
      const file = version && { ...entryOf(version), permissions: version.permissions };
      if (!sameEntry(file, known?.entry)) changes.set(path, { base: known?.entry, file });
      else if (known) known.source = source;
    }
    for (const [path, { base }] of changes) if (!matches(look(this.path, path), base)) changes.delete(path);
    if (changes.size === 0) return;

    const token = randomBytes(4).toString('hex');
    this.#store({ writing: { token, changes: [...changes] } });
    for (const [path, change] of deletionsFirst(changes)) {
      const version = await versionAt(workspace, path);
      if (version === 'other' || !matches(version, change.file)) continue;
      // A path that cannot be written now is tried again at the next look, and holds back no other.
      if (await this.#write(token, path, change, version)) this.#noteWritten(path, change, sources.get(path));
    }
    this.#store();
  }

  /** Writes as an apply does, which notices a save however late it comes. */
  async #write(token: string, path: string, change: Change, version: Version | undefined): Promise<boolean> {
    const changes = new Map([[path, change]]);
    const { blobs } = this.#project.store;
    // The project's own files, which may be secret, stay out of the store.
    const read = async (oid: string): Promise<Buffer> =>
      version && oid === change.file?.oid ? version.bytes : blobs.read(oid);
    const writes = { ...this.#writes(token, changes), blobs: { ...blobs, read } };
    let staged: Map<string, string> | undefined;
    try {
      requireInside(this.path, changes);
      staged = await stageWrites(writes);
      await placeWrites(writes, staged);
    } catch (error) {
      if (staged) await rollBackWrites(writes);
      else clearTemporaries(writes, { placed: false });
      if (error instanceof PlankError) return false;
      throw error;
    }
    clearTemporaries(writes, { placed: true });
    return true;
  }

  #noteWritten(path: string, { file }: Change, source = ''): void {
    if (file) this.#files.set(path, { entry: file, stamp: '', source });
    else this.#files.delete(path);
  }

  #writes(token: string, changes: Changeset): Writes {
    const { store, user } = this.#project;
    const newDirectories = missingDirectories(this.path, changes);
    return { root: this.path, blobs: store.blobs, changes, token, newDirectories, notice: user.notice };
  }

  #store(underWay?: Pick<FolderRecord, 'writing' | 'recording'>): void {
    const { store } = this.#project;
    const record: FolderRecord = { files: [...this.#files], installed: this.#installed, ...underWay };
    writeStoreFile(store, relative(store.dir, join(this.#dir, 'record.json')), JSON.stringify(record));
  }

  /**
   * The stamps of a tree's files outside ignored directories, and of every known path. A missing file's is empty. If only
   * files were `touched`, the rest is left out.
   */
  async #list(
    tree: string,
    touched?: readonly string[],
  ): Promise<{ stamps: Map<string, string>; isIgnored(path: string): boolean }> {
    const excludes = await findExcludes(this.#project.root);
    const rules = ignoreRules(excludes, this.#parse, (path) => ifReadable(() => readUserText(join(tree, path))));
    const isIgnored = (path: string, isDirectory = false): boolean =>
      !this.#tracked.has(path) && rules(path, isDirectory) !== undefined;
    const isFollowed = (path: string, isDirectory: boolean): boolean =>
      !(EDITOR_FILES.test(basename(path)) && !this.#tracked.has(path)) &&
      isSafePath(basename(path)) &&
      path !== WORKTREES &&
      !this.#installed.includes(path) &&
      !(isDirectory && isIgnored(path, true));
    const stamps = new Map<string, string>();
    const note = (path: string): void => {
      const stat = statOnDisk(tree, path);
      stamps.set(path, stat?.isFile() || stat?.isSymbolicLink() ? stamp(stat) : '');
    };

    const isReached = (path: string): boolean =>
      ancestors(path).every((at) => isFollowed(at, true)) && isFollowed(path, false);
    const paths = touched?.filter((path) => this.#files.has(path) || isReached(path));
    const isFile = (path: string): boolean => {
      const stat = statOnDisk(tree, path);
      return stat ? !stat.isDirectory() : this.#files.has(path);
    };
    if (paths?.every(isFile)) {
      for (const path of paths) note(path);
      return { stamps, isIgnored };
    }
    const directories = [''];
    for (const directory of directories) {
      for (const entry of children(`${tree}/${directory}`)) {
        const path = childPath(directory, entry.name);
        if (!isFollowed(path, entry.isDirectory())) continue;
        if (entry.isDirectory()) directories.push(path);
        else if (entry.isFile() || entry.isSymbolicLink()) stamps.set(path, stamp(lstat(`${tree}/${path}`)));
      }
    }
    for (const path of this.#files.keys()) if (!stamps.has(path)) note(path);
    return { stamps, isIgnored };
  }
}

async function versionAt({ root, blobs, changes }: Workspace, path: string): Promise<Version | 'other' | undefined> {
  const change = changes.get(path);
  return change ? loadVersion(blobs, change.file) : (ifReadable(() => [look(root, path)]) ?? ['other' as const])[0];
}
