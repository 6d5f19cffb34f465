import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { namedPlan, unarchivePlan } from '../../engine/history.ts';
import { PlankError } from '../../errors.ts';
import { typed } from '../../ui/terms.ts';

export default class Unarchive extends PlankCommand<typeof Unarchive> {
  static override summary = 'Bring back an archived plan';
  static override traits = { completes: 'plan' } as const;
  static override description = 'It becomes current if no other plan is.';
  static override args = { name: optionalArg('The plan') };

  async run(): Promise<void> {
    const name = this.args.name ?? this.flags.plan;
    if (name === undefined)
      throw new PlankError('usage', 'Name a plan.', { next: `${typed('plans')} --archived lists them.` });
    const current = await unarchivePlan(namedPlan(await this.project(), name));
    this.report({ plan: name, archived: false, current }, () =>
      current ? `${name} is back, and is current.` : `${name} is back. To work on it: ${typed('switch')} ${name}`,
    );
  }
}
