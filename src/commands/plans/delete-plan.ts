import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { deletePlan, namedPlan } from '../../engine/history.ts';
import { shortId } from '../../engine/project.ts';
import { typed } from '../../ui/terms.ts';

export default class DeletePlan extends PlankCommand<typeof DeletePlan> {
  static override summary = 'Delete a plan with its branches and checkpoints';
  static override traits = { completes: 'plan' } as const;
  static override description =
    'If it has changes that are not applied, Plank lists them and asks first. The project is not touched.';
  static override args = { name: optionalArg('The plan. Default: the current one') };

  async run(): Promise<void> {
    const place = namedPlan(await this.project(), this.args.name);
    const { plan, branch } = place;
    const tips = await deletePlan(place);
    this.report({ plan, branches: [...tips].map(([name, turn]) => ({ name, turn })) }, () => [
      `Deleted the plan ${plan}.`,
      this.paint(
        'dim',
        `For 30 days this brings it back: ${typed('git')} branch ${plan}/${branch} ${shortId(tips.get(branch) ?? '')}`,
      ),
    ]);
  }
}
