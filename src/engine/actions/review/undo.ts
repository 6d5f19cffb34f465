import { isDeepStrictEqual } from 'node:util';
import { hint, operation, PlankError } from '../../../errors.ts';
import type { StoredTurn } from '../../../store/format.ts';
import type { TurnLine } from '../../../store/outline.ts';
import { readTurn } from '../../../store/turns.ts';
import { filterChanges, invert, sameChange, sameEntry } from '../../../vfs/changeset.ts';
import { layOver, openWorkspace } from '../../../vfs/lay-over.ts';
import { unapply } from '../../plans/apply/unapply.ts';
import { ownChanges } from '../../plans/history/compare.ts';
import { readLog, shortId } from '../../plans/history/names.ts';
import type { Place } from '../../plans/place.ts';
import { holdBranch, namePaths, recordTurn, tellModel } from '../../plans/record.ts';

export interface Undone {
  /** The turn that records the undoing, and the verdict that it took back. */
  turn: string;
  verdict: TurnLine;
  paths: string[];
}

/** The applies, rejects and edits by hand in a branch's log that still hold, newest first as the log is. */
export function undoableVerdicts(log: readonly TurnLine[]): TurnLine[] {
  const byId = new Map(log.map((turn) => [turn.id, turn]));
  const held = new Set<string>();
  for (let id = log[0]?.kind === 'apply' ? log[0].id : log[0]?.onApply; id; id = byId.get(id)?.onApply) held.add(id);
  const holds = ({ id, kind }: TurnLine): boolean => kind === 'reject' || kind === 'edit' || held.has(id);
  const undone = new Set(log.filter(holds).map(({ undoes }) => undoes));
  return log.filter((turn) => holds(turn) && !turn.undoes && !undone.has(turn.id));
}

/** Takes back one verdict, as a new turn. Later prompts and verdicts stay. */
export function undoVerdict(target: Place, id: string): Promise<Undone> {
  return holdBranch(target, 'undo', async (place) => {
    const verdict = undoableVerdicts(await readLog(place)).find((turn) => turn.id === id);
    if (!verdict) {
      throw new PlankError('usage', `${shortId(id)} is not an apply or a reject, or was already undone.`, {
        next: [
          hint`Run ${operation('log')} to see the turns.`,
          hint`To go back to a turn, use ${operation('rewind')}.`,
        ],
      });
    }
    if (verdict.kind !== 'apply')
      return { verdict, ...(await undoPendingChange(place, await readTurn(place.store, id))) };
    const { turn, written } = await unapply(place, id);
    return { turn: turn.id, verdict, paths: [...written.keys()].sort() };
  });
}

async function undoPendingChange(place: Place, verdict: StoredTurn): Promise<Omit<Undone, 'verdict'>> {
  const before = await readTurn(place.store, verdict.parent ?? verdict.id);
  const reverse = invert(await ownChanges(place.store, verdict));
  // Taking the plan's side of a conflict changes only the version that the change starts from.
  const rebased = filterChanges(verdict.changes, (path) => {
    const [earlier, later] = [before.changes.get(path), verdict.changes.get(path)];
    return sameEntry(earlier?.file, later?.file) && !sameEntry(earlier?.base, later?.base);
  });
  const sidesAt = ({ conflicts }: StoredTurn, path: string): unknown =>
    conflicts.find((each) => each.path === path)?.sides;
  // Keeping the last side of a stored conflict changes only its other sides.
  const settled = before.conflicts.filter(({ path, sides }) => !isDeepStrictEqual(sides, sidesAt(verdict, path)));
  const paths = [...new Set([...reverse.keys(), ...rebased.keys(), ...settled.map(({ path }) => path)])];
  const turn = await recordTurn(place, 'edit', async ({ tip, workspace, state }) => {
    const isUntouched = (path: string): boolean =>
      sameChange(verdict.changes.get(path) ?? {}, tip.changes.get(path) ?? {}) &&
      isDeepStrictEqual(sidesAt(verdict, path), sidesAt(tip, path));
    const untouched = new Set(paths.filter(isUntouched));
    for (const path of untouched) workspace.drop(path);
    // These come back exactly, even into a conflict that they were in.
    await layOver(workspace, {
      changes: filterChanges(before.changes, (path) => untouched.has(path)),
      conflicts: before.conflicts,
    });
    const isTouched = (path: string): boolean => paths.includes(path) && !untouched.has(path);
    // A conflict cannot be brought back into a file that has changed since it was settled.
    const earlier = { ...before, changes: filterChanges(before.changes, isTouched) };
    const conflicts = (await openWorkspace(place.root, workspace.blobs, earlier)).conflicts;
    if (conflicts.length === 0)
      conflicts.push(...(await layOver(workspace, { changes: filterChanges(reverse, isTouched) })));
    if (conflicts.length > 0) {
      const message = `Those lines of ${namePaths(conflicts)} have changed since, so nothing was undone.`;
      const next = hint`See what was dropped with ${operation('show')} ${shortId(verdict.id)}.`;
      throw new PlankError('conflict', message, { next });
    }
    for (const path of paths) delete state.seen[path];
    if (!verdict.commits) workspace.commits ??= before.commits;
    state.undoing = [...new Set([...state.undoing, ...before.state.undoing.filter((path) => untouched.has(path))])];
    const content = `The user undid this: ${verdict.record.summary}. Read a file again before you edit it.`;
    return {
      summary: `Undo: ${verdict.record.summary}`,
      undoes: verdict.id,
      messages: tellModel(content),
    };
  });
  return { turn: (turn as StoredTurn).id, paths: paths.sort() };
}
