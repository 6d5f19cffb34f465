import pMap from 'p-map';
import { planConfig } from '../../config/plan-config.ts';
import { slots } from '../../config/queue.ts';
import type { User } from '../../config/user.ts';
import { type Hint, hint, operation } from '../../errors.ts';
import type { ModelOptions } from '../../models/types.ts';
import { listBranches, listCheckpoints } from '../../store/plans.ts';
import { publish } from '../../store/publish.ts';
import { branchRef } from '../../store/refs.ts';
import { type DiffSize, diffSize } from '../../vfs/patch.ts';
import { newBudget } from '../agent/budget.ts';
import type { TurnRequest } from '../agent/request.ts';
import { endingAfter, endingWith, errorOf } from '../base/endings.ts';
import { type TurnEvent, type TurnFinished, unrecorded } from '../base/events.ts';
import { messageWriter } from '../features/commit-message.ts';
import type { MessageWriter } from '../plans/apply/message.ts';
import { applyUnattended } from '../plans/apply/unattended.ts';
import { meetsCheck, passesByEditedTests } from '../plans/checked.ts';
import { createPlan, ensurePlace, freeName } from '../plans/create.ts';
import { checkout } from '../plans/history/travel.ts';
import { type Place, type Project, readTip, tipId } from '../plans/place.ts';
import { holdBranch } from '../plans/record.ts';
import { noticeEarlierWork } from '../plans/status.ts';
import { runTurnAt, summaryOf, type TurnHost, withModel } from '../run/run.ts';

/** A local model may be greedy, and would then give one answer again and again. */
const VARIED_TEMPERATURE = 0.7;

export interface Attempt extends DiffSize {
  /** Counted from 1. */
  attempt: number;
  branch: string;
  /** The outside agent that made it, if one did. */
  agent?: string;
  /** Whether it finished, with its check passing if there is one. */
  passed: boolean;
  ms: number;
  finished: TurnFinished;
}

export interface AttemptsHost extends Omit<TurnHost, 'emit' | 'runId'> {
  emit(event: TurnEvent, attempt: number): void;
  /** The outside agent of each attempt. */
  agents?: readonly string[];
}

export interface Tried {
  /** Those that were recorded. */
  attempts: Attempt[];
  best?: Attempt;
  applied?: { paths: string[]; commit?: string };
  /** How it all ended: as the best attempt did, if there is one. */
  finished: TurnFinished;
}

interface Start {
  place: Place;
  turn: string;
  branches: string[];
}

/** Tries a task on `count` new branches, and moves to the passing one that changed the fewest lines. */
export async function runAttempts(
  project: Project,
  request: TurnRequest & { kind: 'tell' },
  count: number,
  host: AttemptsHost,
): Promise<Tried> {
  const { settings, signal, agents = [] } = host;
  const user = oneQuestionAtATime(project.user);
  // An agent that is missing or not allowed must not leave the others to race alone.
  for (const outsideAgent of new Set(agents)) await withModel(project, { ...request, outsideAgent }, async () => {});
  const budget = newBudget(request.maxCost);
  const shared = { ...request, attempt: true, neverApplies: true };
  const attempts: Attempt[] = [];
  let starting: Promise<Start> | undefined;
  let unstarted: TurnFinished | undefined;

  const tryOnce = async (attempt: number): Promise<void> => {
    if (unstarted || signal.aborted || budget.reached) return;
    const agent = agents[attempt - 1];
    const own = { ...shared, model: varied(request.model, attempt), outsideAgent: agent };
    const run = withModel({ ...project, user }, own, async (model) => {
      starting ??= findStart({ ...project, user }, request, count, agents);
      const { place, turn, branches } = await starting;
      const branch = branches[attempt - 1] ?? '';
      const ref = branchRef(place.plan, branch);
      const began = performance.now();
      await publish(place.store, { reason: 'attempt', refs: [{ ref, to: turn }] });
      const isHeldToCheck = (request.check ?? (await readTip({ ...place, branch })).state.config.check) !== undefined;
      const emit = (event: TurnEvent): void => host.emit(event, attempt);
      const finished = await runTurnAt({ ...place, branch }, own, model, { settings, signal, emit, budget });
      const [passed, ms] = [hasPassed(finished, isHeldToCheck), Math.round(performance.now() - began)];
      if (finished.id) attempts.push({ attempt, branch, agent, passed, ms, ...diffSize(finished.edited), finished });
      else await publish(place.store, { reason: 'attempt', refs: [{ ref, from: turn }] });
      return finished;
    });
    const finished = await run.catch((error: unknown) => unrecorded(endingAfter(error, signal)));
    if (!finished.id) unstarted ??= finished;
  };
  const numbers = Array.from({ length: count }, (_, index) => index + 1);
  const concurrency = request.model.provider === 'local' && agents.length === 0 ? 1 : settings['agents.maxParallel'];
  await pMap(numbers, tryOnce, { concurrency });

  attempts.sort((a, b) => a.attempt - b.attempt);
  if (signal.aborted) return { attempts, finished: unrecorded(endingAfter(signal.reason, signal)) };
  const [best] = attempts.filter(({ passed }) => passed).sort(smallestFirst);
  if (!best || !starting) return { attempts, finished: unstarted ?? nonePassed(attempts, budget.reached) };
  try {
    const writer = messageWriter({ model: request.model, chosen: !best.agent, budget, signal });
    const applied = await adopt((await starting).place, best, request, writer);
    return { attempts, best, applied, finished: best.finished };
  } catch (error) {
    return { attempts, best, finished: { ...best.finished, ...endingAfter(error), status: best.finished.status } };
  }
}

