// Merges one line of pending work into another, so that each side's edits follow the other's renames and moved directories.
import { basename, dirname } from 'node:path';
import { splitRecords, tryGit } from '../git/run.ts';
import { type Change, type Changeset, filterChanges, type Pending } from './changeset.ts';
import { type Laying, layOver } from './lay-over.ts';
import { ancestors } from './paths.ts';
import { findMoves } from './renames.ts';
import { Workspace } from './workspace.ts';

export interface Merging extends Laying {
  /** What the workspace's side has changed since the two parted. The default is all that is pending there. */
  own?: Changeset;
  /** The files that were renamed in the project itself: new paths by their old ones. */
  renamed?: ReadonlyMap<string, string>;
}

/** Like `layOver`, and gives the paths that conflicted. */
export async function mergeInto(
  workspace: Workspace,
  { changes, conflicts = [] }: Pick<Pending, 'changes'> & Partial<Pending>,
  { own = new Map(workspace.changes), renamed = new Map(), ...laying }: Merging,
): Promise<string[]> {
  const { blobs } = workspace;
  const [ours, theirs] = [new Map([...renamed, ...(await findMoves(own, blobs))]), await findMoves(changes, blobs)];
  const isFree = (path: string): boolean => !workspace.kind(path) && !workspace.obstacle(path);
  const isDeleted = (side: Changeset, path: string): boolean => side.has(path) && !side.get(path)?.file;
  const incoming = new Map(changes);
  const followed = new Map<string, string>();
  const follow = (from: string, to: string, change: Change): void => {
    incoming.delete(from);
    incoming.set(to, change);
    followed.set(from, to);
  };

  // A file that one side renames, and the other deletes or names differently, is for someone to decide on.
  const disputed: string[] = [];
  for (const [from, to] of ours) {
    const change = changes.get(from);
    if (!change?.base || workspace.kind(from)) continue;
    const theirName = theirs.get(from);
    if (theirName === to) follow(from, to, { base: change.base, file: changes.get(to)?.file });
    else if (!change.file) disputed.push(theirName ?? to);
    else if (!changes.has(to)) follow(from, to, change);
  }
  for (const [from, to] of theirs) if (!ours.has(from) && isDeleted(own, from)) disputed.push(to);
  for (const [from, to] of await relocate(workspace, newFiles(changes, theirs), ours)) {
    if (!incoming.has(to)) follow(from, to, changes.get(from) ?? {});
  }

  const moved = conflicts.map((conflict) => ({ ...conflict, path: followed.get(conflict.path) ?? conflict.path }));
  const conflicted = await layOver(workspace, { changes: incoming, conflicts: moved }, laying);
  const added = newFiles(own, ours).filter((path) => !changes.has(path) && !workspace.isConflicted(path));
  for (const [from, to] of await relocate(workspace, added, theirs)) {
    const file = await workspace.entry(from);
    if (!file || !isFree(to)) continue;
    await workspace.write(from, undefined);
    workspace.set(to, { base: workspace.changes.get(to)?.base, file });
  }
  const undecided = disputed.filter((path) => workspace.changes.has(path) && !workspace.isConflicted(path));
  for (const path of undecided) workspace.setConflict(path, { stored: { marked: true } });
  return [...conflicted, ...undecided].sort();
}

function newFiles(changes: Changeset, moves: ReadonlyMap<string, string>): string[] {
  const renamed = new Set(moves.values());
  return [...changes].flatMap(([path, { base }]) => (base || renamed.has(path) ? [] : path));
}

/** The new paths of the `added` files that lie in a directory which the other side's `moves` have emptied. */
async function relocate(
  workspace: Workspace,
  added: readonly string[],
  moves: ReadonlyMap<string, string>,
): Promise<Map<string, string>> {
  const targets = new Map<string, Set<string>>();
  for (let [from, to] of moves) {
    while (basename(from) === basename(to) && dirname(from) !== '.' && to !== '.') {
      [from, to] = [dirname(from), dirname(to)];
      targets.set(from, (targets.get(from) ?? new Set<string>()).add(to));
    }
  }
  const emptied = new Map<string, boolean>();
  const relocated = new Map<string, string>();
  for (const path of added) {
    const directory = ancestors(path).findLast((above) => targets.has(above));
    const [target, rival] = targets.get(directory ?? '') ?? [];
    if (directory === undefined || target === undefined || rival !== undefined) continue;
    if (!emptied.has(directory)) emptied.set(directory, await holdsOnly(workspace, directory, new Set(added)));
    if (emptied.get(directory)) relocated.set(path, (target + path.slice(directory.length)).replace(/^\.\//, ''));
  }
  return relocated;
}

/** Whether a directory has no file but these. What git ignores there, such as a cache, does not count. */
async function holdsOnly(workspace: Workspace, directory: string, paths: ReadonlySet<string>): Promise<boolean> {
  const { root, blobs, changes } = workspace;
  const inside = filterChanges(changes, (path) => path.startsWith(`${directory}/`) && !paths.has(path));
  if ([...inside.values()].some(({ file }) => file)) return false;
  const list = ['--literal-pathspecs', 'ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', directory];
  const listing = await tryGit(root, list);
  if (listing !== undefined) return splitRecords(listing).every((path) => paths.has(path) || !workspace.kind(path));
  return !new Workspace(root, blobs, inside).kind(directory);
}
