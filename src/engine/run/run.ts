import type { Settings } from '../../config/settings.ts';
import { PlankError } from '../../errors.ts';
import { NO_MODEL, openModel } from '../../models/open.ts';
import type { Model } from '../../models/types.ts';
import { Steering } from '../../store/steering.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';
import type { Budget } from '../agent/budget.ts';
import { createTurn } from '../agent/create.ts';
import { runLifecycle } from '../agent/lifecycle.ts';
import type { TurnRequest } from '../agent/request.ts';
import type { RunningTurn } from '../agent/turn.ts';
import { endingAfter } from '../base/endings.ts';
import type { Emit, Ending, TurnFinished } from '../base/events.ts';
import { messageWriter } from '../features/commit-message.ts';
import { meetsCheck } from '../plans/checked.ts';
import { createPlan, ensurePlace } from '../plans/create.ts';
import { readConversation } from '../plans/history/conversation.ts';
import { findPlace, type Place, type Project } from '../plans/place.ts';
import { holdBranch, oneLine, openDraft } from '../plans/record.ts';
import { noticeUnread } from '../plans/recovery/journal.ts';
import { noticeEarlierWork, noticeGitBranch } from '../plans/status.ts';
import { partsFor } from './parts.ts';
import { type RecordingOptions, startRecording } from './recorder.ts';

/** What the caller of a turn provides. */
export interface TurnHost extends RecordingOptions {
  settings: Settings;
  emit: Emit;
  /** For turns that share one `--max-cost`. */
  budget?: Budget;
}

/**
 * Runs a turn on the branch that was asked for, or else the current one, and records it however it ends. This rejects
 * only before `turn.started`; after it, the last event is always the `turn.finished` that this gives.
 */
export function runTurn(project: Project, request: TurnRequest, host: TurnHost): Promise<TurnFinished> {
  const summary = summaryOf(project, request);
  return withModel(project, request, async (model) => {
    if (!request.fresh) return runTurnAt(await ensurePlace(project, summary), request, model, host);
    const left = findPlace(project);
    const place = await createPlan(project, { about: summary });
    const finished = await runTurnAt(place, request, model, host);
    if (!finished.id) await (await import('../plans/history/manage.ts')).abandonPlan(place, left);
    return finished;
  });
}

/** `runTurn`, for a caller that has opened the model and chosen the branch. */
export function runTurnAt(place: Place, request: TurnRequest, model: Model, host: TurnHost): Promise<TurnFinished> {
  return holdBranch(place, `${request.kind} "${summaryOf(place, request)}"`, (held) =>
    runHeld(held, request, model, host),
  );
}

export async function withModel<T>(
  project: Project,
  request: TurnRequest,
  work: (model: Model) => Promise<T>,
): Promise<T> {
  if (request.outsideAgent !== undefined) {
    const { openAgent } = await import('../features/outside-agents/agent-part.ts');
    return work(await openAgent(project, request.outsideAgent, request.sandbox));
  }
  const local = request.model.local && { ...request.model.local, joins: request.aside };
  const model = request.modelFree ? NO_MODEL : await openModel({ ...request.model, local }, project.user);
  try {
    return await work(model);
  } finally {
    await model.close();
  }
}

export function summaryOf({ root }: Pick<Project, 'root'>, { summary, prompt, kind }: TurnRequest): string {
  const [line = ''] = (summary ?? (prompt?.text || prompt?.piped) ?? kind).trimStart().split('\n', 1);
  return oneLine(filterFor(root).redact(line));
}

async function runHeld(place: Place, request: TurnRequest, model: Model, host: TurnHost): Promise<TurnFinished> {
  const { kind, prompt } = request;
  const draft = await openDraft(place);
  const conversation = await readConversation(place, draft.tip.id);
  const recording = await startRecording(place, draft, { kind, summary: summaryOf(place, request), prompt }, host);
  const { runId, record, signal } = recording;
  try {
    const emit: Emit = (event) => {
      recording.event(event);
      host.emit(event);
    };
    const steering = new Steering(place.store, runId);
    if (kind !== 'compact' && !request.modelFree) steering.open();
    const turn = createTurn({ ...host, place, draft, request, model, record, conversation, signal, emit, steering });
    const { own } = turn.budget;
    own.add(runId);
    const noticesPart = async (): Promise<undefined> => {
      await noticeGitBranch(turn.place, draft.tip);
      if (wantsApply(turn)) noticeEarlierWork(turn.place, draft.workspace.changes);
    };
    return await runLifecycle(turn, [noticesPart, ...partsFor(request)], {
      afterStep: recording.save,
      commit: async (ending) => ({
        id: (await recording.commit((id) => own.add(id))).id,
        ...(await applyIfDue(turn, ending)),
      }),
    });
  } finally {
    noticeUnread(place, runId);
    recording.close();
  }
}

function wantsApply({ request, config }: RunningTurn): boolean {
  return request.mode === 'tell' && !request.neverApplies && (request.apply || config['auto-apply']);
}

/** Applies if that was asked for and the work is whole. If applying fails, that decides how the command ends. */
async function applyIfDue(turn: RunningTurn, { status, exitCode }: Ending): Promise<Partial<Ending>> {
  const { request, config, record, signal, place } = turn;
  const isHome = turn.workspace === turn.own.workspace;
  const isWanted = isHome && wantsApply(turn);
  const isUnchecked = !meetsCheck((request.check ?? config.check) !== undefined, record.check);
  // A time limit that passes after the work is done interrupts nothing.
  const isInterrupted = signal.aborted && !(signal.reason instanceof PlankError);
  const isWhole = exitCode === 0 && !isInterrupted && (status === 'done' || request.stop) && !isUnchecked;
  if (!isWanted || !isWhole) return {};
  const { applyUnattended } = await import('../plans/apply/unattended.ts');
  const { AfterApplyError } = await import('../plans/apply/apply.ts');
  const gitWarning = await turn.shell.gitWarning(turn.workspace);
  const writer = messageWriter({ model: request.model, chosen: !request.outsideAgent, budget: turn.budget, signal });
  try {
    const { changes, commit } = await applyUnattended(place, {
      commit: request.commit,
      setup: request.setup,
      gitWarning,
      writer,
    });
    if (changes.size > 0 || commit) turn.emit({ type: 'applied', paths: [...changes.keys()].sort(), commit });
    return {};
  } catch (error) {
    if (error instanceof AfterApplyError) turn.emit({ type: 'applied', paths: error.paths, commit: error.commit });
    return { ...endingAfter(error, signal), status };
  }
}
