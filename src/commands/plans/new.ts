import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { createPlan } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { typed } from '../../ui/terms.ts';

export default class New extends PlankCommand<typeof New> {
  static override summary = 'Start a new plan, and switch to it';
  static override traits = { startsWork: true, movesTo: 'plan' } as const;
  static override args = { name: optionalArg("The plan's name") };

  async run(): Promise<void> {
    if (this.flags.plan !== undefined || this.flags.branch !== undefined) {
      throw new PlankError('usage', 'A new plan takes no --plan or --branch.', { next: `Run ${typed('new')} <name>.` });
    }
    const { plan, branch } = await createPlan(await this.project(), { name: this.args.name });
    this.report({ plan, branch }, () => `Started the plan ${this.paint('bold', plan)}.`);
  }
}
