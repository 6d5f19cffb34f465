import { logError } from '../../config/logs.ts';
import { explain, hint } from '../../errors.ts';
import { listChanges } from '../../vfs/changeset.ts';
import { between } from '../../vfs/lay-over.ts';
import { diffStats } from '../../vfs/patch.ts';
import { endingAfter, LimitReached } from '../base/endings.ts';
import { type Ending, NO_USAGE, type TurnFinished, unrecorded } from '../base/events.ts';
import { AnswerRestorer } from './filtered.ts';
import { runSteps } from './loop.ts';
import { whatItNeeds } from './needs-user.ts';
import { promptMessage, rewritten } from './prompt.ts';
import { keepUnanswered } from './steering.ts';
import type { MakePart, RunningTurn, TurnPart } from './turn.ts';

/** What keeps a turn. Without these, its work stays in the workspace that it was given. */
export interface Recorder {
  /** Makes the turn so far outlast a crash. */
  afterStep?(): Promise<void>;
  /** Stores the turn once it has ended, and gives what that adds to its last event. */
  commit?(ending: Ending): Promise<Partial<TurnFinished>>;
}

/**
 * The life of every turn: it gets its parts, opens, takes its steps, is stored, and closes. This never rejects, and the
 * last event is always the `turn.finished` that it gives.
 */
export async function runLifecycle(
  turn: RunningTurn,
  parts: readonly MakePart[],
  { afterStep, commit }: Recorder = {},
): Promise<TurnFinished> {
  const { place, request, model, record, signal, emit } = turn;
  const { plan, branch } = commit ? place : { plan: '', branch: '' };
  const pending = turn.workspace.changes.size;
  let finished: TurnFinished;
  turn.save = afterStep;
  try {
    emit({ type: 'turn.started', plan, branch, kind: request.kind, model: model.id, window: model.window, pending });
    await addParts(turn, parts);
    await openTurn(turn);
    await afterStep?.();
    finished = await runToEnd(turn, afterStep);
    finished = { ...finished, ...(await commit?.(finished)) };
  } catch (error) {
    finished = unrecorded(endingAfter(error, signal));
  }
  record.status = finished.status;
  await Promise.all(turn.parts.map((part) => closePart(turn, part)));
  emit(finished);
  return finished;
}

async function addParts(turn: RunningTurn, makers: readonly MakePart[]): Promise<void> {
  for (const make of makers) turn.parts = [...turn.parts, (await make(turn)) ?? {}];
  turn.acting = turn.parts.find(({ acting }) => acting)?.acting ?? turn.acting;
  turn.tools = turn.parts.flatMap(({ tools = [] }) => tools);
  turn.system = [turn.system, ...turn.parts.flatMap(({ system }) => system ?? [])].join('\n\n');
}

async function closePart(turn: RunningTurn, part: TurnPart): Promise<void> {
  try {
    await part.close?.(turn);
  } catch (error) {
    logError('Cleaning up after a turn failed', error);
    turn.place.user.notice(hint`Cleaning up after the turn failed: ${explain(error)}`);
  }
}

/** Runs an opened turn to its end, whatever that is, and writes the ending on its record. */
async function runToEnd(turn: RunningTurn, afterStep?: () => Promise<void>): Promise<TurnFinished> {
  const { record } = turn;
  const { workspace, before } = turn.own;
  const steps = turn.parts.find((part) => part.steps)?.steps ?? runSteps;
  // The shell ends first, since what its processes wrote last belongs to the turn.
  const ended = steps(turn, afterStep).finally(() => turn.shell.close(turn.workspace));
  const ending = await ended.then(
    (): Ending => turn.stopped ?? { status: 'done', exitCode: 0 },
    (error: unknown) => (error instanceof LimitReached && turn.stopped) || endingAfter(error, turn.signal),
  );
  await keepUnanswered(turn);
  if (turn.shell.hosts.size > 0) record.hosts = [...turn.shell.hosts].sort();
  const edited = await diffStats(await between(workspace.blobs, before, workspace.changes), workspace.blobs);
  const needsUser = ending.status === 'done' ? whatItNeeds(turn, edited.length > 0) : undefined;
  Object.assign(record, { status: ending.status, reason: ending.reason, needsUser });
  return {
    type: 'turn.finished',
    id: null,
    ...ending,
    answer: new AnswerRestorer(turn.place.root, turn.request.prompt).whole(record.answer ?? ''),
    changes: listChanges(workspace.pendingHere()),
    ...(workspace.commits && { hasCommits: true }),
    edited,
    ...(needsUser && { needsUser }),
    usage: record.usage ?? NO_USAGE,
    check: record.check,
  };
}

/** Adds all that comes before the model's first step. */
async function openTurn(turn: RunningTurn): Promise<void> {
  const { prompt, opening = [], kind } = turn.request;
  if (prompt) turn.asked = await rewritten(turn, turn.asked);
  for (const part of turn.parts) await part.begin?.(turn);
  if (prompt) turn.add(await promptMessage(turn, prompt.piped));
  if (kind === 'continue') turn.add({ role: 'user', kind: 'notice', content: 'Continue.' });
  turn.add(...opening);
}
