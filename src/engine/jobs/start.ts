import { spawn } from 'node:child_process';
import { installedFile } from '../../config/paths.ts';
import type { Progress } from '../../config/user.ts';
import { PlankError } from '../../errors.ts';
import type { Project } from '../plans/place.ts';
import type { TurnRequest } from '../turn/turn.ts';
import type { Job } from './list.ts';
import { type Answer, fromRefusal, type JobOptions, type Order, type Report, toRefusal } from './messages.ts';

/**
 * Runs a turn in a process of its own, which outlives this one and its terminal. This waits only until the turn holds
 * its branch, so whatever keeps it from starting is thrown here, as it would be in the foreground.
 */
export function startJob(project: Project, request: TurnRequest, options: JobOptions): Promise<Job> {
  const { root, cwd, asked, snapshots, user } = project;
  const child = spawn(process.execPath, [installedFile('dist/job.js')], {
    cwd,
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const send = (message: Order | Answer): void => void child.send(message, () => {});
  send({ invocation: { root, cwd, asked, snapshots }, request, settings: options.settings, yes: options.yes });

  let progress: Progress | undefined;
  return new Promise<Job>((resolve, reject) => {
    child.on('error', reject);
    child.on('disconnect', () => reject(new PlankError('failed', "The job's process ended before its turn began.")));
    child.on('message', (report: Report) => {
      if ('started' in report) resolve({ ...report.started, background: true });
      else if ('refusal' in report) reject(fromRefusal(report.refusal));
      else if ('notice' in report) user.notice(report.notice);
      else if ('progress' in report) progress = user.progress(...report.progress);
      else if ('update' in report) report.update === 'finished' ? progress?.finish() : progress?.update(report.update);
      else {
        const [question, next] = report.confirm;
        user.confirm(question, next ?? undefined).then(
          (agreed) => send({ agreed }),
          (error: unknown) => send({ refusal: toRefusal(error) }),
        );
      }
    });
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
}
