import { PlankError } from '../../../errors.ts';
import { counted } from '../../../render/text.ts';
import { FILE } from '../../../vfs/changeset.ts';
import { rewriteFile } from '../../../vfs/edit/rewrite.ts';
import { decodeFile } from '../../../vfs/file-text.ts';
import { splitLines } from '../../../vfs/lines.ts';
import { isNotebook, writeNotebook } from '../documents/notebook.ts';
import { reachToEdit } from './access.ts';
import { withRealValues } from './placeholders.ts';
import { markSeen, mergeCleanly, outdatedView } from './seen.ts';
import { type Tool, toolSpec } from './tool.ts';

export const write: Tool = {
  spec: toolSpec('write', 'Create a file, or replace all of it. Leave nothing out.', {
    path: 'string',
    content: 'string',
  }),
  effect: 'edits',
  async run(input, context) {
    const given = String(input.path);
    const path = await reachToEdit(context, given);
    if (path === '' || given.endsWith('/')) throw new PlankError('failed', `"${given}" names no file.`);
    const current = await context.workspace.read(path);
    const view = current && (await outdatedView(context, path, current.bytes));
    const believed = current && decodeFile(view ?? current.bytes)?.text;
    const written = await withRealValues(context, String(input.content), believed);
    const content = isNotebook(path) ? writeNotebook(believed, written) : written;
    const meant = current ? rewriteFile(view ?? current.bytes, content) : Buffer.from(content);
    const bytes = view ? mergeCleanly(view, current.bytes, meant) : meant;
    if (!bytes || (view && bytes.equals(current.bytes) && !bytes.equals(meant))) {
      context.emit({
        type: 'notice',
        text: `A rewrite of ${path} conflicts with newer changes to it, and was refused.`,
      });
      throw new PlankError(
        'failed',
        `${path} has changed since you last saw it, and your version conflicts with that.`,
        {
          next: 'Nothing was written. Read it again, and keep those changes.',
        },
      );
    }

    const unchanged = current?.bytes.equals(bytes);
    if (!unchanged) await context.workspace.replace(path, current, { mode: FILE, ...current, bytes });
    await markSeen(context, path, meant);
    if (unchanged) return `${path} already holds this, so nothing changed.`;
    const done = `${current ? 'Wrote' : 'Created'} ${path} (${counted(splitLines(content).length, 'line')}).`;
    return bytes.equals(meant) ? done : `${done} It had changed since you last saw it, and those changes were kept.`;
  },
};
