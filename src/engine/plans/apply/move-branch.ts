// The only code that moves the user's git branch to other commits. It keeps their staged work, and survives a crash.
import { either, explained, PlankError } from '../../../errors.ts';
import { openRepository, stage } from '../../../git/commit.ts';
import { projectHead } from '../../../git/head.ts';
import { diffTrees, gitIn, isAncestor, type TreeChange } from '../../../git/history.ts';
import { type GitEntry, indexEntries, treeEntries } from '../../../git/objects.ts';
import { commandsToEnd, operationIn } from '../../../git/operation.ts';
import type { OpenRepository } from '../../../git/repository.ts';
import { runGit } from '../../../git/run.ts';
import { withLock } from '../../../store/locks.ts';
import { publish } from '../../../store/publish.ts';
import { readRef } from '../../../store/refs.ts';
import { sameEntry, type Version } from '../../../vfs/changeset.ts';
import { mergeVersions } from '../../../vfs/merge.ts';
import type { Project } from '../place.ts';
import { COMMIT_LOCK, withFlags } from './commit.ts';
import { readVersions, SUBMODULE } from './git-form.ts';
import { BRANCH_JOURNAL, type BranchJournal } from './journal.ts';

/** An entry of the index that is to change. `merged` is its new content, where that is in neither commit. */
export type IndexMove = BranchJournal['entries'][number] & { merged?: Version };

/** How the index follows HEAD to another tree, with the user's staged changes still staged. Nothing is written. */
export async function planIndex(repository: OpenRepository, to: string | undefined): Promise<IndexMove[]> {
  const [changes, index] = await Promise.all([
    diffTrees(repository, repository.head, to),
    indexEntries(repository.top),
  ]);
  const moves: IndexMove[] = [];
  for (const change of changes) {
    const before = index.get(change.path);
    if (sameEntry(before, change.after)) continue;
    const restaged = sameEntry(before, change.before) ? change : await restage(repository, change, before);
    moves.push({ ...restaged, path: change.path, before });
  }
  return moves;
}

/** The end of a merge or a rebase commits all that is staged, so the index becomes the tree. */
export async function planConcludedIndex({ top, env }: OpenRepository, to: string): Promise<IndexMove[]> {
  const [tree, index] = await Promise.all([treeEntries(top, to, env), indexEntries(top)]);
  const unmerged =
    (await runGit(top, ['ls-files', '--unmerged', '-z'])).stdout.toString().match(/(?<=\t)[^\0]+/g) ?? [];
  const differing = [...tree.keys(), ...index.keys()].filter((path) => !sameEntry(tree.get(path), index.get(path)));
  return [...new Set([...unmerged, ...differing])].map((path) => ({
    path,
    before: index.get(path),
    after: tree.get(path),
  }));
}

async function restage(
  repository: OpenRepository,
  { path, before, after }: TreeChange,
  staged: GitEntry | undefined,
): Promise<Pick<IndexMove, 'after' | 'merged'>> {
  const entries = [before, after, staged];
  if (entries.every((entry) => entry?.mode !== SUBMODULE)) {
    const [base, ours, theirs] = entries.map(await readVersions(repository, entries));
    const { version, conflicted } = mergeVersions({ base, ours, theirs });
    if (!conflicted) return { merged: version };
    // The commits replace the staged version, as `git add` would. The working file has it too, so nothing is lost.
    const working = (await runGit(repository.top, ['hash-object', '--', path])).stdout.toString().trim();
    if (working === (staged?.oid ?? '')) return { after };
  }
  throw new PlankError('conflict', `What you have staged in ${path} conflicts with the commits. Nothing was changed.`, {
    next: either('Stage the rest of that file', 'unstage it'),
  });
}

