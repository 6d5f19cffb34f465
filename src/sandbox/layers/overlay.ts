import { execFile } from 'node:child_process';
import { linkSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { contains } from '../confine/paths.ts';
import { helperEnvironment, lstat, makeDirectory } from '../files.ts';
import { sandboxDir } from '../places.ts';
import { layFile, type View } from './view.ts';

/**
 * The programs that mount an overlay. `mount` is the better one, since it can make it volatile: bubblewrap's own syncs
 * each file that is copied up, and the whole file system at the end. But some systems give namespaces to bubblewrap alone.
 */
export interface Mounter {
  bwrap: string;
  utilLinux?: { unshare: string; mount: string };
  /** Readable directories that the kernel has refused as layers. */
  refused?: string[];
}

/** One of bubblewrap's mounts: where it is, and the arguments that make it. */
export interface Mount {
  at: string;
  args: readonly string[];
}

/** Shows `layers`, lowest first, at `at`. What is written there goes to `upper`. */
export interface Overlay {
  at: string;
  layers: readonly string[];
  upper: string;
}

/** With no `upper`, it is read-only. */
type Mountable = Omit<Overlay, 'upper'> & { upper?: string };

/** The command line up to bubblewrap's own arguments, and what bubblewrap then needs to show the overlays. */
export function mountOverlays(
  { bwrap, utilLinux }: Mounter,
  overlays: readonly Mountable[],
  dir: string,
): { program: string[]; mounts: Mount[] } {
  const own = (name: string): string => makeDirectory(join(dir, name));
  if (!utilLinux || overlays.length === 0) {
    const mounts = overlays.map(({ at, layers, upper }, index) => ({
      at,
      args: [
        ...layers.flatMap((layer) => ['--overlay-src', layer]),
        ...(upper ? ['--overlay', upper, own(`work${index}`), at] : ['--ro-overlay', at]),
      ],
    }));
    return { program: [bwrap], mounts };
  }

  // Links name the layers, since `mount` reads commas, colons and spaces in a path as syntax.
  let links = 0;
  const link = (path: string): string => {
    symlinkSync(path, join(dir, `l${++links}`));
    return `l${links}`;
  };
  // An option's length is limited too, so only a short path that has an option to itself can do without a link.
  const plainly = (path: string): string => (/^[\w./-]{1,150}$/.test(path) ? path : link(path));
  // The mount points are made in memory, where they cost nothing to remove.
  own('mounts');
  const table = ['mounts mounts tmpfs defaults\n'];
  const mount = (name: string, type: string, options: string): string => {
    table.push(`${name} mounts/${name} ${type} X-mount.mkdir,${options}\n`);
    return `mounts/${name}`;
  };
  const overlay = (name: string, lower: string[], more = ''): string =>
    mount(name, 'overlay', `nosuid,nodev,userxattr,index=off,xino=off,lowerdir=${lower.toReversed().join(':')}${more}`);
  const mounts = overlays.map(({ at, layers: [lowest = at, ...others], upper }, index) => {
    // The kernel refuses a layer that lies inside another, as Plank's state does in the home, but not inside an overlay.
    const base = others.some((layer) => contains(lowest, layer))
      ? overlay(`base${index}`, [link(lowest), mount(`empty${index}`, 'tmpfs', 'defaults')])
      : (others.length === 0 ? plainly : link)(lowest);
    if (upper) own(`work${index}`);
    const top = upper ? `,volatile,upperdir=${plainly(upper)},workdir=work${index}` : ',ro';
    return { at, args: ['--bind', join(dir, overlay(`merged${index}`, [base, ...others.map(link)], top)), at] };
  });
  writeFileSync(join(dir, 'fstab'), table.join(''));
  const script = 'cd "$1" && "$2" -ani -T fstab && shift 2 && exec "$@"';
  const identity = ['--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())];
  return {
    program: [utilLinux.unshare, '-Urm', '/bin/sh', '-c', script, 'sh', dir, utilLinux.mount, bwrap, ...identity],
    mounts,
  };
}

/** A deletion in a layer is a character device 0:0. Node cannot make one, so each is a link to this. */
export async function whiteout(root: string): Promise<string> {
  const path = join(sandboxDir(root), 'whiteout');
  if (!lstat(path)) {
    await promisify(execFile)('mknod', [path, 'c', '0', '0'], { env: helperEnvironment() }).catch(
      (error) => lstat(path) ?? Promise.reject(error),
    );
  }
  return path;
}

/** Makes a layer that hides these paths, none of which lies under another. `deletion` is the `whiteout`. */
export function maskLayer(layer: string, paths: Iterable<string>, deletion: string): string {
  makeDirectory(layer);
  for (const path of paths) {
    if (path.includes('/')) makeDirectory(join(layer, dirname(path)));
    linkSync(deletion, join(layer, path));
  }
  return layer;
}

/** Makes the layers of a view in `dir`. Its files go in the top one, where later changes to them will. */
export function overlayOf(view: View, dir: string, deletion: string): Overlay {
  const upper = makeDirectory(join(dir, 'upper'));
  for (const path of view.directories) makeDirectory(join(upper, path));
  for (const [path, file] of view.files) {
    makeDirectory(join(upper, dirname(path)));
    layFile(join(upper, path), file);
  }
  return {
    at: view.root,
    layers: [view.root, maskLayer(join(dir, 'mask'), view.masked, deletion), ...view.scratch],
    upper,
  };
}
