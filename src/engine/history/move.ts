import { randomUUID } from 'node:crypto';
import { planConfig } from '../../config/plan-config.ts';
import { PlankError } from '../../errors.ts';
import { applyAt, copyState, type StoredTurn } from '../../store/format.ts';
import type { Move } from '../../store/moves.ts';
import { Outline } from '../../store/outline.ts';
import type { Publication } from '../../store/publish.ts';
import { branchRef, type RefMove, readRef } from '../../store/refs.ts';
import { readTurn, writeTurn } from '../../store/turns.ts';
import { type Changeset, filterChanges } from '../../vfs/changeset.ts';
import { between, layOver } from '../../vfs/lay-over.ts';
import { Workspace } from '../../vfs/workspace.ts';
import { confirmUndoing, layOrRefuse } from '../apply/take-back.ts';
import { writeProject } from '../apply/write.ts';
import { type Place, readTip } from '../plans/place.ts';
import { holdBranch, namePaths, newRecord, saveTurn } from '../plans/record.ts';
import { type Crossing, crossings } from './compare.ts';

export const SKIP_HINT = 'Undo your own edit there, or pass --skip-revert to take the project as it is.';

export interface MoveRequest {
  command: string;
  turn: string;
  /** The branch that ends up at the turn: the present one, another, or a new one. */
  branch: string;
  /**
   * What becomes of the applies that the move crosses. `own` writes those of the line that is left or joined, `pending`
   * writes none and leaves their undoing pending, `all` writes all, and `skip` takes the project as it is.
   */
  applies: 'own' | 'pending' | 'all' | 'skip';
  /** Other refs that move in the same step. */
  refs?: RefMove[];
}

export interface Moved {
  move: Move;
  /** The turn that was asked for. The branch may end on a `move` turn after it. */
  target: StoredTurn;
  written: Changeset;
  /** The paths where crossing an apply was left pending. */
  deferred: string[];
}

/** Moves the head, so that the workspace looks as it did at a turn. The user's own edits survive, or nothing moves. */
export async function moveHead(place: Place, request: MoveRequest): Promise<Moved> {
  const { root, store, plan } = place;
  const { command, branch } = request;
  const replaced = readRef(store, branchRef(plan, branch));
  const from = await readTip(place);
  const keepsFiles = !place.snapshots || (request.applies === 'own' && !planConfig(from.state.config)['auto-revert']);
  const applies = keepsFiles ? 'skip' : request.applies;
  const target = await readTarget(place, request.turn, from, applies);
  const way = applies === 'skip' ? [] : await crossings(store, applyAt(from), applyAt(target));
  const now = way.slice(
    0,
    applies === 'own' ? await countOwn(place, way, from, target) : applies === 'all' ? way.length : 0,
  );

  const workspace = new Workspace(root, store.blobs);
  for (const { changes } of now) await layOrRefuse(workspace, changes, SKIP_HINT);
  const written = new Map(workspace.changes);
  const takenBack = new Set(now.flatMap(({ back, changes }) => (back ? [...changes.keys()] : [])));
  const onApply = now.length > 0 ? now.at(-1)?.leaves : applyAt(from);
  const { turn, deferred } = await defer(place, { workspace, written, later: way.slice(now.length), target, onApply });
  await confirmUndoing(
    place,
    filterChanges(written, (path) => takenBack.has(path)),
  );

  const move = await describeMove(place, written, {
    command,
    from: { branch: place.branch, turn: from.id },
    to: { branch, turn },
    replaced,
  });
  const refs = [{ ref: branchRef(plan, branch), from: replaced, to: turn }, ...(request.refs ?? [])];
  if (branch !== place.branch || turn !== from.id || refs.length > 1) await publishMove(place, move, refs, written);
  return { move, target, written, deferred };
}

/** A `move` turn only adapts its parent to the applies that the project held, so it gives way when those change. */
async function readTarget(
  place: Place,
  id: string,
  from: StoredTurn,
  applies: MoveRequest['applies'],
): Promise<StoredTurn> {
  const turn = await readTurn(place.store, id);
  const givesWay = applies === 'all' || (applies === 'pending' && applyAt(turn) !== applyAt(from));
  return turn.record.kind === 'move' && turn.parent && givesWay ? readTarget(place, turn.parent, from, applies) : turn;
}

/** How far along the way lie applies that the two lines made themselves. Beyond that they are another branch's. */
async function countOwn({ store, plan }: Place, way: Crossing[], from: StoredTurn, to: StoredTurn): Promise<number> {
  if (way.length === 0) return 0;
  const own = await new Outline(store, plan).reach([from.id, to.id]);
  return way.findLastIndex(({ apply }) => own.has(apply)) + 1;
}

interface Deferral {
  workspace: Workspace;
  written: Changeset;
  later: Crossing[];
  target: StoredTurn;
  onApply: string | undefined;
}

/** The turn to end on: the target, or a `move` turn after it that holds the crossings which are not written. */
async function defer(place: Place, deferral: Deferral): Promise<{ turn: string; deferred: string[] }> {
  const { workspace, written, later, target, onApply } = deferral;
  const { blobs } = place.store;
  if (later.length === 0) return { turn: target.id, deferred: [] };
  for (const { changes } of later) await layOrRefuse(workspace, changes, SKIP_HINT);
  const deferred = [...(await between(blobs, written, workspace.changes)).keys()].sort();
  await layOver(workspace, target);
  const { changes, conflicts } = workspace.pending();
  const undone = later.flatMap((crossing) => (crossing.back ? [...crossing.changes.keys()] : []));
  const summary = `Keep the workspace as it was, apart from the applies to ${namePaths(deferred)}`;
  const { id } = await saveTurn(place, {
    parent: target.id,
    keeps: onApply,
    record: await newRecord(place, 'move', target, { summary, onApply, check: target.record.check }),
    state: { ...target.state, undoing: [...new Set([...target.state.undoing, ...undone])] },
    changes: await between(blobs, written, changes),
    conflicts,
  });
  return { turn: id, deferred };
}

/** A move's entry in the log. What it writes is kept as a commit, so that `redo` can reverse exactly that. */
export async function describeMove(place: Place, written: Changeset, move: Omit<Move, 'id' | 'time'>): Promise<Move> {
  const entry = { ...move, id: randomUUID(), time: new Date().toISOString() };
  if (written.size === 0) return entry;
  const record = await newRecord(place, 'move', undefined, { summary: `What ${move.command} wrote` });
  const empty = { state: copyState(), changes: new Map(), conflicts: [] };
  return { ...entry, wrote: await writeTurn(place.store, { ...empty, record, applied: written }) };
}

/** Writes and publishes a move as one step. The first of `refs` is the branch that it changes. */
export async function publishMove(place: Place, move: Move, refs: RefMove[], written: Changeset): Promise<void> {
  const { store, plan, asked } = place;
  const onto = asked.branch === undefined ? { plan, branch: move.to.branch } : undefined;
  const publication: Publication = { reason: move.command, refs, onto, move: { plan, ...move } };
  const [first] = refs;
  if (!first || first.from === first.to) return writeProject(place, written, { ...publication, refs: refs.slice(1) });
  const branch = first.ref.slice(branchRef(plan, '').length);
  await holdBranch({ ...place, branch }, move.command, async () => {
    if (readRef(store, first.ref) !== first.from) {
      throw new PlankError('failed', `Another command has just moved ${plan}/${branch}.`, { next: 'Try again.' });
    }
    await writeProject(place, written, publication);
  });
}
