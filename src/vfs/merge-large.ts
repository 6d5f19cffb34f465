// Splitting a large file into lines costs many times its size. This cuts it where all versions agree, and leaves only the
// stretches that both sides have changed to the merge by lines.

/** A stretch of this size is merged by lines. */
export const SMALL_BYTES = 256 * 1024;
const SEAM_BYTES = 4096;
const NEWLINE = 10;

type Three = [base: Buffer, ours: Buffer, theirs: Buffer];

/** The merged file in pieces, or `undefined` if `mergeSmall` finds a conflict or the versions share too little. */
export function mergeLarge(versions: Three, mergeSmall: (versions: Three) => Buffer | undefined): Buffer[] | undefined {
  const [base, ours, theirs] = versions;
  if (base.equals(ours)) return [theirs];
  if (base.equals(theirs) || ours.equals(theirs)) return [ours];
  if (base.length <= SMALL_BYTES) {
    const merged = mergeSmall(versions);
    return merged && [merged];
  }
  for (const share of [1 / 2, 1 / 4, 3 / 4]) {
    const start = base.indexOf(NEWLINE, Math.floor(base.length * share));
    const cut = start === -1 ? 0 : base.indexOf(NEWLINE, start + SEAM_BYTES) + 1;
    if (cut === 0 || cut + SEAM_BYTES > base.length) continue;
    const shifts = versions.map((version) => shiftOf(base, start, cut + SEAM_BYTES, version));
    if (shifts.includes(undefined)) continue;
    const half = (take: (version: Buffer, at: number) => Buffer): Buffer[] | undefined =>
      mergeLarge(versions.map((version, index) => take(version, cut + (shifts[index] ?? 0))) as Three, mergeSmall);
    const first = half((version, at) => version.subarray(0, at));
    const second = first && half((version, at) => version.subarray(at));
    return second && [...first, ...second];
  }
  return undefined;
}

/** How far a stretch of the base has moved in a version, if that is beyond doubt. */
function shiftOf(base: Buffer, start: number, end: number, version: Buffer): number | undefined {
  if (base.subarray(0, end).equals(version.subarray(0, end))) return 0;
  if (base.subarray(start).equals(version.subarray(start - base.length))) return version.length - base.length;
  const seam = base.subarray(start, end);
  const isOnlyIn = (bytes: Buffer, at: number): boolean => at !== -1 && bytes.indexOf(seam, at + 1) === -1;
  const at = version.indexOf(seam);
  return isOnlyIn(version, at) && isOnlyIn(base, base.indexOf(seam)) ? at - start : undefined;
}
