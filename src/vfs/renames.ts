import { type Blobs, blobId, type Changeset, type Entry } from './changeset.ts';
import { decodeFile } from './file-text.ts';
import { splitLines } from './lines.ts';

/** As in git, two files that share half their content are one file. */
const MIN_SHARED = 0.5;
/** Past this many pairs of a deleted and a new file, only equal files are matched. */
const MAX_PAIRS = 10_000;

/** The old path of each renamed file, by its new one. */
export async function findRenames(changes: Changeset, blobs: Blobs): Promise<Map<string, string>> {
  const deleted = new Map([...changes].flatMap(([path, { base, file }]) => (base && !file ? [[path, base]] : [])));
  const added = new Map([...changes].flatMap(([path, { base, file }]) => (file && !base ? [[path, file]] : [])));
  const renames = new Map<string, string>();
  const match = (from: string, to: string): void => {
    if (deleted.has(from) && added.delete(to) && deleted.delete(from)) renames.set(to, from);
  };
  const name = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
  // Of several equal files, one that keeps its name goes first.
  for (const key of [(path: string, { oid }: Entry) => oid + name(path), (_: string, { oid }: Entry) => oid]) {
    const sources = new Map([...deleted].map(([path, entry]) => [key(path, entry), path]));
    for (const [to, entry] of added) match(sources.get(key(to, entry)) ?? '', to);
  }
  if (deleted.size * added.size === 0 || deleted.size * added.size > MAX_PAIRS) return renames;

  const read = async ([path, { oid }]: [string, Entry]): Promise<[string, Set<string>]> => [
    path,
    new Set(splitLines(decodeFile(await blobs.read(oid))?.text ?? '').map((line) => line.trim())),
  ];
  const [before, after] = [await Promise.all([...deleted].map(read)), await Promise.all([...added].map(read))];
  const pairs = before.flatMap(([from, old]) => after.map(([to, lines]) => ({ from, to, shared: share(old, lines) })));
  for (const { from, to } of pairs.filter(({ shared }) => shared >= MIN_SHARED).sort((a, b) => b.shared - a.shared)) {
    match(from, to);
  }
  return renames;
}

/** The renames that a merge follows: new paths by their old ones. As in git, one empty file is not taken for another. */
export async function findMoves(changes: Changeset, blobs: Blobs): Promise<Map<string, string>> {
  const empty = blobId(Buffer.alloc(0));
  const withContent = new Map([...changes].filter(([, { base, file }]) => (base ?? file)?.oid !== empty));
  return new Map([...(await findRenames(withContent, blobs))].map(([to, from]) => [from, to]));
}

/** How much of the larger text's characters lie in lines that both have. */
function share(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let [common, ofA, ofB] = [0, 0, 0];
  for (const line of a) {
    ofA += line.length;
    if (b.has(line)) common += line.length;
  }
  for (const line of b) ofB += line.length;
  return common / Math.max(ofA, ofB, 1);
}
