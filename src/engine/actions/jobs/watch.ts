import { setTimeout as sleep } from 'node:timers/promises';
import { hint, operation, PlankError } from '../../../errors.ts';
import { isRunning } from '../../../store/locks.ts';
import { listRuns } from '../../../store/runs.ts';
import type { Emit, TurnFinished } from '../../base/events.ts';
import { findPlace, type Project } from '../../plans/place.ts';
import { openProject } from '../../plans/recovery/open.ts';
import { dropStopRequest, isStopRequested, requestStop } from '../../run/stop-request.ts';
import { endingOf, type Job, runningJobs } from './list.ts';
import { relayQuestion } from './question.ts';
import { findInJournal, openTail } from './tail.ts';

const POLL_MS = 50;

/** Whether a job has ended. If its process has died, this recovers what it had finished. */
async function hasEnded(project: Project, id: string): Promise<boolean> {
  const process = listRuns(project.store).find((run) => run.id === id)?.process;
  if (process === undefined) return true;
  if (isRunning(process)) return false;
  await openProject(project);
  return true;
}

/** Waits for a job to end, putting its questions to the user meanwhile. */
export function awaitJob(project: Project, job: Job): Promise<TurnFinished | undefined> {
  return untilEnded(project, job, undefined, () => relayQuestion(project, job.id));
}

/** Gives a job's last event, or nothing if `signal` aborts first; the job goes on. */
async function untilEnded(
  project: Project,
  { id, finished }: Job,
  signal?: AbortSignal,
  meanwhile?: () => Promise<void>,
): Promise<TurnFinished | undefined> {
  if (finished) return finished;
  while (!(await hasEnded(project, id))) {
    await meanwhile?.();
    if (signal?.aborted) return undefined;
    await sleep(POLL_MS);
  }
  return endingOf(project.store, id);
}

/** Like `awaitJob`, and reports every event of the job from its start. Of an old job, only the last is left. */
export async function followJob(
  project: Project,
  job: Job,
  emit: Emit,
  signal?: AbortSignal,
): Promise<TurnFinished | undefined> {
  const tail = openTail(project.store, job.id);
  const catchUp = (): void => {
    for (const line of tail?.lines() ?? [])
      if ('event' in line && line.event.type !== 'turn.finished') emit(line.event);
  };
  // The job may be answered or stopped from elsewhere, so it is still followed while its question is shown.
  const ended = new AbortController();
  const over = AbortSignal.any([ended.signal, ...(signal ? [signal] : [])]);
  let asking: Promise<unknown> | undefined;
  let failure: { error: unknown } | undefined;
  const meanwhile = async (): Promise<void> => {
    catchUp();
    if (failure) throw failure.error;
    if (over.aborted || isStopRequested(project.store, job.id)) return;
    asking ??= relayQuestion(project, job.id, over).then(
      () => (asking = undefined),
      (error: unknown) => (failure = { error }),
    );
  };
  try {
    const finished = await untilEnded(project, job, signal, meanwhile).finally(() => ended.abort());
    if (!finished) return undefined;
    catchUp();
    emit(finished);
    return finished;
  } finally {
    tail?.close();
  }
}

const PATIENCE_SECS = 20;

/** The job that is meant where none is named: the only running one, or else the one on the current branch. */
export function runningJob(project: Project, howToName: string): Job | undefined {
  const running = runningJobs(project);
  if (running.length <= 1) return running[0];
  const place = findPlace(project);
  const here = running.find(({ plan, branch }) => plan === place?.plan && branch === place.branch);
  if (here) return here;
  throw new PlankError('usage', `${running.length} jobs are running, and none is on the current plan branch.`, {
    next: `Name one of ${running.map(({ id, branch }) => `${id} (${branch})`).join(', ')} ${howToName}.`,
  });
}

/** Ends a job, keeping its work, and gives it as it ended. `force` kills a process that is the job's own. */
export async function stopJob(project: Project, job: Job, { force = false } = {}): Promise<Job> {
  if (job.finished) return job;
  const { store } = project;
  const owner = listRuns(store).find(({ id }) => id === job.id)?.process;
  const mayKill = findInJournal(store, job.id, (line) => ('run' in line ? line.run : undefined))?.ownsProcess;
  if (force && mayKill && owner && isRunning(owner)) process.kill(Number.parseInt(owner, 10), 'SIGKILL');
  else requestStop(store, job.id);
  const finished = await untilEnded(project, job, AbortSignal.timeout(PATIENCE_SECS * 1000));
  if (!finished) {
    throw new PlankError('failed', `Job ${job.id} has not stopped after ${PATIENCE_SECS} s. It will when it can.`, {
      next: mayKill
        ? hint`Run ${operation('stop', 'force')} ${job.id} to kill process ${job.pid}, which keeps the steps that it finished.`
        : `It runs in process ${job.pid}, which has other work too and so is not killed.`,
    });
  }
  dropStopRequest(store, job.id);
  return { ...job, finished };
}
