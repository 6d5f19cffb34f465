// The pending commits as `status` describes them.
import { describeError, PlankError } from '../../errors.ts';
import { type BranchMove, needsCommits, summarize, withPendingCommits } from '../../git/pending.ts';
import type { Workspace } from '../../vfs/workspace.ts';

/** The `commits` of `status --json`. */
export interface CommitsStatus {
  /** Such as "rebases topic onto main: 3 commits". */
  summary: string;
  list: { id: string; subject: string }[];
  /** Whether the git branch loses commits. */
  rewrites: boolean;
  /** Whether the files cannot be applied without the commits. */
  required: boolean;
  /** Why they cannot land. */
  obstacle?: string;
}

export async function readCommitsStatus({ root, blobs, commits }: Workspace): Promise<CommitsStatus | undefined> {
  const describe = async (move: BranchMove | undefined): Promise<CommitsStatus | undefined> =>
    move && {
      summary: summarize(move),
      list: move.own.map(({ id, subject }) => ({ id, subject })),
      rewrites: move.dropped.length > 0,
      required: needsCommits(move),
      ...(move.obstacle && { obstacle: move.obstacle }),
    };
  return (
    commits &&
    withPendingCommits(root, blobs, commits, describe).catch((error: unknown) => {
      if (!(error instanceof PlankError)) throw error;
      return { summary: 'cannot be read', list: [], rewrites: false, required: true, obstacle: describeError(error) };
    })
  );
}
