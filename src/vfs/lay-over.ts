import { describeError, PlankError } from '../errors.ts';
import {
  AGAINST_PROJECT,
  type Blobs,
  type Change,
  type Changeset,
  deletionsFirst,
  type Entry,
  invert,
  type Pending,
  type Side,
  type StoredConflict,
  sameEntry,
  storeVersion,
  type Version,
} from './changeset.ts';
import type { Labels } from './merge.ts';
import { Workspace } from './workspace.ts';

/** A change, with the conflict that it is in. */
type Incoming = StoredConflict & { change: Change };

/** How changes are laid over a workspace: the names of the two sides, and what to try where their lines conflict. */
export interface Laying extends Labels {
  settle?(path: string, versions: { base?: Entry; ours: Entry; theirs: Entry }): Promise<Version | undefined>;
}

/** The project as it is now, seen through what a turn left pending. */
export async function openWorkspace(root: string, blobs: Blobs, pending: Pending): Promise<Workspace> {
  const workspace = new Workspace(root, blobs);
  workspace.commits = pending.commits;
  await layOver(workspace, pending);
  return workspace;
}

/**
 * Merges changes three ways onto what the workspace shows. Where they rename a file that has been edited here, the edit goes
 * with it. Gives the paths that conflicted; the workspace keeps them too.
 */
export async function layOver(
  workspace: Workspace,
  { changes, conflicts = [] }: Pick<Pending, 'changes'> & Partial<Pending>,
  labels: Laying = AGAINST_PROJECT,
): Promise<string[]> {
  const incoming = new Map(conflicts.map((conflict) => [conflict.path, conflict]));
  const conflicted: string[] = [];
  let moves: Map<string, string> | undefined;
  /** The base of each file that was renamed with its edits. */
  const carried = new Map<string, Entry | undefined>();
  for (const [path, made] of deletionsFirst(changes)) {
    const change = carried.has(path) ? { ...made, base: carried.get(path) } : made;
    const { marked = false, sides } = incoming.get(path) ?? {};
    const [known, mayBeRenamed] = [
      workspace.changes.get(path),
      !change.file && !marked && !workspace.isConflicted(path),
    ];
    if (await layChange(workspace, path, { change, marked, sides }, labels)) continue;
    if (mayBeRenamed) moves ??= await (await import('./renames.ts')).findMoves(changes, workspace.blobs);
    const to = mayBeRenamed ? moves?.get(path) : undefined;
    if (to !== undefined && carry(workspace, path, to, known)) carried.set(to, change.base);
    else conflicted.push(path);
  }
  return conflicted.sort();
}

/** Takes back a deletion that conflicted, and renames the file as it was `known` before, if there is room for that. */
function carry(workspace: Workspace, from: string, to: string, known: Change | undefined): boolean {
  const base = known ? known.base : workspace.conflictAt(from)?.sides?.[0]?.file;
  const file = known ? known.file : base;
  if (!file || workspace.kind(to) || workspace.obstacle(to)) return false;
  workspace.drop(from);
  workspace.set(from, { base });
  workspace.set(to, { base: workspace.changes.get(to)?.base, file });
  return true;
}

