import { PlankCommand } from '../../cli/command.ts';
import { jobOn, namePaths, noticeOtherPlan, readStatus, type Status, type StoredTurn } from '../../engine/project.ts';
import { describeCheck } from '../../render/check.ts';
import { renderChanges, renderOutcome } from '../../ui/history.ts';
import { typed } from '../../ui/terms.ts';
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

  private describe(status: Status, { id, record, state }: StoredTurn): string[] {
    const { plan, branch, changes, check, commits, renamed = [], unreadable = [], elsewhere = [] } = status;
    const conflicts = status.conflicts.filter((path) => !unreadable.includes(path));
    const { paint } = this;
    const outcome = renderOutcome({ status: record.status }, paint);
    const lines = [
      `Plan ${paint('bold', `${plan}`)}, plan branch ${paint('bold', `${branch}`)}`,
      `Last turn: ${paint('yellow', id.slice(0, 8))} ${record.kind}: ${safeLine(record.summary)} ${outcome}`.trimEnd(),
    ];
    if (check?.outdated) {
      const result = `it ${check.passed ? 'passed' : 'failed'}, and files have changed since`;
      lines.push(`${paint('yellow', 'Check out of date')}: ${safeLine(check.command)} (${result})`);
    } else if (check)
      lines.push(
        `${check.passed ? paint('green', 'Check passed') : paint('red', 'Check failed')}: ${safeLine(check.command)}`,
      );
    lines.push(...describeCheck(check).map(safeLine), ...describeWaiting(state));
    for (const { from, to } of renamed) lines.push(safeLine(`The change to ${from} follows its rename to ${to}.`));
    for (const gitBranch of new Set(elsewhere.map((kept) => kept.gitBranch))) {
      const paths = elsewhere.flatMap((kept) => (kept.gitBranch === gitBranch ? kept.path : []));
      lines.push(
        safeLine(
          `This git branch already has the changes to ${namePaths(paths, 10)}. They are still pending on the git branch ${gitBranch}.`,
        ),
      );
    }
    if (commits) {
      lines.push(`${paint(commits.rewrites ? 'yellow' : 'bold', 'In git')}, the plan ${safeLine(commits.summary)}`);
      for (const { id, subject } of commits.list)
        lines.push(`  ${paint('yellow', id.slice(0, 8))} ${safeLine(subject)}`);
      if (commits.obstacle) lines.push(`${paint('red', 'The commits cannot land')}: ${safeLine(commits.obstacle)}`);
    }
    const there = this.placeFlags;
    const toLand = commits?.obstacle
      ? `${typed('reject')} --commits${there}`
      : commits && `${typed('diff')} --commits${there}, ${typed('apply')} --commit${there}`;
    if (changes.length === 0 && toLand) return [...lines, `Next: ${toLand}`];
    if (changes.length === 0) return [...lines, `Nothing is pending${elsewhere.length > 0 ? ' here' : ''}.`];
    lines.push(`${plural(changes.length, 'file')} pending:`);
    const marked = conflicts.map((path) => `  ${paint('red', 'conflict')}  ${safeLine(path)}`);
    marked.push(...unreadable.map((path) => `  ${paint('red', 'cannot be read')}  ${safeLine(path)}`));
    const next =
      conflicts.length > 0
        ? `${typed('resolve')}${there}, or ${typed('apply')} --markers${there}`
        : (toLand ?? `${typed('diff')}${there}, ${typed('apply')}${there}`);
    return [...lines, ...renderChanges(changes, paint), ...marked, `Next: ${next}`];
  }
}

function describeWaiting({ planMode, proposals, tasks }: StoredTurn['state']): string[] {
  const open = tasks.filter(({ done }) => !done).length;
  return [
    planMode && (planMode.plan ? `A plan awaits approval: ${typed('continue')}` : 'Plan mode holds changes back.'),
    open > 0 && `${plural(open, 'task')} open: ${typed('tasks')}`,
    proposals.length > 0 && `${plural(proposals.length, 'proposed edit')} not built: ${typed('build')}`,
  ].filter((line) => typeof line === 'string');
}
