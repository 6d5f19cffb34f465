import { randomUUID } from 'node:crypto';
import { environment } from '../../../config/environment.ts';
import { planConfig } from '../../../config/plan-config.ts';
import type { User } from '../../../config/user.ts';
import { either, type Hint, hint, operation, option, PlankError } from '../../../errors.ts';
import { ANY_HOST } from '../../../sandbox/options.ts';
import { applyAt, copyState, type StoredTurn } from '../../../store/format.ts';
import type { Move } from '../../../store/moves.ts';
import { Outline } from '../../../store/outline.ts';
import type { Publication } from '../../../store/publish.ts';
import { branchRef, type RefMove, readRef } from '../../../store/refs.ts';
import { readTurn, writeTurn } from '../../../store/turns.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { between, layOver } from '../../../vfs/lay-over.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import { confirmPulled, confirmUndoing, layOrRefuse } from '../apply/take-back.ts';
import { writeProject } from '../apply/write.ts';
import { type Place, readTip } from '../place.ts';
import { holdBranch, namePaths, newRecord, saveTurn } from '../record.ts';
import { type Crossing, crossings } from './compare.ts';
import { describePosition, shortId } from './names.ts';

export const SKIP_HINT = either(
  'Undo your own edit there',
  hint`pass ${option('skip-revert')} to leave your files as they are`,
);

export interface MoveRequest {
  command: string;
  turn: string;
  /** The branch that ends up at the turn: the present one, another, or a new one. */
  branch: string;
  /**
   * What becomes of the applies that the move crosses. `own` writes those of the line that is left or joined, `pending`
   * writes none and leaves their undoing pending, `all` writes all, and `skip` takes the project as it is. `exact` is
   * `all`, but for keeping an undoing that was pending at the turn.
   */
  applies: 'own' | 'pending' | 'all' | 'exact' | 'skip';
  /** Other refs that move in the same step. */
  refs?: RefMove[];
  /** The id of the move that this one reverses. */
  reverses?: string;
}

export interface Moved {
  move: Move;
  /** The turn that was asked for. The branch may end on a `move` turn after it. */
  target: StoredTurn;
  /** Where that is among the prompts, such as `before prompt 3: Add taxes`. */
  position: string;
  /** The command that reverses the move. */
  reversal: Hint;
  written: Changeset;
  /** The paths where crossing an apply was left pending. */
  deferred: string[];
  /** Set if the head was there already, so that no move was logged. */
  unmoved?: boolean;
}

/** Moves the head, so that the workspace looks as it did at a turn. The user's own edits survive, or nothing moves. */
export async function moveHead(place: Place, request: MoveRequest): Promise<Moved> {
  const { root, store, plan } = place;
  const { command, branch, reverses } = request;
  const replaced = readRef(store, branchRef(plan, branch));
  const from = await readTip(place);
  const revertsUnasked = request.applies === 'own' || request.applies === 'exact';
  const keepsFiles = !usesSnapshots(place) || (revertsUnasked && !planConfig(from.state.config)['auto-revert']);
  const applies = keepsFiles ? 'skip' : request.applies;
  const target = await readTarget(place, request.turn, from, applies);
  const way = applies === 'skip' ? [] : await crossings(store, applyAt(from), applyAt(target));
  const due = applies === 'pending' ? [] : way;
  const now = applies === 'own' ? await ownStretch(place, due, from, target) : due;

  const workspace = new Workspace(root, store.blobs);
  for (const { changes } of now) await layOrRefuse(workspace, changes, SKIP_HINT);
  const written = new Map(workspace.changes);
  const onApply = now.length > 0 ? now.at(-1)?.leaves : applyAt(from);
  const { turn, deferred } = await defer(place, { workspace, written, later: way.slice(now.length), target, onApply });
  const crossed = now.map(({ apply }) => apply);
  await confirmPulled(place, crossed, written);
  await confirmCrossing(place, now, written);

  const isSwitch = command === 'checkout' || command === 'redo';
  const position = await describePosition(place, target.id, isSwitch ? undefined : from.id);
  const move = await describeMove(place, written, {
    command,
    from: { branch: place.branch, turn: from.id },
    to: { branch, turn },
    replaced,
    aside: place.asked.branch !== undefined || undefined,
    reverses,
  });
  const refs = [{ ref: branchRef(plan, branch), from: replaced, to: turn }, ...(request.refs ?? [])];
  const unmoved = branch === place.branch && turn === from.id;
  if (!unmoved) await publishMove(place, move, refs, written);
  if (!unmoved && branch === place.branch) await noticeLeftBehind(place, from.id, target.id);
  return { move, target, position, reversal: reversalOf(place, move), written, deferred, unmoved };
}

