import { groupBy } from '../config/collections.ts';
import { PlankError } from '../errors.ts';
import type { GitEntry } from '../git/objects.ts';
import { DamageError, type Objects } from './objects.ts';

export const TREE = '40000';

const PATH_LENGTH = 4096;

/** Writes entries by path as nested trees. An entry may itself be a tree. */
export async function writeTree(objects: Objects, entries: Iterable<[string, GitEntry]>): Promise<string> {
  const below = groupBy(entries, ([path]) => (path.includes('/') ? path.slice(0, path.indexOf('/')) : undefined));
  const here = below.get(undefined) ?? [];
  const clash = here.find(([name]) => below.has(name));
  if (clash)
    throw new PlankError('conflict', `${clash[0]} would be both a file and a directory, so nothing was changed.`);
  for (const [name, inside] of below) {
    if (name === undefined) continue;
    const within = inside.map(([path, entry]): [string, GitEntry] => [path.slice(name.length + 1), entry]);
    here.push([name, { mode: TREE, oid: await writeTree(objects, within) }]);
  }
  const rows = here
    .map(([name, entry]) => ({ name, ...entry, order: Buffer.from(entry.mode === TREE ? `${name}/` : name) }))
    .sort((a, b) => Buffer.compare(a.order, b.order))
    .flatMap(({ mode, name, oid }) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(oid, 'hex')]);
  return objects.write('tree', Buffer.concat(rows));
}

/** The entries of one tree, by name. */
export async function readTree(objects: Objects, oid: string): Promise<Map<string, GitEntry>> {
  const bytes = await objects.read('tree', oid);
  const entries = new Map<string, GitEntry>();
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(0x20, at);
    const end = bytes.indexOf(0, at);
    if (space === -1 || end < space) throw new DamageError(`tree ${oid}`, 'is malformed');
    const entry = { mode: bytes.toString('latin1', at, space), oid: bytes.toString('hex', end + 1, end + 21) };
    entries.set(bytes.toString('utf8', space + 1, end), entry);
    at = end + 21;
  }
  return entries;
}

/** Every entry below a tree that is no tree itself, by path. */
export async function* walkTree(objects: Objects, oid: string, prefix = ''): AsyncGenerator<[string, GitEntry]> {
  const entries = await readTree(objects, oid);
  // Plank writes neither, and either would let a small tree from elsewhere take for ever to walk.
  if ((prefix && entries.size === 0) || prefix.length > PATH_LENGTH)
    throw new DamageError(`tree ${oid}`, 'is empty or too deep');
  for (const [name, entry] of entries) {
    if (entry.mode === TREE) yield* walkTree(objects, entry.oid, `${prefix}${name}/`);
    else yield [prefix + name, entry];
  }
}
