// Lands pending commits on the user's git branch, and takes them off it again.

import { either, explain, explained, type Hint, hint, operation, option, PlankError } from '../../../errors.ts';
import { openRepository, requireIdentity, requireUnlockedIndex, WITHOUT_COMMIT } from '../../../git/commit.ts';
import { projectHead } from '../../../git/head.ts';
import {
  type Commit,
  commitTree,
  copyCommit,
  gitIn,
  readCommits,
  revList,
  signsCommits,
} from '../../../git/history.ts';
import { runCommitHooks } from '../../../git/hooks.ts';
import { operationIn } from '../../../git/operation.ts';
import {
  type BranchMove,
  DROP_COMMITS,
  needsCommits,
  originsOf,
  packOf,
  summarize,
  usersTips,
} from '../../../git/pending.ts';
import type { OpenRepository } from '../../../git/repository.ts';
import { runGit, splitRecords } from '../../../git/run.ts';
import type { StoredTurn } from '../../../store/format.ts';
import { wasAppliedElsewhere } from '../../../store/pulled.ts';
import { branchRef } from '../../../store/refs.ts';
import { readTurn } from '../../../store/turns.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import { compose } from '../../../vfs/lay-over.ts';
import type { Place } from '../place.ts';
import { advance, namePaths, newRecord, saveTurn } from '../record.ts';
import { appliedLately } from './applied.ts';
import { writeEntries } from './commit.ts';
import { guardCommits, refuseLostLfsFiles, refuseUnwritable } from './commit-guards.ts';
import { SUBMODULE } from './git-form.ts';
import type { BranchJournal } from './journal.ts';
import { withoutControls } from './message.ts';
import { BranchMovedError, type IndexMove, moveBranch, planConcludedIndex, planIndex } from './move-branch.ts';
import { type Remainder, remainderOf } from './remainder.ts';
import { settleWrites } from './write.ts';

export const MESSAGE_UNUSED =
  'The pending commits hold all the changes, and keep their own messages, so yours is not used.';

/** Pending commits that have passed every check which can be made before the project is written. */
export interface Landing {
  move: BranchMove;
  /** The paths that the commits change. */
  paths: string[];
  /** The pending files that only come from other branches. */
  carried: Set<string>;
  summary: string;
  remainder?: Remainder;
  index: IndexMove[];
}

/** Whether an apply lands the commits. If it does not, and its files alone would mislead, it is refused. */
export function isToLand(
  { user }: Place,
  move: BranchMove,
  { wantsCommit, isAsked, isWhole }: Record<'wantsCommit' | 'isAsked' | 'isWhole', boolean>,
): boolean {
  if (wantsCommit && isWhole) return true;
  const landAll = hint`Run ${operation('apply', 'commit')} to land all of it.`;
  if (needsCommits(move)) {
    refuseObstacle(move);
    const problem = `The plan ${summarize(move)}. Its files alone would look like uncommitted work of yours`;
    throw new PlankError('failed', `${problem}, so nothing was written.`, { next: landAll });
  }
  if (isAsked)
    throw new PlankError('usage', 'Pending commits cannot land with only a part of the changes.', {
      next: [landAll, DROP_COMMITS],
    });
  user.notice([
    `The commits stay pending: the plan ${summarize(move)}.`,
    hint`Run ${operation('apply', 'commit')} to land them.`,
  ]);
  return false;
}

/** What follows "The changes are applied, but". */
export function landingProblem(cause: unknown): Hint {
  if (cause instanceof BranchMovedError) return hint`not all is recorded. ${explain(cause.cause)}`;
  const outcome = either(hint`Run ${operation('apply', 'commit')} again`, hint`run ${operation('unapply')}`);
  const why =
    cause instanceof PlankError
      ? hint`${cause.message.replace(/(?<=\S)$/, ' ')}${outcome}`
      : explain(explained(cause, { outcome }));
  return hint`the git branch has not moved, and the commits are still pending. ${why}`;
}

export function refuseObstacle({ obstacle }: BranchMove): void {
  if (!obstacle) return;
  throw new PlankError('conflict', `The pending commits cannot land: ${obstacle}. Nothing was written.`, {
    next: DROP_COMMITS,
  });
}

export async function planLanding(
  place: Place,
  turn: StoredTurn,
  move: BranchMove,
  changes: Changeset,
): Promise<Landing> {
  const { repository, tip, concludes } = move;
  refuseObstacle(move);
  if (concludes?.hasMoreToDo) {
    const problem = `Your ${concludes.kind} would also restore a stash or move other branches, which Plank does not do.`;
    throw new PlankError('failed', `Nothing was written. ${problem}`, { next: 'Finish it yourself.' });
  }
  requireUnlockedIndex(repository);
  const paths = await guardCommits(place, move);
  // After a plain apply, or an attempt that a hook refused, files are applied already and are still to be committed.
  const earlier = await appliedLately(place, turn, ({ commits }) => commits !== undefined);
  const all = await compose(place.store.blobs, [earlier.changes, changes]);
  const remainder = await remainderOf(move, place.store.blobs, all, WITHOUT_COMMIT);
  if (remainder) await requireIdentity(repository, WITHOUT_COMMIT);
  await refuseLostLfsFiles(move);
  const tree = remainder?.tree ?? tip;
  const index = await (concludes ? planConcludedIndex(repository, tree) : planIndex(repository, tree));
  const files = index.filter(({ before, after }) => (after ?? before)?.mode !== SUBMODULE);
  refuseUnwritable(
    place.root,
    repository.prefix,
    files.map(({ path }) => path),
  );
  const own = new Set([...paths, ...(remainder?.changes.keys() ?? [])]);
  const carried = new Set(
    index.map(({ path }) => path.slice(repository.prefix.length)).filter((path) => !own.has(path)),
  );
  return { move, paths, carried, summary: summarize(move), remainder, index };
}

