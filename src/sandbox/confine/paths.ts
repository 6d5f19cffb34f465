import { existsSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ifReadable, lstat } from '../files.ts';

const MOST_LINKS = 40;
/** File systems that ignore letter case, which the kernel refuses as layers. */
const NO_LAYER = /^(vfat|exfat|msdos|ntfs3?|hfsplus|cifs|smb3|autofs)$/;

export function realPaths(paths: readonly string[]): string[] {
  return [...new Set(paths.filter(existsSync).flatMap((path) => ifReadable(() => realpathSync.native(path)) ?? []))];
}

/** For absolute paths in normal form. */
export function contains(directory: string, path: string): boolean {
  return directory === '/' || (path.startsWith(directory) && (path[directory.length] ?? '/') === '/');
}

/** The innermost of these directories that is or holds `path`. */
export function innermost(directories: readonly string[], path: string): string | undefined {
  let found: string | undefined;
  for (const directory of directories)
    if (directory.length > (found?.length ?? 0) && contains(directory, path)) found = directory;
  return found;
}

/** Symbolic links, each with its target. */
export type Links = Map<string, string>;

/** The real path of `path`, if it exists. The links that lead there are added to `links`. */
export function trace(path: string, links: Links): string | undefined {
  const [real] = existsSync(path) ? realPaths([path]) : [];
  if (real === undefined || real === path) return real;
  let rest = resolve(path).split('/');
  let at = '/';
  for (let followed = 0; rest.length > 0 && followed < MOST_LINKS; ) {
    const next = join(at, rest.shift() ?? '');
    if (!lstat(next)?.isSymbolicLink()) at = next;
    else {
      const target = readlinkSync(next);
      links.set(next, target);
      rest = [...target.split('/'), ...rest];
      if (target.startsWith('/')) at = '/';
      followed++;
    }
  }
  return real;
}

/** The paths at which the host's programs have bound sockets. */
export function boundSockets(): string[] {
  const table = ifReadable(() => readFileSync('/proc/net/unix', 'utf8')) ?? '';
  return [...new Set(table.match(/(?<=\d )\/.*/g))].sort();
}

/** Linux's mount points, each with the type of its file system. */
export type MountTable = ReadonlyMap<string, string>;

export function readMounts(): MountTable {
  const rows = (ifReadable(() => readFileSync('/proc/self/mounts', 'utf8')) ?? '').split('\n');
  const decode = (text: string): string =>
    text.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  return new Map(rows.map((row) => row.split(' ')).flatMap(([, at, type = '']) => (at ? [[decode(at), type]] : [])));
}

/** Why a directory cannot be a layer of an overlay, if its mounts are the reason. */
export function whyNoLayer(directory: string, mounts: MountTable): string | undefined {
  const points = [...mounts.keys()];
  const inside = points.find((at) => at !== directory && contains(directory, at));
  if (inside) return `another file system is mounted at ${inside}`;
  const type = mounts.get(innermost(points, directory) ?? '') ?? '';
  return NO_LAYER.test(type) ? `${directory} is on a file system of the type ${type}` : undefined;
}
