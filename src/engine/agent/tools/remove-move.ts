import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LIMITS } from '../../../config/limits.ts';
import { grouped } from '../../../config/text.ts';
import { PlankError } from '../../../errors.ts';
import { counted } from '../../../render/text.ts';
import { type Entry, loadVersion } from '../../../vfs/changeset.ts';
import { readFromDisk, statOnDisk } from '../../../vfs/disk.ts';
import { foldCase } from '../../../vfs/letter-case.ts';
import { isAtOrUnder, isSafePath } from '../../../vfs/paths.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { namePaths } from '../../plans/record.ts';
import { missing, reach } from './access.ts';
import { permitEdits } from './permissions.ts';
import { hasChangedUnseen } from './seen.ts';
import { type Tool, type ToolContext, toolSpec } from './tool.ts';

export const remove: Tool = {
  spec: toolSpec('remove', 'Delete a file or directory.', { path: 'string' }),
  effect: 'edits',
  async run(input, context) {
    const { path, files, remark } = await gather(context, String(input.path), 1);
    await permitEdits(context, [...files.keys()]);
    const changed = [...files].flatMap(([file, entry]) => (hasChangedUnseen(context, file, entry) ? file : []));
    if (changed.length > 0) {
      const names = namePaths(changed, 10);
      context.emit({ type: 'notice', text: `Removing ${names} would drop newer changes, and was refused.` });
      throw new PlankError('failed', `${names} changed since you last saw it.`, {
        next: 'Nothing was removed. Read it again, and keep those changes if they matter.',
      });
    }
    for (const [file, entry] of files) {
      await context.workspace.replace(file, entry, undefined);
      delete context.state.seen[file];
    }
    return `Removed ${path}${remark}.`;
  },
};

export const move: Tool = {
  spec: toolSpec('move', 'Rename a file or directory.', { from: 'string', to: 'string' }),
  effect: 'edits',
  async run(input, context) {
    const { workspace, state } = context;
    const to = await reach(context, String(input.to), 'write', { keepLast: true });
    const { path: from, files, remark, spared } = await gather(context, String(input.from), 2);
    if (workspace.kind(to) || (files.has(from) && String(input.to).endsWith('/'))) {
      throw new PlankError('failed', `${input.to} ${workspace.kind(to) ? 'already exists' : 'names no file'}.`, {
        next: 'Give the whole new path, and remove what is there first.',
      });
    }
    // Where the disk ignores letter case, the old name is all that is in the way of such a rename.
    const isRespelled = dirname(from) === dirname(to) && foldCase(from) === foldCase(to) && !spared;
    const obstacle = isAtOrUnder(to, from) ? 'that is inside it' : !isRespelled && workspace.obstacle(to);
    if (obstacle) throw new PlankError('failed', `Cannot move ${from} to ${to}: ${obstacle}.`);
    const target = (file: string): string => to + file.slice(from.length);
    for (const file of files.keys()) await reach(context, target(file), 'write', { keepLast: true });
    await permitEdits(
      context,
      [...files.keys()].flatMap((file) => [file, target(file)]),
    );

    if (isRespelled) for (const [file, entry] of files) await workspace.replace(file, entry, undefined);
    for (const [file, entry] of files) {
      const above = Object.entries(entry?.directories ?? {}).filter(([directory]) => isAtOrUnder(directory, from));
      const directories = Object.fromEntries(above.map(([directory, bits]) => [target(directory), bits]));
      const moved = await loadVersion(workspace.blobs, entry && { ...entry, directories });
      await workspace.replace(target(file), undefined, moved);
      if (!isRespelled) await workspace.replace(file, entry, undefined);
      const seen = state.seen[file];
      delete state.seen[file];
      delete state.seen[target(file)];
      if (seen) state.seen[target(file)] = seen;
    }
    return `Moved ${from} to ${to}${remark}.`;
  },
};

/** Reads all that lies at or under a path before anything changes, so that a call is refused whole or done whole. */
async function gather(
  context: ToolContext,
  given: string,
  changesPerFile: number,
): Promise<{ path: string; files: Map<string, Entry | undefined>; remark: string; spared?: boolean }> {
  const { workspace, hidden } = context;
  const path = await reach(context, given, 'write', { keepLast: true });
  if (path === '') throw new PlankError('failed', `"${given}" is the whole project.`, { next: 'Name a part of it.' });
  const kind = workspace.kind(path);
  if (!kind) throw missing(given);
  if (workspace.outputAt(path) && !(await isAsInProject(workspace, path))) {
    throw new PlankError('failed', `${given} is ignored output of a command, so no pending change holds it.`, {
      next: 'Use bash.',
    });
  }
  if (kind !== 'directory') return { path, files: new Map([[path, await workspace.entry(path)]]), remark: '' };

  const found = [...workspace.changes].filter(([at, { file }]) => file && isAtOrUnder(at, path)).map(([at]) => at);
  const room = (LIMITS.changedFiles - workspace.changes.size) / changesPerFile;
  let spared = false;
  const walk = (directory: string): void => {
    for (const child of readdirSync(join(workspace.root, directory), { withFileTypes: true })) {
      const at = `${directory}/${child.name}`;
      if (!isSafePath(at) || hidden(child.isDirectory() ? `${at}/` : at)) spared = true;
      else if (child.isDirectory()) walk(at);
      else if (!workspace.changes.has(at)) found.push(at);
      if (found.length > room) {
        const limit = grouped(LIMITS.changedFiles);
        throw new PlankError('failed', `${path} holds too many files: a changeset holds at most ${limit}.`);
      }
    }
  };
  if (statOnDisk(workspace.root, path)?.isDirectory()) walk(path);
  const files = new Map<string, Entry | undefined>();
  for (const file of found) files.set(file, await workspace.entry(file));
  return {
    path,
    files,
    spared,
    remark: ` (${counted(files.size, 'file')}${spared ? '; hidden files stay where they are' : ''})`,
  };
}

/** A file that git tracks may lie among ignored ones. */
async function isAsInProject(workspace: Workspace, path: string): Promise<boolean> {
  const [shown, own] = [await workspace.read(path), readFromDisk(workspace.root, path)];
  return shown !== undefined && own?.bytes.equals(shown.bytes) === true;
}
