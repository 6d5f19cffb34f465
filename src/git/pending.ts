// Pending commits are packs of objects and two commit ids. All that is said about them is worked out here, by git, in a
// temporary object directory beside the user's. So a plan can claim nothing, and names no ref and no path.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS, tooLarge } from '../config/limits.ts';
import { inTemporaryDir } from '../config/paths.ts';
import { hint, operation, PlankError } from '../errors.ts';
import { openRepository } from './commit.ts';
import { projectHead } from './head.ts';
import {
  type Commit,
  gitIn,
  isAncestor,
  listCommits,
  mergeCommits,
  pickOnto,
  readCommits,
  replay,
  revList,
  treeOf,
} from './history.ts';
import { type Operation, operationIn } from './operation.ts';
import { findRepository, type OpenRepository, type PendingCommits } from './repository.ts';
import { gitBytes, runGit } from './run.ts';

/** The commits that the user's repository will go on having. */
const USERS_REFS = ['--branches', '--tags', '--remotes'];
/** Each pack costs a process whenever the commits are opened, so more than this are joined into one. */
const MOST_PACKS = 8;

export const DROP_COMMITS = hint`Run ${operation('reject', 'commits')} to drop the commits and keep their files pending.`;

interface Packs {
  read(oid: string): Promise<Buffer>;
  write(bytes: Buffer): Promise<string>;
}

/** What pending commits would do to the user's repository as it is now. */
export interface BranchMove {
  /** It also has the pending objects. */
  repository: OpenRepository;
  /** The git branch, unless HEAD is detached. */
  branch?: string;
  /** Where that is, and where it would go. */
  from?: string;
  tip: string;
  /** The new commits, oldest first. */
  own: Commit[];
  /** How many commits come along that the repository has on other branches, and a name for them. */
  incoming: number;
  upstream?: string;
  /** The commits that the branch would lose, newest first. */
  dropped: string[];
  /** The user's operation that this ends. */
  concludes?: Operation;
  /** Why the branch cannot move. The rest then describes the commits as they were made. */
  obstacle?: string;
}

