import * as fs from 'node:fs';
import { LIMITS, tooLarge } from '../../config/limits.ts';
import { errorCode, ifExists, PlankError } from '../../errors.ts';
import { EXECUTABLE, FILE, LINK, type Version } from '../../vfs/changeset.ts';
import { childPath, children, ifReadable, lstat } from '../files.ts';

const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
const isLinux = process.platform === 'linux';
/** Names a file without opening it, and so without the right to. Node has no constant for it. */
const O_PATH = isLinux ? 0o10000000 : O_RDONLY | O_NONBLOCK;

/** A file to put in a tree: its bytes or a file to copy them from, or with the mode of a link, its target. */
export type Content = Omit<Version, 'bytes'> & { bytes: Buffer | { copyOf: string }; mtimeMs: number };

/**
 * A directory that sandboxed processes may be changing, and that Plank uses from outside. One of them could swap a
 * directory for a link to the user's disk at any moment, so each step of a path is opened from the one before, and no
 * link is followed. Linux alone can name a path from a descriptor; elsewhere each step is only checked.
 */
export class Tree {
  /** For looking at names and times, never for reading or writing. */
  readonly path: string;
  readonly #descriptor: number;

  /** This keeps a sandbox's mount readable after its processes have ended, until `close`. */
  constructor(directory: string) {
    this.#descriptor = fs.openSync(directory, O_PATH | O_DIRECTORY);
    this.path = nameOf(this.#descriptor, directory);
  }

  close(): void {
    fs.closeSync(this.#descriptor);
  }

  stat(path: string): fs.Stats | undefined {
    return ifReadable(() => this.#at(path, lstat));
  }

  list(directory: string): fs.Dirent[] {
    return ifReadable(() => this.#open(directory, O_PATH | O_DIRECTORY, children)) ?? [];
  }

  /** As `readFromDisk`. A file that a command has locked is read all the same. */
  read(path: string, limit: number = LIMITS.changedFileBytes): Version | undefined {
    const stat = this.stat(path);
    if (!stat || stat.isDirectory()) return undefined;
    if (stat.isSymbolicLink()) {
      return ifReadable(() => this.#at(path, (at) => ({ bytes: fs.readlinkSync(at, 'buffer'), mode: LINK })));
    }
    const bytes = this.withFile(path, (file, { size }) => {
      if (size > limit) throw tooLarge(path, limit);
      return fs.readFileSync(file);
    });
    const permissions = (stat.mode & 0o777) | 0o400;
    const isUsual = permissions === 0o644 || permissions === 0o755;
    return bytes && { bytes, mode: permissions & 0o100 ? EXECUTABLE : FILE, ...(!isUsual && { permissions }) };
  }

  /** Gives `use` a name for a regular file that is safe to read from. */
  withFile<T>(path: string, use: (file: string, stat: fs.Stats) => T): T | undefined {
    return ifReadable(() =>
      this.#open(path, O_PATH, (file, stat) => {
        if (!stat.isFile()) throw new PlankError('failed', `${path} is not a regular file.`);
        if (stat.mode & 0o400) return use(file, stat);
        fs.chmodSync(file, stat.mode | 0o400);
        try {
          return use(file, stat);
        } finally {
          fs.chmodSync(file, stat.mode);
        }
      }),
    );
  }

  /** Gives the owner back the use of a directory that a command locked. */
  unlock(directory: string): void {
    this.#open(directory, O_PATH | O_DIRECTORY, (at, { mode }) => {
      if ((mode & 0o700) !== 0o700) fs.chmodSync(at, mode | 0o700);
    });
  }

  /** Makes a directory and those above it, in place of any file or link on the way. */
  makeDirectory(path: string): void {
    if (path === '' || this.stat(path)?.isDirectory()) return;
    this.#makeRoom(path);
    this.#at(path, (at) => fs.mkdirSync(at));
  }

  /** With `inPlace`, a file that is there keeps its identity, which is what a watcher of that one file needs. */
  write(path: string, content: Content, inPlace = false): void {
    const { bytes, mode, permissions, mtimeMs } = content;
    const fill = (file: string, stat: fs.Stats): void => {
      if (!stat.isFile()) throw new PlankError('failed', `${path} is not a regular file.`);
      if (Buffer.isBuffer(bytes)) fs.writeFileSync(file, bytes);
      else fs.copyFileSync(bytes.copyOf, file, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(file, permissions ?? Number.parseInt(mode, 8) & 0o777);
    };
    const present = inPlace && mode !== LINK ? this.stat(path) : undefined;
    if (!present?.isFile() || !this.#tryInPlace(path, fill)) {
      this.#makeRoom(path);
      if (mode === LINK && Buffer.isBuffer(bytes)) this.#at(path, (at) => fs.symlinkSync(bytes, at));
      else this.#open(path, O_WRONLY | O_CREAT | O_EXCL, fill);
    }
    this.#at(path, (at) => fs.lutimesSync(at, mtimeMs / 1000, mtimeMs / 1000));
  }

  /** Copies in what lies at `source`, which no command can change, with all under it that `takes` accepts. */
  copy(path: string, source: string, takes: (path: string, isDirectory: boolean) => boolean = () => true): void {
    const stat = lstat(source);
    if (!stat || !takes(path, stat.isDirectory())) return;
    const { mtimeMs } = stat;
    if (stat.isSymbolicLink()) this.write(path, { bytes: fs.readlinkSync(source, 'buffer'), mode: LINK, mtimeMs });
    else if (stat.isFile()) {
      const content: Content = { bytes: { copyOf: source }, mode: FILE, permissions: stat.mode & 0o777, mtimeMs };
      ifReadable(() => this.write(path, content));
    } else if (stat.isDirectory()) {
      this.makeDirectory(path);
      for (const { name } of children(source)) this.copy(`${path}/${name}`, `${source}/${name}`, takes);
    }
  }

  remove(path: string): void {
    const stat = this.stat(path);
    if (!stat) return;
    if (stat.isDirectory()) {
      this.unlock(path);
      for (const { name } of this.list(path)) this.remove(childPath(path, name));
    }
    this.unlock(parentOf(path));
    // An overlay may still show what has just left the project.
    ifExists(() => this.#at(path, stat.isDirectory() ? fs.rmdirSync : fs.unlinkSync));
  }

  #makeRoom(path: string): void {
    this.makeDirectory(parentOf(path));
    this.unlock(parentOf(path));
    this.remove(path);
  }

  /** A program that is running, or a file that is read-only, can only be replaced. */
  #tryInPlace(path: string, fill: (file: string, stat: fs.Stats) => void): boolean {
    try {
      this.#open(path, O_WRONLY | O_NONBLOCK, fill);
      return true;
    } catch (error) {
      if (['ETXTBSY', 'EACCES'].includes(errorCode(error) ?? '')) return false;
      throw error;
    }
  }

  /** Gives `use` a name in which only the last step can be a link. It must not follow that. */
  #at<T>(path: string, use: (at: string) => T): T {
    if (!path.includes('/')) return use(`${this.path}/${path || '.'}`);
    const name = path.slice(path.lastIndexOf('/') + 1);
    return this.#open(parentOf(path), O_PATH | O_DIRECTORY, (directory) => use(`${directory}/${name}`));
  }

  #open<T>(path: string, flags: number, use: (opened: string, stat: fs.Stats) => T): T {
    return this.#at(path, (at) => {
      const descriptor = fs.openSync(at, flags | O_NOFOLLOW, 0o600);
      try {
        return use(nameOf(descriptor, at), fs.fstatSync(descriptor));
      } finally {
        fs.closeSync(descriptor);
      }
    });
  }
}

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

function nameOf(descriptor: number, path: string): string {
  return isLinux ? `/proc/self/fd/${descriptor}` : path;
}
