import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { projectStateDir } from '../config/paths.ts';
import { atPath, ifExists, PlankError, parseJson } from '../errors.ts';
import type { Blobs } from '../vfs/changeset.ts';
import { syncDirectorySync } from '../vfs/disk.ts';
import { FORMAT } from './format.ts';
import { Objects } from './objects.ts';
import { currentSession } from './sessions.ts';

// Stock git must keep whatever a reflog names, and must never collect by itself.
const CONFIG = `[core]
\trepositoryformatversion = 0
\tbare = true
\tlogAllRefUpdates = always
[gc]
\tauto = 0
\treflogExpire = never
\treflogExpireUnreachable = never
`;

/** One project's plans. The repository is made when something is first written to it. */
export interface Store {
  /** All that Plank keeps about the project. */
  readonly stateDir: string;
  /** The bare repository. */
  readonly dir: string;
  readonly objects: Objects;
  readonly blobs: Blobs;
  /** The session whose current plan applies. If it is empty, the project's does. */
  readonly session: string;
}

export function openStore(root: string, session = currentSession()): Store {
  const stateDir = projectStateDir(root);
  const dir = join(stateDir, 'store.git');
  const objects = new Objects(dir, () => createRepository(dir, root));
  const blobs: Blobs = { read: (oid) => objects.read('blob', oid), write: (bytes) => objects.write('blob', bytes) };
  const store = { stateDir, dir, objects, blobs, session };
  requireKnownFormat(Number(readStoreFile(store, 'plank/format') ?? FORMAT), `The store ${dir}`);
  return store;
}

export function requireKnownFormat(format: number, what: string): void {
  if (format <= FORMAT) return;
  throw new PlankError('failed', `${what} has format version ${format}, and this Plank reads up to ${FORMAT}.`, {
    next: 'Nothing was changed. Upgrade to a newer Plank to open it.',
  });
}

/** Makes the repository if it is not there. It appears whole or not at all. */
export function createRepository(dir: string, root: string): void {
  if (fs.existsSync(dir)) return;
  const temporary = `${dir}.${randomUUID()}`;
  const files = {
    HEAD: 'ref: refs/heads/none\n',
    config: CONFIG,
    description: `${root}\n`,
    'plank/format': `${FORMAT}\n`,
  };
  try {
    atPath(dir, () => {
      for (const part of ['objects', 'refs/heads', 'refs/tags', 'plank']) {
        fs.mkdirSync(join(temporary, part), { recursive: true, mode: 0o700 });
      }
      for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(temporary, name), text, { flush: true });
      fs.renameSync(temporary, dir);
    });
  } catch (error) {
    fs.rmSync(temporary, { recursive: true, force: true });
    if (!fs.existsSync(dir)) throw error;
  }
  syncDirectorySync(dirname(dir));
}

export function readStoreFile(store: Store, path: string): string | undefined {
  const file = join(store.dir, path);
  return ifExists(() => atPath(file, () => fs.readFileSync(file, 'utf8')));
}

/** Replaces a file durably. */
export function writeStoreFile(store: Store, path: string, content: string): void {
  const file = join(store.dir, path);
  fs.renameSync(join(store.dir, writeTemporary(store, path, content)), file);
  syncDirectorySync(dirname(file));
}

/**
 * Does all that needs space for a file's next content, and gives that temporary file's path in the store. It lies apart,
 * since git would read one under `refs/` as a broken ref.
 */
export function writeTemporary(store: Store, path: string, content: string): string {
  const temporary = `plank/tmp-${randomUUID()}`;
  makeDirectoryFor(store, path);
  try {
    atPath(join(store.dir, path), () =>
      fs.writeFileSync(join(store.dir, temporary), content, { mode: 0o600, flush: true }),
    );
  } catch (error) {
    fs.rmSync(join(store.dir, temporary), { force: true });
    throw error;
  }
  return temporary;
}

export function makeDirectoryFor(store: Store, path: string): void {
  const made = fs.mkdirSync(dirname(join(store.dir, path)), { recursive: true, mode: 0o700 });
  if (made) syncDirectorySync(dirname(made));
}

export function appendStoreFile(store: Store, path: string, content: string, { flush = false } = {}): void {
  const file = join(store.dir, path);
  fs.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  atPath(file, () => fs.appendFileSync(file, content, { mode: 0o600, flush }));
}

/** The objects in a file of JSON lines. A line that a crash tore is left out. */
export function parseLines<T>(text: string | undefined): T[] {
  return (text ?? '').split('\n').flatMap((line) => (line.startsWith('{') && parseJson<T>(line)) || []);
}
