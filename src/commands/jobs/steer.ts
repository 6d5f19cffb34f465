import { jsonFlag, PlankCommand, textFlag, wordsArg } from '../../cli/command.ts';
import { promptFlags, readPrompt } from '../../cli/prompt-input.ts';
import { findJob, runningJob, steerJob } from '../../engine/jobs.ts';

export default class Steer extends PlankCommand<typeof Steer> {
  static override summary = 'Send a message to a running turn; the model reads it next';
  static override traits = { runsBeside: true };
  static override description =
    'Without --job, it goes to the only running turn, or else to the one on the current plan branch.';
  static override examples = ['plank steer "leave the tests alone"', 'plank steer --job fast-path "use a Map"'];
  static override args = { prompt: wordsArg('What to say') };
  static override flags = {
    job: textFlag("A job's id, or its branch in the plan", '<job>'),
    ...promptFlags,
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { text, piped } = await readPrompt(this);
    const project = await this.project();
    const name = this.flags.job;
    const job = name === undefined ? runningJob(project, 'with --job') : findJob(project, name);
    const { id } = steerJob(project, job, [text, piped?.trimEnd()].filter(Boolean).join('\n\n'));
    const { plan, branch } = job ?? {};
    this.report(
      { id, job: job?.id, plan, branch },
      () => `The model on ${plan}/${branch} will read it at its next step.`,
    );
  }
}
