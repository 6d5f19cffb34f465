import { estimateTokens } from '../../../models/tokens.ts';
import type { Message, Model, ModelEvent, ModelRequest, Reply, UserMessage } from '../../../models/types.ts';
import { counted } from '../../../render/text.ts';
import { withSecretsRestored } from '../../agent/filtered.ts';
import type { Acting, Turn, TurnPart } from '../../agent/turn.ts';
import { holdsEdits } from '../builds/builds-part.ts';
import { checkOf } from '../shell/check.ts';
import { withNotes } from './pages.ts';
import { subjectOf } from './rewrite/background.ts';
import { Dialogue, reply, say } from './rewrite/dialogue.ts';
import { EditBuffer } from './rewrite/edit-buffer.ts';
import { type Goal, goalIn } from './rewrite/goal.ts';
import { ASK, SYSTEM } from './rewrite/prompts.ts';
import { asksToPass, mayBeQuestion, namesPlace, withoutRepair } from './rewrite/wording.ts';
import { work } from './rewrite/work.ts';
import type { Search } from './search/search.ts';

const PLANNING = 'Do not do the next task yet. Answer it with a short numbered plan, without code.';

/** All that the rest of the engine knows of guided acting. */
export function guidedPart(turn: Turn): TurnPart {
  const { request, state, conversation } = turn;
  const acting: Acting = {
    respond: guide(turn.model, turn).respond,
    // At work, the model is asked narrow questions, which fit by themselves.
    sendsConversation: () => request.mode === 'chat' || state.planMode !== undefined || mayBeQuestion(turn.asked),
    sent: (asking) => ({ ...asking, tools: [], messages: asking.messages.flatMap(withoutCalls) }),
    remembersEdits: false,
    advice(topic, content): UserMessage | undefined {
      if (topic === 'planning') return { role: 'user', kind: 'notice', content: PLANNING };
      if (topic !== 'approved') return undefined;
      // The model works from the last prompt alone, so it is given that again.
      const prompt = conversation.findLast((message) => message.role === 'user' && message.kind === 'prompt');
      return { role: 'user', kind: prompt ? 'prompt' : 'notice', content: prompt?.content ?? content };
    },
  };
  return {
    acting,
    // The model is never shown the system prompt, which holds these.
    async begin() {
      if (request.instructions) turn.add({ role: 'user', kind: 'instructions', content: request.instructions });
    },
  };
}

function withoutCalls(message: Message): Message[] {
  if (message.role === 'assistant') return message.content ? [{ ...message, calls: [] }] : [];
  return message.role === 'user' ? [message] : [];
}

/** The share of the window that the project's instructions may take, and a file that a question leads to. */
const SHARE = 1 / 8;
/** An order may only describe the repair. A small model cannot tell, so the user is left to judge. */
const ONLY_REPAIRED =
  'The check passes now, but the model made no change for the rest of the prompt. See whether the repair covers it.';

type Emit = (event: ModelEvent) => void;

/** What has been settled about the latest thing that was asked. */
interface Settled {
  asked: string;
  text: string;
  isQuestion: boolean;
  search?: Search;
  isMended?: boolean;
  /** What to say of a repair that made the check pass, while the task's other orders are still being worked on. */
  repair?: string;
  /** The repair itself did what was ordered, as when it sets a limit to the number that was asked for. */
  isRepairOrdered?: boolean;
}

/**
 * A model that cannot be trusted with tools, made to look like one that can. It is asked one narrow question at a time,
 * and its plain answers become one step's calls. The next step reports how they went, without the model. With a check,
 * each step writes the best change that the search has found since the last.
 */
