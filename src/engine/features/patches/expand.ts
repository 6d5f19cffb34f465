import { PlankError } from '../../../errors.ts';
import { shellWord } from '../../../extensions/hooks/claude-code.ts';
import { parsePatch, patchIn } from '../../../vfs/edit/patch-format.ts';
import { asOneEdit, patchText } from '../../../vfs/edit/patch-text.ts';
import { missing, reach } from '../../agent/tools/access.ts';
import { fileText } from '../../agent/tools/show.ts';
import type { Call, PlainCall, Turn } from '../../agent/turn.ts';
import { holdsEdits } from '../builds/builds-part.ts';
import { preview } from '../builds/proposals.ts';

/** The calls that a patch stands for. It is tried on every file first, so a patch that does not fit changes nothing. */
export async function expandPatch({ name, input }: Call, turn: Turn): Promise<PlainCall[] | undefined> {
  const found = patchIn(name, input);
  if (!found) return undefined;
  const workspace = holdsEdits(turn) ? (await preview(turn)).workspace : turn.workspace;
  const context = { workspace, hidden: turn.hidden };
  /** The files that the patch has changed so far. A deleted one has no text. */
  const texts = new Map<string, string | undefined>();
  const exists = (path: string): boolean => (texts.has(path) ? texts.get(path) !== undefined : !!workspace.kind(path));
  const calls: PlainCall[] = [];

  for (const file of parsePatch(found)) {
    const path = await reach(context, file.path, 'write', { keepLast: file.kind === 'delete' });
    if (file.kind === 'add') {
      // Replacing the file keeps its mode, its encoding and its line endings.
      if (calls.at(-1)?.name === 'remove' && calls.at(-1)?.input.path === file.path) calls.pop();
      calls.push({ name: 'write', input: { path: file.path, content: file.content } });
      texts.set(path, file.content);
      continue;
    }
    if (!exists(path)) throw missing(file.path);
    if (workspace.kind(path) === 'directory') throw new PlankError('failed', `${file.path} is a directory.`);
    if (file.kind === 'delete') {
      calls.push({ name: 'remove', input: { path: file.path } });
      texts.set(path, undefined);
      continue;
    }
    // This is the text as the model is shown it, so the edit holds placeholders and no secret.
    const before = texts.get(path) ?? (await fileText(context, file.path));
    if (before === undefined && file.hunks.length > 0) {
      throw new PlankError('failed', `${file.path} cannot be edited as text.`);
    }
    const after = patchText(file.path, before ?? '', file.hunks);
    if (before !== undefined && after !== before) {
      calls.push({ name: 'edit', input: { path: file.path, ...asOneEdit(before, after) } });
      texts.set(path, after);
    }
    const target = file.moveTo ? await reach(context, file.moveTo, 'write') : path;
    if (!file.moveTo || target === path) continue;
    if (exists(target)) throw new PlankError('failed', `Nothing was changed: ${file.moveTo} already exists.`);
    calls.push({ name: 'move', input: { from: file.path, to: file.moveTo } });
    texts.set(path, undefined).set(target, after);
  }
  if (calls.length === 0) throw new PlankError('failed', 'The patch changes nothing.');
  const { directory, rest } = found;
  if (!rest) return calls;
  const command = directory ? `cd ${shellWord(directory)} || exit\n${rest}` : rest;
  return [...calls, { name: 'bash', input: { ...input, command } }];
}
