import { LIMITS } from '../config/limits.ts';
import { PlankError, parseJson } from '../errors.ts';
import type { GitEntry } from '../git/objects.ts';
import type { PendingCommits } from '../git/repository.ts';
import {
  type Change,
  type Changeset,
  type Conflict,
  type Entry,
  EXECUTABLE,
  FILE,
  LINK,
  type Pending,
} from '../vfs/changeset.ts';
import { ancestors, isStorablePath } from '../vfs/paths.ts';
import { copyState, type State, type StoredTurn, type TurnRecord, type UnsavedTurn } from './format.ts';
import { DamageError } from './objects.ts';
import { readOverrides } from './pulled.ts';
import { requireKnownFormat, type Store } from './store.ts';
import { readTree, TREE, walkTree, writeTree } from './trees.ts';

/** Permission bits that git's modes cannot hold, by path in the turn's tree. A directory's path ends with `/`. */
type Permissions = Record<string, number>;
/** `state.json` has only the labels of a conflict's sides. Their versions are in the tree. */
type NamedConflict = Omit<Conflict, 'sides'> & { labels?: string[] };
type StateFile = State &
  Pick<Pending, 'elsewhere'> & { conflicts?: NamedConflict[]; commits?: Omit<PendingCommits, 'packs'> };
/** The tree that holds each side of some changes. */
type Sides = Record<keyof Change, string>;

const SIDES = ['base', 'file'] as const;
const PENDING: Sides = { base: 'base', file: 'files' };
const APPLIED: Sides = { base: 'before', file: 'after' };

/** Writes a turn's commit. It is durable after the next flush. */
export async function writeTurn({ objects }: Store, turn: UnsavedTurn): Promise<string> {
  const { record, state, conflicts, elsewhere, applied } = turn;
  const permissions: Permissions = {};
  const entries: [string, GitEntry][] = [];
  const addSides = async (changes: Changeset, sides: Sides, prefix: string): Promise<void> => {
    for (const side of SIDES) {
      const name = prefix + sides[side];
      const files: [string, GitEntry][] = [];
      for (const [path, { [side]: entry }] of changes) {
        if (entry) files.push([path, entry]);
        if (entry?.permissions) permissions[`${name}/${path}`] = entry.permissions;
        for (const [directory, bits] of Object.entries(entry?.directories ?? {})) {
          if (path.startsWith(`${directory}/`)) permissions[`${name}/${directory}/`] = bits;
        }
      }
      entries.push([name, { mode: TREE, oid: await writeTree(objects, files) }]);
    }
  };
  const addJson = async (name: string, value: object): Promise<void> => {
    const oid = await objects.write('blob', Buffer.from(`${JSON.stringify(value, undefined, 2)}\n`));
    entries.push([name, { mode: FILE, oid }]);
  };
  await addSides(turn.changes, PENDING, '');
  if (applied) await addSides(applied, APPLIED, 'applied/');
  const sides = conflicts.flatMap(({ sides = [] }, at) =>
    sides.map((side, index) => [`${at}/${index}`, side] as const),
  );
  if (sides.length > 0) await addSides(new Map(sides), PENDING, 'conflicts/');
  const named = conflicts.map(({ path, marked, sides }) => ({
    path,
    marked,
    labels: sides?.map(({ label }) => label),
  }));
  for (const [name, oid] of Object.entries(state.documents)) entries.push([`documents/${name}`, { mode: FILE, oid }]);
  const { packs = [], ...move } = turn.commits ?? {};
  for (const [at, oid] of packs.entries()) entries.push([`commits/${at}.pack`, { mode: FILE, oid }]);
  await addJson('turn.json', { ...record, ...(Object.keys(permissions).length > 0 && { permissions }) });
  await addJson('state.json', {
    ...state,
    conflicts: named,
    elsewhere: elsewhere?.length ? elsewhere : undefined,
    commits: turn.commits && move,
  });
  return objects.write('commit', commitText(await writeTree(objects, entries), turn));
}

function commitText(tree: string, { parent, keeps, record }: UnsavedTurn): Buffer {
  const person = `Plank <plank@localhost> ${Math.floor(Date.parse(record.time) / 1000)} +0000`;
  const parents = [...new Set([parent, keeps])].flatMap((id) => (id ? [`parent ${id}`] : []));
  const subject = `${record.kind}: ${record.summary.replace(/[\0\r\n]/g, ' ')}`;
  return Buffer.from(
    [`tree ${tree}`, ...parents, `author ${person}`, `committer ${person}`, '', subject, ''].join('\n'),
  );
}

export type TurnHeader = Pick<StoredTurn, 'id' | 'parent' | 'keeps' | 'record'>;