/** Stages first, then moves the branch if it is still where it was, and then publishes. A failure leaves all as it was. */
export function moveBranch(project: Project, journal: BranchJournal): Promise<void> {
  const { root, store } = project;
  const { branch, head, from, to, concludes, entries, publication } = journal;
  return withLock(store.stateDir, COMMIT_LOCK, async () => {
    const repository = await openRepository(root);
    const operation = operationIn(repository.gitDir);
    const now = operation?.branch ?? (await projectHead(root))?.branch;
    if (repository.head !== head || now !== branch || operation?.id !== concludes)
      throw new PlankError('conflict', "Git's HEAD moved in the meantime, so the git branch was left as it is.");
    await store.objects.flush();
    try {
      BRANCH_JOURNAL.write(store, journal);
      // Unmerged entries could not be put back, so those wait until the branch has moved.
      if (!concludes) await setIndex(repository, entries, 'after');
      const ref = operation?.branch ? `refs/heads/${operation.branch}` : 'HEAD';
      const update = to ? [ref, to, from ?? ''] : ['-d', ref, from ?? ''];
      await gitIn(repository, ['update-ref', '--create-reflog', '-m', `plank: ${publication.reason}`, ...update]);
    } catch (error) {
      // If this fails too, the next command does it.
      await settle(project, journal).catch(() => {});
      throw error;
    }
    await settle(project, journal, true).catch((error: unknown) => {
      throw new BranchMovedError(
        explained(error, { outcome: 'The git branch has moved, and the next command records that.' }),
      );
    });
  });
}

/** The branch has moved, and only what follows from that has failed. */
export class BranchMovedError extends Error {
  constructor(cause: unknown) {
    super('The git branch has moved.', { cause });
  }
}

/** Finishes or takes back a move that was cut short. */
export function settleBranch(project: Project): Promise<void> {
  const { root, store, user } = project;
  return withLock(store.stateDir, COMMIT_LOCK, async () => {
    const journal = BRANCH_JOURNAL.read(store);
    if (!journal || !(await projectHead(root))) return BRANCH_JOURNAL.clear(store);
    try {
      const isMoved = await settle(project, journal);
      user.notice(`A move of the git branch was interrupted. It is ${isMoved ? 'finished now' : 'where it was'}.`);
    } catch (error) {
      if (!(error instanceof PlankError)) throw error;
      user.notice(`An interrupted move of the git branch may have left changes staged. ${error.message}`);
    }
  });
}

async function settle({ root, store }: Project, journal: BranchJournal, isKnownMoved = false): Promise<boolean> {
  const { branch, concludes, entries, publication } = journal;
  const repository = await openRepository(root);
  const isMoved = isKnownMoved || (await hasMoved(repository, journal));
  const operation = operationIn(repository.gitDir);
  if (isMoved && concludes && operation?.id === concludes) {
    const index = await indexEntries(repository.top);
    await stage(repository, new Map(entries.map(({ path, after }) => [path, withFlags(after, index.get(path))])));
    for (const args of commandsToEnd({ kind: operation.kind, branch: operation.branch && branch }))
      await gitIn(repository, args);
  } else if (!isMoved && !concludes) {
    // A commit that the user made at that moment holds what was staged.
    const tree = await treeEntries(repository.top, repository.head);
    const uncommitted = entries.filter(({ path, after }) => !sameEntry(tree.get(path), after));
    await setIndex(repository, repository.head === journal.head ? entries : uncommitted, 'before');
  }
  if (isMoved && publication.refs.every(({ ref, from }) => readRef(store, ref) === from))
    await publish(store, publication);
  BRANCH_JOURNAL.clear(store);
  return isMoved;
}

/** The user may have committed on top since, of either end. */
async function hasMoved(repository: OpenRepository, { branch, from, to }: BranchJournal): Promise<boolean> {
  const query = ['rev-parse', '--quiet', '--verify', branch ? `refs/heads/${branch}` : 'HEAD'];
  const now = (await runGit(repository.top, query)).stdout.toString().trim() || undefined;
  if (now === to || now === from) return now === to;
  const isOnOld = (await isAncestor(repository, from, now)) && !(await isAncestor(repository, from, to));
  return !isOnOld && (await isAncestor(repository, to, now));
}

/** An entry that the user has changed meanwhile stays. */
async function setIndex(
  repository: OpenRepository,
  entries: BranchJournal['entries'],
  side: 'before' | 'after',
): Promise<void> {
  const index = await indexEntries(repository.top);
  const due = entries.filter((entry) => sameEntry(index.get(entry.path), entry[side === 'after' ? 'before' : 'after']));
  await stage(repository, new Map(due.map((entry) => [entry.path, withFlags(entry[side], entry.before)])));
}