/** Asks before commits leave the user's branch, and before their merge or rebase is ended. */
export async function confirmRewrite({ user }: Place, move: BranchMove): Promise<void> {
  const { repository, from, tip, dropped, concludes } = move;
  if (dropped.length === 0 && !concludes) return;
  const unpushed = from && dropped.length > 0 ? await revList(repository, from, `^${tip}`, '--not', '--remotes') : [];
  const pushed = dropped.filter((id) => !unpushed.includes(id));
  const list = ['for-each-ref', '--format=%(refname:short)', `--contains=${pushed.at(-1)}`, 'refs/remotes'];
  const remotes = pushed.length > 0 ? (await gitIn(repository, list)).split('\n') : [];
  const shared = `${pushed.length} of the old commits ${pushed.length === 1 ? 'is' : 'are'} already on ${namePaths(remotes)}, so you will have to force the next push.`;
  const question = [
    `This ${summarize(move)}.`,
    ...(pushed.length > 0 ? [shared] : []),
    dropped.length > 0 ? 'Rewrite the history?' : 'Go on?',
  ];
  if (!(await user.confirm(question.join(' ')))) throw new PlankError('failed', 'Nothing was applied.');
}

/** Copies into the user's repository what a commit reaches, and nothing else of the pending objects. */
export async function bringIn(repository: OpenRepository, tip: string): Promise<OpenRepository> {
  const users = { ...repository, env: undefined };
  await gitIn(users, ['unpack-objects', '-q'], await packOf(repository, tip, await usersTips(repository)));
  return users;
}

/** The pending commits, and one more for the remainder. That is signed later, with the rest. */
export async function withRemainder(
  move: BranchMove,
  remainder: Remainder | undefined,
  message: string,
): Promise<BranchMove> {
  if (!remainder) return move;
  const tip = await commitTree(move.repository, { tree: remainder.tree, parents: [move.tip], message }, false);
  return { ...move, tip, own: [...move.own, ...(await readCommits(move.repository, [tip]))] };
}

/**
 * Signs the user's own commits if their git signs, and gives them the `messages` that hooks wrote. Gives the new tip. A commit
 * that needs neither keeps its id, unless its parent has changed.
 */
export async function finishCommits(
  repository: OpenRepository,
  { own, tip }: Pick<BranchMove, 'own' | 'tip'>,
  messages: ReadonlyMap<string, string> = new Map(),
): Promise<string> {
  const signs = await signsCommits(repository);
  const addressIn = (person: string): string | undefined => /<(.*)>/.exec(person)?.[1];
  const user = signs ? addressIn(await gitIn(repository, ['var', 'GIT_COMMITTER_IDENT'])) : undefined;
  const renamed = new Map<string, string>();
  for (const commit of own) {
    const parents = commit.parents.map((id) => renamed.get(id) ?? id);
    const isMoved = parents.join() !== commit.parents.join();
    const worded = messages.get(commit.id) ?? commit.message;
    // An escape character would act on the terminal of whoever runs `git log`.
    const shown = worded.includes('\x1b') && !commit.isSigned ? withoutControls(worded) : worded;
    const message = shown === commit.message ? undefined : shown;
    // Someone else's commit, which a command has fetched, must keep its id.
    const isToSign = signs && (isMoved || (!commit.isSigned && addressIn(commit.committer) === user));
    if (isToSign || message !== undefined)
      renamed.set(
        commit.id,
        await commitTree(repository, { ...commit, parents, message: message ?? commit.message }, signs),
      );
    else if (isMoved) renamed.set(commit.id, await copyCommit(repository, commit, { parents }));
  }
  return renamed.get(tip) ?? tip;
}

/**
 * Moves the branch, once `apply` has written the files and recorded `turn`, in which the commits are still pending. A turn that
 * says they have landed takes its place.
 */
