import { jsonFlag, PlankCommand, switchFlag, textFlag } from '../../cli/command.ts';
import { overviewPlans, searchPlan } from '../../engine/jobs.ts';
import { PlankError } from '../../errors.ts';
import { type ListedPlan, renderOverview } from '../../ui/overview.ts';
import { typed } from '../../ui/terms.ts';

export default class Plans extends PlankCommand<typeof Plans> {
  static override summary = 'List the plans: which are running, which need you, and which are ready';
  static override traits = { runsBeside: true };
  static override description = 'The latest comes first, and the current plan is starred.';
  static override examples = ['plank plans --watch', 'plank plans --search "price cache"'];
  static override flags = {
    watch: switchFlag('Keep the list live, with keys to see a diff, answer, steer and land', { exclusive: ['json'] }),
    search: textFlag(
      'List the plans, archived too, whose prompts, answers and paths have all of these words',
      '<words>',
    ),
    archived: switchFlag('List the archived plans instead'),
    all: switchFlag('List the archived plans too', { exclusive: ['archived'] }),
    ...jsonFlag,
  };

  async run(): Promise<void> {
    const { watch, search, archived } = this.flags;
    if (search?.trim() === '') throw new PlankError('usage', '--search needs a word to look for.');
    if (watch) return this.watch();
    const plans = await this.list();
    this.report({ plans }, () => {
      if (plans.length === 0) return search ? 'No plan matches.' : `There are no ${archived ? 'archived ' : ''}plans.`;
      const { heading, blocks } = renderOverview(plans, this.paint, process.stdout.columns || undefined);
      const next = [
        plans.some(({ job, state }) => job && state === 'needs-user') && `${typed('connect')} to answer`,
        plans.some(({ state, archived }) => state === 'ready' && !archived) && typed('land'),
      ].filter(Boolean);
      return [heading, blocks, next.length > 0 && !search && `Next: ${next.join(', ')}`];
    });
  }

  private async list(): Promise<ListedPlan[]> {
    const { search, archived, all = search !== undefined && !archived } = this.flags;
    const project = await this.project();
    const plans = (await overviewPlans(project)).filter(
      (plan) => all || (archived ? plan.archived : plan.current || !plan.archived),
    );
    if (search === undefined) return plans;
    const found: ListedPlan[] = [];
    for (const plan of plans) {
      const match = await searchPlan(project.store, plan.name, search);
      if (match) found.push({ ...plan, match });
    }
    return found;
  }

  private async watch(): Promise<void> {
    if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === 'dumb')
      throw new PlankError('usage', '--watch needs a terminal.', { next: 'A script can use --json.' });
    const { loadSettings } = await import('../../config/settings.ts');
    const { watchPlans } = await import('../../ui/watch-plans.ts');
    const notifies = loadSettings(this.root, this.user.notice)['ui.notifyAfterSecs'] > 0;
    await watchPlans(await this.project(), () => this.list(), notifies);
  }
}
