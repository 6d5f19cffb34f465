import { hint, operation, PlankError } from '../../../errors.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { Outline, type TurnLine } from '../../../store/outline.ts';
import { readHeader, readTurn } from '../../../store/turns.ts';
import { type Changeset, filterChanges, type Pending } from '../../../vfs/changeset.ts';
import { between } from '../../../vfs/lay-over.ts';
import { mergeInto } from '../../../vfs/merge-into.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { requireInside } from '../../../vfs/write/write.ts';
import { followProject } from '../follow.ts';
import { type Place, readTip, tipId } from '../place.ts';
import { commitTurn, holdBranch, namePaths, newRecord, openDraft, tellModel } from '../record.ts';
import { findRenamed } from '../renamed.ts';
import { changesAt, refuseUnresolved } from '../status.ts';
import { compareTurns, workOf } from './compare.ts';
import { findTurnAnywhere, readLog, shortId } from './names.ts';

export interface Combined {
  /** Absent if the branch had it all already. */
  turn?: StoredTurn;
  /** What changed in the workspace. */
  changes: Changeset;
  conflicts: string[];
}

interface Incoming {
  kind: 'pick' | 'merge';
  source: StoredTurn;
  /** What stands after the conflict markers. */
  label: string;
  summary: string;
  changes: Changeset;
  conflicts?: Pending['conflicts'];
  /** The turn that those changes start from, unless they start from the project. */
  start?: StoredTurn;
  /** What this branch has changed since then, if that is not all that it has pending. */
  own?: Changeset;
  isOfOtherPlan?: boolean;
}

/** Brings what one turn changed onto the branch: all of it, or what lies at `paths`. */
export function pickTurn(target: Place, name: string, paths: readonly string[] = []): Promise<Combined> {
  return holdBranch(target, 'pick', async (place) => {
    const source = await readTurn(place.store, (await findTurnAnywhere(place, name)).id);
    const label = shortId(source.id);
    const work = await workOf(place.store, source);
    const missed = paths.find((path) => changesAt(place, work, [path], { strict: false }).size === 0);
    if (missed !== undefined || work.size === 0) {
      throw new PlankError('usage', `The turn ${label} changed ${missed ? `nothing at ${missed}` : 'no files'}.`, {
        next: hint`Run ${operation('show')} ${label} to see what it did.`,
      });
    }
    const summary = `Pick ${label}: ${source.record.summary}`;
    const start = await readTurn(place.store, source.parent ?? source.id);
    return bringIn(place, { kind: 'pick', source, start, label, summary, changes: changesAt(place, work, paths) });
  });
}

/** Brings onto the branch all that another has changed since they parted, or since it was last merged. */
export function mergeBranch(target: Place, name: string): Promise<Combined> {
  return holdBranch(target, 'merge', async (place) => {
    const { store } = place;
    const found = await findTurnAnywhere(place, name);
    const source = await readTurn(store, found.id);
    const merge = { kind: 'merge', source, label: name, summary: `Merge ${name}` } as const;
    if (found.place.plan !== place.plan)
      return bringIn(place, { ...merge, ...(await ofOtherPlan(place, found.place, source)) });
    const base = await readTurn(store, await mergeBase(place, source.id));
    const changes = new Map(await compareTurns(store, base, source));
    // A conflict comes along even if its last side, which is the pending file, is what the branch has already.
    for (const { path, sides } of base.id === source.id ? [] : source.conflicts) {
      const file = sides?.at(-1)?.file;
      if (sides && !changes.has(path)) changes.set(path, { base: file, file });
    }
    return bringIn(place, {
      ...merge,
      start: base,
      changes,
      own: await compareTurns(store, base, await readTip(place)),
    });
  });
}

/** What another plan has pending on the project as it is now, beyond what one of the two last merged from the other. */
async function ofOtherPlan(
  place: Place,
  other: Place,
  source: StoredTurn,
): Promise<Pick<Incoming, 'changes' | 'conflicts' | 'start' | 'own' | 'isOfOtherPlan'>> {
  const { store } = place;
  const { workspace } = await followProject(place, source);
  const whole = { changes: workspace.pendingHere(), conflicts: workspace.pending().conflicts, isOfOtherPlan: true };
  const logs = [await readLog(place), await new Outline(store, other.plan).path(source.id)].flat();
  const shared: string[] = [];
  for (const { id } of logs.filter(({ kind }) => kind === 'merge').sort((a, b) => b.time.localeCompare(a.time))) {
    const { merged } = (await readHeader(store, id)).record;
    if (merged && logs.some((line) => line.id === merged)) shared.push(merged);
  }
  const start = shared[0] === undefined ? undefined : await readTurn(store, shared[0]);
  const base = start && (await followProject(place, start)).workspace;
  if (!base || base.conflicts.length > 0) return whole;
  const own = await between(store.blobs, base.changes, (await openDraft(place)).workspace.changes);
  return { ...whole, start, own, changes: await between(store.blobs, base.changes, whole.changes) };
}

