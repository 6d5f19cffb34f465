import { PlankError } from '../../../errors.ts';
import { fenced } from '../../../render/text.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { filterFor } from '../../../vfs/secrets/filter.ts';
import { isPdf } from '../documents/convert.ts';
import { asShown } from '../documents/notebook.ts';
import { type FileContext, reach } from './access.ts';
import { markSeen, type SeenContext } from './seen.ts';

type ShowContext = FileContext & Partial<SeenContext>;

/**
 * The whole text of a file with LF line endings, or `undefined` if it is no text file that the model may read. The file
 * then counts as seen, so leave `state` out of the context unless the model is sure to be shown the text.
 */
export async function fileText(context: ShowContext, given: string): Promise<string | undefined> {
  const { workspace, state } = context;
  try {
    const path = await reach(context, given, 'read');
    const bytes = (await workspace.read(path))?.bytes;
    const text = bytes && !isPdf(path, bytes) ? decodeFile(bytes)?.text : undefined;
    if (bytes && text !== undefined && state) await markSeen({ workspace, state }, path, bytes);
    return text && filterFor(workspace.root).redact(asShown(path, text).replaceAll('\r\n', '\n'));
  } catch (error) {
    if (error instanceof PlankError) return undefined;
    throw error;
  }
}

/** `fileText` as a `file` message holds it. */
export async function showFile(context: ShowContext, path: string): Promise<string | undefined> {
  const text = await fileText(context, path);
  return text === undefined ? undefined : `${path}\n${fenced(text)}`;
}
