import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { either, explain, type Hint, hint, option, PlankError } from '../../../errors.ts';
import {
  commitOntoHead,
  type IndexUpdate,
  ignoredPaths,
  lastCommits,
  openRepository,
  requireReadyToCommit,
  stage,
  WITHOUT_COMMIT,
} from '../../../git/commit.ts';
import { projectHead } from '../../../git/head.ts';
import { type GitEntry, type IndexEntry, indexEntries, treeEntries, writeBlobs } from '../../../git/objects.ts';
import type { OpenRepository } from '../../../git/repository.ts';
import { isRunning, processName, tryLock, withLock } from '../../../store/locks.ts';
import { type Blobs, type Changeset, sameEntry, type Version } from '../../../vfs/changeset.ts';
import { mergeVersions, sameVersion } from '../../../vfs/merge.ts';
import { ancestors } from '../../../vfs/paths.ts';
import type { Project } from '../place.ts';
import { type GitChange, inGitForm, SUBMODULE } from './git-form.ts';
import { COMMIT_JOURNAL, type CommitJournal } from './journal.ts';

export const COMMIT_LOCK = 'committing';

type Where = Pick<Project, 'root' | 'store'>;

/** New versions by their paths from the repository's top; `undefined` deletes. */
type Versions = Map<string, Version | undefined>;

interface CommitPlan {
  repository: OpenRepository;
  index: Map<string, IndexEntry>;
  committed: Versions;
  /** What the index is to hold where the user has staged a version of their own. */
  restaged: Versions;
}

export class NothingToCommit extends PlankError {
  constructor() {
    super('failed', 'There is nothing to commit: git ignores these changes, or has them already.', {
      next: hint`Leave out ${option('commit')}.`,
    });
  }
}

/**
 * Commits the changes, and nothing else, through the user's git and hooks, and gives the commit's id. The user's own
 * edits stay staged or unstaged as they were. Files that git ignores are left out.
 *
 * The changes are staged first. So whatever cuts this short, the index never holds the reverse of the commit.
 */
export function commitChanges({ root, store }: Where, changes: Changeset, message: string): Promise<string> {
  return withLock(store.stateDir, COMMIT_LOCK, async () => {
    const { repository, index, committed, restaged } = await checkCanCommit(root, store.blobs, changes);
    const [update, merged] = await Promise.all([
      writeEntries(repository, committed),
      writeEntries(repository, restaged),
    ]);
    const entries = [...update].map(([path, entry]) => {
      const isMerged = merged.has(path);
      return { path, before: index.get(path), staged: isMerged ? merged.get(path) : entry, merged: isMerged };
    });
    const journal: CommitJournal = { head: repository.head, entries };
    const started = (pid: number): void => COMMIT_JOURNAL.write(store, { ...journal, process: processName(pid) });
    let commit: string;
    try {
      COMMIT_JOURNAL.write(store, journal);
      await stage(repository, new Map(entries.map(({ path, before, staged }) => [path, withFlags(staged, before)])));
      const flagged = new Map([...update].map(([path, entry]) => [path, withFlags(entry, index.get(path))]));
      commit = await commitOntoHead(repository, flagged, message, started);
    } catch (error) {
      // If this fails too, the next command does it.
      await settleIndex({ root, store }, journal).catch(() => {});
      throw error;
    }
    await settleIndex({ root, store }, journal, commit).catch((cause: unknown) => {
      throw new PlankError('failed', hint`after the commit ${commit.slice(0, 7)}, ${explain(cause)}\n`, {
        next: 'The next command brings the index up to date.',
      });
    });
    return commit;
  });
}

/** Puts the index right after a commit that was cut short. One that is still being made is left to go on. */
export async function settleCommit({ root, store, user }: Project): Promise<void> {
  const attempt = await tryLock(store.stateDir, COMMIT_LOCK, COMMIT_LOCK);
  if ('holder' in attempt) return;
  try {
    const journal = COMMIT_JOURNAL.read(store);
    if (!journal) return COMMIT_JOURNAL.clear(store);
    if (journal.process && isRunning(journal.process)) return;
    const isMade = await settleIndex({ root, store }, journal);
    if (!isMade)
      user.notice('The commit of an apply was interrupted. Its changes are in the project, and not committed.');
  } catch (error) {
    if (!(error instanceof PlankError)) throw error;
    user.notice(`An interrupted commit may have left its changes staged. ${error.message}`);
    if (!(await projectHead(root))) COMMIT_JOURNAL.clear(store);
  } finally {
    attempt.release();
  }
}

/**
 * Unstages what was not committed, follows what a hook changed in the commit, and closes the journal. An entry that the
 * user has changed meanwhile stays. Gives whether the changes are committed.
 */
