import { hint, operation, PlankError } from '../../errors.ts';
import { checkBranch, setBranch } from '../../git/branch.ts';
import { openRepository, requireIdentity, treeWith } from '../../git/commit.ts';
import { projectHead } from '../../git/head.ts';
import { commitTree, diffTrees, isAncestor, listCommits, readCommits, replay } from '../../git/history.ts';
import { type BranchMove, describeMove, lineOf, summarize, withPendingCommits } from '../../git/pending.ts';
import type { OpenRepository } from '../../git/repository.ts';
import { commitNamed } from '../../git/run.ts';
import { filterChanges, type listChanges } from '../../vfs/changeset.ts';
import { entriesOntoHead } from '../plans/apply/commit.ts';
import { guardCommits, refuseLostLfsFiles } from '../plans/apply/commit-guards.ts';
import { bringIn, finishCommits, MESSAGE_UNUSED, refuseObstacle, withRemainder } from '../plans/apply/land.ts';
import { commitMessage, type MessageOptions } from '../plans/apply/message.ts';
import { remainderOf } from '../plans/apply/remainder.ts';
import { permitApply } from '../plans/permissions.ts';
import type { Place } from '../plans/place.ts';
import { type Draft, holdBranch, namePaths, openDraft } from '../plans/record.ts';
import { noticeGitBranch } from '../plans/status.ts';

const SET_IDENTITY = 'set GIT_AUTHOR_* and GIT_COMMITTER_*';

export interface ExportedBranch {
  /** The git branch. */
  branch: string;
  commit: string;
  parent: string | null;
  /** Where `--force` moved it from. */
  replaced: string | null;
  /** The last commit's. */
  message: string;
  commits: { id: string; subject: string }[];
  changes: ReturnType<typeof listChanges>;
}

export interface ExportOptions extends MessageOptions {
  force?: boolean;
  /** The git branch or commit to build on, instead of HEAD. */
  onto?: string;
}

/** Puts the pending commits, and one more for the other changes, on a git branch of their own. All stays pending. */
export function exportBranch(target: Place, name: string, options: ExportOptions = {}): Promise<ExportedBranch> {
  return holdBranch(target, 'export-branch', async (place) => {
    const { root, store, user } = place;
    if (!(await projectHead(root)))
      throw new PlankError('failed', 'There is no git repository to make a branch in.', { next: 'Run git init.' });
    const repository = await openRepository(root);
    const replaced = (await checkBranch(repository, name, options.force ?? false)) ?? null;
    const onto = options.onto && (await commitNamed(repository.top, options.onto));
    if (options.onto !== undefined && !onto)
      throw new PlankError('usage', `Git has no branch or commit named ${options.onto}.`);
    const draft = await openDraft(place);
    const { conflicts, commits } = draft.workspace;
    if (conflicts.length > 0) {
      throw new PlankError('conflict', `The plan is in conflict at ${namePaths(conflicts)}. No git branch was made.`, {
        next: hint`Run ${operation('resolve')}.`,
      });
    }
    if (draft.state.proposals.length > 0)
      user.notice(['Proposed edits are left out.', hint`Run ${operation('build')} to make them pending.`]);

    const publish = async (pending: BranchMove | undefined): Promise<ExportedBranch> => {
      const built = await (pending
        ? commitRemainder(place, draft, pending, options)
        : commitFiles(place, draft, repository, options));
      const move = onto ? await moveOnto(built, onto, options.onto ?? '') : built;
      const users = await bringIn(move.repository, move.tip);
      // No commit hook runs, since a hook would judge the working files and not these trees.
      const commit = await finishCommits(users, move);
      await setBranch(users, name, commit, options.force ?? false);
      const made = await listCommits(users, '--topo-order', '--reverse', commit, move.from && `^${move.from}`);
      const changes = (await diffTrees(users, move.from, commit)).map(({ path, before, after }) => ({
        path: path.startsWith(users.prefix) ? path.slice(users.prefix.length) : path,
        change: before ? (after ? ('modified' as const) : ('deleted' as const)) : ('added' as const),
      }));
      return {
        branch: name,
        commit,
        parent: move.from ?? null,
        replaced,
        message: made.at(-1)?.message ?? '',
        commits: made.map(({ id, subject }) => ({ id, subject })),
        changes,
      };
    };
    return commits ? withPendingCommits(root, store.blobs, commits, publish) : publish(undefined);
  });
}

async function commitFiles(
  place: Place,
  { tip, workspace }: Draft,
  repository: OpenRepository,
  wording: MessageOptions,
): Promise<BranchMove> {
  const { changes } = workspace;
  const { head, prefix } = repository;
  if (changes.size === 0) throw new PlankError('failed', 'Nothing is pending, so no git branch was made.');
  await requireIdentity(repository, SET_IDENTITY);
  await noticeGitBranch(place, tip);

  const entries = await entriesOntoHead(repository, place.store.blobs, changes, 'reject that file');
  if (entries.size === 0)
    throw new PlankError('failed', 'No git branch was made: git ignores these changes, or HEAD has them already.');
  const exported = filterChanges(changes, (path) => entries.has(prefix + path));
  const left = [...changes.keys()].filter((path) => !exported.has(path));
  if (left.length > 0)
    place.user.notice(`Git ignores the change to ${namePaths(left)}, or HEAD has it, so it is left out.`);
  const { text: message } = await commitMessage(place, tip, exported, wording);
  const tree = await treeWith(repository, head, entries);
  const id = await commitTree(repository, { tree, parents: head ? [head] : [], message }, false);
  return { repository, from: head, tip: id, own: await readCommits(repository, [id]), incoming: 0, dropped: [] };
}

async function commitRemainder(
  place: Place,
  { tip, workspace }: Draft,
  move: BranchMove,
  wording: MessageOptions,
): Promise<BranchMove> {
  refuseObstacle(move);
  await permitApply(place, await guardCommits(place, move));
  await noticeGitBranch(place, tip);
  const remainder = await remainderOf(move, place.store.blobs, workspace.changes, 'reject that file');
  await refuseLostLfsFiles(move);
  if (!remainder && wording.message !== undefined) place.user.notice(MESSAGE_UNUSED);
  if (!remainder) return move;
  await requireIdentity(move.repository, SET_IDENTITY);
  return withRemainder(move, remainder, (await commitMessage(place, tip, remainder.changes, wording)).text);
}

async function moveOnto(move: BranchMove, onto: string, name: string): Promise<BranchMove> {
  const { repository, from, tip, own } = move;
  if (await isAncestor(repository, onto, tip)) {
    // After a rebase or a merge, the commits already build on it. Otherwise HEAD's own commits must not come along.
    if (onto === from || !(await isAncestor(repository, onto, from))) return { ...move, from: onto };
  }
  const line = await lineOf(repository, from, tip);
  if (!line?.every(({ id }) => own.some((commit) => commit.id === id)))
    throw new PlankError(
      'usage',
      `The plan ${summarize(move)}. That cannot be moved onto ${name}, so no git branch was made.`,
    );
  const replayed = await replay(repository, line, onto);
  if ('conflicts' in replayed)
    throw new PlankError(
      'conflict',
      `The changes conflict with ${name}, in ${namePaths(replayed.conflicts)}. No git branch was made.`,
    );
  if (replayed.tip === onto)
    throw new PlankError('failed', `No git branch was made: ${name} has these changes already.`);
  return describeMove(repository, onto, replayed.tip);
}