export async function land(place: Place, landing: Landing, turn: StoredTurn, message: string): Promise<StoredTurn> {
  // A write that has not been cleared up after would look unpublished once its turn is replaced.
  await settleWrites(place);
  const move = await withRemainder(landing.move, landing.remainder, message);
  const { branch, from, concludes } = move;
  const repository = await bringIn(move.repository, move.tip);
  const to = await finishCommits(repository, move, await runCommitHooks(repository, branch, () => toJudge(move)));
  const record = {
    ...turn.record,
    landed: { branch, from, to, ...((needsCommits(move) || move.dropped.length > 0) && { reshapes: true }) },
  };
  const { id: _, commits: __, ...rest } = turn;
  const landed = await saveTurn(place, { ...rest, record });
  await moveBranch(place, {
    ...{ branch, head: repository.head, from, to, concludes: concludes?.id },
    entries: await writeIndexMoves(repository, landing.index),
    publication: {
      reason: 'apply',
      refs: [{ ref: branchRef(place.plan, place.branch), from: turn.id, to: landed.id }],
    },
  });
  if (move.own.length > 0) await runGit(repository.top, ['hook', 'run', '--ignore-missing', 'post-commit']);
  await noticeLeftBehind(place, repository, landing.index, turn.applied ?? new Map());
  return landed;
}

/** As in git, a commit that was only carried to a new base is not put to the hooks again. */
async function toJudge(move: BranchMove): Promise<Commit[]> {
  const origins = await originsOf(move);
  return origins.flatMap(({ commit, kind, start }) => (kind === 'copy' && start === commit.tree ? [] : commit));
}

async function writeIndexMoves(
  repository: OpenRepository,
  moves: readonly IndexMove[],
): Promise<BranchJournal['entries']> {
  const merged = await writeEntries(
    repository,
    new Map(moves.flatMap(({ path, merged }) => (merged ? [[path, merged]] : []))),
  );
  return moves.map(({ path, before, after }) => ({ path, before, after: merged.get(path) ?? after }));
}

/** A file that the commits change and the plan does not, as after `reset --soft`, is the user's to commit. */
async function noticeLeftBehind(
  { user }: Place,
  { top, prefix }: OpenRepository,
  index: readonly IndexMove[],
  written: Changeset,
): Promise<void> {
  const unwritten = new Set(index.map(({ path }) => path).filter((path) => !written.has(path.slice(prefix.length))));
  if (unwritten.size === 0) return;
  const { stdout } = await runGit(top, ['diff-files', '--name-only', '--ignore-submodules', '-z']);
  const differing = splitRecords(stdout).filter((path) => unwritten.has(path));
  if (differing.length > 0)
    user.notice(`These differ from the new commits, and stay uncommitted: ${namePaths(differing, 10)}.`);
}

/** Whether the git branch is still where an apply of this user's left it. */
export async function isStillLanded({ root, store }: Place, { id, record: { landed } }: StoredTurn): Promise<boolean> {
  const head = landed && !wasAppliedElsewhere(store, id) ? await projectHead(root) : undefined;
  return head !== undefined && head.commit === landed?.to && head.branch === landed?.branch;
}

/** Going back over a rebase or a merge would revert its files, and leave the branch where it is. */
export async function refuseCrossing(place: Place, apply: StoredTurn): Promise<void> {
  if (!apply.record.landed?.reshapes || !(await isStillLanded(place, apply))) return;
  throw new PlankError(
    'failed',
    'This would go back past an apply that merged or rewrote the git branch. Nothing was changed.',
    {
      next: either(
        hint`Run ${operation('unapply')} first`,
        hint`pass ${option('skip-revert')} to keep the project as it is`,
      ),
    },
  );
}

/** Puts the branch back where it was before an apply, as a turn in which the commits are pending again. The files stay. */
export async function unland(place: Place, tip: StoredTurn, apply: StoredTurn): Promise<StoredTurn> {
  const { branch, from, to } = apply.record.landed ?? {};
  const repository = await openRepository(place.root);
  const { commits: earlier } = await readTurn(place.store, apply.parent ?? apply.id);
  const refuse = (why: string, next: Hint): never => {
    throw new PlankError('failed', `Nothing was changed. ${why}`, { next });
  };
  const unfinished = operationIn(repository.gitDir);
  if (unfinished) refuse(`A git ${unfinished.kind} is in progress.`, 'Finish or abort it.');
  if (earlier?.concludes) {
    const reset = `To get the old commits back, reset the git branch to ${from?.slice(0, 8)}.`;
    refuse('That apply ended a merge or a rebase of yours, which cannot be started again where it stood.', reset);
  }
  requireUnlockedIndex(repository);
  const entries = await writeIndexMoves(repository, await planIndex(repository, from));
  // Commits that were made on top of the landed ones stay on top of them.
  const later =
    tip.commits && earlier && tip.commits.base === to
      ? { base: from, tip: tip.commits.tip, packs: [...earlier.packs, ...tip.commits.packs] }
      : tip.commits;
  const turn = await saveTurn(place, {
    ...{ state: tip.state, changes: tip.changes, conflicts: tip.conflicts, elsewhere: tip.elsewhere },
    parent: tip.id,
    record: await newRecord(place, 'unapply', tip, {
      summary: 'Put the git branch back',
      head: { branch, commit: from },
    }),
    commits: later ?? (earlier && { ...earlier, written: undefined }),
  });
  await moveBranch(place, { branch, head: to, from: to, to: from, entries, publication: advance(place, turn) }).catch(
    (error: unknown) => {
      throw error instanceof BranchMovedError ? error.cause : explained(error, { outcome: 'You can then try again.' });
    },
  );
  return turn;
}
