import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { mainProject } from '../../../config/paths.ts';
import { explain, hint, operation, PlankError } from '../../../errors.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { type Tool, toolSpec } from '../../agent/tools/tool.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';
import type { Visit, VisitOptions } from './visit.ts';
import type { Worktree } from './worktree.ts';

const visits = new WeakMap<Workspace, Visit>();

async function enter(turn: Turn, worktree: Worktree, options?: VisitOptions): Promise<void> {
  const visit = await (await import('./visit.ts')).visitWorktree(turn, worktree, options);
  visits.set(turn.workspace, visit);
}

/** Starts a turn in a worktree: an isolated subagent's, or one that continues there. It comes before the other parts. */
export function worktreeStartPart({ request }: Turn): TurnPart {
  return {
    async begin(turn) {
      if (request.mode !== 'tell' || request.dryRun) return;
      const unfinished = turn.state.worktree;
      delete turn.state.worktree;
      if (request.isolate) {
        const { freshWorktree } = await import('./worktree.ts');
        await enter(turn, await freshWorktree(turn.place.root, request.isolate), { temporary: true });
      } else if (unfinished && request.kind === 'continue') await resume(turn, unfinished);
    },
    aroundCall: ({ input }, { workspace }, run) => run().finally(() => visits.get(workspace)?.save(input)),
  };
}

async function resume(turn: Turn, { name, plan }: { name: string; plan?: string }): Promise<void> {
  const { requireCheckout, requireWorktree } = await import('./worktree.ts');
  try {
    const worktree = await requireWorktree(turn.place.root, name);
    requireCheckout(worktree);
    await enter(turn, worktree, { plan });
  } catch (cause) {
    const reason = cause instanceof PlankError ? cause.hints.message : explain(cause);
    throw new PlankError('failed', [`The last turn worked in the worktree ${name}.`, reason], {
      next: hint`Go on in the project with ${operation('tell')}.`,
      cause,
    });
  }
}

/** The `worktree` tool, and the apply of finished work there. It comes after every part that may find work unfinished. */
export function worktreePart(turn: Turn): TurnPart {
  const { root } = turn.place;
  const mayEnter = turn.request.kind !== 'subagent' && mainProject(root) === root && existsSync(join(root, '.git'));
  return {
    tools: mayEnter ? [worktreeTool(turn)] : [],
    finish: async ({ workspace }) => void (await visits.get(workspace)?.finish()),
    close: async ({ workspace }) => visits.get(workspace)?.leave(),
  };
}

function worktreeTool(turn: Turn): Tool<Turn> {
  return {
    spec: toolSpec('worktree', 'If asked to: do the task in a git worktree.', { name: 'string' }),
    effect: 'runs',
    async run(input, view) {
      const { root, user } = turn.place;
      if (visits.has(turn.workspace)) throw new PlankError('failed', 'You are in a worktree already.');
      if (view.workspace !== turn.workspace) {
        throw new PlankError('failed', 'This turn only proposes edits, so it cannot work in a worktree.');
      }
      const { ensureWorktree, locateWorktree } = await import('./worktree.ts');
      const { name, path } = await locateWorktree(root, String(input.name));
      const question = `Let the model work in the git worktree ${path}, and apply its finished work there?`;
      if (!(await user.confirm(question, hint`Run ${operation('continue', 'yes')} to agree.`))) {
        throw new PlankError('failed', 'The user declined. Work in the project.');
      }
      await enter(turn, await ensureWorktree(root, { name }, user, turn.request.setup));
      return `Until this task ends, your tools work in ${path}, which has none of the project's uncommitted or pending changes. \
When you finish, your edits are applied there.`;
    },
  };
}
