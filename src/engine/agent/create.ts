import type { Settings } from '../../config/settings.ts';
import { type Hint, hint, option } from '../../errors.ts';
import { BYTES_PER_TOKEN } from '../../models/tokens.ts';
import { type Message, type Model, noticeEvent } from '../../models/types.ts';
import type { TurnRecord } from '../../store/format.ts';
import { hiddenRules } from '../../vfs/hidden.ts';
import { filterFor } from '../../vfs/secrets/filter.ts';
import { endingWith, LimitReached } from '../base/endings.ts';
import { addUsage, type Emit } from '../base/events.ts';
import type { Place } from '../plans/place.ts';
import type { Draft } from '../plans/record.ts';
import { type Budget, newBudget, withCostLimit } from './budget.ts';
import { withFilter } from './filtered.ts';
import { withoutPersonalText, withPersonalText } from './personal-text.ts';
import type { TurnRequest } from './request.ts';
import { TurnShell } from './shell/run.ts';
import type { RunningTurn } from './turn.ts';

const SYSTEM = `You are Plank, a coding agent. Use the tools to work in the user's project; paths are relative to its root. \
Your edits stay pending until the user applies them. Change only what the task needs, test it if you can, and end with a \
short answer.`;

/** The results of one step share this much of the window. */
const RESULT_SHARE = 1 / 4;
const MOST_RESULT_BYTES = 48_000;
const LEAST_RESULT_BYTES = 600;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface TurnSetup {
  place: Place;
  draft: Omit<Draft, 'tip'>;
  request: TurnRequest;
  settings: Settings;
  model: Model;
  record: TurnRecord;
  /** What the model is sent before this turn's own messages. */
  conversation: Message[];
  signal: AbortSignal;
  emit: Emit;
  steering?: RunningTurn['steering'];
  /** For a turn that shares its `--max-cost` with others. */
  budget?: Budget;
  /** The shell of the turn that a subagent's starts from. */
  parentShell?: TurnShell;
}

/** A turn with no parts yet. Whatever would be a notice to the user becomes one of its events. */
export function createTurn({ place, draft, conversation, parentShell, ...setup }: TurnSetup): RunningTurn {
  const { record, emit, budget = newBudget(setup.request.maxCost) } = setup;
  const filter = filterFor(place.root);
  for (const [at, message] of conversation.entries()) conversation[at] = withPersonalText(message);
  const filtered = withFilter(setup.model, place.root, conversation);
  const model = withCostLimit(filtered, budget, place, setup.request.outsideAgent ? undefined : draft.config.budget);
  const notice = (text: Hint): void => emit(noticeEvent(text));
  const noticing = { ...place, user: { ...place.user, notice } };
  record.model = model.id;
  if (record.prompt) {
    const { text, piped } = record.prompt;
    record.prompt = { ...record.prompt, text: filter.redact(text), piped: piped && filter.redact(piped) };
  }
  const own = { workspace: draft.workspace, before: new Map(draft.workspace.changes) };
  const signal = withTimeLimit(setup.signal, setup.request.maxTime);
  const turn: RunningTurn = {
    ...setup,
    signal,
    model,
    budget,
    place: noticing,
    shell: new TurnShell(noticing, setup.request.sandbox, { parent: parentShell, signal }),
    own,
    ...own,
    state: draft.state,
    config: draft.config,
    hidden: hiddenRules(place.root),
    seesImages: model.seesImages,
    resultBytes: resultBytes(model, 1),
    conversation,
    asked: setup.request.prompt?.text ?? '',
    parts: [],
    tools: [],
    system: SYSTEM,
    acting: {
      async respond(...asking) {
        const reply = await model.respond(...asking);
        turn.counted = reply.usage.input;
        return reply;
      },
      sendsConversation: () => true,
      sent: (request) => request,
      remembersEdits: true,
      advice: (_, content) => ({ role: 'user', kind: 'notice', content }),
    },
    add(...given) {
      const messages = given.filter((message) => message !== undefined).map(filtered.admit);
      const withheld = filter.takeNotice();
      if (withheld) notice(withheld);
      record.messages.push(...messages.map(withoutPersonalText));
      conversation.push(...messages);
    },
    moveTo(workspace) {
      Object.assign(turn, { workspace, before: new Map(workspace.changes) });
    },
    restart(fresh) {
      record.restart = { at: record.messages.length, conversation: fresh.map(withoutPersonalText) };
      conversation.splice(0, conversation.length, ...fresh);
    },
    spend(usage) {
      record.usage = addUsage(record.usage, usage);
    },
    stop(...why) {
      turn.stopped ??= endingWith('stopped', ...why);
    },
  };
  return turn;
}

/** Follows `outer`, and also aborts, with an error as its reason, once `--max-time` has passed. */
function withTimeLimit(outer: AbortSignal, seconds: number | undefined): AbortSignal {
  if (seconds === undefined) return outer;
  const limit = new AbortController();
  const reason = new LimitReached('time', hint`The turn reached its limit of ${seconds} s (${option('max-time')}).`);
  setTimeout(() => limit.abort(reason), Math.min(seconds * 1000, LONGEST_TIMER_MS)).unref();
  return AbortSignal.any([outer, limit.signal]);
}

/** The most that each result of a step with this many calls may take. */
export function resultBytes({ window }: Model, calls: number): number {
  const share = Math.floor((window * BYTES_PER_TOKEN * RESULT_SHARE) / calls);
  return Math.max(LEAST_RESULT_BYTES, Math.min(MOST_RESULT_BYTES, share));
}
