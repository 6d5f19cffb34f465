import { describeCost } from '../config/money.ts';
import type { TurnEvent, TurnFinished } from '../engine/project.ts';
import type { Attempt } from '../engine/turns.ts';
import { checkCaveats } from '../render/check.ts';
import { renderSize } from './history.ts';
import { firstLine, grouped, type Paint, safeLine, table } from './text.ts';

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
  const columns: [title: string, isShown: boolean, cell: (attempt: Attempt) => string][] = [
    ['  Branch', true, ({ branch }) => (branch === best?.branch ? paint('green', `* ${branch}`) : `  ${branch}`)],
    ['Agent', byAgents, ({ agent = '' }) => safeLine(agent)],
    ['Result', true, ({ finished }) => renderResult(finished, paint)],
    ['Diff', true, (attempt) => (attempt.files > 0 ? renderSize(attempt, paint) : 'no change')],
    ['Tokens', !byAgents, ({ finished: { usage } }) => grouped(usage.input + usage.output)],
    ['Cost', isBilled, ({ finished }) => describeCost(finished.usage)],
    ['Time', true, ({ ms }) => `${(ms / 1000).toFixed(1)} s`],
  ];
  const shown = columns.filter(([, isShown]) => isShown);
  const rows = attempts.map((attempt) => shown.map(([, , cell]) => cell(attempt)));
  return table([shown.map(([title]) => paint('bold', title)), ...rows]);
}