/** Whether the change fitted. If it does not, and nothing else is pending at its path, it is stored as it came. */
async function layChange(workspace: Workspace, path: string, incoming: Incoming, labels: Laying): Promise<boolean> {
  const { blobs } = workspace;
  const { change, marked } = incoming;
  const [known, earlier] = [workspace.changes.get(path), workspace.conflictAt(path)];
  const ours = await entryUnder(workspace, path, change);
  if (ours === false) {
    if (!earlier) workspace.setConflict(path, { stored: known ? { marked: true } : incoming });
    return false;
  }
  const base = known ? known.base : ours;
  if (!marked && !earlier && (sameEntry(ours, change.base) || sameEntry(ours, change.file))) {
    if (!sameEntry(ours, change.file)) workspace.set(path, { base, file: change.file });
    return true;
  }

  const { mergeStored, readConflict } = await import('./conflicts.ts');
  const shown = { label: labels.ours, file: ours };
  if (earlier && !incoming.sides) {
    // The change may have been made to the text with its markers, and then settles what it replaces.
    const { version, conflicted } = await mergeStored(blobs, [shown, { label: labels.theirs, ...change }]);
    if (!conflicted && !sameEntry(ours, change.file)) await workspace.write(path, version);
    if (!conflicted) return true;
  }
  const own = incoming.sides ?? (marked ? (await readConflict(blobs, change))?.sides : undefined);
  const all = [...(earlier?.sides ?? [shown]), ...sidesOf(incoming, own, labels.theirs)];
  const { sides, ...byLines } = await mergeStored(blobs, all);
  const settled =
    byLines.conflicted && !marked && !earlier && ours && change.file
      ? await labels.settle?.(path, { base: change.base, ours, theirs: change.file })
      : undefined;
  const { version, conflicted } = settled ? { version: settled, conflicted: false } : byLines;
  const file = await storeVersion(blobs, version);
  workspace.set(path, { base, file });
  if (!conflicted) {
    workspace.setConflict(path, marked && !own && workspace.changes.has(path) ? { stored: { marked } } : undefined);
  } else if (!known) workspace.setConflict(path, { sides, stored: incoming });
  else {
    const whole = { sides, stored: { change: { base, file: sides.at(-1)?.file }, marked: true, sides } };
    // Reading the markers back gives sides that differ only where they conflict, but cannot express a deletion.
    const narrowed = sides.every((side) => side.file) && (await readConflict(blobs, { base, file }, whole));
    workspace.setConflict(path, narrowed || whole);
  }
  return !conflicted;
}

/** The entry that a change would replace, or `false` if there is no room for the change. */
async function entryUnder(workspace: Workspace, path: string, change: Change): Promise<Entry | undefined | false> {
  try {
    const entry = await workspace.entry(path);
    return change.file && !entry && workspace.obstacle(path) ? false : entry;
  } catch (error) {
    // The user has put there what no changeset can hold, such as a pipe or a huge file.
    if (error instanceof PlankError) return false;
    if (!(error as NodeJS.ErrnoException).path?.startsWith(`${workspace.root}/`)) throw error;
    workspace.unreadable.set(path, describeError(error));
    return false;
  }
}

/** A change as sides to lay over another. Its file takes the place of the last stored side, which it may have been composed from. */
function sidesOf({ change, sides: stored }: Incoming, own: Incoming['sides'], label: string): Side<Entry>[] {
  if (!own) return [{ label, ...change }];
  return own.map((side, index) => ({
    label: side.label,
    base: index === 0 ? change.base : side.base,
    file: stored && index === own.length - 1 ? change.file : side.file,
  }));
}

/** Changesets that follow each other, as one. What the user edited between them is left out, where it merges. */
export async function compose(blobs: Blobs, sequence: readonly Changeset[]): Promise<Changeset> {
  const whole = new Map<string, Change>();
  for (const [path, next] of sequence.flatMap((changes) => [...changes])) {
    const earlier = whole.get(path);
    let { base } = next;
    if (earlier && sameEntry(earlier.file, next.base)) base = earlier.base;
    else if (earlier) {
      const { mergeStored } = await import('./conflicts.ts');
      const undone = { label: 'before', base: earlier.file, file: earlier.base };
      const { version, conflicted } = await mergeStored(blobs, [{ label: 'between', file: next.base }, undone]);
      base = conflicted ? earlier.base : await storeVersion(blobs, version);
    }
    if (sameEntry(base, next.file)) whole.delete(path);
    else whole.set(path, { base, file: next.file });
  }
  return whole;
}

/** What turns the project seen through `from` into the project seen through `to`. */
export function between(blobs: Blobs, from: Changeset, to: Changeset): Promise<Changeset> {
  return compose(blobs, [invert(from), to]);
}
