import { readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { userHome } from '../config/sandbox.ts';
import { lstat, searchPath } from './files.ts';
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

interface Mount {
  at: string;
  args: readonly string[];
}

export interface Places {
  root: string;
  /** The arguments that put the workspace at `root`. */
  workspace: readonly string[];
  /** What the command sees as `/tmp`, and the directories that last in it, by their paths there. */
  temporary: string;
  lasting: Readonly<Record<string, string>>;
}

/** The arguments that confine a command: the system read-only, and over it each exception, outermost first. */
export function confinement({ root, workspace, temporary, lasting }: Places, reach: Reach): string[] {
  const [tmp = '/tmp'] = realPaths(['/tmp']);
  const emptied = realPaths(EMPTIED).filter((path) => path !== tmp);
  const isEmptied = (path: string): boolean => [tmp, ...emptied].some((dir) => dir !== path && contains(dir, path));
  const isPrivate = (path: string): boolean => [root, ...reach.private].some((dir) => contains(dir, path));
  const programs = realPaths(searchPath()).filter(isEmptied);
  const toolchains = programs.flatMap((dir) =>
    basename(dir) === 'bin' ? BESIDE_BIN.map((name) => join(dir, '..', name)) : [],
  );
  const needed = [...realPaths([userHome(), '/etc/resolv.conf', ...toolchains]), ...programs, ...SYSTEM_IN_RUN];
  const restored = [...needed.filter((path) => !isPrivate(path)), ...gitDirectories(root)]
    .filter((path) => isEmptied(path) && !contains(root, path))
    .filter((path) => !reach.writable.some((dir) => contains(dir, path)));
  const isVisible = (path: string): boolean =>
    !contains(root, path) &&
    !reach.private.some((dir) => dir !== path && contains(dir, path)) &&
    (!isEmptied(path) || [...restored, ...reach.writable].some((dir) => contains(dir, path)));
  const sockets = hostSockets().filter((path) => !reach.writable.includes(path));

  const mounts: Mount[] = [
    { at: tmp, args: ['--bind', temporary, tmp] },
    ...emptied.map((at) => ({ at, args: ['--tmpfs', at] })),
    ...restored.map((at) => ({ at, args: ['--ro-bind-try', at, at] })),
    ...reach.writable.map((at) => ({ at, args: ['--bind', at, at] })),
    ...Object.entries(lasting).map(([at, dir]) => ({ at, args: ['--bind', dir, at] })),
    ...[...reach.private, ...sockets].filter(isVisible).map((at) => ({ at, args: cover(at) })),
    ...reach.readable.map((at) => ({ at, args: ['--ro-bind', at, at] })),
    { at: root, args: workspace },
  ];
  const covered = mounts.filter(({ at, args }) => args[0] === '--tmpfs' && !emptied.includes(at));
  return [
    ...ISOLATE,
    ...(reach.network ? [] : ['--unshare-net']),
    ...mounts.sort((a, b) => a.at.length - b.at.length).flatMap(({ args }) => args),
    ...covered.flatMap(({ at }) => ['--remount-ro', at]),
  ];
}

/** Shows an empty directory or an empty file in place of `path`. */
function cover(path: string): string[] {
  return lstat(path)?.isDirectory() ? ['--tmpfs', path] : ['--dev-bind', '/dev/null', path];
}

/** Where a linked worktree keeps its repository. */
function gitDirectories(root: string): string[] {
  const file = join(root, '.git');
  const target = lstat(file)?.isFile() ? /^gitdir: (.*)/.exec(readFileSync(file, 'utf8'))?.[1] : undefined;
  return realPaths(target ? [resolve(root, target).replace(/\/worktrees\/[^/]+$/, '')] : []);
}
