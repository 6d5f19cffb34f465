// The repair search's guesses that pass a check with too little evidence. A doubt lasts while its guess is pending.
import type { Doubt } from '../../store/format.ts';
import type { Blobs, Changeset, Entry } from '../../vfs/changeset.ts';
import { decodeFile } from '../../vfs/file-text.ts';

/** The doubts about what these changes would write. A guess that was applied, rejected or rewritten has none. */
export async function doubtsAbout(doubts: readonly Doubt[], changes: Changeset, blobs: Blobs): Promise<Doubt[]> {
  const occurrences = async (text: string, entry: Entry | undefined): Promise<number> => {
    const content = entry && decodeFile(await blobs.read(entry.oid))?.text;
    return `\n${content?.replaceAll('\r\n', '\n') ?? ''}\n`.split(`\n${text}\n`).length;
  };
  const pending: Doubt[] = [];
  for (const doubt of doubts) {
    const { base, file } = changes.get(doubt.path) ?? {};
    if ((await occurrences(doubt.text, file)) > (await occurrences(doubt.text, base))) pending.push(doubt);
  }
  return pending;
}

export function describeDoubts(doubts: readonly Doubt[]): string[] {
  return [...new Set(doubts.map(({ path, reason }) => `The change to ${path} is a guess, and ${reason}.`))];
}
