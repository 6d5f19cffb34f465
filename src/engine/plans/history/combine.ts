import { hint, operation, PlankError } from '../../../errors.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { Outline, type TurnLine } from '../../../store/outline.ts';
import { publish } from '../../../store/publish.ts';
import { readHeader, readTurn } from '../../../store/turns.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { between, layOver } from '../../../vfs/lay-over.ts';
import { requireInside } from '../../../vfs/write/write.ts';
import { type Place, tipId } from '../place.ts';
import { advance, holdBranch, namePaths, newRecord, openDraft, saveTurn } from '../record.ts';
import { changesAt } from '../status.ts';
import { compareTurns, workOf } from './compare.ts';
import { findTurn, shortId } from './names.ts';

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
  /** The turn that those changes start from. */
  start: StoredTurn;
}

/** Brings what one turn changed onto the branch: all of it, or what lies at `paths`. */
export function pickTurn(target: Place, name: string, paths: readonly string[] = []): Promise<Combined> {
  return holdBranch(target, 'pick', async (place) => {
    const source = await readTurn(place.store, await findTurn(place, name));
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
    const source = await readTurn(store, await findTurn(place, name));
    const base = await readTurn(store, await mergeBase(place, source.id));
    const changes = new Map(await compareTurns(store, base, source));
    // A conflict comes along even if its last side, which is the pending file, is what the branch has already.
    for (const { path, sides } of base.id === source.id ? [] : source.conflicts) {
      const file = sides?.at(-1)?.file;
      if (sides && !changes.has(path)) changes.set(path, { base: file, file });
    }
    return bringIn(place, { kind: 'merge', source, start: base, label: name, summary: `Merge ${name}`, changes });
  });
}

async function bringIn(place: Place, { kind, source, start, label, summary, changes }: Incoming): Promise<Combined> {
  const { tip, workspace, state } = await openDraft(place);
  requireInside(place.root, changes);
  const unsettled = workspace.conflicts.filter((path) => changes.has(path));
  if (unsettled.length > 0) {
    throw new PlankError('conflict', `There is a conflict in ${namePaths(unsettled)} already. Nothing was changed.`, {
      next: hint`Run ${operation('resolve')} first.`,
    });
  }
  const before = new Map(workspace.changes);
  await layOver(workspace, { changes, conflicts: source.conflicts }, { ours: place.branch, theirs: label });
  const conflicts = workspace.conflicts.filter((path) => changes.has(path));
  const brought = await between(place.store.blobs, before, workspace.changes);
  const hasCommits = source.commits !== undefined && source.commits.tip !== start.commits?.tip;
  const takesCommits = hasCommits && kind === 'merge' && workspace.commits?.tip === start.commits?.tip;
  if (takesCommits) workspace.commits = source.commits;
  else if (hasCommits && source.commits?.tip !== workspace.commits?.tip)
    place.user.notice(`The git commits of ${label} are not brought along, only its files.`);
  if (brought.size + conflicts.length === 0 && !takesCommits) return { changes: brought, conflicts };

  const paths = namePaths([...brought.keys()].sort(), 20);
  const content = `The user brought in changes to ${paths} from another branch. Read a file again before you edit it.`;
  for (const path of brought.keys()) delete state.seen[path];
  const turn = await saveTurn(place, {
    parent: tip.id,
    keeps: kind === 'merge' ? source.id : undefined,
    record: await newRecord(place, kind, tip, { summary, messages: [{ role: 'user', kind: 'notice', content }] }),
    state,
    ...workspace.pending(),
  });
  await publish(place.store, advance(place, turn));
  return { turn, changes: brought, conflicts };
}

/** The latest turn that both the branch and `other` hold, counting what each has merged. */
async function mergeBase(place: Place, other: string): Promise<string> {
  const outline = new Outline(place.store, place.plan);
  const [ours, theirs] = [await ancestry(place, outline, tipId(place)), await ancestry(place, outline, other)];
  const shared = [...ours.values()].filter(({ id }) => theirs.has(id));
  const older = new Set(shared.flatMap(({ parent, merged }) => [parent, merged]));
  const [base] = shared.filter(({ id }) => !older.has(id)).sort((a, b) => b.time.localeCompare(a.time));
  if (base) return base.id;
  throw new PlankError('failed', 'These two share no turn.', {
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
