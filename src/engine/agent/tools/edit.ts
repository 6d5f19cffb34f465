import { PlankError } from '../../../errors.ts';
import { replaceText } from '../../../vfs/edit/replace.ts';
import { decodeFile, encodeFile } from '../../../vfs/file-text.ts';
import { editNotebook, isNotebook } from '../documents/notebook.ts';
import { reachToEdit } from './access.ts';
import { refuseChangedSecrets, withRealValues } from './placeholders.ts';
import { markEditSeen } from './seen.ts';
import { type Tool, toolSpec } from './tool.ts';

export const edit: Tool = {
  spec: toolSpec(
    'edit',
    'Replace old with new in a file. old must be copied exactly and occur once, unless all is set.',
    { path: 'string', old: 'string', new: 'string' },
    { all: 'boolean' },
  ),
  effect: 'edits',
  async run(input, context) {
    const given = String(input.path);
    const path = await reachToEdit(context, given);
    if (context.workspace.kind(path) === 'directory') throw new PlankError('failed', `${given} is a directory.`);
    const current = await context.workspace.read(path);
    if (!current) throw new PlankError('failed', `${given} does not exist.`, { next: 'Use write to create it.' });
    const file = decodeFile(current.bytes);
    if (!file) throw new PlankError('failed', `${given} is a binary file, and cannot be edited as text.`);

    const old = await withRealValues(context, String(input.old), file.text);
    const replacement = await withRealValues(context, String(input.new), file.text);
    const all = input.all === true;
    const notebook = isNotebook(path) ? editNotebook(file.text, old, replacement, all) : undefined;
    const { text, lines } = notebook ? { text: notebook, lines: [] } : replaceText(file.text, old, replacement, all);
    if (text === file.text) return `${path} already holds this, so nothing changed.`;
    refuseChangedSecrets(context.workspace.root, file.text, text, old);
    const bytes = encodeFile({ ...file, text });
    await context.workspace.replace(path, current, { ...current, bytes });
    await markEditSeen(context, path, current.bytes, bytes);
    if (notebook) return `Edited ${path}. A code cell that changed has no output until it is run again.`;
    return `Edited ${path} ${lines.length > 1 ? `in ${lines.length} places` : `at line ${lines[0]}`}.`;
  },
};
