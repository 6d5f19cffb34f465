import type { Message, Model } from '../../models/types.ts';
import type { StoredTurn } from '../../store/format.ts';
import { listRuns, readRun } from '../../store/runs.ts';
import { readTurn } from '../../store/turns.ts';
import { readConversation } from '../history/conversation.ts';
import { runningJobs } from '../jobs/list.ts';
import { findPlace, type Place, type Project } from '../plans/place.ts';
import { openDraft } from '../plans/record.ts';
import type { TurnFinished } from '../turn/events.ts';
import type { JournalLine } from '../turn/journal.ts';
import { foldSteps } from '../turn/recover.ts';
import { type TurnHost, withModel } from '../turn/run.ts';
import type { TurnRequest } from '../turn/turn.ts';
import { runAlone, runUnrecorded } from '../turn/unrecorded.ts';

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
  const conversation = await readConversation(place, tip.id);
  if (running) carryOn(conversation, running);
  return withModel(project, request, (model) =>
    runUnrecorded({ place, draft, request, settings, model: aside(model), conversation, signal, emit }),
  );
}

/** The turn that is running on a branch, as far as it has come. It has no id yet, so it goes by its parent's. */
async function runningTurn(place: Place): Promise<StoredTurn | undefined> {
  const { store, plan, branch } = place;
  const [job] = runningJobs({ ...place, asked: { plan, branch } });
  const run = listRuns(store).find(({ id }) => id === job?.id);
  const [first, ...lines] = run ? readRun<JournalLine>(run) : [];
  const steps = lines.flatMap((line) => ('step' in line ? [line.step] : []));
  if (!first || !('run' in first) || steps.length === 0) return undefined;
  const parent = await readTurn(store, first.run.parent);
  return { ...foldSteps(parent, first.run.record, steps), id: parent.id };
}

function carryOn(conversation: Message[], { record: { messages, restart } }: StoredTurn): void {
  if (restart) conversation.splice(0, conversation.length, ...restart.conversation);
  conversation.push(...messages.slice(restart?.at));
}

function aside(model: Model): Model {
  const { id, window, maxOutput, actions, steers, seesImages } = model;
  return {
    ...{ id, window, maxOutput, actions, steers, seesImages },
    respond: (request, emit, signal) => model.respond({ ...request, aside: true }, emit, signal),
    close: () => model.close(),
  };
}
