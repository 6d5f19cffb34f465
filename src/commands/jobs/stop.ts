import { jsonFlag, PlankCommand, switchFlag, wordsArg } from '../../cli/command.ts';
import { findJob, type Job, jobData, runningJob, stopJob } from '../../engine/jobs.ts';
import { type Project, runningJobs } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { describeEnd } from '../../ui/jobs.ts';
import { typed } from '../../ui/terms.ts';

export default class Stop extends PlankCommand<typeof Stop> {
  static override summary = 'End a job, or a turn in another terminal, and keep its work';
  static override traits = { runsBeside: true, completes: 'branch' } as const;
  static override description = 'The default is the only running job, or else the one on the current plan branch.';
  static override examples = ['plank stop', 'plank stop fast-path', 'plank stop --all'];
  static override args = { job: wordsArg("A job's id, or its branch in the plan") };
  static override flags = {
    all: switchFlag('End every running job'),
    force: switchFlag('Kill its process, if it has one of its own; finished steps are kept'),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const project = await this.project();
    const jobs = await Promise.all(this.#chosen(project).map((job) => stopJob(project, job, this.flags)));
    this.report({ jobs: jobs.map(jobData) }, () => (jobs.length > 0 ? jobs.map(describeEnd) : 'Nothing is running.'));
  }

  #chosen(project: Project): Job[] {
    const { words, flags } = this;
    if (flags.all && words.length > 0) throw new PlankError('usage', 'Give either a job or --all.');
    if (flags.all) return runningJobs(project);
    if (words.length > 0) return words.map((name) => findJob(project, name));
    return [runningJob(project, `after ${typed('stop')}, or pass --all`) ?? []].flat();
  }
}
