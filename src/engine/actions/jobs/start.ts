import { spawn } from 'node:child_process';
import { installedFile } from '../../../config/paths.ts';
import type { Settings } from '../../../config/settings.ts';
import { PlankError } from '../../../errors.ts';
import type { TurnRequest } from '../../agent/request.ts';
import { type Emit, STOP, type TurnFinished } from '../../base/events.ts';
import { talkToChild } from '../../base/ipc.ts';
import type { Invocation, Project } from '../../plans/place.ts';
import type { Job } from './list.ts';

interface JobOptions {
  settings: Settings;
  /** Whether `--yes` was given. */
  yes: boolean;
  /** Whether a person started it. Its terminal is then notified, and without `yes` its questions wait for an answer. */
  attended: boolean;
}

export interface JobTask extends JobOptions {
  invocation: Omit<Invocation, 'user'>;
  request: TurnRequest;
  /** The command shows the turn and answers its questions, until it detaches. */
  foreground: boolean;
}

/**
 * Runs a turn in a process of its own, which outlives this one and its terminal. Whatever keeps the turn from starting
 * is thrown here. With a `view`, the turn runs in the foreground: this gives its end, unless `leave` aborts first.
 */
export function startJob(
  project: Project,
  request: TurnRequest,
  options: JobOptions,
  view?: { emit: Emit; signal: AbortSignal; leave: AbortSignal },
): Promise<Job | TurnFinished> {
  const { root, cwd, asked, snapshots, user } = project;
  const child = spawn(process.execPath, [installedFile('dist/job.js')], {
    cwd,
    env: { ...process.env, PLANK_SESSION: project.store.session },
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const task: JobTask = { invocation: { root, cwd, asked, snapshots }, request, ...options, foreground: Boolean(view) };
  return new Promise<Job | TurnFinished>((result, error) => {
    child.on('error', error);
    child.on('disconnect', () => error(new PlankError('failed', "The turn's process ended unexpectedly.")));
    const send = talkToChild(child, task, { user, event: view?.emit, result, error });
    view?.signal.addEventListener('abort', () => send({ type: view.signal.reason === STOP ? 'stop' : 'interrupt' }));
    view?.leave.addEventListener('abort', () => send({ type: 'detach' }));
  }).finally(() => {
    if (child.connected) child.disconnect();
    child.unref();
  });
}
