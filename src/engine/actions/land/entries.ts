// What the queue knows of each plan: its work, its checks, and why it may be left pending.
import { either, type Hint, hint, operation, option, PlankError } from '../../../errors.ts';
import type { CheckResult } from '../../../store/format.ts';
import type { TurnLine } from '../../../store/outline.ts';
import { readHeader, readTurn } from '../../../store/turns.ts';
import { sameChanges } from '../../../vfs/changeset.ts';
import type { Verdict } from '../../features/shell/judge.ts';
import { readLog } from '../../plans/history/names.ts';
import { type Place, readTip } from '../../plans/place.ts';
import type { Draft } from '../../plans/record.ts';

export interface Check extends Pick<CheckResult, 'command' | 'dir'> {
  /** The plan whose check it is. It runs with that plan's caches. */
  place: Place;
  /** Set if it is no plan's own, and was given for this landing. */
  isGiven?: boolean;
}

export interface Entry {
  /** The plan, or `plan/branch` if it was named so. */
  name: string;
  place: Place;
  draft: Draft;
  commit: boolean;
  checks: Check[];
  /** Its last recorded check, if that judged the changes that are pending now. */
  verdict?: CheckResult;
}

export interface Failure {
  check: Check;
  verdict: Verdict;
}

/** A plan that stays pending. */
export interface Left {
  name: string;
  place: Place;
  reason: 'conflict' | 'check' | 'refused';
  message: Hint;
  /** The plans that it conflicts with, or fails together with. */
  others: string[];
  paths: string[];
  failure?: Failure;
  checks?: Check[];
}

export function stopIfInterrupted({ signal }: { signal?: AbortSignal }): void {
  if (signal?.aborted) throw new PlankError('interrupted', 'Interrupted. These plans are still pending.');
}

export const sameCheck = (a: Omit<Check, 'place'>, b: Omit<Check, 'place'>): boolean =>
  a.command === b.command && (a.dir ?? '') === (b.dir ?? '');

export function distinctChecks(checks: readonly Check[]): Check[] {
  return checks.filter((check, at) => checks.findIndex((other) => sameCheck(check, other)) === at);
}

/** A plan's own check, the one that its work was last held to, and any other that it has broken in the queue since. */
export async function checksOf(place: Place): Promise<Pick<Entry, 'checks' | 'verdict'>> {
  const { store, user } = place;
  const [tip, log] = [await readTip(place), await readLog(place)];
  const { check: own, 'can-exec': canExec = true, 'auto-exec': autoExec = true } = tip.state.config;
  const applied = log.findIndex(({ kind, id }) => kind === 'apply' && id === tip.record.onApply);
  const ofQueue = new Set<string>();
  for (const { id, kind, check } of log)
    if (kind === 'exec' && check && (await readHeader(store, id)).record.landing) ofQueue.add(id);
  const isBroken = ({ id }: TurnLine): boolean => ofQueue.has(id);
  const broken = log
    .slice(0, applied === -1 ? undefined : applied)
    .flatMap((line) => (isBroken(line) && line.check) || []);
  const last = log.find(({ check }) => check && !broken.some((other) => sameCheck(check, other)));
  // A check that was the plan's own at the time has been replaced by the present one.
  const wasOwn =
    last && !last.check?.dir && (await readTurn(store, last.id)).state.config.check === last.check?.command;
  const recorded = [...(last?.check && !wasOwn ? [last.check] : []), ...broken];
  for (const { command } of canExec && autoExec ? [] : recorded) {
    // The plan may be someone else's, so its command gets no more right to run than the model's.
    const next = either(hint`Pass ${option('yes')} to agree`, hint`run ${operation('apply')}`);
    if (!(await user.confirm(`Run the check \`${command}\` of ${place.plan}?`, next)))
      throw new PlankError('unfinished', 'Its check was not run.');
  }
  const checks: Check[] = recorded.map(({ command, dir }) => ({ command, dir, place }));
  if (own) checks.push({ command: own, place });
  const judged = log.find((line) => line.check && !isBroken(line));
  const isCurrent = judged && sameChanges((await readTurn(store, judged.id)).changes, tip.changes);
  return { checks: distinctChecks(checks), verdict: isCurrent ? judged.check : undefined };
}
