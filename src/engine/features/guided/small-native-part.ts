// A small model that makes its own calls. Left alone, it guesses at file names, describes calls in place of making them,
// writes one function over a whole file, and stops after the first file.
import { PlankError } from '../../../errors.ts';
import { repairHistory } from '../../../models/history.ts';
import type { Message, ModelRequest, UserMessage } from '../../../models/types.ts';
import { sameChanges } from '../../../vfs/changeset.ts';
import type { Acting, Turn, TurnPart } from '../../agent/turn.ts';
import { preload } from '../preload.ts';
import { closeToFirst, rankFiles } from '../relevance/rank.ts';
import { isTest } from '../relevance/words.ts';
import { reviewCall, stillUsing } from './review-call.ts';
import { EditBuffer } from './rewrite/edit-buffer.ts';
import { goalIn } from './rewrite/goal.ts';
import { FAULTS } from './rewrite/prompts.ts';
import * as wording from './rewrite/wording.ts';

const LIKELY_FILES = 3;
/** The share of the window for files that the user did not name. */
const SHARE = 1 / 8;
/** These only distract it, and each is paid for in every request. */
const WITHHELD = ['agent', 'plan_mode', 'process', 'task', 'visit_page', 'worktree'];
/** It rewrites better than it edits, so files of up to this many characters must be written whole. */
const LONGEST_REWRITTEN = 1000;
/** Without this, it makes a call that failed again. */
const RETRY_TEMPERATURE = 0.5;
const MOST_RETRIES = 3;
const MOST_REMINDERS = 4;
const UNCHANGED = 'No file has changed yet. Make the change now, with edit or write.';

export function smallNativePart({ acting, model, state }: Turn): TurnPart {
  let steering: Pick<ModelRequest, 'mustCall' | 'temperature'> | undefined;
  /** The ids of the last reply's changes, and of all that the review has refused. */
  let written: string[] = [];
  const refused: string[] = [];
  const reminders = new Set<string>();
  /** The names whose definitions the model has taken out. */
  const gone = new Set<string>();
  const sent: Acting['sent'] = (request) => ({
    ...request,
    tools: request.tools.filter(({ name }) => !WITHHELD.includes(name) || (name === 'plan_mode' && state.planMode)),
  });
  return {
    acting: {
      ...acting,
      sent,
      respond: (request, ...rest) => acting.respond({ ...sent(request), ...steering }, ...rest),
      // It builds absolute paths from the project's, and gets them wrong.
      advice: (topic, content) => (topic === 'surroundings' ? undefined : acting.advice(topic, content)),
    },

    begin: async (turn) => preload(turn, await likelyFiles(turn), SHARE),

    async beforeStep(turn) {
      const last = turn.conversation.at(-1);
      const isReminder = last?.role === 'user' && (last.kind === 'failure' || reminders.has(last.content));
      const isRetry = last?.role === 'tool' && refused.includes(last.callId) && refused.length <= MOST_RETRIES;
      const mustCall = model.steers && isTask(turn) && (!steering || isReminder || isRetry);
      steering = {
        ...(mustCall && { mustCall: toolsDue(turn, last?.content === UNCHANGED) }),
        ...(isRetry && { temperature: RETRY_TEMPERATURE }),
      };
    },

    amendReply({ message }) {
      written = message.calls.filter(({ name }) => name === 'write' || name === 'edit').map(({ id }) => id);
    },

    async aroundCall(call, turn, run) {
      // A call that is replayed from an earlier turn was meant for another task.
      if (!written.includes(call.id)) return run();
      const task = taskOf(turn);
      const sparesAssertions = wording.asksToPass(task) || turn.request.kind === 'debug';
      const found = await reviewCall(call, { buffer: bufferOf(turn), seen: turn.state.seen, task, sparesAssertions });
      if ('fault' in found) {
        refused.push(call.id);
        const next = found.fault === FAULTS.assertion ? 'Change the code that it tests.' : `Try again: ${task}`;
        throw new PlankError('failed', `Nothing was written. ${found.fault}`, { next });
      }
      const result = await run();
      if (!result.failed) for (const name of found.gone) gone.add(name);
      return result;
    },

    async finish(turn) {
      if (!isTask(turn) || reminders.size === MOST_REMINDERS) return undefined;
      const hasActed =
        turn.state.proposals.length > 0 ||
        !sameChanges(turn.before, turn.workspace.changes) ||
        turn.record.messages.some((message) => message.role === 'tool' && message.name === 'bash');
      const due: { path?: string; content: string }[] = hasActed ? [] : [{ content: UNCHANGED }];
      for (const name of gone) {
        for (const path of await stillUsing(name, bufferOf(turn)))
          due.push({ path, content: `${path} still uses ${name}, which is gone. Update it.` });
      }
      const { path, content } = due.find((one) => !reminders.has(one.content)) ?? {};
      if (!content) return undefined;
      if (path) await preload(turn, [path], SHARE);
      reminders.add(content);
      return { role: 'user', kind: 'notice', content };
    },
  };
}

function taskOf({ conversation, request }: Turn): string {
  return goalIn(repairHistory(conversation), request.prompt ? [] : (request.opening ?? [])).task;
}

/** Whether the turn is surely meant to change something. A line that the user sent during it may say otherwise. */
function isTask({ request, state, asked, record }: Turn): boolean {
  const prompts = record.messages.filter((message) => message.role === 'user' && message.kind === 'prompt');
  const isAsking = asked.trimEnd().endsWith('?') || wording.mayBeQuestion(asked);
  return ['tell', 'debug', 'resolve'].includes(request.kind) && !state.planMode && prompts.length <= 1 && !isAsking;
}

function filesIn(messages: readonly Message[]): UserMessage[] {
  return messages.filter((message) => message.role === 'user').filter(({ path }) => path);
}

function bufferOf(turn: Turn): EditBuffer {
  return new EditBuffer(turn, filesIn(turn.conversation));
}

/** The tools for a reply that must be a call. Once it has the files, the model would only read them again, or move them. */
function toolsDue({ record, tools, asked, config }: Turn, mayEdit: boolean): string[] {
  const lengths = filesIn(record.messages).map(({ content }) => content.length);
  const mayMove = wording
    .pathMentions(asked)
    .some((one, at, all) => wording.mayBeDeleted(one) || wording.mayBeMoved(one, all[at + 1] ?? one));
  if (lengths.length === 0 || mayMove) return tools.map(({ spec }) => spec.name);
  const edits = mayEdit || Math.max(...lengths) > LONGEST_REWRITTEN;
  return ['write', ...(edits ? ['edit'] : []), ...(config['can-exec'] ? ['bash'] : [])];
}

/** The files that a prompt is most likely about, if it names none but tests. */
async function likelyFiles(turn: Turn): Promise<string[]> {
  const named = filesIn(turn.record.messages);
  const namesCode = named.some(({ path = '' }) => !isTest(path));
  if (!turn.request.prompt || !isTask(turn) || namesCode || wording.asksForNewFile(turn.asked)) return [];
  const clues = [turn.asked, ...named.map(({ content }) => content)].join('\n');
  return closeToFirst(await rankFiles(bufferOf(turn), clues), LIKELY_FILES).map(({ path }) => path);
}
