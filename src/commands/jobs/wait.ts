import { jsonFlag, PlankCommand, switchFlag, wordsArg } from '../../cli/command.ts';
import { awaitJob, currentJobs, findJob, type Job, jobData, latestJob, noteReported } from '../../engine/jobs.ts';
import type { Project } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { describeEnd } from '../../ui/jobs.ts';
import { safe } from '../../ui/text.ts';

export default class Wait extends PlankCommand<typeof Wait> {
  static override summary = 'Wait for a job, print its answer, and exit with its code';
  static override traits = { completes: 'branch' } as const;
  static override description =
    'The default is the latest job, even if it has ended. With several jobs, the exit code is the first that is not 0.';
  static override examples = ['plank wait', 'plank wait fast-path simple-path', 'plank wait --all'];
  static override args = { job: wordsArg("A job's id, or its branch in the plan") };
  static override flags = {
    all: switchFlag('Wait for the latest job of every plan branch, unless its work is applied, rejected or continued'),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const project = await this.project();
    const jobs: Job[] = [];
    for (const job of await this.#chosen(project)) jobs.push({ ...job, finished: await awaitJob(project, job) });
    const answers = jobs.map(({ finished }) => finished?.answer ?? '');
    this.report({ jobs: jobs.map((job, at) => ({ ...jobData(job), answer: answers[at] })) }, () =>
      answers.flatMap((answer) => safe(answer.trimEnd()) || []),
    );
    for (const job of jobs) {
      this.user.notice(describeEnd(job));
      noteReported(project, job);
    }
    process.exitCode = jobs.map(({ finished }) => finished?.exitCode).find(Boolean) ?? 0;
  }

  async #chosen(project: Project): Promise<Job[]> {
    if (!this.flags.all)
      return this.words.length > 0 ? this.words.map((name) => findJob(project, name)) : [latestJob(project)];
    if (this.words.length > 0) throw new PlankError('usage', 'Give either a job or --all.');
    return currentJobs(project);
  }
}
