import { PlankError } from '../../errors.ts';
import { describeCheck } from '../../render/check.ts';
import type { Purpose } from '../agent/request.ts';
import { type WorkspaceRun, withShell } from '../agent/shell/run.ts';
import { checkDirectory, failureMessage } from '../features/shell/check.ts';
import { judge } from '../features/shell/judge.ts';
import type { Project } from '../plans/place.ts';
import { currentWorkspace } from './exec.ts';

/** No model is open yet to say what fits its window. This fits the smallest, and a model can run the command again. */
export const FAILURE_BYTES = 4000;

/** Runs a command on the workspace. If it fails, gives the turn that starts from its output and has it as the check. */
export async function debugging(
  project: Project,
  command: string,
  { checkDir, ...options }: WorkspaceRun & { checkDir?: string },
): Promise<(Purpose & { kind: 'debug' }) | undefined> {
  const { site, workspace } = await currentWorkspace(project);
  const cwd = checkDirectory(site, workspace, checkDir);
  const started = performance.now();
  const verdict = await withShell(site, options, (shell) =>
    judge(shell, workspace, command, { ...options, cwd, isTrial: true }),
  );
  const { result } = verdict;
  if (result.ending === 'aborted') throw new PlankError('interrupted', 'Interrupted.');
  for (const note of result.notes) project.user.notice(note);
  for (const line of describeCheck(verdict.facts)) project.user.notice(line);
  if (result.exitCode === 0) return undefined;
  const task = { role: 'user', kind: 'notice', content: `Fix the code so that \`${command}\` passes.` } as const;
  const opening = [task, failureMessage(command, verdict, FAILURE_BYTES, cwd)];
  const { exitCode, ending, output, failedSetup } = result;
  const failure = { exitCode, ending, output, failedSetup, seconds: (performance.now() - started) / 1000 };
  return { kind: 'debug', mode: 'tell', summary: `Debug ${command}`, check: command, opening, failure };
}
