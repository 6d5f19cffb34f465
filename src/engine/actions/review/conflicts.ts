import { PlankError } from '../../../errors.ts';
import { type Choice, chosenSide, keptLines } from '../../../render/conflict-choice.ts';
import { type Blobs, type Change, loadVersion, sameEntry, type Version } from '../../../vfs/changeset.ts';
import { decodeFile, encodeFile } from '../../../vfs/file-text.ts';
import { layAgain } from '../../../vfs/git-branches.ts';
import { splitLines, withoutEnding } from '../../../vfs/lines.ts';
import { type ConflictHunk, findHunks } from '../../../vfs/markers.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import type { Place } from '../../plans/place.ts';
import { recordTurn, tellModel } from '../../plans/record.ts';
import { requireAsShown, type Settled } from './settle.ts';

const CHOSEN = { mine: 'the first side', plan: 'the last side', both: 'every side' };

/** The conflicts that the markers in a change's file show. */
export async function conflictHunks({ file }: Change, blobs: Blobs): Promise<ConflictHunk[]> {
  return findHunks(splitLines((file && decodeFile(await blobs.read(file.oid))?.text) ?? ''));
}

export interface ConflictChoice {
  path: string;
  /** The change as it was shown. */
  versions: Change;
  /** The `start` of the hunk. Without it, the whole file takes one side. */
  start?: number;
  choice: Choice;
}

/** Settles one conflict as a turn. The file is in conflict until its last hunk is settled. */
export async function settleConflict(place: Place, chosen: ConflictChoice): Promise<Settled> {
  const { path, versions, choice } = chosen;
  const left: Settled['left'] = [];
  const turn = await recordTurn(place, 'edit', async ({ workspace, state }) => {
    requireAsShown(path, versions, workspace.changes);
    if (!workspace.isConflicted(path)) throw new PlankError('conflict', `${path} is no longer in conflict.`);
    await workspace.write(path, await settledVersion(workspace, chosen));
    // The next choice may be on its way. It applies to the file as that now shows, unless the user has saved theirs since.
    await layAgain(workspace, new Set([path]), workspace.pending());
    const shown = workspace.changes.get(path);
    if (shown && sameEntry(shown.base, versions.base)) left.push([path, shown]);
    delete state.seen[path];
    const kept = typeof choice === 'number' ? `side ${choice + 1}` : CHOSEN[choice];
    const content = `The user settled a conflict in ${path}, keeping ${kept}. Read it again before you edit it.`;
    return { summary: `Settle a conflict in ${path}`, messages: tellModel(content) };
  });
  return { turn: turn?.id, left };
}

async function settledVersion(workspace: Workspace, chosen: ConflictChoice): Promise<Version | undefined> {
  const { path, start, choice } = chosen;
  const { base, file } = workspace.changes.get(path) ?? {};
  const pending = workspace.pending().changes.get(path)?.file;
  const sides = workspace.conflictAt(path)?.sides ?? [
    { label: '', file: base },
    { label: '', file: pending },
  ];
  const pick = <T>(all: readonly T[]): T => {
    const side = chosenSide(all, choice);
    if (side === undefined) throw new PlankError('usage', `The conflict in ${path} has no such side.`);
    return side;
  };
  if (start === undefined) {
    if (choice === 'both') throw new PlankError('usage', `Both sides of the whole of ${path} cannot be kept.`);
    return loadVersion(workspace.blobs, pick(sides).file);
  }
  const version = await loadVersion(workspace.blobs, file);
  const decoded = version && decodeFile(version.bytes);
  const lines = splitLines(decoded?.text ?? '');
  const hunk = findHunks(lines).find((each) => each.start === start);
  if (!version || !decoded || !hunk)
    throw new PlankError('usage', `No conflict starts at line ${start + 1} of ${path}.`);
  const { label } = pick(hunk.sides);
  const kept = keptLines(hunk, choice);
  let text = lines.slice(0, start).concat(kept, lines.slice(hunk.end)).join('');
  // Markers show a side that deleted the file as no lines, and end a last line that had no ending.
  const whole = await loadVersion(workspace.blobs, (sides.find((side) => side.label === label) ?? pick(sides)).file);
  if (text === '' && (!whole || !base)) return undefined;
  const wasOpen = hunk.end === lines.length && whole && /[^\n]$/.test(decodeFile(whole.bytes)?.text ?? '');
  if (wasOpen && kept.length > 0) text = withoutEnding(text);
  return { ...version, bytes: encodeFile({ text, encoding: decoded.encoding }) };
}
