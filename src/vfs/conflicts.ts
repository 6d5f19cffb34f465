// A workspace shows a conflict with markers, and a turn stores its sides. This goes from the one to the other.
import {
  AGAINST_PROJECT,
  type Blobs,
  type Change,
  type Entry,
  loadVersion,
  type OpenConflict,
  type Side,
  sameEntry,
  storeVersion,
  type Version,
} from './changeset.ts';
import { decodeFile, encodeFile } from './file-text.ts';
import { type Dispute, markerSize, type Piece, readMarkers, withMarkers } from './markers.ts';
import { type Merged, mapSides, mergeSides, mergeVersions, simplify } from './merge.ts';

/** Stands for the lines that the sides started from, where they are not known. It equals no side, so the dispute stays. */
const UNKNOWN_BASE = '(The lines that this conflict started from are not known.)\n';

/** Merges versions that are in the blobs. Also gives the `sides` that did not cancel out. */
export async function mergeStored(
  blobs: Blobs,
  sides: readonly Side<Entry>[],
): Promise<Merged & { sides: Side<Entry>[] }> {
  const load = async ({ label, base, file }: Side<Entry>): Promise<Side<Version>> => ({
    label,
    base: await loadVersion(blobs, base),
    file: await loadVersion(blobs, file),
  });
  return { ...mergeSides(await Promise.all(sides.map(load))), sides: simplify(sides, sameEntry) };
}

/**
 * The conflict that is left in a file whose text has markers, or `undefined` if it has none. `earlier` is the conflict
 * that the file was in when it held `shown`.
 */
export async function readConflict(
  blobs: Blobs,
  change: Change,
  earlier?: OpenConflict,
  shown?: Entry,
): Promise<OpenConflict | undefined> {
  const version = await loadVersion(blobs, change.file);
  const decoded = version && decodeFile(version.bytes);
  if (!version || !decoded) return undefined;
  const size = markerSize((shown && decodeFile(await blobs.read(shown.oid))?.text) || decoded.text);
  const known = (earlier?.sides && (await mergeStored(blobs, earlier.sides)).pieces) ?? [];
  const pieces = size > 0 ? readMarkers(decoded.text, size, known) : [decoded.text];

  // Markers that someone left incomplete have no sides. They stay in the text, and the file stays in conflict.
  const stray = markerSize(pieces.filter((piece) => typeof piece === 'string').join('\n'));
  const hadStrays = earlier?.stored.marked && !earlier.stored.sides;
  if (stray > 0 && (stray >= size || hadStrays)) return { stored: { marked: true } };
  const disputes = pieces.filter((piece) => typeof piece !== 'string');
  if (disputes.length === 0) return undefined;

  const asVersion = (text?: string): Version | undefined =>
    text === undefined ? undefined : { ...version, bytes: encodeFile({ ...decoded, text }) };
  const used = new Set(disputes.flat().map(({ label }) => label));
  const labels = [...new Set([...(earlier?.sides ?? []).map(({ label }) => label), ...used])].filter((label) =>
    used.has(label),
  );
  const isAsShown = (merged: Merged): boolean => withMarkers(merged.pieces ?? [], '\n') === withMarkers(pieces, '\n');
  let versions = mapSides(sidesOf(pieces, labels), asVersion);
  const [mine, plan] = versions;
  if (labels.length === 2 && disputes.every((dispute) => known.includes(dispute))) {
    // If the first side is the project's own, no copy of it is needed: a change from this base conflicts with the
    // project in the same way, and follows the user's later edits.
    const ours = await loadVersion(blobs, change.base);
    const base = mergeVersions({ base: mine?.file, ours, theirs: plan?.base });
    if (!base.conflicted && isAsShown(mergeVersions({ base: base.version, ours, theirs: plan?.file }))) {
      const rebased = { base: await storeVersion(blobs, base.version), file: await storeVersion(blobs, plan?.file) };
      const sides = [
        { label: AGAINST_PROJECT.ours, file: change.base },
        { label: AGAINST_PROJECT.theirs, ...rebased },
      ];
      return { sides, stored: { change: rebased, marked: false } };
    }
  }
  // Among lines that repeat, a diff may line the sides up with their bases in another way than before.
  if (!isAsShown(mergeSides(versions))) versions = mapSides(sidesOf(pieces, labels, UNKNOWN_BASE), asVersion);
  const sides: Side<Entry>[] = [];
  for (const { label, base, file } of versions) {
    sides.push({ label, base: await storeVersion(blobs, base), file: await storeVersion(blobs, file) });
  }
  return { sides, stored: { change: { base: change.base, file: sides.at(-1)?.file }, marked: true, sides } };
}

/** Whole versions that agree everywhere but in the disputes. A side that takes no part in a dispute leaves it unchanged. */
function sidesOf(pieces: readonly Piece[], labels: readonly string[], base?: string): Side<string>[] {
  const baseOf = (dispute: Dispute, index: number): string =>
    base ?? (dispute[index] ?? dispute[1])?.base ?? UNKNOWN_BASE;
  const text = (choose: (dispute: Dispute) => string): string =>
    pieces.map((piece) => (typeof piece === 'string' ? piece : choose(piece))).join('');
  return labels.map((label, index) => ({
    label,
    base: index === 0 ? undefined : text((dispute) => baseOf(dispute, index)),
    file: text((dispute) => dispute.find((side) => side.label === label)?.file ?? baseOf(dispute, 1)),
  }));
}
