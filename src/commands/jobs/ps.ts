import { jsonFlag, PlankCommand, switchFlag } from '../../cli/command.ts';
import { jobData, listJobs } from '../../engine/jobs.ts';
import { renderJobs } from '../../ui/jobs.ts';
import { typed } from '../../ui/terms.ts';

const ENDED_SHOWN = 10;

export default class Ps extends PlankCommand<typeof Ps> {
  static override summary = 'List background jobs, and turns running in other terminals';
  static override traits = { runsBeside: true };
  static override description =
    `The latest comes first. Of the jobs that have ended, the last ${ENDED_SHOWN} are shown.`;
  static override flags = { all: switchFlag('List all finished jobs too'), ...jsonFlag };

  async run(): Promise<void> {
    const all = listJobs(await this.project());
    const old = this.flags.all ? [] : all.filter(({ finished }) => finished).slice(ENDED_SHOWN);
    const jobs = all.filter((job) => !old.includes(job));
    this.report({ jobs: jobs.map(jobData) }, () =>
      jobs.length > 0 ? renderJobs(jobs, this.paint) : `There are no jobs. Start one with ${typed('tell')} --bg.`,
    );
  }
}