/** A turn without its files and state. */
export async function readHeader(store: Store, id: string): Promise<TurnHeader> {
  return (await readTop(store, id)).header;
}

export async function readTurn(store: Store, id: string): Promise<StoredTurn> {
  const { header, top, permissions } = await readTop(store, id);
  const { conflicts = [], elsewhere, commits, ...state } = await readJson<StateFile>(store, top, 'state.json');
  const changes = await readSides(store, top, PENDING, (path) => permissions[path]);
  const under = async (name: string, sides: Sides): Promise<Changeset | undefined> => {
    const tree = top.get(name);
    return (
      tree && readSides(store, await readTree(store.objects, tree.oid), sides, (path) => permissions[`${name}/${path}`])
    );
  };
  const [applied, versions] = [await under('applied', APPLIED), await under('conflicts', PENDING)];
  return {
    ...header,
    state: copyState({ ...state, ...readOverrides(store, id) }),
    changes,
    conflicts: withSides(conflicts, versions),
    elsewhere,
    applied,
    ...(commits && { commits: { ...commits, packs: await readPacks(store, top) } }),
  };
}

async function readPacks({ objects }: Store, top: Tree): Promise<string[]> {
  const directory = top.get('commits');
  const entries = directory ? await readTree(objects, directory.oid) : new Map<string, GitEntry>();
  return Array.from({ length: entries.size }, (_, at) => entries.get(`${at}.pack`)?.oid ?? '');
}

function withSides(conflicts: NamedConflict[], versions: Changeset | undefined): Conflict[] {
  if (!Array.isArray(conflicts) || !conflicts.every((conflict) => conflict && Array.isArray(conflict.labels ?? [])))
    throw new DamageError("a turn's state.json", 'has malformed conflicts');
  return conflicts.map(({ path, marked, labels }, at) => {
    const sides = labels?.map((label, index) => ({ label, ...versions?.get(`${at}/${index}`) }));
    return { path, marked, ...(sides && { sides }) };
  });
}

type Tree = Map<string, GitEntry>;

async function readTop(store: Store, id: string): Promise<{ header: TurnHeader; top: Tree; permissions: Permissions }> {
  const [fields = ''] = (await store.objects.read('commit', id)).toString().split('\n\n', 1);
  const [parent, keeps] = fields.match(/(?<=^parent )\w+/gm) ?? [];
  const top = await readTree(store.objects, fields.slice('tree '.length, 'tree '.length + 40));
  const { permissions = {}, ...record } = await readJson<TurnRecord & { permissions?: Permissions }>(
    store,
    top,
    'turn.json',
  );
  requireKnownFormat(record.format, `Turn ${id.slice(0, 8)}`);
  if (record.prompt?.file && readOverrides(store, id)) record.prompt = { ...record.prompt, file: undefined };
  return { header: { id, parent, keeps, record }, top, permissions };
}

async function readJson<T>(store: Store, top: Tree, name: string): Promise<T> {
  const entry = top.get(name);
  if (!entry) throw new DamageError(`a turn's ${name}`, 'is missing');
  const value = parseJson<T>((await store.objects.read('blob', entry.oid)).toString());
  if (value === undefined) throw new DamageError(`${name} (blob ${entry.oid})`, 'is not JSON');
  return { ...value };
}

async function readSides(
  { objects }: Store,
  tree: Tree,
  sides: Sides,
  permissionsOf: (path: string) => number | undefined,
): Promise<Changeset> {
  const changes = new Map<string, Change>();
  for (const side of SIDES) {
    const name = sides[side];
    const directory = tree.get(name);
    if (!directory) throw new DamageError(`a turn's ${name}/`, 'is missing');
    for await (const [path, { mode, oid }] of walkTree(objects, directory.oid)) {
      if (!isStorablePath(path)) throw new PlankError('failed', `write path escapes workspace: ${path}`);
      if (mode !== FILE && mode !== EXECUTABLE && mode !== LINK) throw new DamageError(path, `has the mode ${mode}`);
      const bitsOf = (at: string): number => (permissionsOf(`${name}/${at}`) ?? 0) & 0o777;
      const entry: Entry = { mode, oid, ...(bitsOf(path) && { permissions: bitsOf(path) }) };
      for (const above of ancestors(path).filter((at) => bitsOf(`${at}/`))) {
        entry.directories = { ...entry.directories, [above]: bitsOf(`${above}/`) };
      }
      changes.set(path, { ...changes.get(path), [side]: entry });
      if (changes.size > LIMITS.changedFiles) throw new DamageError('a turn', `has over ${LIMITS.changedFiles} files`);
    }
  }
  return changes;
}
