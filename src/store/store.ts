import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { projectStateDir } from '../config/paths.ts';
import { ifExists, PlankError } from '../errors.ts';
import type { Blobs } from '../vfs/changeset.ts';
import { FORMAT } from './format.ts';
import { Objects } from './objects.ts';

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
}

export function openStore(root: string): Store {
  const stateDir = projectStateDir(root);
  const dir = join(stateDir, 'store.git');
  const objects = new Objects(dir, () => createRepository(dir, root));
  const blobs: Blobs = { read: (oid) => objects.read('blob', oid), write: (bytes) => objects.write('blob', bytes) };
  const store = { stateDir, dir, objects, blobs };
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
  const draft = `${dir}.${randomUUID()}`;
  for (const part of ['objects', 'refs/heads', 'refs/tags', 'plank']) {
    fs.mkdirSync(join(draft, part), { recursive: true, mode: 0o700 });
  }
  const files = {
    HEAD: 'ref: refs/heads/none\n',
    config: CONFIG,
    description: `${root}\n`,
    'plank/format': `${FORMAT}\n`,
  };
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(join(draft, name), content, { flush: true });
  try {
    fs.renameSync(draft, dir);
  } catch (error) {
    fs.rmSync(draft, { recursive: true });
    if (!fs.existsSync(dir)) throw error;
  }
}

export function readStoreFile(store: Store, path: string): string | undefined {
  return ifExists(() => fs.readFileSync(join(store.dir, path), 'utf8'));
}

/** Replaces a file durably. The draft lies apart, since git would read one under `refs/` as a broken ref. */
export function writeStoreFile(store: Store, path: string, content: string): void {
  const draft = join(store.dir, 'plank', `tmp-${randomUUID()}`);
  fs.writeFileSync(draft, content, { mode: 0o600, flush: true });
  fs.mkdirSync(dirname(join(store.dir, path)), { recursive: true, mode: 0o700 });
  fs.renameSync(draft, join(store.dir, path));
}

export function appendStoreFile(store: Store, path: string, content: string): void {
  fs.mkdirSync(dirname(join(store.dir, path)), { recursive: true, mode: 0o700 });
  fs.appendFileSync(join(store.dir, path), content, { mode: 0o600 });
}

/** The objects in a file of JSON lines. A line that a crash tore is left out. */
export function parseLines<T>(text: string | undefined): T[] {
  return (text ?? '').split('\n').flatMap((line) => {
    try {
      return line.startsWith('{') ? [JSON.parse(line) as T] : [];
    } catch {
      return [];
    }
  });
}
