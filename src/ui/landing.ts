import type { Landed, Landing, Left } from '../engine/landing.ts';
import { lastLines } from '../engine/shell.ts';
import { renderChanges } from './history.ts';
import { worded } from './terms.ts';
import type { Lines } from './text.ts';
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

export function renderLanding({ landed, left, checks }: Landing, dryRun: boolean, paint: Paint): Lines {
  const together = landed.length > 1 ? ' on them together' : '';
  return [
    landed.map((one) => renderLanded(one, dryRun ? 'Would land' : 'Landed', paint)),
    landed.length > 0 && checks.length === 0 && paint('yellow', 'No check ran, since none is set.'),
    checks.map(({ command }) => paint('green', `Check passed${together}: ${safeLine(command)}`)),
    left.map((one) => renderLeft(one, dryRun ? 'Would leave' : 'Left', paint)),
    landed.length + left.length === 0 && 'There is nothing to land.',
  ];
}

function renderLanded(
  { name, changes, merged, mergedWith, regenerated, commit }: Landed,
  verb: string,
  paint: Paint,
): Lines {
  const remark = (path: string): string => {
    const text = merged.includes(path)
      ? `merged by Plank with ${mergedWith.join(', ') || 'your edits'}`
      : 'regenerated';
    return merged.includes(path) || regenerated.includes(path) ? `  ${paint('yellow', `(${text})`)}` : '';
  };
  const committed = commit ? `, committed as ${commit.slice(0, 8)}` : '';
  return [
    `${verb} ${paint('bold', name)}: ${plural(changes.length, 'file')}${committed}`,
    changes.map((change) => renderChanges([change], paint)[0] + remark(change.path)),
  ];
}

function renderLeft({ name, message, failure }: Left, verb: string, paint: Paint): Lines {
  const output = failure && !failure.verdict.facts.passed ? lastLines(failure.verdict) : '';
  return [
    `${paint('red', verb)} ${paint('bold', name)} pending. ${safe(worded(message))}`,
    output !== '' && output.split('\n').map((line) => paint('dim', `  ${safeLine(line)}`)),
  ];
}
