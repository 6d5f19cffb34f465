import { basename, join } from 'node:path';
import { userHome } from '../../config/environment.ts';
import { lstat, searchPath } from '../files.ts';
import { certificatePaths } from '../process/environment.ts';
import { contains, hostSockets, type Reach, realPaths } from './reach.ts';

/** Where the host's programs keep their sockets and their temporary files. */
const EMPTIED = ['/run', '/var/run', '/var/tmp'];
/** NixOS and Guix keep their programs under these. */
const SYSTEM_IN_RUN = ['/run/current-system', '/run/wrappers', '/run/opengl-driver'];
/** What a toolchain keeps beside its `bin`. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'share', 'pyvenv.cfg'];

export const ISOLATE = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--as-pid-1', '--cap-drop', 'ALL'],
  ...['--die-with-parent', '--new-session', '--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
];

export interface Mount {
  at: string;
  args: readonly string[];
}

/** How the host's own files show in a sandbox. The same is given for as long as nothing needs hiding afresh. */
export interface HostView {
  emptied: string[];
  /** What lies in an emptied directory, and is needed. */
  restored: string[];
  writable: readonly string[];
  readable: readonly string[];
  /** What is shown empty, with its inode, since a cover falls off a file that is replaced. */
  covered: [path: string, inode: number | undefined][];
  network: boolean;
}

/** `layered` are the directories that the sandbox has its own version of, in which nothing needs a cover. */
export function viewOfHost(reach: Reach, layered: readonly string[]): HostView {
  const emptied = realPaths(['/tmp', ...EMPTIED]);
  const isEmptied = (path: string): boolean => emptied.some((dir) => dir !== path && contains(dir, path));
  const programs = realPaths(searchPath()).filter(isEmptied);
  const toolchains = programs.flatMap((dir) =>
    basename(dir) === 'bin' ? BESIDE_BIN.map((name) => join(dir, '..', name)) : [],
  );
  const files = [userHome(), '/etc/resolv.conf', process.execPath, ...certificatePaths(), ...toolchains];
  const restored = [...realPaths(files), ...programs, ...SYSTEM_IN_RUN]
    .filter(isEmptied)
    .filter((path) => ![...reach.private, ...reach.writable, ...layered].some((dir) => contains(dir, path)));

  const own = [...restored, ...reach.writable];
  const isShown = (path: string): boolean => {
    const around = [...emptied, ...layered, ...own].filter((dir) => contains(dir, path));
    const nearest = around.reduce((a, b) => (b.length >= a.length ? b : a), '');
    return nearest === '' || (own.includes(nearest) && !layered.includes(nearest));
  };
  const sockets = hostSockets(isShown).filter((path) => !reach.writable.includes(path));
  const covered = [...reach.private.filter(isShown), ...sockets]
    .filter((path) => !reach.private.some((dir) => dir !== path && contains(dir, path)))
    .map((path): HostView['covered'][number] => [path, lstat(path)?.ino]);
  return { emptied, restored, covered, writable: reach.writable, readable: reach.readable, network: reach.network };
}

/**
 * The arguments that confine a sandbox: the system read-only, and over it each exception, outermost first. Of two at
 * one path, the sandbox's `own` is on top.
 */
export function confinement(host: HostView, own: readonly Mount[]): string[] {
  const isOwn = (path: string): boolean => own.some(({ at }) => at === path);
  const covers = host.covered.filter(([at]) => !isOwn(at)).map(([at]) => ({ at, args: cover(at) }));
  const mounts: Mount[] = [
    ...host.emptied.filter((at) => !isOwn(at)).map((at) => ({ at, args: ['--tmpfs', at] })),
    ...host.restored.map((at) => ({ at, args: ['--ro-bind-try', at, at] })),
    ...host.writable.map((at) => ({ at, args: ['--bind', at, at] })),
    ...covers,
    ...host.readable.map((at) => ({ at, args: ['--ro-bind', at, at] })),
    ...own,
  ];
  return [
    ...ISOLATE,
    ...(host.network ? [] : ['--unshare-net']),
    ...mounts.sort((a, b) => a.at.length - b.at.length).flatMap(({ args }) => args),
    ...covers.flatMap(({ at, args }) => (args[0] === '--tmpfs' ? ['--remount-ro', at] : [])),
  ];
}

/** Shows an empty directory or an empty file in place of `path`. */
function cover(path: string): string[] {
  return lstat(path)?.isDirectory() ? ['--tmpfs', path] : ['--dev-bind', '/dev/null', path];
}