async function settleIndex({ root, store }: Where, journal: CommitJournal, commit?: string): Promise<boolean> {
  const repository = await openRepository(root);
  const { top, head } = repository;
  const [old, now, index, [, parent]] = await Promise.all([
    treeEntries(top, journal.head),
    treeEntries(top, head),
    indexEntries(top),
    lastCommits(repository),
  ]);
  const isAtCommit = head !== journal.head && (head === commit || parent?.id === journal.head);
  const isChanged = (path: string): boolean => !sameEntry(old.get(path), now.get(path));
  const wanted = new Map<string, IndexEntry | undefined>();
  for (const path of isAtCommit ? new Set([...old.keys(), ...now.keys()]) : []) {
    if (isChanged(path) && sameEntry(old.get(path), index.get(path)))
      wanted.set(path, withFlags(now.get(path), index.get(path)));
  }
  for (const { path, before, staged, merged } of journal.entries) {
    if (!sameEntry(staged, index.get(path))) continue;
    const committed = isAtCommit && !merged ? now.get(path) : staged;
    wanted.set(path, isChanged(path) ? withFlags(committed, before) : before);
  }
  await stage(repository, new Map([...wanted].filter(([path, entry]) => !isDeepStrictEqual(entry, index.get(path)))));
  COMMIT_JOURNAL.clear(store);
  return journal.entries.some(({ path }) => isChanged(path));
}

export function withFlags(entry: GitEntry | undefined, { flags }: Partial<IndexEntry> = {}): IndexEntry | undefined {
  return entry && { ...entry, ...(flags && { flags }) };
}

/** Gives what `commitChanges` would commit, or refuses with the reason. After this, only a hook can still stop it. */
export async function checkCanCommit(root: string, blobs: Blobs, changes: Changeset): Promise<CommitPlan> {
  const repository = await openRepository(root);
  const { top } = repository;
  const [head, index] = await Promise.all([
    treeEntries(top, repository.head),
    indexEntries(top),
    requireReadyToCommit(repository),
  ]);
  const plan = await mergeOntoGit(repository, blobs, changes, { head, index }, WITHOUT_COMMIT);
  if (plan.committed.size === 0) throw new NothingToCommit();
  return plan;
}

/** What a commit of these changes alone would change in HEAD's tree, whatever is staged. `orElse` ends a refusal's advice. */
export async function entriesOntoHead(
  repository: OpenRepository,
  blobs: Blobs,
  changes: Changeset,
  orElse: Hint,
): Promise<IndexUpdate> {
  const head = await treeEntries(repository.top, repository.head);
  const { committed } = await mergeOntoGit(repository, blobs, changes, { head, index: head }, orElse);
  return writeEntries(repository, committed);
}

async function mergeOntoGit(
  repository: OpenRepository,
  blobs: Blobs,
  changes: Changeset,
  { head, index }: Record<'head' | 'index', Map<string, IndexEntry>>,
  orElse: Hint,
): Promise<CommitPlan> {
  const { top, prefix } = repository;
  const paths = [...changes.keys()].map((path) => prefix + path);
  for (const path of paths) requireOwnRepository(top, path, head, orElse);
  const ignored = await ignoredPaths(
    repository,
    paths.filter((path) => !head.has(path)),
  );

  const plan: CommitPlan = { repository, index, committed: new Map(), restaged: new Map() };
  for (const change of await inGitForm(repository, blobs, changes, { head, index })) {
    const { path, file, inHead, staged } = change;
    if (ignored.has(path) || (!file && !inHead)) continue;
    const version = await mergeOnto(inHead, change, orElse);
    if (sameVersion(version, inHead)) continue;
    plan.committed.set(path, version);
    if (!sameVersion(staged, inHead)) plan.restaged.set(path, await mergeOnto(staged, change, orElse));
  }
  return plan;
}

export function requireOwnRepository(top: string, path: string, head: Map<string, GitEntry>, orElse: Hint): void {
  const isNested = (dir: string): boolean => head.get(dir)?.mode === SUBMODULE || existsSync(join(top, dir, '.git'));
  const nested = ancestors(path).find(isNested);
  if (nested === undefined) return;
  throw new PlankError('failed', `Cannot commit ${path}: ${nested} is a git repository of its own.`, {
    next: either('Apply it separately', orElse),
  });
}

export async function mergeOnto(
  ours: Version | undefined,
  { path, base, file, inHead, filter }: GitChange,
  orElse: Hint,
): Promise<Version | undefined> {
  const { version, conflicted } = mergeVersions({ base, ours, theirs: file });
  if (!conflicted) return version;
  if (base && ours && file) {
    // What git stores for such a file, such as an LFS pointer, has no lines to merge.
    const [from, mine, theirs] = await Promise.all([base, ours, file].map(filter.smudge));
    const merged = mergeVersions({ base: from, ours: mine, theirs });
    if (!merged.conflicted && merged.version) return filter.clean(merged.version);
  }
  const why = inHead ? 'uncommitted edits touch the same lines' : 'the file itself has never been committed';
  throw new PlankError('conflict', `Cannot commit only the plan's change to ${path}: ${why}.`, {
    next: either('Commit your own changes first', orElse),
  });
}

export async function writeEntries(
  { top, env }: OpenRepository,
  versions: Versions,
): Promise<Map<string, GitEntry | undefined>> {
  const oids = await writeBlobs(
    top,
    [...versions.values()].map((version) => version?.bytes ?? Buffer.alloc(0)),
    env,
  );
  return new Map(
    [...versions].map(([path, version], at) => [path, version && { mode: version.mode, oid: oids[at] ?? '' }]),
  );
}
