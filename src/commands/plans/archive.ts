import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { archivePlan, namedPlan } from '../../engine/history.ts';
import { typed } from '../../ui/terms.ts';

export default class Archive extends PlankCommand<typeof Archive> {
  static override summary = 'Hide a plan from the list, without deleting it';
  static override traits = { completes: 'plan' } as const;
  static override description = 'It is no longer current, and only plank plans --archived lists it.';
  static override args = { name: optionalArg('The plan. Default: the current one') };

  async run(): Promise<void> {
    const place = namedPlan(await this.project(), this.args.name);
    const { plan } = place;
    await archivePlan(place);
    this.report({ plan, archived: true }, () => `Archived ${plan}. To bring it back: ${typed('unarchive')} ${plan}`);
  }
}
