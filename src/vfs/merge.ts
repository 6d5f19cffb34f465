import { AGAINST_PROJECT, isBinary, LINK, type Side, type Version } from './changeset.ts';
import { decodeFile, encodeFile, type FileText } from './file-text.ts';
import { applyHunks, diffLines, endingAt, type Hunk, splitLines } from './lines.ts';
import { type Dispute, type Piece, withMarkers } from './markers.ts';
import { mergeLarge, SMALL_BYTES } from './merge-large.ts';

export interface Versions {
  base?: Version;
  ours?: Version;
  theirs?: Version;
}

export interface Labels {
  ours: string;
  theirs: string;
}

export interface Merged {
  version: Version | undefined;
  conflicted: boolean;
  /** The text that `version` shows, if the sides were merged as text. A large file that merged cleanly has none. */
  pieces?: Piece[];
}

/** A stretch of the base, and the hunks within it of each text that is compared with the base. */
interface Region {
  start: number;
  end: number;
  hunks: Hunk[][];
}

/** Merges three ways, as `mergeSides` does. */
export function mergeVersions({ base, ours, theirs }: Versions, labels: Labels = AGAINST_PROJECT): Merged {
  return mergeSides([
    { label: labels.ours, file: ours },
    { label: labels.theirs, base, file: theirs },
  ]);
}

/**
 * Merges byte for byte; an absent version is a file that does not exist. After a conflict the version shows markers, or
 * is the last side where none can be written. The permissions are those of the first side.
 */
export function mergeSides(all: readonly Side<Version>[]): Merged {
  const done = (version: Version | undefined, conflicted = false): Merged => ({
    version: version && withPermissions(version, all[0]?.file),
    conflicted,
  });
  const sides = simplify(all, sameVersion);
  const last = sides.at(-1)?.file;
  if (sides.length === 1) return done(last);
  if (sides.some(({ base, file }) => base?.mode === LINK || file?.mode === LINK)) return done(last, true);

  const files = sides.flatMap(({ file }) => file ?? []);
  const changed = files.find(({ mode }) => mode !== sides[1]?.base?.mode) ?? files[0];
  const inMode = (bytes: Buffer): Version | undefined => changed && { ...changed, bytes };
  const [only, rival] = files.length === sides.length ? simplify(sides, sameBytes) : [];
  if (only?.file && !rival) return done(inMode(only.file.bytes));
  const large = mergeIfLarge(sides);
  if (large) return done(inMode(large));
  const merged = mergeContents(sides);
  if (!merged) return done(last, true);
  const { bytes, pieces } = merged;
  const conflicted = pieces.some((piece) => typeof piece !== 'string');
  return { ...done(inMode(bytes), conflicted), pieces };
}

/** The sides that still disagree once each base has cancelled a side that equals it. Only one is left if they all agree. */
export function simplify<T>(sides: readonly Side<T>[], same: (a?: T, b?: T) => boolean): Side<T>[] {
  const left = [...sides];
  const bases: (T | undefined)[] = [];
  for (const { base } of sides.slice(1)) {
    // The first side is the newest of those that are equal, so it is the last to go.
    const equal = left.flatMap(({ file }, index) => (same(file, base) ? index : []));
    const at = equal.find((index) => index > 0) ?? equal[0];
    if (at === undefined) bases.push(base);
    else left.splice(at, 1);
  }
  if (left.every(({ file }) => same(file, left[0]?.file))) return left.slice(0, 1);
  return left.map(({ label, file }, index) => ({ label, base: bases[index - 1], file }));
}

/** Markers tell sides apart by their labels, so one that repeats gets a number. */
function withDistinctLabels(sides: Dispute): Dispute {
  return sides.map((side, index) => {
    const earlier = sides.slice(0, index).filter(({ label }) => label === side.label).length;
    return earlier === 0 ? side : { ...side, label: `${side.label} #${earlier + 1}` };
  });
}

export function mapSides<T, U>(sides: readonly Side<T>[], convert: (value: T | undefined) => U | undefined): Side<U>[] {
  return sides.map(({ label, base, file }) => ({ label, base: convert(base), file: convert(file) }));
}

function sameBytes(a: Version | undefined, b: Version | undefined): boolean {
  return a && b ? a.bytes.equals(b.bytes) : a === b;
}

export function sameVersion(a: Version | undefined, b: Version | undefined): boolean {
  return a?.mode === b?.mode && sameBytes(a, b);
}

/** The permissions of `ours`, executable wherever they are readable if the merge made the file so, and else nowhere. */
function withPermissions(version: Version, ours: Version | undefined): Version {
  if (!ours) return version;
  const { bytes, mode } = version;
  const { permissions } = ours;
  if (permissions === undefined || mode === LINK) return { bytes, mode };
  if (mode === ours.mode) return { bytes, mode, permissions };
  const flipped = permissions & 0o100 ? permissions & ~0o111 : permissions | ((permissions & 0o444) >> 2);
  return { bytes, mode, permissions: flipped };
}