/** Gives `work` the user's repository with these packs, which are verified. Nothing is written to the repository. */
export function withObjects<T>(
  root: string,
  packs: readonly Buffer[],
  work: (repository: OpenRepository) => Promise<T>,
): Promise<T> {
  return inTemporaryDir(async (dir) => {
    mkdirSync(join(dir, 'pack'));
    const users = join(findRepository(root)?.commonDir ?? dir, 'objects');
    const env = { GIT_OBJECT_DIRECTORY: dir, GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${users.replace(/["\\]/g, '\\$&')}"` };
    const repository = { ...(await openRepository(root)), env };
    for (const pack of packs) {
      const { code, stderr } = await runGit(root, ['index-pack', '--stdin', '--strict', '--fix-thin'], {
        env,
        input: pack,
      });
      if (code !== 0) throw new UnreadableCommits(stderr.trim().split('\n', 1)[0] ?? '');
    }
    return work(repository);
  });
}

class UnreadableCommits extends PlankError {
  constructor(reason: string) {
    const problem = 'The pending commits are damaged, or build on commits that this repository lacks';
    super('conflict', `${problem} (${reason}).`, { next: ['If they were pulled, run git fetch.', DROP_COMMITS] });
  }
}

/** A pack of what `tip` has and these commits lack. Reading it needs those commits. */
export function packOf(
  { top, env }: OpenRepository,
  tip: string,
  known: readonly (string | undefined)[],
): Promise<Buffer> {
  const input = [tip, ...known.flatMap((id) => (id ? `^${id}` : [])), ''].join('\n');
  return gitBytes(top, ['pack-objects', '--revs', '--thin', '--delta-base-offset', '--stdout', '--quiet'], {
    env,
    input,
  });
}

export function usersTips(repository: OpenRepository): Promise<string[]> {
  return revList(repository, '--no-walk', ...USERS_REFS, repository.head);
}

/**
 * Stores a move of the branch to `tip`. `fetch` gives a pack from a sandbox, of what those commits lack. That pack is only
 * read: the one that is stored is made here, and holds nothing that `tip` does not reach.
 */
export async function storeCommits(
  root: string,
  blobs: Packs,
  move: Omit<PendingCommits, 'packs'>,
  earlier: PendingCommits | undefined,
  fetch: (known: string[]) => Promise<Buffer>,
): Promise<PendingCommits> {
  const { base, tip } = move;
  const old = earlier?.base === base ? earlier : undefined;
  return withObjects(root, await Promise.all((old?.packs ?? []).map(blobs.read)), async (repository) => {
    const known = [...(await usersTips(repository)), ...(base ? [base] : [])];
    const sent = await fetch([...known, ...(old ? [old.tip] : [])]);
    await gitIn(repository, ['index-pack', '--stdin', '--strict'], sent);
    const kept = old && old.packs.length < MOST_PACKS && (await isAncestor(repository, old.tip, tip)) ? old : undefined;
    const pack = await packOf(repository, tip, [...known, kept?.tip]);
    if (pack.length > LIMITS.changedFileBytes) throw tooLarge('Their size', LIMITS.changedFileBytes);
    return { ...move, packs: [...(kept?.packs ?? []), await blobs.write(pack)] };
  });
}

/** Describes pending commits as they were made. */
async function describeAsMade(repository: OpenRepository, { base, tip }: PendingCommits): Promise<BranchMove> {
  const ids = [tip, ...(base ? [base] : [])];
  const types = await gitIn(repository, ['cat-file', '--batch-check=%(objecttype)'], `${ids.join('\n')}\n`);
  const missing = types.split('\n').findIndex((type) => type !== 'commit');
  if (missing !== -1) throw new UnreadableCommits(`there is no commit ${ids[missing]?.slice(0, 8)}`);
  return describeMove(repository, base, tip);
}

/** Opens pending commits, carried over what the user has committed since. `work` gets nothing if HEAD has them already. */
export async function withPendingCommits<T>(
  root: string,
  blobs: Pick<Packs, 'read'>,
  pending: PendingCommits,
  work: (move: BranchMove | undefined) => Promise<T>,
): Promise<T> {
  return withObjects(root, await Promise.all(pending.packs.map(blobs.read)), async (repository) => {
    const made = await describeAsMade(repository, pending);
    const { head } = repository;
    const underway = operationIn(repository.gitDir);
    const branch = underway?.branch ?? (await projectHead(root))?.branch;
    const blocked = (obstacle: string): Promise<T> => work({ ...made, branch, obstacle });
    if (pending.concludes) {
      if (underway?.id !== pending.concludes || head !== pending.base)
        return head === pending.tip && !underway
          ? work(undefined)
          : blocked('git is no longer at the step that they finish');
      const move = underway.start ? await describeMove(repository, underway.start, pending.tip) : made;
      return work({ ...move, branch, concludes: underway });
    }
    if (underway) return blocked(`a git ${underway.kind} is in progress`);
    if (head === pending.base) return work({ ...made, branch });
    const carried = head ? await carryOver(made, head) : undefined;
    if (!carried) return blocked('the git branch has moved to other commits since they were made');
    if ('conflicts' in carried)
      return blocked(
        `they conflict with what you have committed since, in ${carried.conflicts.slice(0, 3).join(', ')}`,
      );
    return work(carried.tip === head ? undefined : { ...(await describeMove(repository, head, carried.tip)), branch });
  });
}

/** New commits go on top of the user's. Where the plan rewrites the branch, the user's newer commits go on top of that. */
async function carryOver(made: BranchMove, head: string): Promise<Awaited<ReturnType<typeof replay>> | undefined> {
  const { repository, from, tip, own, dropped, incoming } = made;
  const isBackwards = own.length + incoming === 0;
  if (head === tip || (!isBackwards && (await isAncestor(repository, tip, head)))) return { tip: head };
  if (dropped.length === 0 && (await isAncestor(repository, from, head)) && (await isAncestor(repository, head, tip)))
    return { tip };
  const line = await lineOf(repository, from, tip);
  const isOwn = new Set(own.map(({ id }) => id));
  if (line?.every(({ id }) => isOwn.has(id))) {
    const whole = await pickOnto(repository, from, tip, head);
    const isThere = incoming === 0 && whole.conflicts.length === 0 && whole.tree === (await treeOf(repository, head));
    const isEmpty = (await treeOf(repository, from)) === (await treeOf(repository, tip));
    return isThere && !isEmpty ? { tip: head } : replay(repository, line, head);
  }
  const users = await lineOf(repository, from, head);
  return users && replay(repository, users, tip);
}

/** The commits that lead from one to another by first parents, oldest first, if any do. */
export async function lineOf(
  repository: OpenRepository,
  from: string | undefined,
  to: string,
): Promise<Commit[] | undefined> {
  const line = await listCommits(repository, '--first-parent', '--reverse', to, from && `^${from}`);
  return line.length > 0 && line[0]?.parents[0] === from ? line : undefined;
}

export async function describeMove(
  repository: OpenRepository,
  from: string | undefined,
  tip: string,
): Promise<BranchMove> {
  const range = [tip, from && `^${from}`];
  const [all, unknown, dropped] = await Promise.all([
    revList(repository, '--topo-order', '--reverse', ...range),
    revList(repository, ...range, '--not', ...USERS_REFS),
    from ? revList(repository, from, `^${tip}`) : [],
  ]);
  // A commit stays the plan's own after it has been exported to a branch.
  const isOwn = new Set([
    ...unknown,
    ...(repository.env && unknown.length < all.length ? (await packedObjects(repository)).keys() : []),
  ]);
  const others = all.filter((id) => !isOwn.has(id));
  const own = await readCommits(
    repository,
    all.filter((id) => isOwn.has(id)),
  );
  const newest = others.at(-1);
  const upstream = newest && (await nameOf(repository, newest));
  return { repository, from, tip, own, incoming: others.length, upstream, dropped };
}

/** The type of each object in the packs, by its id. */
export async function packedObjects(repository: OpenRepository): Promise<Map<string, string>> {
  const alone = { ...repository, env: { GIT_OBJECT_DIRECTORY: repository.env?.GIT_OBJECT_DIRECTORY } };
  const listing = await gitIn(alone, ['cat-file', '--batch-all-objects', '--batch-check=%(objectname) %(objecttype)']);
  return new Map([...listing.matchAll(/^(\w+) (\w+)$/gm)].map(([, id = '', type = '']) => [id, type]));
}

async function nameOf(repository: OpenRepository, commit: string): Promise<string> {
  const list = ['for-each-ref', '--count=1', '--format=%(refname:short)', `--points-at=${commit}`];
  return (await gitIn(repository, [...list, 'refs/heads', 'refs/remotes', 'refs/tags'])) || commit.slice(0, 8);
}

/** Whether the files alone would misstate a move: they then hold other people's work, or a later step of an operation. */
export function needsCommits({ incoming, own, concludes }: BranchMove): boolean {
  return incoming > 0 || concludes !== undefined || own.some(({ parents }) => parents.length > 1);
}

/** A move in plain words, such as "rebases topic onto main: 3 commits". */
export function summarize({ branch = 'HEAD', own, incoming, upstream, dropped, concludes }: BranchMove): string {
  const commits = (count: number): string => `${count} commit${count === 1 ? '' : 's'}`;
  const made = commits(own.length);
  if (concludes) return `${own.length > 0 ? 'finishes' : 'ends'} your ${concludes.kind} on ${branch}: ${made}`;
  if (dropped.length > 0 && incoming > 0 && own.length > 0) return `rebases ${branch} onto ${upstream}: ${made}`;
  if (dropped.length > 0 && incoming > 0)
    return `resets ${branch} to ${upstream}, and drops ${commits(dropped.length)}`;
  if (dropped.length > 0 && own.length > 0)
    return `rewrites ${branch}: replaces ${commits(dropped.length)} with ${own.length}`;
  if (dropped.length > 0) return `rewrites ${branch}: drops ${commits(dropped.length)}`;
  if (incoming === 0) return `adds ${made} to ${branch}`;
  if (own.some(({ parents }) => parents.length > 1)) return `merges ${upstream} into ${branch}: ${made}`;
  return `fast-forwards ${branch} to ${upstream}${own.length > 0 ? `, and adds ${made}` : ''}`;
}

/** A pending commit, and what to compare it with to see only what its maker decided. */
export interface Origin {
  commit: Commit;
  /** A `copy` is rebased or amended from a commit that the branch loses. */
  kind: 'new' | 'copy' | 'merge';
  /** The parent, or else the tree that git's own merge gives, with its conflict markers. */
  start?: string;
}

export async function originsOf({ repository, own, dropped }: BranchMove): Promise<Origin[]> {
  const originals = await readCommits(repository, dropped);
  const origins: Origin[] = [];
  for (const commit of own) {
    const [parent, merged, ...more] = commit.parents;
    const original = originals.find(({ author, message }) => author === commit.author && message === commit.message);
    if (parent && merged && more.length === 0)
      origins.push({ commit, kind: 'merge', start: (await mergeCommits(repository, parent, merged)).tree });
    else if (original && !merged)
      origins.push({
        commit,
        kind: 'copy',
        start: (await pickOnto(repository, original.parents[0], original.id, parent)).tree,
      });
    else origins.push({ commit, kind: 'new', start: parent });
  }
  return origins;
}
