// A local model that fails at a repair tends to pile one wrong change on another.
import { counted } from '../../../render/text.ts';
import { listed } from '../../../sandbox/notes.ts';
import type { Outcome as Run } from '../../../sandbox/options.ts';
import { type Changeset, sameChange, sameChanges } from '../../../vfs/changeset.ts';
import type { Workspace } from '../../../vfs/workspace.ts';
import { runSteps } from '../../agent/loop.ts';
import { workspaceWith } from '../../agent/shell/clean.ts';
import type { RunningTurn, Turn, TurnPart } from '../../agent/turn.ts';
import { LimitReached } from '../../base/endings.ts';
import { checkOf, runTurnCheck } from '../shell/check.ts';
import { type Outcome, outcomeOf } from './outcome.ts';
import { LIMIT_SECONDS, measuredStart } from './start.ts';

/**
 * In a turn that began with its check failing, takes back each try that leaves more tests failing than the best so far.
 * So it does with the edits that a limit leaves unchecked. Ctrl-C leaves the work as it is.
 */
export function keepBestPart({ own, before }: Turn): TurnPart {
  const { workspace } = own;
  let best: { changes: Changeset; commits: Workspace['commits']; outcome?: Outcome } = {
    changes: before,
    commits: workspace.commits,
  };
  let judged: Run | undefined;
  /** The changes that the check last ran on. */
  let checked = before;
  let isSteered = false;

  /** Gives what it has taken back, in words. */
  async function settle(turn: Turn, signal: AbortSignal, timeoutMs?: number): Promise<string | undefined> {
    const command = checkOf(turn);
    if (command === undefined || isSteered || turn.workspace !== workspace || turn.record.check?.passed)
      return undefined;
    const run = async (changes: Changeset): Promise<Outcome> =>
      outcomeOf(
        await runTurnCheck(turn, workspaceWith(workspace, changes), command, { signal, timeoutMs, dropsOutput: true }),
      );
    const tried = new Map(workspace.changes);
    const isFresh = judged !== turn.checkRun;
    judged = turn.checkRun;
    if (sameChanges(tried, isFresh ? best.changes : checked)) return undefined;
    checked = tried;
    const outcome = isFresh && judged ? outcomeOf(judged) : await run(tried);
    if (outcome.passed) best.outcome = outcome;
    best.outcome ??= (await measuredStart(turn))?.outcome ?? (await run(best.changes));
    // Work that began from a passing check is no repair, and may have to break tests on its way.
    if (signal.aborted || best.outcome.passed || best.outcome.timedOut) return undefined;
    const harm = harmOf(outcome, best.outcome);
    if (!harm) {
      best = { changes: tried, commits: workspace.commits, outcome };
      return undefined;
    }

    await turn.shell.close(workspace);
    const paths = [...new Set([...workspace.changes.keys(), ...best.changes.keys()])].filter(
      (path) => !sameChange(workspace.changes.get(path) ?? {}, best.changes.get(path)),
    );
    for (const path of paths) workspace.set(path, best.changes.get(path) ?? {});
    workspace.commits = best.commits;
    checked = best.changes;
    const text = `The last try ${harm}, so its changes to ${listed(paths.sort())} were taken back.`;
    turn.place.user.notice(text);
    return text;
  }

  return {
    async beforeSteering() {
      // What the user asks for from here on is not the check's to take back.
      isSteered = true;
    },

    async beforeStep(turn) {
      const takenBack = turn.checkRun !== judged && (await settle(turn, turn.signal));
      if (takenBack)
        turn.add({
          role: 'user',
          kind: 'notice',
          content: `${takenBack} Read the code again, and try something else.`,
        });
    },

    async steps(turn: RunningTurn, afterStep) {
      const end = async (signal: AbortSignal, timeoutMs?: number): Promise<void> => {
        const takenBack = await settle(turn, signal, timeoutMs);
        if (takenBack) turn.add({ role: 'user', kind: 'notice', content: takenBack });
      };
      try {
        await runSteps(turn, afterStep);
      } catch (error) {
        // The time may be up already, so only a quick check is waited for.
        if (!turn.signal.aborted || turn.signal.reason instanceof LimitReached)
          await end(new AbortController().signal, LIMIT_SECONDS.check * 1000).catch(() => {});
        throw error;
      }
      await end(turn.signal);
    },
  };
}

/** How a try is worse, as far as the runner's totals tell. Code that no longer loads has no totals, or passes fewer tests. */
function harmOf(next: Outcome, last: Outcome): string | undefined {
  if (next.passed || last.failing === 0) return undefined;
  if (next.timedOut) return 'made the check run out of time';
  if (next.failing === 0) return 'kept the tests from running';
  if (next.passing < last.passing) return `left ${counted(next.passing, 'test')} passing instead of ${last.passing}`;
  // More tests may fail only because they can now be loaded.
  const wereRun = last.passing > 0 || (last.names.length > 0 && last.names.every((name) => next.names.includes(name)));
  const isWorse = wereRun && next.failing > last.failing && next.passing === last.passing;
  return isWorse ? `left ${counted(next.failing, 'test')} failing instead of ${last.failing}` : undefined;
}