function mergeIfLarge([ours, theirs, third]: readonly Side<Version>[]): Buffer | undefined {
  const [base, mine, yours] = [theirs?.base, ours?.file, theirs?.file].map((version) => version?.bytes);
  if (third || !base || !mine || !yours || base.length <= SMALL_BYTES || [base, mine, yours].some(isBinary))
    return undefined;
  const pieces = mergeLarge([base, mine, yours], (small) => {
    // As Latin-1, every byte stays as it is.
    const [old = '', a, b] = small.map((bytes) => bytes.toString('latin1'));
    const merged = mergeLines(splitLines(old), [
      { label: 'a', file: a },
      { label: 'b', base: old, file: b },
    ]);
    return merged.every((piece) => typeof piece === 'string') ? Buffer.from(merged.join(''), 'latin1') : undefined;
  });
  return pieces && Buffer.concat(pieces);
}

function mergeContents(versions: readonly Side<Version>[]): { bytes: Buffer; pieces: Piece[] } | undefined {
  const decoded = mapSides(versions, (version) => decodeFile(version?.bytes ?? Buffer.alloc(0)));
  if (decoded.some(({ base, file }) => !base || !file)) return undefined;
  const encodings = decoded.flatMap(({ file }, index) => (file && versions[index]?.file ? file.encoding : []));
  const encoding = encodings.find((each) => each !== decoded[1]?.base?.encoding) ?? encodings[0] ?? 'utf8';

  // Bytes of an unknown encoding are compared as bytes, so UTF-8 beside them must be too.
  const raw = decoded.some(({ base, file }) => base?.encoding === 'latin1' || file?.encoding === 'latin1');
  const asUnits = (text = ''): string => (raw ? Buffer.from(text).toString('latin1') : text);
  const unitsOf = (file?: FileText): string => (file?.encoding === 'latin1' ? file.text : asUnits(file?.text));
  const sides = mapSides(decoded, unitsOf).map((side) => ({ ...side, label: asUnits(side.label) }));
  const base = splitLines(sides[1]?.base ?? '');
  const pieces = versions.every(({ file }) => file) ? mergeLines(base, sides) : [withDistinctLabels(sides)];
  const text = withMarkers(pieces, endingAt(base, base.length) ?? '\n');
  if (!raw) return { bytes: encodeFile({ text, encoding }), pieces };
  if (encoding.startsWith('utf16')) return undefined;
  return { bytes: Buffer.concat([encodeFile({ text: '', encoding }), Buffer.from(text, 'latin1')]), pieces };
}

/** Every version is compared with one `base`, which gives the stretches in which any of them differ. */
function mergeLines(base: string[], sides: readonly Side<string>[]): Piece[] {
  const texts = [...new Set(sides.flatMap(({ base = '', file = '' }, index) => (index === 0 ? file : [base, file])))];
  const pieces: Piece[] = [];
  let done = 0;
  for (const { start, end, hunks } of regions(texts.map((text) => diffLines(base, splitLines(text))))) {
    const partOf = (text = ''): string => {
      const own = hunks[texts.indexOf(text)] ?? [];
      const shifted = own.map((hunk) => ({ ...hunk, start: hunk.start - start, end: hunk.end - start }));
      return applyHunks(base.slice(start, end), shifted).join('');
    };
    const parts = mapSides(sides, partOf);
    const left = simplify(parts, Object.is);
    // Lines that several pending sides share are none of theirs in particular.
    const isShared = parts.length > 2 && parts.slice(1).every(({ file }) => file === left[1]?.file);
    if (isShared && left[1]) left[1].label = AGAINST_PROJECT.theirs;
    pieces.push(base.slice(done, start).join(''), left.length > 1 ? withDistinctLabels(left) : (left[0]?.file ?? ''));
    done = end;
  }
  return [...pieces, base.slice(done).join('')];
}

/** As in git, hunks that overlap or touch belong together. */
function regions(diffs: readonly Hunk[][]): Region[] {
  const tagged = diffs.flatMap((hunks, text) => hunks.map((hunk) => ({ hunk, text })));
  const found: Region[] = [];
  for (const { hunk, text } of tagged.sort((a, b) => a.hunk.start - b.hunk.start)) {
    let region = found.at(-1);
    if (!region || hunk.start > region.end) {
      region = { start: hunk.start, end: hunk.end, hunks: diffs.map(() => []) };
      found.push(region);
    }
    region.end = Math.max(region.end, hunk.end);
    region.hunks[text]?.push(hunk);
  }
  return found;
}
