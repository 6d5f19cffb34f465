import { execFile } from 'node:child_process';
import { linkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { statOnDisk } from '../vfs/disk.ts';
import { isSafePath } from '../vfs/paths.ts';
import { ISOLATE } from './bubblewrap.ts';
import { childPath, children, helperEnvironment, lstat, makeDirectory, unlock } from './files.ts';
import { sandboxDir } from './places.ts';
import { runProcess } from './process.ts';
import { isUnderAny } from './scratch.ts';
import { layFile, type View, type Writes } from './view.ts';

/**
 * The programs that mount an overlay. `mount` is the better one, since it can make it volatile: bubblewrap's own syncs
 * each file that is copied up, and the whole file system at the end. But some systems give namespaces to bubblewrap alone.
 */
export interface Mounter {
  bwrap: string;
  utilLinux?: { unshare: string; mount: string };
}

/** The command line up to bubblewrap's own arguments, and those of them that show the overlay. */
export interface Mounted {
  program: string[];
  mount: string[];
}

const MARKER = '.plank-shows-through';

/** Shows `layers`, lowest first, at `at`. What is written there goes to `upper` in `dir`. */
export function mountOverlay(mounter: Mounter, layers: readonly string[], dir: string, at: string): Mounted {
  const { bwrap, utilLinux } = mounter;
  if (utilLinux) {
    const identity = ['--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())];
    return {
      program: [...mountFirst(utilLinux, layers, dir), bwrap],
      mount: [...identity, '--bind', join(dir, 'merged'), at],
    };
  }
  const top = ['upper', 'work'].map((name) => makeDirectory(join(dir, name)));
  return { program: [bwrap], mount: [...layers.flatMap((layer) => ['--overlay-src', layer]), '--overlay', ...top, at] };
}

/** What goes before a program to start it in `dir`, with the overlay at `merged` there. */
function mountFirst(programs: NonNullable<Mounter['utilLinux']>, layers: readonly string[], dir: string): string[] {
  for (const name of ['upper', 'work', 'merged']) makeDirectory(join(dir, name));
  // Descriptors name the layers, since `mount` reads commas and colons in a path as syntax.
  const open = layers.map((_, index) => `${index + 4}<"$${index + 3}"`).join(' ');
  const lower = layers.map((_, index) => `/proc/self/fd/${index + 4}`).reverse();
  const options = `userxattr,volatile,lowerdir=${lower.join(':')},upperdir=upper,workdir=work`;
  const script = `cd "$1" && "$2" -nit overlay -o ${options} overlay merged ${open} && shift ${layers.length + 2} && exec "$@"`;
  return [programs.unshare, '-Urm', '/bin/sh', '-c', script, 'sh', dir, programs.mount, ...layers];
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

/** Makes the layers of a view in `dir`, and gives them all, lowest first. */
export async function layersOf(view: View, dir: string): Promise<string[]> {
  const [mask, pending] = [makeDirectory(join(dir, 'mask')), makeDirectory(join(dir, 'pending'))];
  const place = (layer: string, path: string): string => {
    makeDirectory(join(layer, dirname(path)));
    return join(layer, path);
  };
  const deletion = await whiteout(view.root);
  for (const path of view.masked) linkSync(deletion, place(mask, path));
  for (const path of view.directories) makeDirectory(join(pending, path));
  for (const [path, file] of view.files) layFile(place(pending, path), file);
  return [view.root, mask, view.scratch, pending];
}

/** Reads what a command did from the overlay's top layer. */
export async function readUpper(mounter: Mounter, layers: readonly string[], dir: string): Promise<Writes> {
  const writes: Writes = { top: join(dir, 'upper'), removed: [], files: [], directories: [] };
  const shared: string[] = [];
  const visit = (path: string, mayLieBelow: boolean): void => {
    const stat = lstat(join(writes.top, path));
    if (stat?.isCharacterDevice()) return void writes.removed.push(path);
    if (!stat || !(stat.isDirectory() || stat.isFile() || stat.isSymbolicLink())) return;
    unlock(join(writes.top, path), stat);
    const below = mayLieBelow && path ? layers.flatMap((layer) => statOnDisk(layer, path) ?? []) : [];
    if (below.at(-1)?.isDirectory() === !stat.isDirectory()) writes.removed.push(path);
    if (!stat.isDirectory()) return void writes.files.push(path);
    const isShared = below.some((lower) => lower.isDirectory());
    if (isShared && isSafePath(path)) shared.push(path);
    if (path) writes.directories.push(path);
    for (const { name } of children(join(writes.top, path))) visit(childPath(path, name), isShared || !path);
  };
  visit('', true);
  for (const path of await findRemade(mounter, writes.top, shared, dir)) writes.removed.push(path);
  return writes;
}

/**
 * Which of these directories were removed and made again. Only an attribute that Node cannot read marks them, so the
 * top layer is mounted over a marker in each, and the kernel shows where the markers are hidden.
 */
async function findRemade(mounter: Mounter, upper: string, directories: string[], dir: string): Promise<string[]> {
  if (directories.length === 0) return [];
  const markers = join(dir, 'markers');
  for (const path of directories) writeFileSync(join(makeDirectory(join(markers, path)), MARKER), '');
  const second = join(dir, 'second');
  const at = makeDirectory(join(second, 'merged'));
  const prefix = mounter.utilLinux
    ? mountFirst(mounter.utilLinux, [markers, upper], second)
    : [mounter.bwrap, ...ISOLATE, ...mountOverlay(mounter, [markers, upper], second, at).mount, '--chdir', second];
  const test = `for path; do if [ -e "merged/$path/${MARKER}" ]; then printf y; else printf n; fi; done`;
  const { stdout, stderr } = await runProcess(
    { argv: [...prefix, 'xargs', '-0', '/bin/sh', '-c', test, 'sh'], env: helperEnvironment(), reportsStatus: false },
    { input: directories.join('\0') },
  );
  if (stdout.length !== directories.length) throw new Error(`Could not read the overlay's top layer: ${stderr}`);
  const remade = new Set(directories.filter((_, index) => stdout[index] === 'n'));
  const isRemade = isUnderAny(remade);
  return [...remade].filter((path) => !isRemade(dirname(path)));
}
