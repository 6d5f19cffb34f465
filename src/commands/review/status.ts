import { PlankCommand } from '../../cli/command.ts';
import { jobOn, namePaths, noticeOtherPlan, readStatus, type Status, type StoredTurn } from '../../engine/project.ts';
import { describeCheck } from '../../render/check.ts';
import { renderChanges, renderOutcome } from '../../ui/history.ts';
import { typed } from '../../ui/terms.ts';
import type { Lines } from '../../ui/text.ts';
import { plural, safeLine } from '../../ui/text.ts';

export default class StatusCommand extends PlankCommand<typeof StatusCommand> {
  static override summary = 'Show the current plan and what is pending';
  static override traits = { runsBeside: true };

  async run(): Promise<void> {
    const project = await this.project();
    const { status, tip } = await readStatus(project);
    this.report(status, () =>
      tip ? this.describe(status, tip) : `No plan is current. Start one with ${typed('tell')}.`,
    );
    noticeOtherPlan(project);
    if (status.gitWarning) this.user.notice(status.gitWarning);
    const { plan, branch } = status;
    if (plan && branch && jobOn(project, { plan, branch })) {
      this.user.notice(
        `A turn is running here, and its changes are not listed yet. Follow it with ${typed('connect')}${this.placeFlags}.`,
      );
    }
  }

  private describe(status: Status, { id, record, state }: StoredTurn): Lines {
    const { plan, branch, check, commits, renamed = [], elsewhere = [] } = status;
    const { planMode, proposals, tasks } = state;
    const { paint } = this;
    const outcome = renderOutcome({ status: record.status }, paint);
    const open = tasks.filter(({ done }) => !done).length;
    const keptFor = (gitBranch: string): string => {
      const paths = elsewhere.flatMap((kept) => (kept.gitBranch === gitBranch ? kept.path : []));
      return `This git branch already has the changes to ${namePaths(paths, 10)}. They are still pending on the git branch ${gitBranch}.`;
    };
    return [
      `Plan ${paint('bold', `${plan}`)}, plan branch ${paint('bold', `${branch}`)}`,
      `Last turn: ${paint('yellow', id.slice(0, 8))} ${record.kind}: ${safeLine(record.summary)} ${outcome}`.trimEnd(),
      check && [this.describeResult(check), describeCheck(check).map(safeLine)],
      planMode && (planMode.plan ? `A plan awaits approval: ${typed('continue')}` : 'Plan mode holds changes back.'),
      open > 0 && `${plural(open, 'task')} open: ${typed('tasks')}`,
      proposals.length > 0 && `${plural(proposals.length, 'proposed edit')} not built: ${typed('build')}`,
      renamed.map(({ from, to }) => safeLine(`The change to ${from} follows its rename to ${to}.`)),
      [...new Set(elsewhere.map(({ gitBranch }) => gitBranch))].map(keptFor).map(safeLine),
      commits && [
        `${paint(commits.rewrites ? 'yellow' : 'bold', 'In git')}, the plan ${safeLine(commits.summary)}`,
        commits.list.map(({ id, subject }) => `  ${paint('yellow', id.slice(0, 8))} ${safeLine(subject)}`),
        commits.obstacle && `${paint('red', 'The commits cannot land')}: ${safeLine(commits.obstacle)}`,
      ],
      this.describePending(status),
    ];
  }

  private describeResult({ command, passed, outdated }: NonNullable<Status['check']>): string {
    const result = passed ? 'passed' : 'failed';
    if (!outdated) return `${this.paint(passed ? 'green' : 'red', `Check ${result}`)}: ${safeLine(command)}`;
    return `${this.paint('yellow', 'Check out of date')}: ${safeLine(command)} (it ${result}, and files have changed since)`;
  }

  private describePending({ changes, conflicts, commits, unreadable = [], elsewhere }: Status): Lines {
    const { paint, placeFlags: there } = this;
    const toLand = commits?.obstacle
      ? `${typed('reject')} --commits${there}`
      : commits && `${typed('diff')} --commits${there}, ${typed('apply')} --commit${there}`;
    if (changes.length === 0) return toLand ? `Next: ${toLand}` : `Nothing is pending${elsewhere ? ' here' : ''}.`;
    const resolvable = conflicts.filter((path) => !unreadable.includes(path));
    const toResolve = resolvable.length > 0 && `${typed('resolve')}${there}, or ${typed('apply')} --markers${there}`;
    return [
      `${plural(changes.length, 'file')} pending:`,
      renderChanges(changes, paint),
      resolvable.map((path) => `  ${paint('red', 'conflict')}  ${safeLine(path)}`),
      unreadable.map((path) => `  ${paint('red', 'cannot be read')}  ${safeLine(path)}`),
      `Next: ${toResolve || toLand || `${typed('diff')}${there}, ${typed('apply')}${there}`}`,
    ];
  }
}
