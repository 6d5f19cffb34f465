// The model sees a placeholder for each secret in a file. These give the secret back when it writes, or refuse the call.
import { PLACEHOLDER, placeholderOf, placeholdersIn } from '../../../config/filter.ts';
import { PlankError } from '../../../errors.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { describeSecret, filterFor } from '../../../vfs/secrets/filter.ts';
import type { SeenContext } from './seen.ts';

/** Follows a result that holds a placeholder. */
export const PLACEHOLDER_NOTE =
  '[Each plank-redacted-… stands for a secret. Copy it exactly in edit or write, and the file keeps the real value.]';

/**
 * What the model wrote for a file that now holds `current`, with the real value for each placeholder. A token may move
 * between files. A value from the environment or a hidden file is never written to a file that does not hold it yet.
 */
export async function withRealValues(context: SeenContext, written: string, current = ''): Promise<string> {
  const filter = filterFor(context.workspace.root);
  if (placeholdersIn(written).length === 0) return written;
  const byPlaceholder = (text: string) =>
    new Map(filter.candidates(text).map((secret) => [placeholderOf(secret.value), secret]));
  const here = byPlaceholder(current);
  const values = new Map([...here].map(([placeholder, { value }]) => [placeholder, value]));
  for (const placeholder of filter.placeholdersAdded(written, current)) {
    if (values.has(placeholder)) continue;
    let secret = filter.replaced.get(placeholder);
    for await (const text of secret ? [] : earlierTexts(context)) {
      secret = byPlaceholder(text).get(placeholder);
      if (secret) break;
    }
    if (!secret) {
      throw new PlankError(
        'failed',
        `${placeholder} stands for a secret that Plank cannot find. Nothing was written.`,
        {
          next: 'Read the file again and copy the placeholder exactly, or leave that value for the user to fill in.',
        },
      );
    }
    if (secret.source && !current.includes(secret.value)) {
      throw new PlankError('failed', `${placeholder} is ${describeSecret(secret)}, and is not copied into files.`, {
        next: 'Have the code read it when it runs.',
      });
    }
    values.set(placeholder, secret.value);
  }
  return written.replace(PLACEHOLDER, (placeholder) =>
    current.includes(placeholder) ? placeholder : (values.get(placeholder) ?? placeholder),
  );
}

/** The files that the model has seen or changed, where a placeholder from an earlier turn may have come from. */
async function* earlierTexts({ workspace, state }: SeenContext): AsyncIterable<string> {
  const changed = [...workspace.changes.values()].flatMap(({ base, file }) =>
    [base?.oid ?? [], file?.oid ?? []].flat(),
  );
  for (const oid of new Set([...Object.values(state.seen), ...changed])) {
    const bytes = await workspace.blobs.read(oid).catch(() => undefined);
    yield (bytes && decodeFile(bytes)?.text) ?? '';
  }
}

/** Refuses an edit whose `old` text happened to match inside a secret, where the model could not see it. */
export function refuseChangedSecrets(root: string, before: string, after: string, old: string): void {
  const filter = filterFor(root);
  const count = (text: string, value: string): number => text.split(value).length;
  const isChanged = (value: string): boolean => !old.includes(value) && count(after, value) < count(before, value);
  // Confirming a secret asks git, which an ordinary edit is spared.
  if (!filter.candidates(before).some(({ value }) => isChanged(value))) return;
  const changed = filter.find(before).find(({ value }) => isChanged(value));
  if (!changed) return;
  throw new PlankError('failed', `This edit would also change the secret ${placeholderOf(changed.value)}.`, {
    next: 'Nothing was written. Give a longer old text, with any placeholder in it copied whole.',
  });
}

/** A program would take a placeholder for the value, and might write it to a file. Nor may it be given the secret. */
export function refusePlaceholders(root: string, text: string): void {
  const [placeholder] = filterFor(root).placeholdersAdded(text);
  if (!placeholder) return;
  throw new PlankError(
    'failed',
    `This was not run: ${placeholder} stands for a secret, and is not the text in any file.`,
    {
      next: 'Use edit or write, which keep the real value, or match the text around it.',
    },
  );
}
