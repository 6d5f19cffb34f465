import { grouped } from '../../../config/text.ts';
import { either, hint, option, PlankError } from '../../../errors.ts';
import { BYTES_PER_TOKEN } from '../../../models/tokens.ts';
import type { Message, UserMessage } from '../../../models/types.ts';
import type { Turn } from '../../agent/turn.ts';
import { roomOf, sizeOf, windowOf } from '../../agent/window.ts';
import { runCompactHooks } from '../../plans/hooks.ts';
import { LOADED_SHARE, shownBy } from '../context/items.ts';
import { instructionsInForce } from '../instructions.ts';
import { PLANNING } from '../plan-mode.ts';
import { isSurroundings } from '../surroundings.ts';
import { describeTasks } from '../tasks/task-list.ts';
import { clipMessages, stepsOf } from './clip.ts';
import { keepLoaded, keepPrompts, keepRecent } from './keep.ts';
import { summarize, summaryMessage } from './summarize.ts';

/** The most that each thing kept may take of the room. Recent files only fill it up to `filled`. */
const SHARES = {
  instructions: 1 / 4,
  lasting: 1 / 8,
  summary: 1 / 6,
  words: 1 / 5,
  steps: 1 / 5,
  filled: 1 / 2,
  all: 0.9,
};
const MOST = { summary: 4000, steps: 20_000, recent: 20_000 };
const LEAST_ROOM = 400;
const EARLIER: UserMessage = {
  role: 'user',
  kind: 'notice',
  topic: 'earlier',
  content: 'What the user has said so far, oldest first:',
};

/** Starts the conversation afresh from a summary and what must outlast it. If this rejects, it is as it was. */
export async function compact(turn: Turn, trigger: 'manual' | 'auto'): Promise<void> {
  const { conversation, place, signal, record } = turn;
  const room = roomOf(turn);
  if (room < LEAST_ROOM) {
    throw new PlankError(
      'failed',
      `A window of ${turn.model.window} tokens leaves no room beside the tools and a reply.`,
      {
        next: either(hint`Raise ${option('ctx')}`, hint`lower ${option('max-output')}`),
      },
    );
  }
  const latest = (kind: UserMessage['kind']): UserMessage[] => ofKind(conversation, kind).slice(-1);
  const inForce = instructionsInForce(conversation);
  const instructions = clipMessages(inForce, room * SHARES.instructions);
  const lasting = clipMessages(lastingNotices(turn, room), room * SHARES.lasting);
  const hasSteps = conversation.some(({ role }) => role === 'assistant');
  const summaryRoom = Math.min(MOST.summary, Math.floor(room * SHARES.summary));
  const reserved = hasSteps ? summaryRoom : sizeOf(latest('summary'));
  let left = room * SHARES.all - sizeOf([...instructions, ...lasting, EARLIER]) - reserved;

  const usual = Math.min(
    MOST.steps,
    room * SHARES.steps,
    sizeOf(conversation.filter((message) => !isRebuilt(message))) / 3,
  );
  const wordsRoom = Math.min(room * SHARES.words, sizeOf(ofKind(conversation, 'prompt')));
  const { head, tail } = split(conversation, usual, trigger === 'auto' ? left - wordsRoom : 0);
  const isNew = head.some(({ role }) => role === 'assistant');
  if (!isNew && trigger === 'manual') throw new PlankError('failed', 'There is nothing to compact yet.');

  await runCompactHooks(place, { trigger }, signal);
  if (trigger === 'auto') place.user.notice("The model's window is nearly full. Compacting the conversation.");
  const summary = isNew ? await summarize(turn, head, summaryRoom) : '';
  if (summary === undefined) return;
  const summaries = clipMessages(summary ? [summaryMessage(summary)] : latest('summary'), summaryRoom + 30);
  left += reserved - sizeOf([...summaries, ...tail]);

  // A prompt that no step has answered may take all that is left.
  const prompts = ofKind(head, 'prompt');
  const words = await keepPrompts(
    turn,
    prompts,
    tail.length === 0 && trigger === 'auto' ? left : Math.min(left, room * SHARES.words),
  );
  left -= sizeOf(words);
  const loaded = await keepLoaded(turn, Math.min(left, room * LOADED_SHARE));
  const kept = [...instructions, ...loaded, ...(words.length > 0 ? [EARLIER, ...words] : []), ...summaries, ...lasting];
  const filled = Math.min(room * SHARES.filled, sizeOf(conversation) * SHARES.all);
  const named = hasSteps ? filled : room * SHARES.all;
  const recent = await keepRecent(turn, [...kept, ...tail], Math.min(MOST.recent, named - sizeOf([...kept, ...tail])));

  const before = describeSize(turn);
  signal.throwIfAborted();
  turn.restart([...kept, ...recent, ...tail]);
  if (trigger === 'manual') record.answer = summary;
  if (sizeOf(instructions) < sizeOf(inForce))
    place.user.notice("The project's instructions are too long for this window, and were cut.");
  place.user.notice(`Compacted the conversation from about ${before} to ${describeSize(turn)} tokens.`);
  await runCompactHooks(place, { trigger, summary }, signal);
}

