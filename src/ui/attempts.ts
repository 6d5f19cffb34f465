import { describeCost } from '../config/money.ts';
import type { TurnEvent, TurnFinished } from '../engine/project.ts';
import type { Attempt } from '../engine/turns.ts';
import { checkCaveats } from '../render/check.ts';
import { renderSize } from './history.ts';
import { firstLine, type Paint, safeLine, table } from './text.ts';

/** What is worth a line while several attempts run. */
export function describeProgress(event: TurnEvent, paint: Paint): string | undefined {
  switch (event.type) {
    case 'turn.started':
      return paint('dim', safeLine(`Plan ${event.plan}, plan branch ${event.branch}, with ${event.model}`));
    case 'notice':
      return safeLine(event.text);
    case 'retry':
      return `${safeLine(event.reason)} Trying again.`;
    case 'tool.started':
      return `${paint('cyan', safeLine(event.name))} ${firstLine(event.subject)}`;
    case 'check.started':
      return `${paint('cyan', 'check')} ${firstLine(event.command)}`;
    case 'turn.finished':
      return `${renderResult(event, paint)}${event.reason ? `: ${firstLine(event.reason)}` : ''}`;
    default:
      return undefined;
  }
}

function renderResult({ status, check }: TurnFinished, paint: Paint): string {
  if (status === 'done') return paint('green', check ? ['check passed', ...checkCaveats(check)].join(', ') : 'done');
  return paint('red', status === 'stopped' && check?.passed === false ? 'check failed' : status);
}

export function renderAttempts(attempts: readonly Attempt[], best: Attempt | undefined, paint: Paint): string[] {
  const isBilled = attempts.some(({ finished }) => finished.usage.cost);
  const byAgents = attempts.some(({ agent }) => agent);
  const rows = attempts.map((attempt) => {
    const { branch, finished, files, ms } = attempt;
    return [
      attempt === best ? paint('green', `* ${branch}`) : `  ${branch}`,
      ...(byAgents ? [safeLine(attempt.agent ?? '')] : []),
      renderResult(finished, paint),
      files > 0 ? renderSize(attempt, paint) : 'no change',
      ...(byAgents ? [] : [(finished.usage.input + finished.usage.output).toLocaleString('en')]),
      ...(isBilled ? [describeCost(finished.usage)] : []),
      `${(ms / 1000).toFixed(1)} s`,
    ];
  });
  return table([
    [
      '  Branch',
      ...(byAgents ? ['Agent', 'Result', 'Diff'] : ['Result', 'Diff', 'Tokens']),
      ...(isBilled ? ['Cost'] : []),
      'Time',
    ].map((title) => paint('bold', title)),
    ...rows,
  ]);
}
