import type { Landed, Landing, Left } from '../engine/landing.ts';
import { lastLines } from '../engine/shell.ts';
import { renderChanges } from './history.ts';
import { worded } from './terms.ts';
import { type Paint, plural, safe, safeLine } from './text.ts';

/** What `land --json` prints. */
export function landingData({ landed, left, checks, runs }: Landing, dryRun: boolean): object {
  return {
    dryRun,
    landed: landed.map(({ name, commit = null, ...rest }) => ({ plan: name, ...rest, commit })),
    left: left.map(({ name, reason, message, others, paths, failure }) => ({
      ...{ plan: name, reason, message: worded(message), with: others, paths },
      ...(failure && { check: failure.check.command, output: failure.verdict.result.output }),
    })),
    checks: checks.map(({ command, dir }) => ({ command, dir })),
    runs,
  };
}

export function renderLanding({ landed, left, checks }: Landing, dryRun: boolean, paint: Paint): string[] {
  const passed = checks.map(
    ({ command }) => `Check passed${landed.length > 1 ? ' on them together' : ''}: ${safeLine(command)}`,
  );
  return [
    ...landed.flatMap((one) => renderLanded(one, dryRun, paint)),
    ...(landed.length > 0 && checks.length === 0 ? [paint('yellow', 'No check ran, since none is set.')] : []),
    ...passed.map((line) => paint('green', line)),
    ...left.flatMap((one) => renderLeft(one, dryRun, paint)),
    ...(landed.length + left.length === 0 ? ['There is nothing to land.'] : []),
  ];
}

function renderLanded(
  { name, changes, merged, mergedWith, regenerated, commit }: Landed,
  dryRun: boolean,
  paint: Paint,
): string[] {
  const remark = (path: string): string => {
    if (merged.includes(path)) return `merged by Plank with ${mergedWith.join(', ') || 'your edits'}`;
    return regenerated.includes(path) ? 'regenerated' : '';
  };
  const committed = commit ? `, committed as ${commit.slice(0, 8)}` : '';
  return [
    `${dryRun ? 'Would land' : 'Landed'} ${paint('bold', name)}: ${plural(changes.length, 'file')}${committed}`,
    ...changes.map((change) => {
      const [line = ''] = renderChanges([change], paint);
      return remark(change.path) ? `${line}  ${paint('yellow', `(${remark(change.path)})`)}` : line;
    }),
  ];
}

function renderLeft({ name, message, failure }: Left, dryRun: boolean, paint: Paint): string[] {
  const output = failure && !failure.verdict.facts.passed ? lastLines(failure.verdict) : '';
  return [
    `${paint('red', dryRun ? 'Would leave' : 'Left')} ${paint('bold', name)} pending. ${safe(worded(message))}`,
    ...(output ? output.split('\n').map((line) => paint('dim', `  ${safeLine(line)}`)) : []),
  ];
}
