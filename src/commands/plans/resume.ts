import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { namePaths, type Project, readTip, summarizePlans, switchPlan } from '../../engine/project.ts';
import { PlankError } from '../../errors.ts';
import { renderPlans } from '../../ui/history.ts';
import { typed } from '../../ui/terms.ts';
import { plural, safeLine } from '../../ui/text.ts';
import { isInteractive } from '../../ui/user.ts';

export default class Resume extends PlankCommand<typeof Resume> {
  static override summary = 'Pick a plan from a list, and switch to it';
  static override traits = {
    movesTo: 'plan',
    needsTerminal: { why: 'it opens a picker there. Use /plans and /switch', onlyBare: true },
    completes: 'plan',
  } as const;
  static override description = 'With --yes it takes the one that was used last.';
  static override args = { name: optionalArg('The plan. Default: pick from a list') };

  async run(): Promise<void> {
    const project = await this.project();
    const name = this.args.name ?? this.flags.plan ?? (await this.choose(project));
    if (name === undefined) return;
    const place = await switchPlan(project, name);
    const { plan, branch } = place;
    const { record, changes } = await readTip(place);
    this.report({ plan, branch }, () => [
      `On the plan ${this.paint('bold', plan)}, plan branch ${branch}, with ${plural(changes.size, 'file')} pending.`,
      `Last turn: ${safeLine(`${record.kind}: ${record.summary}`)}`,
    ]);
  }

  private async choose(project: Project): Promise<string | undefined> {
    const plans = (await summarizePlans(project)).filter(({ archived }) => !archived);
    const names = plans.map(({ name }) => name);
    if (plans.length === 0) {
      throw new PlankError('failed', 'There is no plan to resume.', {
        next: `Start one with ${typed('tell')}, or see ${typed('plans')} --archived.`,
      });
    }
    if (this.flags.yes) return names[0];
    if (!isInteractive()) {
      const question = `Which plan do you want to resume? The plans are: ${namePaths(names, 10)}.`;
      throw new PlankError('needs-answer', question, { next: 'Name one, or pass --yes for the latest.' });
    }
    const { pickLine } = await import('../../ui/picker.ts');
    return names[(await pickLine('Resume', renderPlans(plans, this.paint))) ?? -1];
  }
}
