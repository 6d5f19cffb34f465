import type * as nodeFs from 'node:fs';
import { readdirSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { memfs } from 'memfs';
import { ifExists, orUndefined, PlankError } from '../../errors.ts';
import { EXECUTABLE, FILE, LINK, listChanges, storeVersion, type Version } from '../../vfs/changeset.ts';
import { readFromDisk } from '../../vfs/disk.ts';
import { hiddenRules } from '../../vfs/hidden.ts';
import { between } from '../../vfs/lay-over.ts';
import { ancestors, isSafePath } from '../../vfs/paths.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { ensurePlace } from '../plans/create.ts';
import type { Project } from '../plans/place.ts';
import { namePaths, recordTurn, tellModel } from '../plans/record.ts';

const MOST_LINKS = 40;

type FileChange = ReturnType<typeof listChanges>[number];

/** Runs `work` on the workspace as Node's `fs`, and records what it wrote as a turn. If it throws, nothing is kept. */
export async function editThroughFs(
  project: Project,
  summary: string,
  work: (fs: typeof nodeFs) => unknown,
): Promise<FileChange[]> {
  let edited: FileChange[] = [];
  await recordTurn(await ensurePlace(project, summary), 'edit', async ({ workspace }) => {
    const before = new Map(workspace.changes);
    const { fs, save } = await openFs(workspace);
    await work(fs);
    await save();
    edited = listChanges(await between(workspace.blobs, before, workspace.changes));
    const paths = edited.map(({ path }) => path);
    const content = `The user changed ${namePaths(paths, 20)}. Read a file again before you edit it.`;
    return paths.length > 0 ? { summary, messages: tellModel(content) } : undefined;
  });
  return edited;
}

/** A directory is listed, and a file is read, only when it is first used, so the project's size costs nothing. */
async function openFs(workspace: Workspace): Promise<{ fs: typeof nodeFs; save(): Promise<void> }> {
  const { root } = workspace;
  const { fs, vol } = memfs({}, root);
  const hidden = hiddenRules(root);
  const lookUp = (at: string) => orUndefined(() => vol.lstatSync(at));
  const pending = new Map<string, Version | undefined>();
  const pendingNames = new Map<string, Set<string>>();
  for (const path of workspace.changes.keys()) {
    pending.set(path, await workspace.read(path, Infinity));
    const above = ['', ...ancestors(path)];
    for (const [depth, name] of path.split('/').entries())
      pendingNames.set(above[depth] ?? '', (pendingNames.get(above[depth] ?? '') ?? new Set<string>()).add(name));
  }
  /** The files and directories that are still empty stand-ins, by their absolute paths. */
  const unread = new Set([root]);
  /** What each file held when it was read. */
  const read = new Map<string, Version | undefined>();

  function readOnce(path: string): Version | undefined {
    if (!read.has(path)) read.set(path, pending.has(path) ? pending.get(path) : readFromDisk(root, path));
    return read.get(path);
  }

  function list(directory: string): void {
    const onDisk = ifExists(() => readdirSync(join(root, directory))) ?? [];
    for (const name of new Set([...onDisk, ...(pendingNames.get(directory) ?? [])])) {
      const [path, at] = [join(directory, name), join(root, directory, name)];
      const kind = isSafePath(path) ? workspace.kind(path) : undefined;
      if (!kind || hidden(kind === 'directory' ? `${path}/` : path)) continue;
      if (kind === 'link') vol.symlinkSync(String(readOnce(path)?.bytes), at);
      else if (kind === 'directory') vol.mkdirSync(at, { mode: 0o755 });
      else vol.writeFileSync(at, '');
      if (kind !== 'link') unread.add(at);
    }
  }

  /** Fills in one stand-in, and with `below`, the directories or everything under it. */
  function fill(at: string, below?: 'directories' | 'everything'): void {
    const isDirectory = lookUp(at)?.isDirectory();
    if (isDirectory && unread.delete(at)) list(relative(root, at));
    else if (!isDirectory && below !== 'directories' && unread.delete(at)) {
      const version = readOnce(relative(root, at));
      vol.writeFileSync(at, version?.bytes ?? '');
      vol.chmodSync(at, version?.mode === EXECUTABLE ? 0o755 : 0o644);
    }
    for (const name of isDirectory && below ? vol.readdirSync(at) : []) fill(join(at, String(name)), below);
  }

  /** Fills in all that lies on the way to a path, through links too, and returns where it leads. */
  function reach(path: string, links = 0): string {
    let real = '/';
    for (const name of path.split('/')) {
      real = join(real, name);
      fill(real);
      if (lookUp(real)?.isSymbolicLink() && links < MOST_LINKS)
        real = reach(resolve(dirname(real), String(vol.readlinkSync(real))), links + 1);
    }
    return real;
  }

  /** Fills in what a call of `fs` is about to use, and returns its arguments. */
  function prepare(name: string, args: unknown[]): unknown[] {
    const [first, second] = args;
    const isDeep = /^(readdir|opendir)/.test(name) && (second as { recursive?: boolean } | undefined)?.recursive;
    const below = /^(rename|cp|rm)/.test(name) ? 'everything' : isDeep ? 'directories' : undefined;
    if (name.startsWith('glob')) fill(root, 'directories');
    for (const given of /^(rename|cp|copyFile|link|symlink)/.test(name) ? [first, second] : [first]) {
      const path = given instanceof URL ? fileURLToPath(given) : Buffer.isBuffer(given) ? String(given) : given;
      if (typeof path === 'string') fill(reach(resolve(root, path)), below);
    }
    // memfs garbles a recursive listing of a relative path.
    return isDeep && typeof first === 'string' ? args.with(0, resolve(root, first)) : args;
  }

  /** memfs has no way to load a directory on demand, so each of its functions is wrapped. */
  function prepared<T extends object>(functions: T): T {
    return new Proxy(functions, {
      get(_, name) {
        const member = Reflect.get(functions, name);
        if (name === 'promises') return prepared(member as object);
        if (typeof member !== 'function') return member;
        return new Proxy(member, {
          apply: (_call, _this, args) => Reflect.apply(member, functions, prepare(String(name), args)),
          construct: (_call, args) => Reflect.construct(member, prepare(String(name), args)),
        });
      },
    });
  }

  /** The files and links that were read or written. */
  function* used(at: string): Generator<[string, Version]> {
    if (unread.has(at)) return;
    const stat = vol.lstatSync(at);
    const path = relative(root, at);
    if (stat.isSymbolicLink()) return yield [path, { mode: LINK, bytes: Buffer.from(vol.readlinkSync(at)) }];
    const mode = Number(stat.mode) & 0o100 ? EXECUTABLE : FILE;
    vol.chmodSync(at, Number(stat.mode) | (stat.isDirectory() ? 0o500 : 0o400));
    if (stat.isDirectory()) for (const name of vol.readdirSync(at)) yield* used(join(at, String(name)));
    else yield [path, { mode, bytes: Buffer.from(vol.readFileSync(at)) }];
  }

  /** A change starts from what `work` was shown, whatever has been saved on disk since. */
  async function change(path: string, version: Version | undefined): Promise<void> {
    const shown = read.get(path);
    if (version && shown?.mode === version.mode && shown.bytes.equals(version.bytes)) return;
    if (!isSafePath(path) || hidden(path))
      throw new PlankError('usage', `${path} is hidden from plans, so it cannot be changed.`);
    await workspace.write(path, version && { ...(shown?.mode === version.mode && shown), ...version });
    if (pending.has(path)) return;
    workspace.set(path, { base: await storeVersion(workspace.blobs, shown), file: await workspace.entry(path) });
  }

  async function save(): Promise<void> {
    const now = new Map(used(root));
    for (const path of read.keys()) if (!now.has(path)) await change(path, undefined);
    for (const [path, version] of now) await change(path, version);
  }

  vol.mkdirSync(root, { recursive: true });
  // What was written outside the project would be lost.
  for (const above of ancestors(root)) vol.chmodSync(above || '/', 0o555);
  return { fs: prepared(fs) as unknown as typeof nodeFs, save };
}
