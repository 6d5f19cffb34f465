import { PlankError } from '../../../errors.ts';
import { diffTrees } from '../../../git/history.ts';
import { type Origin, originsOf, withPendingCommits } from '../../../git/pending.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { asChangeset } from '../../plans/apply/commit-guards.ts';
import { remainderOf } from '../../plans/apply/remainder.ts';

/** One pending commit, or with the kind `uncommitted` what is pending beyond them all. */
export interface CommitDiff {
  id: string | null;
  kind: Origin['kind'] | 'uncommitted';
  author: string | null;
  message: string;
  /** For a merge or a copy, only what differs from git's own result. */
  changes: Changeset;
}

/** What the model changed, commit by commit, without what a merge or a rebase only brought along. */
export async function readCommitDiffs(workspace: Workspace): Promise<CommitDiff[]> {
  const { root, blobs, commits } = workspace;
  const uncommitted = (changes: Changeset): CommitDiff[] =>
    changes.size > 0 ? [{ id: null, kind: 'uncommitted', author: null, message: '', changes }] : [];
  if (!commits) return uncommitted(workspace.changes);
  return withPendingCommits(root, blobs, commits, async (move) => {
    if (!move) return uncommitted(workspace.changes);
    const { repository, tip } = move;
    const between = async (from: string | undefined, to: string): Promise<Changeset> =>
      asChangeset(repository, await diffTrees(repository, from, to), blobs);
    const diffs: CommitDiff[] = [];
    for (const { commit, kind, start } of await originsOf(move)) {
      const { id, author, message } = commit;
      diffs.push({ id, kind, author: author.replace(/ \d+ \S+$/, ''), message, changes: await between(start, id) });
    }
    // What cannot be parted from the user's edits, or from the commits, is shown whole.
    const rest = await remainderOf(move, blobs, workspace.changes, '').then(
      (remainder) => (remainder ? between(tip, remainder.tree) : new Map()),
      (error: unknown) => (error instanceof PlankError ? workspace.changes : Promise.reject(error)),
    );
    return [...diffs, ...uncommitted(rest)];
  });
}
