import { jsonFlag, PlankCommand, switchFlag } from '../../cli/command.ts';
import { describeCost, dollars } from '../../config/money.ts';
import { planConfig } from '../../config/plan-config.ts';
import { readTip, reportUsage } from '../../engine/project.ts';
import { renderUsage } from '../../ui/context.ts';

export default class Usage extends PlankCommand<typeof Usage> {
  static override summary = 'Show the tokens spent, the cache hits and the cost';
  static override traits = { runsBeside: true };
  static override flags = {
    all: switchFlag('Count every turn of the plan, including other branches and rewound turns'),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const place = await this.place();
    const report = await reportUsage(place, this.flags.all);
    const { budget: limit } = planConfig((await readTip(place)).state.config);
    const { cost = 0, unpriced } = (await reportUsage(place, true)).total;
    this.report({ ...report, budget: limit === undefined ? undefined : { limit, spent: cost } }, () => [
      report.models.length > 0 ? renderUsage(report, this.paint) : 'No model has run yet.',
      limit !== undefined &&
        `Of its budget of ${dollars(limit)}, the plan has spent ${describeCost({ cost, unpriced })}.`,
    ]);
  }
}