/** `redo` reverses any move but its own. Call this once the move is published. */
export function reversalOf({ store, plan }: Place, { command, from, to, aside, wrote }: Move): Hint {
  const checkout = hint`${operation('checkout')} ${from.branch}`;
  if (command !== 'redo') return command === 'checkout' && !wrote && !aside ? checkout : operation('redo');
  if (from.branch === to.branch) return hint`${operation('rewind')} ${shortId(from.turn)}`;
  if (readRef(store, branchRef(plan, from.branch)) === undefined)
    return hint`${operation('branch')} ${shortId(from.turn)} ${option('name')} ${from.branch}`;
  return aside ? hint`${operation('delete-branch')} ${to.branch}` : checkout;
}

export function usesSnapshots({ snapshots }: Place): boolean {
  return snapshots !== false && environment().PLANK_SNAPSHOTS !== 'false';
}

/** Names what the user may not expect of a move: it takes back their own edits, and not what was done on other machines. */
async function noticeLeftBehind({ store, plan, user }: Place, from: string, to: string): Promise<void> {
  const outline = new Outline(store, plan);
  const kept = await outline.reach([to]);
  const left = await outline.path(from, (id) => kept.has(id));
  if (left.some(({ kind, undoes }) => kind === 'edit' && !undoes))
    user.notice(['Your own edits since then were taken back too.', hint`Run ${operation('redo')} now to keep them.`]);
  const hosts = new Set(left.flatMap((turn) => turn.hosts ?? []));
  if (hosts.size === 0) return;
  const what = hosts.has(ANY_HOST) ? 'had the whole network' : `reached ${namePaths([...hosts].sort(), 10)}`;
  user.notice(`Commands in the work that was taken back ${what}. Whatever they changed there is not undone.`);
}

export function noticeDeferred(user: User, { deferred }: Moved): void {
  if (deferred.length === 0) return;
  const applied = `Your files were not changed, so the applied changes in ${namePaths(deferred)} differ from those at this turn.`;
  user.notice([applied, 'The difference is left pending.', hint`Run ${operation('apply')} to write it.`]);
}

/** Asks before a move writes the undoing of an apply that the user has committed since. */
export function confirmCrossing(place: Place, way: readonly Crossing[], written: Changeset): Promise<void> {
  return confirmUndoing(
    place,
    written,
    way.flatMap(({ apply, back }) => (back ? apply : [])),
  );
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

/**
 * The start of the way that the two lines made themselves. Another branch's applies are crossed only to reach one of
 * these that must be taken back.
 */
async function ownStretch(place: Place, way: Crossing[], from: StoredTurn, to: StoredTurn): Promise<Crossing[]> {
  if (way.length === 0) return way;
  const own = await new Outline(place.store, place.plan).reach([from.id, to.id]);
  const needed = way.findLastIndex(({ apply, back }) => back && own.has(apply));
  const end = way.findIndex(({ apply }, index) => index > needed && !own.has(apply));
  return end === -1 ? way : way.slice(0, end);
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
  const crossed = [...(await between(blobs, written, workspace.changes)).keys()].sort();
  if (crossed.length === 0) return { turn: target.id, deferred: [] };
  await layOver(workspace, target);
  const { changes: whole, conflicts } = workspace.pending();
  const changes = await between(blobs, written, whole);
  const undone = later.flatMap((crossing) => (crossing.back ? [...crossing.changes.keys()] : []));
  const { check, checked } = target.record;
  const summary = `Stage a revert of ${namePaths(crossed)}`;
  const { id } = await saveTurn(place, {
    parent: target.id,
    keeps: onApply,
    record: await newRecord(place, 'move', target, { summary, onApply, check, checked }),
    state: { ...target.state, undoing: [...new Set([...target.state.undoing, ...undone])] },
    changes,
    conflicts,
    commits: target.commits,
  });
  return { turn: id, deferred: crossed.filter((path) => changes.has(path)) };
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
  const { store, plan } = place;
  const onto = move.aside ? undefined : { plan, branch: move.to.branch };
  const publication: Publication = {
    reason: move.command,
    refs,
    onto,
    session: store.session,
    move: { plan, ...move },
  };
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
