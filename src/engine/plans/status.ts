import { hint, operation, PlankError } from '../../errors.ts';
import { projectHead } from '../../git/head.ts';
import { earlierWarning } from '../../sandbox/git/set-aside.ts';
import type { CheckResult, StoredTurn } from '../../store/format.ts';
import { type ChangeKind, type Changeset, filterChanges, listChanges } from '../../vfs/changeset.ts';
import { ancestors } from '../../vfs/paths.ts';
import type { Workspace } from '../../vfs/workspace.ts';
import { isCheckOutdated } from './checked.ts';
import type { CommitsStatus } from './commits.ts';
import { findPlace, givenPath, type Project } from './place.ts';
import { namePaths, openDraft } from './record.ts';
import { savedScratchDir } from './scratch.ts';

/** What `status --json` prints. The first three are `null` where no plan is current. */
export interface Status {
  plan: string | null;
  branch: string | null;
  turn: string | null;
  store: string;
  changes: { path: string; change: ChangeKind }[];
  conflicts: string[];
  /** The result of the check that the last turn ran. */
  check?: CheckResult & { outdated?: true };
  /** Each of these is there only if it is not empty. `unreadable` paths are among the conflicts too. */
  renamed?: { from: string; to: string }[];
  unreadable?: string[];
  /** The changes that this git branch has already, and that stay pending for the one where they were made. */
  elsewhere?: { path: string; gitBranch: string }[];
  commits?: CommitsStatus;
  /** Why what is pending may not be meant, such as a stash that a command left. */
  gitWarning?: string;
}

export async function readStatus(project: Project): Promise<{ status: Status; tip?: StoredTurn }> {
  const place = findPlace(project);
  const store = project.store.dir;
  if (!place) return { status: { plan: null, branch: null, turn: null, store, changes: [], conflicts: [] } };
  const { tip, workspace, renamed = new Map() } = await openDraft(place);
  const { plan, branch } = place;
  const { conflicts, unreadable } = workspace;
  const here = workspace.pendingHere();
  const changes = listChanges(here);
  const elsewhere = workspace.pending().elsewhere?.filter(({ path }) => !here.has(path));
  const status: Status = { plan, branch, turn: tip.id, store, changes, conflicts, check: tip.record.check };
  if (status.check && (await isCheckOutdated(workspace, tip.record)))
    status.check = { ...status.check, outdated: true };
  if (renamed.size > 0) status.renamed = [...renamed].map(([to, from]) => ({ from, to }));
  if (unreadable.size > 0) status.unreadable = [...unreadable.keys()].sort();
  if (elsewhere?.length) status.elsewhere = elsewhere;
  const commits = workspace.commits && (await (await import('./commits.ts')).readCommitsStatus(workspace));
  if (commits) status.commits = commits;
  const gitWarning = earlierWarning(savedScratchDir(place), workspace);
  return { tip, status: { ...status, ...(gitWarning && { gitWarning }) } };
}

/** The changes at or under paths from the command line; all of them if there are none. With `strict`, each must match. */
export function changesAt(
  project: Project,
  changes: Changeset,
  paths: readonly string[],
  { strict = true } = {},
): Changeset {
  if (paths.length === 0) return changes;
  const wanted = new Map(
    paths.map((given) => {
      // An unset variable in a script must not stand for everything.
      if (given === '') throw new PlankError('usage', 'A path is empty.', { next: 'Give . for this directory.' });
      const path = givenPath(project, given);
      if (path === undefined) throw new PlankError('usage', `${given} is outside the project.`);
      return [path, given];
    }),
  );
  const unmatched = new Map(wanted);
  const found = filterChanges(changes, (path) => {
    const matches = ['', ...ancestors(path), path].filter((at) => wanted.has(at));
    for (const at of matches) unmatched.delete(at);
    return matches.length > 0;
  });
  if (strict && unmatched.size > 0) {
    const [given] = unmatched.values();
    throw new PlankError('usage', `Nothing is pending at ${given}.`, {
      next: hint`Run ${operation('status')} to see what is.`,
    });
  }
  return found;
}

/** Refuses to merge changes into files that are in conflict. */
export function refuseUnresolved(workspace: Workspace, changes: Changeset): void {
  const unresolved = workspace.conflicts.filter((path) => changes.has(path));
  if (unresolved.length === 0) return;
  throw new PlankError('conflict', `There is a conflict in ${namePaths(unresolved)} already. Nothing was changed.`, {
    next: hint`Run ${operation('resolve')} first.`,
  });
}

/** Before work that is to be applied unseen, names what is pending already, since that is applied with it. */
export function noticeEarlierWork({ user }: Project, changes: Changeset): void {
  if (changes.size > 0)
    user.notice(`Pending from earlier, and to be applied too: ${namePaths([...changes.keys()].sort(), 10)}`);
}

/** Tells the user if the project is on another git branch than it was at a turn. */
export async function noticeGitBranch({ root, user }: Project, { record }: StoredTurn): Promise<void> {
  const [before, now] = [record.head, await projectHead(root)];
  if (!before || !now || before.branch === now.branch) return;
  const name = (branch: string | undefined): string => branch ?? 'a detached HEAD';
  user.notice(
    `The project's git branch has changed from ${name(before.branch)} to ${name(now.branch)} since the last turn.`,
  );
}
