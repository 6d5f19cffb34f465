import { type Hint, hint, operation, PlankError } from '../../../errors.ts';
import type { Blobs, Changeset } from '../../../vfs/changeset.ts';
import { decodeFile } from '../../../vfs/file-text.ts';

const START = 'plank-redacted-';
const ENCODED_STARTS = [Buffer.from(START), Buffer.from(START, 'utf16le').subarray(0, -1)];

/** Refuses changes that would put a secret's placeholder in a file, as another agent that was shown one may have. */
export async function refusePlaceholders(root: string, blobs: Blobs, changes: Changeset): Promise<void> {
  for (const [path, { base, file }] of changes)
    if (file) await refusePlaceholder(root, path, await blobs.read(file.oid), async () => base && blobs.read(base.oid));
}

/** The same for one file or message. What its `earlier` version spells out already is let through. */
export async function refusePlaceholder(
  root: string,
  name: string,
  bytes: Buffer | undefined,
  earlier: () => Promise<Buffer | undefined>,
  advice: Hint = hint`Put the real value there with ${operation('shell')}, or run ${operation('reject')} ${name}.`,
): Promise<void> {
  if (!ENCODED_STARTS.some((start) => bytes?.includes(start))) return;
  const { filterFor } = await import('../../../vfs/secrets/filter.ts');
  const [text = '', before] = [bytes, await earlier()].map((version) => version && decodeFile(version)?.text);
  const [placeholder] = filterFor(root).placeholdersAdded(text, before);
  if (!placeholder) return;
  throw new PlankError('failed', `Nothing was written. ${name} holds ${placeholder}, which stands for a secret.`, {
    next: [advice, 'If that text is meant, add it to the setting secrets.allow.'],
  });
}
