import { optionalArg, PlankCommand } from '../../cli/command.ts';
import { type Pulled, pull } from '../../engine/sharing.ts';
import { EXIT_CODES } from '../../errors.ts';
import { renderCarried } from '../../ui/history.ts';
import { typed } from '../../ui/terms.ts';
import type { Lines } from '../../ui/text.ts';
import { safeLine } from '../../ui/text.ts';

export default class Pull extends PlankCommand<typeof Pull> {
  static override summary = "Fetch plans from a git remote, or from a moved project's store";
  static override traits = { startsWork: true };
  static override description =
    'A pulled plan is validated, cannot turn on settings, and changes no file until you apply it.';
  static override examples = ['plank pull', 'plank pull origin fix-totals'];
  static override args = {
    remote: optionalArg("A remote's name, an address or a path. Default: origin"),
    name: optionalArg('The plan to fetch and switch to. Default: fetch them all'),
  };

  async run(): Promise<void> {
    const pulled = await pull(await this.project(), this.args.remote, this.args.name ?? this.flags.plan);
    this.report(pulled, () => this.describe(pulled));
    for (const { plan, reason } of pulled.refused) this.user.notice(`The plan ${plan} was not taken: ${reason}`);
    if (pulled.refused.length > 0) process.exitCode = EXIT_CODES.failed;
  }

  private describe({ remote, plans, refused, current }: Pulled): Lines {
    if (plans.length === 0) return refused.length === 0 && `${safeLine(remote)} holds no plans.`;
    return [
      plans.map((carried) => [`Pulled ${this.paint('bold', carried.plan)}:`, renderCarried(carried, this.paint)]),
      plans.some(({ plan }) => plan === current)
        ? `${current} is the current plan. Next: ${typed('convo')}, ${typed('diff')}`
        : `${typed('switch')} makes one current.`,
    ];
  }
}
