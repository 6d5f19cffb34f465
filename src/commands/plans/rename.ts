import { optionalArg, PlankCommand, requiredArg } from '../../cli/command.ts';
import { namedPlan, renamePlan } from '../../engine/history.ts';

export default class Rename extends PlankCommand<typeof Rename> {
  static override summary = 'Rename a plan';
  static override traits = { completes: 'plan' } as const;
  static override usage = 'rename [PLAN] NAME';
  static override examples = ['plank rename checkout-fix', 'plank rename make-total-count totals'];
  static override args = {
    name: requiredArg("The current plan's new name, or the plan to rename"),
    to: optionalArg("That plan's new name"),
  };

  async run(): Promise<void> {
    const { name, to } = this.args;
    const place = namedPlan(await this.project(), to === undefined ? undefined : name);
    const plan = to ?? name;
    await renamePlan(place, plan);
    this.report({ plan, from: place.plan }, () => `Renamed ${place.plan} to ${this.paint('bold', plan)}.`);
  }
}
