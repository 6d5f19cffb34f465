import { LINK, type Version } from './changeset.ts';
import { decodeFile, encodeFile, type FileText } from './file-text.ts';
import { applyHunks, diffLines, endingAt, type Hunk, sharedEdges, splitLines } from './lines.ts';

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
}

/** A stretch of the base, and the hunks of each side within it. */
interface Region {
  start: number;
  end: number;
  ours: Hunk[];
  theirs: Hunk[];
}

/**
 * Merges three ways, byte for byte; an absent version is a file that does not exist. After a conflict the version holds
 * git's markers, or is `theirs` where none can be written. The permissions are those of `ours`.
 */
export function mergeVersions({ base, ours, theirs }: Versions, labels: Labels): Merged {
  const done = (version: Version | undefined, conflicted = false): Merged => ({
    version: version && withPermissions(version, ours),
    conflicted,
  });
  if (sameVersion(ours, theirs) || sameVersion(base, theirs)) return done(ours);
  if (sameVersion(base, ours)) return done(theirs);

  const all = [base, ours, theirs].filter((version) => version !== undefined);
  if (all.some(({ mode }) => mode === LINK)) return done(theirs, true);
  const mode = (ours && ours.mode !== base?.mode ? ours : (theirs ?? ours))?.mode;
  if (mode === undefined) return done(undefined);
  if (ours && theirs) {
    if (sameBytes(ours, theirs) || sameBytes(base, theirs)) return done({ bytes: ours.bytes, mode });
    if (sameBytes(base, ours)) return done({ bytes: theirs.bytes, mode });
  }
  const merged = mergeContents({ base, ours, theirs }, labels);
  return merged ? done({ bytes: merged.bytes, mode }, merged.conflicted) : done(theirs, true);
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

function mergeContents(versions: Versions, labels: Labels): { bytes: Buffer; conflicted: boolean } | undefined {
  const read = (version: Version | undefined): FileText | undefined => decodeFile(version?.bytes ?? Buffer.alloc(0));
  const [base, ours, theirs] = [versions.base, versions.ours, versions.theirs].map(read);
  if (!base || !ours || !theirs) return undefined;
  const { encoding } = !versions.theirs || (versions.ours && ours.encoding !== base.encoding) ? ours : theirs;

  // Bytes of an unknown encoding are compared as bytes, so UTF-8 beside them must be too.
  const raw = [base, ours, theirs].some((file) => file.encoding === 'latin1');
  const asUnits = (text: string): string => (raw ? Buffer.from(text).toString('latin1') : text);
  const lines = (file: FileText): string[] => splitLines(file.encoding === 'latin1' ? file.text : asUnits(file.text));
  const names = { ours: asUnits(labels.ours), theirs: asUnits(labels.theirs) };
  const { text, conflicted } =
    versions.ours && versions.theirs
      ? mergeLines(lines(base), lines(ours), lines(theirs), names)
      : { text: markers(lines(ours), lines(theirs), names, endingAt(lines(base), 0)), conflicted: true };
  if (!raw) return { bytes: encodeFile({ text, encoding }), conflicted };
  if (encoding.startsWith('utf16')) return undefined;
  return { bytes: Buffer.concat([encodeFile({ text: '', encoding }), Buffer.from(text, 'latin1')]), conflicted };
}

function mergeLines(
  base: string[],
  ours: string[],
  theirs: string[],
  labels: Labels,
): { text: string; conflicted: boolean } {
  let text = '';
  let conflicted = false;
  let done = 0;
  for (const region of regions(diffLines(base, ours), diffLines(base, theirs))) {
    text += base.slice(done, region.start).join('');
    done = region.end;
    const [mine, other] = [resultOf(base, region, region.ours), resultOf(base, region, region.theirs)];
    const { head, tail } = sharedEdges(mine, other);
    if (region.ours.length === 0) text += other.join('');
    else if (region.theirs.length === 0 || (head === mine.length && head === other.length)) text += mine.join('');
    else {
      conflicted = true;
      const own = (lines: string[]): string[] => lines.slice(head, lines.length - tail);
      text += mine.slice(0, head).join('');
      text += markers(own(mine), own(other), labels, endingAt(base, region.start));
      text += mine.slice(mine.length - tail).join('');
    }
  }
  return { text: text + base.slice(done).join(''), conflicted };
}

/** As in git, hunks that overlap or touch belong together. */
function regions(ours: Hunk[], theirs: Hunk[]): Region[] {
  const tagged = [
    ...ours.map((hunk) => ({ hunk, side: 'ours' as const })),
    ...theirs.map((hunk) => ({ hunk, side: 'theirs' as const })),
  ].sort((a, b) => a.hunk.start - b.hunk.start);
  const found: Region[] = [];
  for (const { hunk, side } of tagged) {
    let region = found.at(-1);
    if (!region || hunk.start > region.end) {
      region = { start: hunk.start, end: hunk.end, ours: [], theirs: [] };
      found.push(region);
    }
    region.end = Math.max(region.end, hunk.end);
    region[side].push(hunk);
  }
  return found;
}

function resultOf(base: string[], { start, end }: Region, hunks: Hunk[]): string[] {
  const shifted = hunks.map((hunk) => ({ ...hunk, start: hunk.start - start, end: hunk.end - start }));
  return applyHunks(base.slice(start, end), shifted);
}

function markers(ours: string[], theirs: string[], labels: Labels, nearby: string = '\n'): string {
  const ending = endingAt(ours, 0) ?? endingAt(theirs, 0) ?? nearby;
  const block = (lines: string[]): string => lines.join('') + (lines.at(-1)?.endsWith('\n') === false ? ending : '');
  return `<<<<<<< ${labels.ours}${ending}${block(ours)}=======${ending}${block(theirs)}>>>>>>> ${labels.theirs}${ending}`;
}