async function bringIn(place: Place, incoming: Incoming): Promise<Combined> {
  const { kind, source, start, label, summary, changes, own, isOfOtherPlan } = incoming;
  const { tip, workspace, state } = await openDraft(place);
  requireInside(place.root, changes);
  refuseUnresolved(workspace, changes);
  const before = new Map(workspace.changes);
  const earlier = new Set(workspace.conflicts);
  await mergeInto(
    workspace,
    { changes, conflicts: incoming.conflicts ?? source.conflicts },
    { ours: place.branch, theirs: label, own, renamed: await renamedInProject(workspace, { ...source, changes }) },
  );
  const conflicts = workspace.conflicts.filter((path) => !earlier.has(path));
  const brought = await between(place.store.blobs, before, workspace.changes);
  const hasCommits = source.commits !== undefined && source.commits.tip !== start?.commits?.tip;
  const takesCommits = hasCommits && kind === 'merge' && workspace.commits?.tip === start?.commits?.tip;
  if (takesCommits) workspace.commits = source.commits;
  else if (hasCommits && source.commits?.tip !== workspace.commits?.tip)
    place.user.notice(`The git commits of ${label} are not brought along, only its files.`);
  if (brought.size + conflicts.length === 0 && !takesCommits) return { changes: brought, conflicts };

  const paths = namePaths([...brought.keys()].sort(), 20);
  const content = `The user brought in changes to ${paths} from another branch. Read a file again before you edit it.`;
  for (const path of brought.keys()) delete state.seen[path];
  // A guess stays in doubt wherever it is brought.
  const doubts = source.state.doubts?.filter(({ path }) => brought.has(path)) ?? [];
  if (doubts.length > 0) state.doubts = [...(state.doubts ?? []), ...doubts];
  const keeps = kind === 'merge' && !isOfOtherPlan ? source.id : undefined;
  const merged = isOfOtherPlan ? source.id : undefined;
  const record = await newRecord(place, kind, tip, { summary, messages: tellModel(content), merged });
  const turn = await commitTurn(place, { tip, state, workspace, keeps }, record);
  return { turn, changes: brought, conflicts };
}

/** Where the files that a turn edits have gone in the project since: new paths by their old ones. */
async function renamedInProject(workspace: Workspace, turn: StoredTurn): Promise<Map<string, string>> {
  const isMissing = (path: string): boolean =>
    turn.changes.get(path)?.base !== undefined && !workspace.changes.has(path) && !workspace.kind(path);
  const missing = filterChanges(turn.changes, isMissing);
  const renamed = missing.size > 0 ? await findRenamed(workspace, turn, missing) : [];
  return new Map([...renamed].map(([to, from]) => [from, to]));
}

/** The latest turn that both the branch and `other` hold, counting what each has merged. */
async function mergeBase(place: Place, other: string): Promise<string> {
  const outline = new Outline(place.store, place.plan);
  const [ours, theirs] = [await ancestry(place, outline, tipId(place)), await ancestry(place, outline, other)];
  const shared = [...ours.values()].filter(({ id }) => theirs.has(id));
  const older = new Set(shared.flatMap(({ parent, merged }) => [parent, merged]));
  const [base] = shared.filter(({ id }) => !older.has(id)).sort((a, b) => b.time.localeCompare(a.time));
  if (base) return base.id;
  throw new PlankError('failed', 'These two have no turn in common.', {
    next: hint`Bring turns over with ${operation('pick')}.`,
  });
}

type Ancestor = TurnLine & { merged?: string };

async function ancestry({ store }: Place, outline: Outline, tip: string): Promise<Map<string, Ancestor>> {
  const found = new Map<string, Ancestor>();
  const tips = [tip];
  for (const start of tips) {
    for (const line of await outline.path(start, (id) => found.has(id))) {
      const merged = line.kind === 'merge' ? (await readHeader(store, line.id)).keeps : undefined;
      found.set(line.id, { ...line, merged });
      if (merged) tips.push(merged);
    }
  }
  return found;
}
