import type { Model } from '../../models/types.ts';
import { createTurn, type TurnSetup } from '../agent/create.ts';
import { runLifecycle } from '../agent/lifecycle.ts';
import type { TurnRequest } from '../agent/request.ts';
import type { MakePart } from '../agent/turn.ts';
import type { TurnFinished } from '../base/events.ts';
import { readConversation } from '../plans/history/conversation.ts';
import { findPlace, type Project } from '../plans/place.ts';
import { newRecord, openDraft, outsidePlans } from '../plans/record.ts';
import { runningTurn } from '../plans/recovery/recover.ts';
import { sideSpending } from '../plans/usage/spent.ts';
import { partsFor } from './parts.ts';
import { summaryOf, type TurnHost, withModel } from './run.ts';

/** Runs a turn that no branch records. Its work stays in the draft that it was given. */
export async function runUnrecorded(setup: Omit<TurnSetup, 'record'>, ...more: MakePart[]): Promise<TurnFinished> {
  const { place, request } = setup;
  const record = await newRecord(place, request.kind, undefined, { summary: summaryOf(place, request) });
  const turn = createTurn({ ...setup, record });
  const { spend } = turn;
  const note = sideSpending(place, turn.budget.own);
  turn.spend = (usage) => {
    spend(usage);
    note(turn.model.id, usage);
  };
  return runLifecycle(turn, [...more, ...partsFor(request)]);
}

/** Runs a turn on the project as it is, outside any plan. */
export function runAlone(
  project: Project,
  request: TurnRequest,
  { settings, signal, emit }: TurnHost,
): Promise<TurnFinished> {
  return withModel(project, request, (model) =>
    runUnrecorded({ ...outsidePlans(project), request, settings, model, signal, emit }),
  );
}

/**
 * Answers a question from a branch's conversation, and records nothing. It takes no lock: while a turn is running there,
 * it sees that turn's finished steps, and a local engine suspends its reply to answer.
 */
export async function askAside(project: Project, request: TurnRequest, host: TurnHost): Promise<TurnFinished> {
  const place = findPlace(project);
  if (!place) return runAlone(project, request, host);
  const { settings, signal, emit } = host;
  const running = await runningTurn(place);
  const { tip, ...draft } = await openDraft(place, running);
  const { messages = [], restart } = running?.record ?? {};
  const conversation = [
    ...(restart?.conversation ?? (await readConversation(place, tip.id))),
    ...messages.slice(restart?.at),
  ];
  return withModel(project, request, (model) =>
    runUnrecorded({ place, draft, request, settings, model: aside(model), conversation, signal, emit }),
  );
}

function aside(model: Model): Model {
  const respond: Model['respond'] = (request, emit, signal) => model.respond({ ...request, aside: true }, emit, signal);
  return Object.create(model, { respond: { value: respond } });
}
