// Turns a `Reach` into mounts. The root starts empty, so nothing shows that is not listed.
import { writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { stateHome } from '../../config/paths.ts';
import { statOnDisk } from '../../vfs/disk.ts';
import { lstat, makeDirectory } from '../files.ts';
import { baseHome, prepareHome, splitHome } from '../home/shown.ts';
import { type Mount, type Mounter, mountOverlays, type Overlay } from '../layers/overlay.ts';
import { contains, innermost, type MountTable, realPaths, whyNoLayer } from './paths.ts';
import { accessTo, type Reach } from './reach.ts';

/** Where programs expect to make sockets and temporary files. The sandbox has empty ones of its own. */
export const EMPTIED = ['/run', '/var/tmp'];

export const ISOLATE = [
  ...['--unshare-user', '--unshare-pid', '--unshare-ipc', '--as-pid-1', '--cap-drop', 'ALL'],
  ...['--die-with-parent', '--new-session'],
];

export const bind = (source: string, at: string): Mount => ({ at, args: ['--bind', source, at] });
const bindReadOnly = (source: string, at: string): Mount => ({ at, args: ['--ro-bind-try', source, at] });

/**
 * How each readable path is mounted. An overlay is used wherever it can be, since a socket or a pipe that is seen
 * through one leads nowhere, even if it is made later.
 */
export interface HostView {
  /** Directories in the home that are part of its copy-on-write layer. */
  layered: string[];
  /** Directories that are shown through a read-only overlay. */
  sealed: string[];
  /** What is shown as it is, read-only. */
  bound: string[];
  /** What is shown empty, with its inode, since a cover falls off a file that is replaced. */
  covered: [path: string, inode: number | undefined][];
}

export interface Host {
  reach: Reach;
  /** Is absent where no overlay can be mounted. */
  mounter?: Mounter;
  mounts: MountTable;
  /** The directories that the sandbox has its own version of: the project, git's, and the home if it has a layer. */
  places: readonly string[];
  home?: string;
  /** An outside agent's own paths. Its files are copied into the home's layer. */
  own: readonly string[];
  sockets: readonly string[];
}

/** Bubblewrap's own overlay cannot have one layer inside another, as Plank's state may lie inside `path`. */
export function canOverlay(path: string, mounter: Mounter | undefined, mounts: MountTable): boolean {
  if (!mounter || mounter.refused?.includes(path) || !lstat(path)?.isDirectory() || whyNoLayer(path, mounts))
    return false;
  return mounter.utilLinux !== undefined || !realPaths([stateHome()]).some((state) => contains(path, state));
}

export function viewOfHost({ reach, mounter, mounts, places, home, own, sockets: bound }: Host): HostView {
  const view: HostView = { layered: [], sealed: [], bound: [...reach.system], covered: [] };
  for (const path of reach.readable) {
    const isInHome = home !== undefined && contains(home, path) && !innermost(view.layered, path);
    if (canOverlay(path, mounter, mounts)) (isInHome ? view.layered : view.sealed).push(path);
    else if (!(isInHome && own.includes(path) && lstat(path)?.isFile())) view.bound.push(path);
  }

  const hiding = ['/tmp', ...EMPTIED, ...places, ...view.layered, ...ownHome(reach, places)];
  const showsThrough = (shown: readonly string[], path: string): boolean =>
    (innermost(shown, path)?.length ?? 0) >= (innermost(hiding, path)?.length ?? 1);
  const direct = [...view.bound, ...reach.writable];
  // A read-only mount does not stop a connection.
  const sockets = realPaths(bound).filter(
    (path) => showsThrough(direct, path) && !innermost(view.sealed, path) && lstat(path)?.isSocket(),
  );
  const closed = reach.private.filter((path) => showsThrough([...direct, ...view.sealed], path));
  view.covered = [...closed, ...sockets.filter((path) => !reach.writable.includes(path))]
    .filter((path) => accessTo(reach, dirname(path)) !== 'private')
    .map((path) => [path, lstat(path)?.ino]);
  return view;
}

export interface Mounting {
  mounter: Mounter;
  reach: Reach;
  host: HostView;
  settings: ReadonlyMap<string, string>;
  /** The project and git's directories, and the overlays or the mounts that show them. */
  places: readonly string[];
  overlays: readonly Overlay[];
  mounts: readonly Mount[];
  home?: Overlay;
  /** The sandbox's own directory, and the one that it has as `/tmp`. */
  dir: string;
  temporary: string;
}

/** What goes before a program to confine it with bubblewrap. */
export function bubblewrap(mounting: Mounting): string[] {
  const { mounter, reach, host, places, dir, temporary } = mounting;
  const sealed = host.sealed.map((at) => ({ at, layers: [at, makeDirectory(join(dir, 'empty'))] }));
  const homeParts = mounting.home ? splitHome(mounting.home, host.layered) : [];
  const overlaid = mountOverlays(mounter, [...sealed, ...homeParts, ...mounting.overlays], dir);
  const direct = [...host.bound, ...reach.writable];
  const [home] = ownHome(reach, places).filter((path) => !direct.includes(path) && !host.sealed.includes(path));
  /** Whether a path shows from the directory that Plank has prepared for the home. */
  const isInBase = (path: string): boolean =>
    home !== undefined &&
    [home, ...host.layered].includes(innermost([home, ...host.layered, ...direct, ...host.sealed], path) ?? '');

  if (home && !mounting.home) prepareHome(baseHome(dir), reach, mounting.settings);

  const copies = [...mounting.settings]
    .filter(([at]) => !isInBase(at) && !innermost(places, at) && !reach.writable.includes(at))
    .filter(([at]) => accessTo(reach, at) !== 'private' && !(lstat(at)?.isSymbolicLink() && innermost(direct, at)))
    .map(([at, text], index) => {
      const copy = join(makeDirectory(join(dir, 'settings')), String(index));
      writeFileSync(copy, text);
      return bindReadOnly(copy, at);
    });
  const covers = host.covered.map(([at]) => ({ at, args: cover(at) }));
  const mounts: Mount[] = [
    { at: '/dev', args: ['--dev', '/dev'] },
    { at: '/proc', args: ['--proc', '/proc'] },
    ...EMPTIED.map((at) => ({ at, args: ['--tmpfs', at] })),
    ...host.bound.map((at) => bindReadOnly(at, at)),
    ...reach.writable.map((at) => bind(at, at)),
    ...covers,
    bind(temporary, '/tmp'),
    ...(home && !mounting.home ? [bind(baseHome(dir), home)] : []),
    ...copies,
    ...overlaid.mounts,
    ...mounting.mounts,
  ];
  // Bubblewrap would make a missing mount point in the layer that holds what commands wrote.
  for (const { at } of mounts.filter((mount) => mount.at !== home && isInBase(dirname(mount.at))))
    if (!innermost(host.layered, at) && !innermost(places, dirname(at)))
      makeMountPoint(join(baseHome(dir), relative(home ?? '', at)), at);

  // `/tmp` outlasts a sandbox, and its links with it.
  const isMade = (at: string): boolean =>
    isInBase(at) || (contains('/tmp', at) && statOnDisk(temporary, relative('/tmp', at)) !== undefined);
  const links = [...reach.links, ...(innermost(direct, '/var/run') ? [] : [['/var/run', '/run'] as const])]
    .filter(([at], index, all) => !isMade(at) && all.findIndex(([other]) => other === at) === index)
    .map(([at, target]) => ({ at, args: ['--symlink', target, at] }));
  return [
    ...overlaid.program,
    ...ISOLATE,
    ...(reach.network ? [] : ['--unshare-net']),
    // Outer mounts come first. Of two at one path, the later in the list is on top.
    ...[...mounts, ...links].sort((a, b) => a.at.length - b.at.length).flatMap(({ args }) => args),
    ...covers.flatMap(({ at, args }) => (args[0] === '--tmpfs' ? ['--remount-ro', at] : [])),
    ...(reach.writable.includes('/') ? [] : ['--remount-ro', '/']),
  ];
}

/** The home, unless it shows as part of the project or of a writable directory. */
function ownHome({ home, writable }: Reach, places: readonly string[]): string[] {
  return home && !innermost([...places, ...writable], home) ? [home] : [];
}

function makeMountPoint(point: string, real: string): void {
  if (lstat(point)) return;
  if (lstat(real)?.isDirectory() !== false) return void makeDirectory(point);
  makeDirectory(dirname(point));
  writeFileSync(point, '');
}

/** Shows an empty directory or an empty file in place of `path`. */
function cover(path: string): string[] {
  return lstat(path)?.isDirectory() ? ['--tmpfs', path] : ['--dev-bind', '/dev/null', path];
}
