import { existsSync, realpathSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { projectStateDir } from '../../../config/paths.ts';
import { trustRecord } from '../../../config/trust.ts';
import type { User } from '../../../config/user.ts';
import { describeError, either, hint, ifExists, operation, option, PlankError } from '../../../errors.ts';
import { commitNamed, git } from '../../../git/run.ts';
import { listCheckouts, loneCommits, uncommittedFiles } from '../../../git/worktrees.ts';
import { removeTree } from '../../../sandbox/files.ts';
import { listRefs } from '../../../store/refs.ts';
import { listRuns } from '../../../store/runs.ts';
import { readTurn } from '../../../store/turns.ts';
import { callSubject } from '../../agent/tools/call.ts';
import type { Project } from '../../plans/place.ts';
import { namePaths } from '../../plans/record.ts';
import { openProject } from '../../plans/recovery/open.ts';
import { fetchedRef, locateWorktree, type Worktree, withWorktreesLock, worktreeNames } from './worktree.ts';

const NAMED = 10;

/** A worktree, and the work that only it holds. */
export interface WorktreeState extends Pick<Worktree, 'name' | 'path' | 'branch'> {
  uncommitted: string[];
  /** Each as `plan/branch: path`. */
  pending: string[];
  /** Each as its id and subject. */
  commits: string[];
  running: boolean;
  /** Why git could not tell what it holds. */
  unknown?: string;
}

export function openWorktree({ root }: Worktree, user: User): Promise<Project> {
  return openProject({ root, cwd: root, user, asked: {} });
}

export async function listWorktrees(root: string, user: User): Promise<WorktreeState[]> {
  const states: WorktreeState[] = [];
  for (const name of await worktreeNames(root)) states.push(await inspect(await locateWorktree(root, name), user));
  return states;
}

async function inspect(worktree: Worktree, user: User): Promise<WorktreeState> {
  const { name, path, branch, main } = worktree;
  const project = await openWorktree(worktree, user);
  const running = listRuns(project.store).some(({ process }) => process);
  const state = { name, path, branch, uncommitted: [], commits: [], pending: await pendingIn(project), running };
  try {
    return { ...state, uncommitted: await uncommittedFiles(path), commits: await loneCommits(main, path, branch) };
  } catch (error) {
    return { ...state, unknown: describeError(error) };
  }
}

async function pendingIn({ store }: Project): Promise<string[]> {
  const pending: string[] = [];
  for (const [name, tip] of listRefs(store, 'refs/heads/')) {
    const { changes, state } = await readTurn(store, tip);
    for (const path of new Set([...changes.keys(), ...state.proposals.map(callSubject)]))
      pending.push(`${name}: ${path}`);
  }
  return pending;
}

/** Removes a worktree with its git branch and its plans. Without `force`, it refuses if that could lose work. */
export function removeWorktree(worktree: Worktree, user: User, { force = false } = {}): Promise<void> {
  const { name, path, root, branch, main } = worktree;
  return withWorktreesLock(main, async () => {
    if ((ifExists(() => realpathSync(dirname(path))) ?? dirname(path)) !== dirname(path)) {
      throw new PlankError('failed', `${dirname(path)} leads through a link, so nothing in it is removed.`);
    }
    const state = await inspect(worktree, user);
    if (state.running) {
      throw new PlankError('failed', `A turn is running in the worktree ${name}.`, {
        next: hint`End it with ${operation('stop', 'worktree')} ${name}.`,
      });
    }
    if (!force) refuseLoss(state);
    else if (state.unknown && existsSync(path)) removeTree(path);
    if ((await listCheckouts(main)).some((one) => one.path === path))
      await git(main, ['worktree', 'remove', ...(force ? ['--force'] : []), path]);
    const isCheckedOut = (await listCheckouts(main)).some((one) => one.branch === branch);
    if (!isCheckedOut && (await commitNamed(main, `refs/heads/${branch}`))) await git(main, ['branch', '-D', branch]);
    await git(main, ['update-ref', '-d', fetchedRef(worktree)]);
    ifExists(() => removeTree(projectStateDir(root)));
    rmSync(trustRecord(root), { force: true });
  });
}

function refuseLoss({ name, uncommitted, pending, commits, unknown }: WorktreeState): void {
  const kinds = { 'Uncommitted files': uncommitted, 'Pending changes': pending, 'Commits found nowhere else': commits };
  const lines = Object.entries(kinds).flatMap(([kind, all]) => (all.length ? `${kind}: ${namePaths(all, NAMED)}` : []));
  if (unknown) lines.push(`Git cannot tell what it holds: ${unknown}`);
  if (lines.length === 0) return;
  const opening = [
    `Removing the worktree ${name} could lose work.`,
    either('Keep that work elsewhere', hint`pass ${option('force')}`),
  ];
  throw new PlankError('failed', hint`${opening}\n  ${lines.join('\n  ')}`);
}
