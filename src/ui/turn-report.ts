import { describeCost } from '../config/money.ts';
import {
  namePaths,
  type TurnEvent,
  type TurnFinished,
  type TurnStarted,
  type WorktreeLeft,
} from '../engine/project.ts';
import type { Reply } from '../models/types.ts';
import { describeCheck } from '../render/check.ts';
import { describeApplied } from '../render/text.ts';
import { typed } from './terms.ts';
import { grouped, type Paint, plural, safe, safeLine, table } from './text.ts';

const LISTED_FILES = 20;

/** The lines that open and close a turn in every view. They come from what really changed, never from the model's words. */
export class TurnReport {
  readonly #paint: Paint;
  readonly #worktrees: WorktreeLeft[] = [];
  #started?: TurnStarted;
  #applied?: { paths: string[]; commit?: string };
  #speed: Reply['speed'];

  constructor(paint: Paint) {
    this.#paint = paint;
  }

  /** Takes every event of the turn. */
  note(event: TurnEvent): void {
    if (event.type === 'turn.started') this.#started = event;
    if (event.type === 'worktree') this.#worktrees.push(event);
    if (event.type === 'applied') this.#applied = event;
    if (event.type === 'step.finished') this.#speed = event.speed ?? this.#speed;
  }

  opening(): string[] {
    if (!this.#started?.plan) return [];
    const { plan, branch, model, pending } = this.#started;
    const waiting = pending > 0 ? `${plural(pending, 'file')} already pending` : 'nothing pending';
    return [this.#paint('dim', safeLine(`Plan ${plan}, plan branch ${branch}, ${waiting}, with ${model}`))];
  }

  closing(finished: TurnFinished): string[] {
    const { check, reason, exitCode, id } = finished;
    const paint = this.#paint;
    const verdict = check && (check.passed ? paint('green', 'Check passed:') : paint('red', 'Check failed:'));
    return [
      ...this.#files(finished),
      ...this.#worktrees.map(describeWorktree),
      ...(check ? [`${verdict} ${safeLine(check.command)}`] : []),
      ...describeCheck(check).map(safeLine),
      ...this.#usage(finished),
      ...(id === null ? [] : this.#next(finished)),
      ...(reason ? [exitCode === 0 ? safe(reason) : `plank: ${safe(reason)}`] : []),
    ];
  }

  #files({ edited, id }: TurnFinished): string[] {
    const mayEdit = id !== null && !['chat', 'compact'].includes(this.#started?.kind ?? '');
    if (edited.length === 0) return mayEdit && this.#worktrees.length === 0 ? ['No files were changed.'] : [];
    return renderEdited(edited, this.#paint);
  }

  #usage({ usage }: TurnFinished): string[] {
    const { input, cached, output } = usage;
    if (input + output === 0) return [];
    const parts = [
      `${plural(input, 'token')} in (${grouped(cached)} cached), ${grouped(output)} out`,
      describeCost(usage),
    ];
    // A step that only rates tokens writes none, and so has no speed of writing.
    const rates = (['reading', 'writing'] as const).flatMap((what) => {
      const rate = Math.round(this.#speed?.[what] ?? 0);
      return rate > 0 ? `${what} ${rate}` : [];
    });
    if (rates.length > 0) parts.push(`${rates.join(' and ')} a second`);
    return [this.#paint('dim', parts.join('; '))];
  }

  #next({ changes, edited, hasCommits, status }: TurnFinished): string[] {
    if (this.#applied) return [describeAutoApply(this.#applied, edited)];
    const review = (changes.length > 0 || hasCommits) && this.#started?.kind !== 'chat';
    const [diff, apply] = [typed('diff'), typed('apply')];
    const toReview = hasCommits ? [`${diff} --commits`, `${apply} --commit`] : [diff, apply];
    const next = [...(review ? toReview : []), ...(status === 'done' ? [] : [typed('continue')])];
    const what = [...(changes.length > 0 ? [plural(changes.length, 'file')] : []), ...(hasCommits ? ['commits'] : [])];
    const pending = review ? `${changes.length > 0 ? what.join(' and ') : 'Commits'} pending. ` : '';
    return next.length > 0 ? [`${pending}Next: ${next.map((command) => this.#paint('bold', command)).join(', ')}`] : [];
  }
}

/** What an unattended apply wrote, with the files that the turn itself had not `edited`. */
export function describeAutoApply(
  applied: { paths: string[]; commit?: string },
  edited: TurnFinished['edited'],
): string {
  const own = new Set(edited.map(({ path }) => path));
  const earlier = applied.paths.filter((path) => !own.has(path));
  const also = earlier.length > 0 ? ` That includes earlier work on ${safeLine(namePaths(earlier, 10))}.` : '';
  return describeApplied(applied) + also;
}

/** What goes before a call that a subagent made. */
export function agentLabel(call: { agent?: string } | undefined, paint: Paint): string {
  return call?.agent ? paint('dim', `  ${safeLine(call.agent)}: `) : '';
}

function describeWorktree({ name, path, applied, pending }: WorktreeLeft): string {
  const where = `in the worktree ${safeLine(path)}`;
  if (pending.length > 0)
    return `${plural(pending.length, 'file')} pending ${where}. See ${typed('diff')} --worktree ${name}`;
  return applied.length > 0 ? `Applied ${plural(applied.length, 'file')} ${where}` : `Nothing was changed ${where}`;
}

/** Where a search for a repair has got to. */
export function describeSearch({ place, candidates, failing }: Extract<TurnEvent, { type: 'search' }>): string {
  if (!place) return 'Running the check';
  const facts = [`${plural(candidates, 'candidate')} run`, failing && `${plural(failing, 'test')} failing`];
  return `Trying ${safeLine(place)} (${facts.filter(Boolean).join(', ')})`;
}

/** Why a line that was sent to a running turn did not reach the model. One that a hook blocked has no text. */
export function refusal({ text, refused }: { text: string; refused?: string }): string {
  return `The model did not get your line${text ? ` "${text}"` : ''}. ${refused}`;
}

export function renderEdited(edited: TurnFinished['edited'], paint: Paint): string[] {
  const rows = edited.slice(0, LISTED_FILES).map(({ path, added, removed, binary }) => {
    return [`  ${safeLine(path)}`, binary ? 'binary' : `${paint('green', `+${added}`)} ${paint('red', `-${removed}`)}`];
  });
  const more = edited.length > LISTED_FILES ? [`  and ${edited.length - LISTED_FILES} more`] : [];
  return [`Changed ${plural(edited.length, 'file')}:`, ...table(rows), ...more];
}
