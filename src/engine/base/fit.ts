/** What a result keeps free for the note that says how to get the rest. */
export const NOTE_BYTES = 200;

/** The start of a text, within `bytes` of UTF-8 and without half a character. */
export function cutToBytes(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes))).read);
}

/** The most that each may take, so that all of `sizes` fit in `total` and only the largest are cut. */
export function evenShare(sizes: readonly number[], total: number): number {
  let left = total;
  for (const [at, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = left / (sizes.length - at);
    if (size > share) return Math.max(0, Math.floor(share));
    left -= size;
  }
  return Infinity;
}

/** As many of the first lines as fit in `bytes`, with a line break each. */
export function linesThatFit(lines: readonly string[], bytes: number): string[] {
  let left = bytes;
  const end = lines.findIndex((line) => {
    left -= Buffer.byteLength(line) + 1;
    return left < 0;
  });
  return lines.slice(0, end === -1 ? undefined : end);
}