export function guide(model: Model, turn: Turn): Model {
  let problems: string[] = [];
  let current: Settled | undefined;

  async function respond(request: ModelRequest, emit: Emit, signal: AbortSignal): Promise<Reply> {
    const { mode, prompt, opening = [] } = turn.request;
    const check = checkOf(turn);
    const goal = goalIn(request.messages, prompt ? [] : opening, check);
    const buffer = new EditBuffer(turn, goal.loaded);
    const chat = new Dialogue(model, SYSTEM.chat, emit, signal);
    const onlyTalks = mode === 'chat' || Boolean(turn.state.planMode);
    if (current?.asked !== goal.text) {
      const text = await withNotes(turn, goal, chat);
      current = { asked: goal.text, text, isQuestion: !onlyTalks && (await wantsAnswer(goal, chat)) };
    }
    if (onlyTalks || (current.isQuestion && !goal.hasFailed)) {
      const answer = await model.respond(await asChat(request, goal, current.text, buffer, model), emit, signal);
      chat.spend(answer.usage);
      return { ...answer, usage: chat.usage };
    }
    const wasRefused = goal.results.some(({ failed }) => failed);
    const results = goal.results.map(({ content }) => content);
    if (goal.acted && (!current.search || current.isMended || wasRefused)) {
      // What the search writes next would build on the change that was refused.
      if (wasRefused && current.search) turn.stop('The change that the search found was refused.', 'unfinished');
      current.search = undefined;
      current.isMended = false;
      return say([...results, ...problems.splice(0)].join('\n') || 'Nothing more to do.', emit);
    }

    const dialogue = new Dialogue(
      withSecretsRestored(model, turn.workspace.root),
      systemFor(goal, model, emit),
      emit,
      signal,
    );
    dialogue.spend(chat.usage);
    const noted = { ...goal, text: current.text };
    const withUsage = (made: Reply): Reply => ({ ...made, usage: dialogue.usage, speed: dialogue.speed });
    if (check === undefined || holdsEdits(turn) || turn.request.dryRun) {
      problems = await work(noted, buffer, dialogue);
      const calls = await buffer.calls();
      if (calls.length > 0) return withUsage(reply('', calls));
      turn.stop('The model made no change.', 'unfinished');
      return withUsage(say(problems.splice(0).join('\n'), emit));
    }

    const { Search } = await import('./search/search.ts');
    current.search ??= new Search(turn, noted, check);
    const { search } = current;
    let found = await search.next(dialogue).catch((error: unknown) => {
      turn.spend(dialogue.usage);
      throw error;
    });
    if (found.kind === 'needless') return withUsage(say('The check passes already.', emit));
    // A check that passes before any change asks for no further try.
    if (found.kind === 'paused' && search.passes) found = { kind: 'spent' };
    const tried = counted(search.runs, 'candidate');
    if (found.kind === 'better') {
      const { passed, failing } = found.outcome;
      const passing = current.repair ?? `This passes the check. The search ran ${tried}.`;
      current.isMended = passed && !found.leavesOrders;
      if (found.leavesOrders) {
        // A search that starts from a pass does the task as it is worded.
        const task = withoutRepair(goal.task);
        current.search = new Search(turn, { ...goal, task, text: noted.text.replace(goal.task, () => task) }, check);
        current.repair = passing;
        current.isRepairOrdered = found.isStated && !asksToPass(goal.task);
      }
      if (found.doubts.length > 0) turn.state.doubts = [...(turn.state.doubts ?? []), ...found.doubts];
      problems = passed ? [...found.problems, passing] : [];
      if (!passed) emit({ type: 'notice', text: `Keeping a change that leaves ${counted(failing, 'test')} failing.` });
      return withUsage(reply('', await found.buffer.calls()));
    }
    if (current.repair) {
      if (search.runs > 0 || !current.isRepairOrdered) turn.stop(ONLY_REPAIRED, 'unfinished');
      return withUsage(say([...results, current.repair, ...search.problems].join('\n'), emit));
    }
    if (found.kind === 'spent' && (search.passes || turn.record.check))
      turn.stop(
        search.runs > 0 ? 'The search found no change that passes the check.' : 'The model made no change.',
        'unfinished',
      );
    return withUsage(
      say([...results, ...search.problems, `Nothing passes the check after ${tried}.`].join('\n'), emit),
    );
  }

  const { id, window, maxOutput, actions, steers } = model;
  return { id, window, maxOutput, actions, steers, seesImages: false, respond, close: () => model.close() };
}

/** Wording only proposes that a task is a question. Where it may also say where to write, the model decides. */
async function wantsAnswer({ task }: Goal, dialogue: Dialogue): Promise<boolean> {
  if (!mayBeQuestion(task)) return false;
  return !namesPlace(task) || (await dialogue.decide(ASK.aim(task), ['answer', 'edit'])) === 'answer';
}

function systemFor({ instructions }: Goal, model: Model, emit: Emit): string {
  const text = instructions.join('\n\n');
  if (estimateTokens(text) <= model.window * SHARE) return [SYSTEM.work, text].filter(Boolean).join('\n\n');
  emit({ type: 'notice', text: "The project's instructions are too long for this model, and were left out." });
  return SYSTEM.work;
}

/** The conversation as plain talk, with `asked` as its last prompt, after the file that defines what that names. */
async function asChat(
  request: ModelRequest,
  goal: Goal,
  asked: string,
  buffer: EditBuffer,
  model: Model,
): Promise<ModelRequest> {
  const messages = request.messages.flatMap(withoutCalls);
  const at = messages.findLastIndex((message) => message.role === 'user' && message.kind === 'prompt');
  if (asked !== goal.text) messages[at] = { role: 'user', kind: 'prompt', content: asked };
  const standsAlone = goal.loaded.length === 0 && goal.text === goal.task;
  const subject = standsAlone ? await subjectOf(buffer, goal.task) : '';
  if (subject && estimateTokens(subject) <= model.window * SHARE)
    messages.splice(at, 0, { role: 'user', kind: 'file', content: subject });
  return { ...request, system: SYSTEM.chat, tools: [], messages };
}
