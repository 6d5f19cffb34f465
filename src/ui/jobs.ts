import { type Job, jobData } from '../engine/jobs.ts';
import { EXIT_CODES } from '../errors.ts';
import { renderTime } from './history.ts';
import { typed } from './terms.ts';
import { type Paint, plural, type Style, safeLine, table } from './text.ts';

function renderStatus(job: Job, paint: Paint): string {
  const { status, exitCode, needsUser } = jobData(job);
  if (needsUser || exitCode === EXIT_CODES['needs-answer'])
    return paint('yellow', `needs you${exitCode ? ` (${exitCode})` : ''}`);
  if (status === 'running') return paint('cyan', job.background ? status : 'running in a terminal');
  const style: Style = status === 'failed' ? 'red' : status === 'done' && exitCode === 0 ? 'green' : 'yellow';
  return paint(style, exitCode === 0 ? status : `${status} (${exitCode})`);
}

export function renderJobs(jobs: readonly Job[], paint: Paint): string[] {
  const heading = ['Job', 'Status', 'Branch', 'Started', 'Task'].map((text) => paint('dim', text));
  const rows = jobs.map((job) => [
    job.id,
    renderStatus(job, paint),
    `${job.plan}/${job.branch}`,
    renderTime(job.started),
    safeLine(job.summary),
  ]);
  return table([heading, ...rows]);
}

/** How a job ended, in one line. */
export function describeEnd({ id, plan, branch, finished }: Job): string {
  const pending = finished?.id ? `, with ${plural(finished.changes.length, 'file')} pending` : '';
  const why = finished?.needsUser ? `It needs you: ${finished.needsUser}` : (finished?.reason ?? '');
  return safeLine(`Job ${id} on ${plan}/${branch}: ${finished?.status}${pending}. ${why}`.trimEnd());
}

/** What the user is told once a job has started. */
export function describeStart({ id, plan, branch }: Job): string {
  return `Job ${id} is running on ${plan}/${branch}. Next: ${typed('connect')}, ${typed('wait')}, ${typed('stop')}`;
}
