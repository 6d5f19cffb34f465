import { PlankCommand } from '../cli/command.ts';
import { jsonFlag, optionalArg } from '../cli/flags.ts';
import { createPlan } from '../engine/plans/create.ts';

export default class New extends PlankCommand<typeof New> {
  static override summary = 'Start a new plan, and make it current';
  static override args = { name: optionalArg("The plan's name") };
  static override flags = jsonFlag;

  async run(): Promise<void> {
    const { plan, branch } = await createPlan(await this.project(), { name: this.args.name });
    this.report({ plan, branch }, () => `Started the plan ${this.paint('bold', plan)}.`);
  }
}