/**
 * Parts the conversation into the steps that fit in `usual` tokens at its end, and all before. The model has not seen the
 * last results or the last prompt yet, so they stay too if they fit in `most`, and results are cut to that.
 */
function split(conversation: readonly Message[], usual: number, most: number): { head: Message[]; tail: Message[] } {
  const steps = stepsOf(conversation);
  const tail: Message[] = [];
  let isUnseen = most > 0;
  for (let step = steps.at(-1); step; step = steps.at(-1)) {
    const isStep = step[0]?.role === 'assistant';
    const hasPrompt = ofKind(tail, 'prompt').length > 0;
    const stays = step.filter((message) => !isRebuilt(message));
    const limit = isUnseen && !(isStep && hasPrompt) ? most : Math.min(usual, most || usual);
    const isCuttable = isUnseen && !hasPrompt && ofKind(stays, 'prompt').length === 0;
    const fitted = isCuttable ? clipMessages(stays, limit - sizeOf(tail)) : stays;
    if (fitted.length > 0 && sizeOf(tail) + sizeOf(fitted) > limit) break;
    tail.unshift(...fitted);
    steps.pop();
    isUnseen &&= !isStep && ofKind(stays, 'prompt').length === 0;
  }
  return { head: steps.flat(), tail };
}

/** What a compaction gathers afresh, wherever it stood. */
function isRebuilt(message: Message): boolean {
  if (message.role !== 'user') return false;
  return (
    ['instructions', 'summary'].includes(message.kind) || message.topic !== undefined || shownBy(message) !== undefined
  );
}

/** Where the model is, what the turn is for where no prompt says so, and how far it has got. */
function lastingNotices({ request, state, conversation }: Turn, room: number): UserMessage[] {
  const tasks = state.tasks.length > 0 ? describeTasks(state.tasks, (room * SHARES.lasting * BYTES_PER_TOKEN) / 2) : '';
  const notices = [state.planMode ? PLANNING : '', request.kind === 'subagent' ? '' : tasks].filter(Boolean);
  const orders = ofKind([...conversation.filter(isSurroundings).slice(-1), ...(request.opening ?? [])], 'notice');
  return [...orders, ...notices.map((content): UserMessage => ({ role: 'user', kind: 'notice', content }))];
}

function ofKind(messages: readonly Message[], kind: UserMessage['kind']): UserMessage[] {
  return messages.filter((message): message is UserMessage => message.role === 'user' && message.kind === kind);
}

function describeSize(turn: Turn): string {
  const { fixed, scale } = windowOf(turn);
  return grouped(Math.round((fixed + sizeOf(turn.conversation)) * scale));
}
