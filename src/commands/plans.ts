import { Flags } from '@oclif/core';
import { PlankCommand } from '../cli/command.ts';
import { jsonFlag } from '../cli/flags.ts';
import { summarizePlans } from '../engine/plans/list.ts';
import { renderTime } from '../ui/history.ts';
import { plural, safeLine, table } from '../ui/text.ts';

export default class Plans extends PlankCommand<typeof Plans> {
  static override summary = "List the project's plans, the latest first";
  static override flags = {
    archived: Flags.boolean({ summary: 'List the archived plans instead' }),
    all: Flags.boolean({ summary: 'List the archived plans too', exclusive: ['archived'] }),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { all, archived = false } = this.flags;
    const plans = (await summarizePlans(await this.project())).filter((plan) => all || plan.archived === archived);
    const rows = plans.map((plan) => [
      plan.current ? this.paint('green', `* ${plan.name}`) : `  ${plan.name}`,
      this.paint('dim', renderTime(plan.time)),
      plan.pending > 0 ? `${plural(plan.pending, 'file')} pending` : 'nothing pending',
      `${plan.archived ? '[archived] ' : ''}${safeLine(plan.summary)}`,
    ]);
    this.report({ plans }, () => (rows.length > 0 ? table(rows) : `There are no ${archived ? 'archived ' : ''}plans.`));
  }
}
