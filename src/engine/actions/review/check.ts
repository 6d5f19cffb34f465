import { PlankError, word } from '../../../errors.ts';
import { describeCheck } from '../../../render/check.ts';
import type { TurnLine } from '../../../store/outline.ts';
import { readTurn } from '../../../store/turns.ts';
import type { WorkspaceRun } from '../../agent/shell/run.ts';
import { isCheckOutdated, type ProjectFiles } from '../../plans/checked.ts';
import { readLog } from '../../plans/history/names.ts';
import type { Place } from '../../plans/place.ts';
import { type Draft, recordTurn } from '../../plans/record.ts';

/** The branch's last check, or the plan's if that was set since. `passed` is absent for one that has not run. */
export interface CheckStatus {
  command: string;
  dir?: string;
  passed?: boolean;
  /** Whether the files have changed since it ran. */
  outdated?: boolean;
  /** What that result does and does not prove. */
  remarks?: string[];
}

export async function checkStatus(
  { store }: Place,
  { config, workspace }: Draft,
  log: readonly TurnLine[],
  listed?: ProjectFiles,
): Promise<CheckStatus | undefined> {
  const { id, check } = log.find((turn) => turn.check) ?? {};
  const unrun = config.check === undefined ? undefined : { command: config.check };
  if (!id || !check) return unrun;
  const { record, state } = await readTurn(store, id);
  if (unrun && ![check.command, state.config.check].includes(unrun.command)) return unrun;
  const outdated = await isCheckOutdated(workspace, record, listed);
  return { command: check.command, dir: check.dir, passed: check.passed, outdated, remarks: describeCheck(check) };
}

/** Runs the check that the user was shown on the workspace as it is, and records the result as a turn. */
export async function rerunCheck(
  place: Place,
  { command, dir }: Pick<CheckStatus, 'command' | 'dir'>,
  options: WorkspaceRun,
): Promise<void> {
  await recordTurn(place, 'exec', async (draft, held) => {
    const now = await checkStatus(held, draft, await readLog(held));
    if (now?.command !== command || now.dir !== dir) {
      throw new PlankError('conflict', 'The check has changed since it was shown, so it was not run.');
    }
    const { judge } = await import('../../features/shell/judge.ts');
    const { withShell } = await import('../../agent/shell/run.ts');
    const { result, facts, checked } = await withShell(held, options, (shell) =>
      judge(shell, draft.workspace, command, { ...options, cwd: dir }),
    );
    const { ending, notes } = result;
    if (ending === 'aborted') return undefined;
    for (const note of [...notes, ...(ending === 'timeout' ? ['The check ran out of time.'] : [])]) {
      options.onOutput?.(`\n${word(note)}\n`, 'stderr');
    }
    return {
      summary: `The check ${facts.passed ? 'passed' : 'failed'}`,
      check: { command, dir, ...facts, tries: 1 },
      checked,
    };
  });
}
