import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { PlankError } from '../../../errors.ts';
import { isValidName, listBranches } from '../../../store/plans.ts';
import { readTurn } from '../../../store/turns.ts';
import type { Changeset } from '../../../vfs/changeset.ts';
import type { CommitsStatus } from '../../plans/commits.ts';
import { compareAcrossPlans, compareTurns } from '../../plans/history/compare.ts';
import { findTurnAnywhere } from '../../plans/history/names.ts';
import { findPlace, type Place, type Project, readTip, requirePlace, tipId } from '../../plans/place.ts';
import { openDraft } from '../../plans/record.ts';
import { runningTurn } from '../../plans/recovery/recover.ts';
import { changesAt } from '../../plans/status.ts';
import type { CommitDiff } from './commit-diffs.ts';

/** Two turns, by id. */
export interface Comparison {
  from: string;
  to: string;
  /** Set if they are of two plans. */
  isAcrossPlans?: boolean;
}

/** Whether a word is `a..b`. With a slash, it must be like `plan/a..plan/b` and name no file, so `./a..b` is a path. */
export function isRange(word: string, cwd: string): boolean {
  if (!word.includes('/')) return word !== '..' && word.includes('..');
  const ends = word.split(/\.{2,}/);
  const isName = (end: string): boolean =>
    end === '' || (end.split('/').length <= 2 && end.split('/').every(isValidName));
  return ends.length === 2 && ends.every(isName) && !existsSync(resolve(cwd, word));
}

/** The turns that `a..b` names. An end that is left out is the branch's tip. */
export async function findComparison(place: Place, range: string): Promise<Comparison> {
  if (range.includes('...')) {
    throw new PlankError('usage', `${range} has three dots.`, { next: `Write ${range.replace(/\.{3,}/, '..')}.` });
  }
  const dots = range.indexOf('..');
  const find = async (name: string): ReturnType<typeof findTurnAnywhere> =>
    name ? findTurnAnywhere(place, name) : { place, id: tipId(place) };
  const [from, to] = [await find(range.slice(0, dots)), await find(range.slice(dots + 2))];
  return { from: from.id, to: to.id, ...(from.place.plan !== to.place.plan && { isAcrossPlans: true }) };
}

/** What differs between two turns' workspaces. */
export async function changesBetween(place: Place, { from, to, isAcrossPlans }: Comparison): Promise<Changeset> {
  const [before, after] = await Promise.all([readTurn(place.store, from), readTurn(place.store, to)]);
  return isAcrossPlans ? compareAcrossPlans(place, before, after) : compareTurns(place.store, before, after);
}

/** What `diff` shows, at some paths: the pending changes, with a running turn's so far, or what differs in a range. */
export async function readDiff(
  project: Project,
  range?: string,
  paths: readonly string[] = [],
): Promise<{ changes: Changeset; conflicts: string[] }> {
  if (range !== undefined && !isRange(range, project.cwd))
    throw new PlankError('usage', `${range} is not a range such as a..b.`);
  const narrowed = (changes: Changeset): Changeset => changesAt(project, changes, paths, { strict: false });
  const place = range ? requirePlace(project) : findPlace(project);
  if (!place) return { changes: narrowed(new Map()), conflicts: [] };
  if (range)
    return { changes: narrowed(await changesBetween(place, await findComparison(place, range))), conflicts: [] };
  const running = await runningTurn(place);
  if (running) place.user.notice('A turn is running here. This is its work up to its last finished step.');
  const { changes, resolvable, unreadable } = (await openDraft(place, running)).workspace;
  for (const why of unreadable.values()) place.user.notice(why);
  const found = narrowed(changes);
  if (found.size === 0 && paths.length > 0) refuseBranchNames(place, paths);
  return { changes: found, conflicts: resolvable };
}

/** An empty diff for `diff main retry` would say that the two branches are the same. */
function refuseBranchNames({ store, plan, cwd }: Place, paths: readonly string[]): void {
  const branches = listBranches(store, plan);
  const [first, second = ''] = paths.filter((path) => branches.has(path) && !existsSync(resolve(cwd, path)));
  if (first === undefined) return;
  throw new PlankError('usage', `${first} is a plan branch, not a file.`, {
    next: `To compare plan branches, write ${first}..${second} instead.`,
  });
}

/** The pending work at or under `paths`, commit by commit. */
export async function readCommitByCommit(project: Project, paths: readonly string[] = []): Promise<CommitDiff[]> {
  const place = findPlace(project);
  if (!place) return [];
  const { workspace } = await openDraft(place, await runningTurn(place));
  const diffs = await (await import('./commit-diffs.ts')).readCommitDiffs(workspace);
  const narrowed = diffs.map((diff) => ({
    ...diff,
    changes: changesAt(place, diff.changes, paths, { strict: false }),
  }));
  return narrowed.filter(({ changes }) => paths.length === 0 || changes.size > 0);
}

export async function pendingCommits(place: Place): Promise<CommitsStatus | undefined> {
  const tip = await readTip(place);
  return (
    tip.commits && (await import('../../plans/commits.ts')).readCommitsStatus((await openDraft(place, tip)).workspace)
  );
}