async function findStart(
  project: Project,
  request: TurnRequest,
  count: number,
  agents: readonly string[],
): Promise<Start> {
  const about = summaryOf(project, request);
  const place = await (request.fresh ? createPlan(project, { about }) : ensurePlace(project, about));
  const { state, changes } = await readTip(place);
  if (request.apply || planConfig(state.config)['auto-apply']) noticeEarlierWork(place, changes);
  const taken = [listBranches, listCheckpoints].flatMap((list) => [...list(place.store, place.plan).keys()]);
  const branches: string[] = [];
  for (const agent of agents) branches.push(freeName(agent.split('/', 1)[0] ?? '', [...taken, ...branches]));
  for (let number = 1; branches.length < count; number++) {
    const name = `attempt-${number}`;
    if (freeName(name, taken) === name) branches.push(name);
  }
  return { place, branches, turn: await holdBranch(place, 'attempts', async (held) => tipId(held)) };
}

function varied(model: ModelOptions, attempt: number): ModelOptions {
  if (attempt === 1) return model;
  return {
    ...model,
    seed: model.seed === undefined ? undefined : (model.seed + attempt - 1) % (2 ** 32 - 1),
    temperature: model.temperature ?? (model.provider === 'local' ? VARIED_TEMPERATURE : undefined),
  };
}

function hasPassed({ status, exitCode, check }: TurnFinished, isHeldToCheck: boolean): boolean {
  return status === 'done' && exitCode === 0 && meetsCheck(isHeldToCheck, check);
}

/** One that changed nothing has not done the task, and nor has one that passes by editing tests or by a guess, so those come last. */
function smallestFirst(a: Attempt, b: Attempt): number {
  const doubt = ({ files, finished }: Attempt): number =>
    Number(files === 0 || passesByEditedTests(finished.check) || finished.check?.doubts !== undefined);
  return doubt(a) - doubt(b) || a.added + a.removed - b.added - b.removed || a.files - b.files;
}

function nonePassed(attempts: readonly Attempt[], limit: Hint = ''): TurnFinished {
  const ending = attempts.find(({ finished }) => finished.status !== 'failed') ? undefined : attempts[0]?.finished;
  const fact = 'No attempt passed, so the plan branch is unchanged.';
  const why = ending ? errorOf(ending) : undefined;
  const more = why?.hints.message ?? [limit, hint`${operation('tree')} shows them.`];
  return unrecorded(endingWith(ending?.status ?? 'stopped', [fact, more], why?.kind ?? 'unfinished'));
}

async function adopt(
  place: Place,
  { branch }: Attempt,
  request: TurnRequest,
  writer: MessageWriter,
): Promise<Tried['applied']> {
  const there = { ...place, branch };
  if (place.asked.branch === undefined) await checkout(place, branch);
  if (!request.apply && !planConfig((await readTip(there)).state.config)['auto-apply']) return undefined;
  const { changes, commit } = await applyUnattended(there, { commit: request.commit, setup: request.setup, writer });
  return changes.size > 0 || commit ? { paths: [...changes.keys()].sort(), commit } : undefined;
}

function oneQuestionAtATime(user: User): User {
  const inOrder = slots(1);
  return { ...user, confirm: (...question) => inOrder(() => user.confirm(...question)) };
}
