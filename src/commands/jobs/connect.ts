import { optionalArg, PlankCommand, switchFlag } from '../../cli/command.ts';
import { follow } from '../../cli/follow.ts';
import { loadSettings } from '../../config/settings.ts';
import { findJob, followJob, latestJob, stopJob } from '../../engine/jobs.ts';
import { findPlace, runningJobs, STOP } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { describeStart } from '../../ui/jobs.ts';
import { typed } from '../../ui/terms.ts';

export default class Connect extends PlankCommand<typeof Connect> {
  static override summary = "Show a job's output so far, and follow it until it ends";
  static override traits = { followsTurn: true, completes: 'branch' } as const;
  static override description =
    "It also asks you the job's questions. The default is a job that is waiting for an answer, or else the latest " +
    "running job, or else the latest. Ctrl-C leaves it running. The exit code is the job's.";
  static override examples = ['plank connect', 'plank connect fast-path --json'];
  static override args = { job: optionalArg("A job's id, or its branch in the plan") };
  static override flags = { json: switchFlag('Print events as JSON, one per line') };

  async run(): Promise<void> {
    const project = await this.project();
    const { job: name } = this.args;
    const running = runningJobs(project);
    const usual = running.find(({ question }) => question) ?? running[0];
    const job = name === undefined ? (usual ?? latestJob(project)) : findJob(project, name);
    const settings = loadSettings(this.root, this.user.notice);
    const options = { json: this.flags.json, settings, project, canLeave: true };
    const finished = await follow(options, async ({ emit, signal, leave: sentBack }) => {
      const leave = new AbortController();
      sentBack?.addEventListener('abort', () => leave.abort());
      signal.addEventListener('abort', () => {
        if (signal.reason === STOP) stopJob(project, job).catch(() => leave.abort());
        else leave.abort();
      });
      const finished = await followJob(project, job, emit, leave.signal);
      if (finished || sentBack?.aborted) return finished;
      throw new PlankError('interrupted', `Job ${job.id} is still running.`, { next: `End it with ${typed('stop')}.` });
    });
    if (finished) process.exitCode = finished.exitCode;
    else this.user.notice(describeStart(job));
    const here = findPlace({ ...project, asked: {} });
    if (finished?.changes.length && (here?.plan !== job.plan || here.branch !== job.branch))
      this.user.notice(`To act on this work, give later commands --plan ${job.plan} --branch ${job.branch}.`);
  }
}
