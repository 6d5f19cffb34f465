import { jsonFlag, PlankCommand, switchFlag } from '../../cli/command.ts';
import { summarizePlans } from '../../engine/project.ts';
import { renderPlans } from '../../ui/history.ts';

export default class Plans extends PlankCommand<typeof Plans> {
  static override summary = "List the project's plans, the latest first";
  static override traits = { runsBeside: true };
  static override flags = {
    archived: switchFlag('List the archived plans instead'),
    all: switchFlag('List the archived plans too', { exclusive: ['archived'] }),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { all, archived = false } = this.flags;
    const plans = (await summarizePlans(await this.project())).filter(
      (plan) => all || (archived ? plan.archived : plan.current || !plan.archived),
    );
    this.report({ plans }, () =>
      plans.length > 0 ? renderPlans(plans, this.paint) : `There are no ${archived ? 'archived ' : ''}plans.`,
    );
  }
}
