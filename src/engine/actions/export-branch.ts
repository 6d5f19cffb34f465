import { hint, operation, PlankError } from '../../errors.ts';
import { checkBranch, commitToBranch } from '../../git/branch.ts';
import { openRepository, requireIdentity } from '../../git/commit.ts';
import { projectHead } from '../../git/head.ts';
import { filterChanges, listChanges } from '../../vfs/changeset.ts';
import { entriesOntoHead } from '../plans/apply/commit.ts';
import { commitMessage, type MessageOptions } from '../plans/apply/message.ts';
import type { Place } from '../plans/place.ts';
import { holdBranch, namePaths, openDraft } from '../plans/record.ts';
import { noticeGitBranch } from '../plans/status.ts';

export interface ExportedBranch {
  /** The git branch. */
  branch: string;
  commit: string;
  parent: string | null;
  /** Where `--force` moved it from. */
  replaced: string | null;
  message: string;
  changes: ReturnType<typeof listChanges>;
}

/** Commits the pending changes to a git branch of their own, on top of HEAD. They stay pending. */
export function exportBranch(
  target: Place,
  name: string,
  { force = false, ...wording }: MessageOptions & { force?: boolean } = {},
): Promise<ExportedBranch> {
  return holdBranch(target, 'export-branch', async (place) => {
    const { root, store, user } = place;
    if (!(await projectHead(root)))
      throw new PlankError('failed', 'There is no git repository to make a branch in.', { next: 'Run git init.' });
    const repository = await openRepository(root);
    const replaced = (await checkBranch(repository, name, force)) ?? null;
    const { tip, workspace, state } = await openDraft(place);
    const { changes, conflicts } = workspace;
    if (conflicts.length > 0) {
      throw new PlankError('conflict', `The plan is in conflict at ${namePaths(conflicts)}. No branch was made.`, {
        next: hint`Run ${operation('resolve')}.`,
      });
    }
    if (state.proposals.length > 0)
      user.notice(['Proposed edits are left out.', hint`Run ${operation('build')} to make them pending.`]);
    if (changes.size === 0) throw new PlankError('failed', 'Nothing is pending, so no branch was made.');
    await requireIdentity(repository, 'set GIT_AUTHOR_* and GIT_COMMITTER_*');
    await noticeGitBranch(place, tip);

    const entries = await entriesOntoHead(repository, store.blobs, changes, 'reject that file');
    if (entries.size === 0)
      throw new PlankError('failed', 'No branch was made: git ignores these changes, or HEAD has them already.');
    const exported = filterChanges(changes, (path) => entries.has(repository.prefix + path));
    const left = [...changes.keys()].filter((path) => !exported.has(path));
    if (left.length > 0)
      user.notice(`Git ignores the change to ${namePaths(left)}, or HEAD has it, so it is left out.`);
    const { text: message } = await commitMessage(place, tip, exported, wording);
    const commit = await commitToBranch(repository, entries, { name, message, force });
    return { branch: name, commit, parent: repository.head ?? null, replaced, message, changes: listChanges(exported) };
  });
}
