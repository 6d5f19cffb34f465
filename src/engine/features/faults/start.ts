import type { Turn } from '../../agent/turn.ts';
import { checkOf, runTurnCheck } from '../shell/check.ts';
import { type Coverage, measuringCommand, readCoverage } from './coverage.ts';
import { type Outcome, outcomeOf } from './outcome.ts';

/** A slower check is not looked into. Without coverage in time, the failure's frames and names alone lead to the suspects. */
export const LIMIT_SECONDS = { check: 10, coverage: 20 };

/** How the check failed before the turn's work. */
export interface Start {
  outcome: Outcome;
  seconds: number;
  coverage?: Coverage;
}

const starts = new WeakMap<Turn, Promise<Start | undefined>>();

/** Measures the check, once for all the parts that ask. Gives nothing if it passes after all, or is slow. */
export function measureStart(turn: Turn): Promise<Start | undefined> {
  if (!starts.has(turn)) starts.set(turn, measure(turn));
  return measuredStart(turn);
}

/** What `measureStart` found, if a part has asked for it. */
export async function measuredStart(turn: Turn): Promise<Start | undefined> {
  return starts.get(turn);
}

async function measure(turn: Turn): Promise<Start | undefined> {
  const { workspace, signal } = turn;
  const check = checkOf(turn) ?? '';
  turn.emit({ type: 'search', place: '', candidates: 0 });
  let run = turn.request.failure;
  if (!run) {
    const started = performance.now();
    const result = await runTurnCheck(turn, workspace, check, { timeoutMs: LIMIT_SECONDS.check * 1000 });
    signal.throwIfAborted();
    run = { ...result, seconds: (performance.now() - started) / 1000 };
  }
  const outcome = outcomeOf(run);
  if (outcome.passed || outcome.timedOut || run.failedSetup || run.seconds > LIMIT_SECONDS.check) return undefined;

  const { command, ...measuring } = measuringCommand(check);
  const options = { ...measuring, dropsOutput: true, timeoutMs: LIMIT_SECONDS.coverage * 1000 };
  const { ending, output } = await runTurnCheck(turn, workspace, command, options);
  signal.throwIfAborted();
  return { outcome, seconds: run.seconds, coverage: ending === 'exited' ? readCoverage(output, outcome) : undefined };
}
