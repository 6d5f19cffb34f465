import { dollars } from '../config/money.ts';
import { fitOnLine } from '../config/text.ts';
import type { Match, PlanOverview } from '../engine/jobs.ts';
import { agentOf, namePaths } from '../engine/project.ts';
import { renderSize } from './history.ts';
import { type Paint, type Style, safeLine, table, width } from './text.ts';

export type ListedPlan = PlanOverview & { match?: Match };

const STATES: Record<PlanOverview['state'], [Style, string]> = {
  running: ['cyan', 'running'],
  'needs-user': ['yellow', 'needs you'],
  ready: ['green', 'ready'],
  idle: ['dim', 'idle'],
};
const HEADINGS = ['  Plan', 'State', 'Change', 'Check', 'Agent', 'Cost', 'Age'];
/** With less room than this, a plan's agent and what it is about get a line of their own. */
const LEAST_ABOUT = 24;
const INDENT = '    ';

/** A heading, and the lines of each plan. A column that is empty for every plan is left out. */
export function renderOverview(
  plans: readonly ListedPlan[],
  paint: Paint,
  columns = Number.POSITIVE_INFINITY,
): { heading: string; blocks: string[][] } {
  const wide = alignedRows(plans, paint, true);
  const room = columns - width(wide[0] ?? '');
  const isWide = room >= LEAST_ABOUT;
  const [heading = '', ...lines] = isWide ? wide : alignedRows(plans, paint, false);
  const blocks = plans.map((plan, at) => {
    const second = isWide ? '' : [agentName(plan), plan.about].filter(Boolean).join(': ');
    const below = [...(second ? [['dim', second] as const] : []), ...notesOf(plan)];
    return [
      `${lines[at]}${isWide ? fitOnLine(safeLine(plan.about), room) : ''}`.trimEnd(),
      ...below.map(([style, text]) => INDENT + paint(style, safeLine(fitOnLine(text, columns - INDENT.length)))),
    ];
  });
  return { heading: paint('dim', isWide ? `${heading}About` : heading.trimEnd()), blocks };
}

/** The heading and a row for each plan, all padded to where a further column would start. */
function alignedRows(plans: readonly ListedPlan[], paint: Paint, hasAgent: boolean): string[] {
  const rows = plans.map((plan) => cellsOf(plan, paint, hasAgent));
  const isUsed = HEADINGS.map((_, column) => rows.some((row) => row[column]));
  const ended = [HEADINGS, ...rows].map((row) => [...row.filter((_, column) => isUsed[column]), '|']);
  return table(ended).map((line) => line.slice(0, -1));
}

function agentName(plan: ListedPlan): string {
  return fitOnLine(agentOf(plan) ?? plan.model ?? '', 32);
}

function cellsOf(plan: ListedPlan, paint: Paint, hasAgent: boolean): string[] {
  const { name, branch, state, size, hasCommits, cost } = plan;
  const shown = branch === 'main' ? name : `${name}/${branch}`;
  return [
    plan.current ? paint('green', `* ${shown}`) : `  ${shown}`,
    plan.archived && state !== 'running' ? paint('dim', 'archived') : paint(...STATES[state]),
    [size.files > 0 && renderSize(size, paint), hasCommits && 'commits'].filter(Boolean).join(', '),
    renderCheck(plan, paint),
    hasAgent ? safeLine(agentName(plan)) : '',
    cost ? dollars(cost) : '',
    paint('dim', renderAge(plan.time)),
  ];
}

function renderCheck({ check }: ListedPlan, paint: Paint): string {
  if (!check) return '';
  if (check.passed === undefined) return paint('yellow', 'not run');
  if (check.outdated) return paint('yellow', 'out of date');
  return check.passed ? paint('green', 'passed') : paint('red', 'failed');
}

function renderAge(time: string): string {
  const minutes = Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 60_000));
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

function notesOf({ reason, conflictsWith, match, archived }: ListedPlan): (readonly [Style, string])[] {
  const others = namePaths(conflictsWith.map(({ plan }) => plan));
  const paths = namePaths([...new Set(conflictsWith.flatMap((conflict) => conflict.paths))]);
  return [
    ...(reason && !archived ? [['yellow', reason] as const] : []),
    ...(others ? [['red', `Conflicts with ${others} in ${paths}`] as const] : []),
    ...(match ? [['cyan', `${match.kind}: ${match.text}`] as const] : []),
  ];
}
