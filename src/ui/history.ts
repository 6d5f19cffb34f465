import type { Moved } from '../engine/history.ts';
import { type ChangeKind, type DiffSize, namePaths, type PlanSummary, type TurnLine } from '../engine/project.ts';
import type { Arrival, Carried } from '../engine/sharing.ts';
import { checkCaveats } from '../render/check.ts';
import { worded } from './terms.ts';
import { type Paint, plural, type Style, safeLine, table } from './text.ts';

const OUTCOMES = { new: 'new', advanced: 'moved on', unchanged: 'nothing new' } as const;

const CHANGE_STYLES: Record<ChangeKind, Style> = { added: 'green', modified: 'yellow', deleted: 'red' };

export function renderChanges(changes: readonly { path: string; change: ChangeKind }[], paint: Paint): string[] {
  return changes.map(({ path, change }) => `  ${paint(CHANGE_STYLES[change], change.padEnd(8))}  ${safeLine(path)}`);
}

/** How a turn ended and how its check went, where there is something to say. */
export function renderOutcome({ status, check }: Pick<TurnLine, 'status' | 'check'>, paint: Paint): string {
  const ending = status === 'done' ? [] : [paint(status === 'failed' ? 'red' : 'yellow', `[${status}]`)];
  const words = check && [check.passed ? 'check passed' : 'check failed', ...checkCaveats(check)].join(', ');
  const checked = check ? [paint(check.passed ? 'green' : 'red', `[${words}]`)] : [];
  return [...ending, ...checked].join(' ');
}

export function renderSize({ files, added, removed }: DiffSize, paint: Paint): string {
  if (files === 0) return 'nothing pending';
  return `${plural(files, 'file')} ${paint('green', `+${added}`)} ${paint('red', `-${removed}`)}`;
}

/** A time as the user's clock shows it, to the minute. */
export function renderTime(iso: string): string {
  const time = new Date(iso);
  if (Number.isNaN(time.getTime())) return '';
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}

export function renderPlans(plans: readonly PlanSummary[], paint: Paint): string[] {
  const rows = plans.map((plan) => [
    plan.current ? paint('green', `* ${plan.name}`) : `  ${plan.name}`,
    paint('dim', renderTime(plan.time)),
    plan.pending > 0 ? `${plural(plan.pending, 'file')} pending` : 'nothing pending',
    safeLine(plan.about),
  ]);
  return table(rows);
}

/** What `--json` prints of a move. */
export function moveData({ move, written, deferred }: Moved): object {
  return { ...move.to, from: move.from, written: [...written.keys()].sort(), deferred };
}

/** `placeFlags` are those that the command to reverse the move needs. */
export function renderMove(moved: Moved, paint: Paint, placeFlags: string): string[] {
  const { move, position, reversal, written, unmoved } = moved;
  const branch = `plan branch ${paint('bold', move.to.branch)}`;
  const where = move.aside && !unmoved ? `The ${branch} is now` : `${unmoved ? 'Already' : 'Now'} on ${branch},`;
  const lines = [`${where} ${safeLine(position)}`];
  if (written.size > 0) lines.push(`Changed in your files: ${safeLine(namePaths([...written.keys()].sort(), 10))}`);
  if (!unmoved) lines.push(paint('dim', `${worded(reversal)}${placeFlags} reverses this.`));
  return lines;
}

/** A line for each branch that a push or a pull carried, and for each new checkpoint. */
export function renderCarried({ branches, checkpoints }: Carried, paint: Paint): string[] {
  const row =
    (what: string) =>
    ({ name, as, turn, outcome }: Arrival): string[] => [
      `  ${what} ${name}`,
      paint('yellow', turn.slice(0, 8)),
      OUTCOMES[outcome] + (as === name ? '' : `, as ${paint('bold', as)}`),
    ];
  return table([
    ...branches.map(row('branch')),
    ...checkpoints.filter(({ outcome }) => outcome === 'new').map(row('checkpoint')),
  ]);
}
