import { type Hint, hint, operation, PlankError } from '../../../errors.ts';
import type { Blobs, Changeset } from '../../../vfs/changeset.ts';
import { decodeFile } from '../../../vfs/file-text.ts';

const START = 'plank-redacted-';
const ENCODED_STARTS = [Buffer.from(START), Buffer.from(START, 'utf16le').subarray(0, -1)];

/** Refuses changes that would put a secret's placeholder in a file, as another agent that was shown one may have. */
export async function refusePlaceholders(root: string, blobs: Blobs, changes: Changeset, advice?: Hint): Promise<void> {
  for (const [path, { base, file }] of changes) {
    const bytes = file && (await blobs.read(file.oid));
    if (!bytes || !ENCODED_STARTS.some((start) => bytes.includes(start))) continue;
    const { filterFor } = await import('../../../vfs/secrets/filter.ts');
    const before = base && decodeFile(await blobs.read(base.oid))?.text;
    const [placeholder] = filterFor(root).placeholdersAdded(decodeFile(bytes)?.text ?? '', before);
    if (!placeholder) continue;
    throw new PlankError('failed', `Nothing was written. ${path} holds ${placeholder}, which stands for a secret.`, {
      next: [
        advice ?? hint`Put the real value there with ${operation('shell')}, or run ${operation('reject')} ${path}.`,
        'If that text is meant, add it to the setting secrets.allow.',
      ],
    });
  }
}
