import { slots } from '../../../config/queue.ts';
import { type Blobs, type Changeset, sameChanges } from '../../../vfs/changeset.ts';
import { between, layOver, openWorkspace } from '../../../vfs/lay-over.ts';
import { Workspace } from '../../../vfs/workspace.ts';
import { unnamedBy } from '../../agent/tools/call.ts';
import type { Input } from '../../agent/tools/tool.ts';
import type { Turn } from '../../agent/turn.ts';
import { applyUnattended } from '../../plans/apply/unattended.ts';
import { createPlan } from '../../plans/create.ts';
import { type Place, readTip, requirePlace } from '../../plans/place.ts';
import { namePaths, recordTurn } from '../../plans/record.ts';
import { openWorktree, removeWorktree } from './manage.ts';
import type { Worktree } from './worktree.ts';

/** A turn's work in a worktree. It is pending in a plan of that worktree until it is finished. */
export interface Visit {
  /** Records what has changed since the last save. `input` is that of the tool call that made the change. */
  save(input: Input): Promise<void>;
  /** Applies the work to the worktree's checkout. */
  finish(): Promise<void>;
  /** Says where the work is. */
  leave(): Promise<void>;
}

export interface VisitOptions {
  /** The worktree's plan that holds the work of an earlier turn. */
  plan?: string;
  /** The worktree was made for this turn alone, and is removed if nothing is changed in it. */
  temporary?: boolean;
}

/**
 * Moves a turn's tools to a worktree. The turn keeps the hooks, trust and hidden files of the user's project, which a
 * fresh checkout may lack.
 */
export async function visitWorktree(turn: Turn, worktree: Worktree, options: VisitOptions = {}): Promise<Visit> {
  const { name, path, root, branch } = worktree;
  const { user } = turn.place;
  const project = await openWorktree(worktree, user);
  const blobs = inBoth(turn.workspace.blobs, project.store.blobs);
  let place: Place | undefined = options.plan ? requirePlace({ ...project, asked: { plan: options.plan } }) : undefined;
  const workspace = place ? await openWorkspace(root, blobs, await readTip(place)) : new Workspace(root, blobs);
  let saved: Changeset = new Map(workspace.changes);
  let savedCommits = workspace.commits;
  let applied: string[] = [];
  const inOrder = slots(1);
  turn.moveTo(workspace);
  turn.state.worktree = { name, plan: options.plan };

  async function record(input: Input): Promise<void> {
    const now = new Map(workspace.changes);
    const { commits } = workspace;
    if (sameChanges(saved, now) && commits === savedCommits) return;
    const changes = await between(blobs, saved, now);
    place ??= await createPlan(project, { about: turn.record.summary });
    turn.state.worktree = { name, plan: place.plan };
    await recordTurn(place, 'edit', async (draft) => {
      const conflicts = workspace.conflicts.map((path) => ({ path, marked: true }));
      await layOver(draft.workspace, { changes, conflicts });
      draft.workspace.commits = commits;
      const paths = [...changes.keys()].sort();
      return {
        summary: `Change ${namePaths(paths) || 'the commits'}`,
        model: turn.model.id,
        unnamed: unnamedBy(root, input, paths),
      };
    });
    saved = now;
    savedCommits = commits;
  }

  return {
    save: (input) => inOrder(() => record(input)),
    async finish() {
      await inOrder(() => record({}));
      if (place) applied = [...(await applyUnattended(place, { check: turn.record.check })).changes.keys()].sort();
      delete turn.state.worktree;
    },
    async leave() {
      const isRemoved =
        options.temporary &&
        !place &&
        (await removeWorktree(worktree, user).then(
          () => true,
          () => false,
        ));
      const pending = turn.state.worktree ? [...saved.keys()].sort() : [];
      if (!isRemoved) turn.emit({ type: 'worktree', name, path, branch, applied, pending });
    },
  };
}

/** The turn's own store needs what the model has seen, and the worktree's what it has changed. */
function inBoth(own: Blobs, other: Blobs): Blobs {
  return {
    read: (oid) => own.read(oid).catch(() => other.read(oid)),
    write: (bytes) => own.write(bytes).then(() => other.write(bytes)),
  };
}
