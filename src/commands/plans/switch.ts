import { PlankCommand, requiredArg } from '../../cli/command.ts';
import { switchPlan } from '../../engine/project.ts';

export default class Switch extends PlankCommand<typeof Switch> {
  static override summary = 'Switch to another plan';
  static override traits = { movesTo: 'plan', completes: 'plan' } as const;
  static override args = { name: requiredArg('The plan') };

  async run(): Promise<void> {
    const { plan, branch } = await switchPlan(await this.project(), this.args.name);
    this.report({ plan, branch }, () => `On the plan ${this.paint('bold', plan)}, plan branch ${branch}.`);
  }
}
