import { join } from 'node:path';
import type { ToolCallContent } from '@agentclientprotocol/sdk';
import { decodeFile, sortedChanges } from '../../engine/changes.ts';
import type { Changeset, Project } from '../../engine/project.ts';
import { escapeMarkdown, textContent } from './editor.ts';

/** The protocol's diff holds both versions whole, so one message has room for only so many. */
const MOST_FILES = 100;
const MOST_BYTES = 4 * 1024 * 1024;

/** A file's blobs. `before` is absent for a new file, and `after` for a deletion. */
export interface Versions {
  path: string;
  before?: string;
  after?: string;
}

export function versionsOf(changes: Changeset): Versions[] {
  return sortedChanges(changes).map(([path, { base, file }]) => ({ path, before: base?.oid, after: file?.oid }));
}

/** The diffs of some files, and a line on each that a diff cannot show. */
export async function diffsOf({ root, store }: Project, files: readonly Versions[]): Promise<ToolCallContent[]> {
  const diffs: ToolCallContent[] = [];
  const notes: string[] = [];
  let room = MOST_BYTES;
  for (const { path, before, after } of files.slice(0, MOST_FILES)) {
    const read = async (oid?: string): Promise<Buffer> => (oid ? store.blobs.read(oid) : Buffer.alloc(0));
    const [old, now] = [await read(before), await read(after)];
    const fits = old.length + now.length <= room;
    const [oldText, newText] = fits ? [decodeFile(old)?.text, decodeFile(now)?.text] : [];
    if (!after) notes.push(`${path} is deleted.`);
    if (before === after) notes.push(`${path} changes only its mode.`);
    else if (oldText === undefined || newText === undefined)
      notes.push(`${path} ${fits ? 'is binary' : 'is too large to show here'}.`);
    else {
      room -= old.length + now.length;
      diffs.push({ type: 'diff', path: join(root, path), oldText: before ? oldText : null, newText });
    }
  }
  if (files.length > MOST_FILES) notes.push(`${files.length - MOST_FILES} more are not shown. /diff takes paths.`);
  return notes.length > 0 ? [...diffs, textContent(notes.map(escapeMarkdown).join('  \n'))] : diffs;
}
