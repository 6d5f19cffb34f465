// A small model that makes its own calls. Left alone, it guesses at file names, describes calls in place of making them,
// writes one function over a whole file, and stops after the first file.
import type { Message, ModelRequest, UserMessage } from '../../../models/types.ts';
import { sameChanges } from '../../../vfs/changeset.ts';
import type { Acting, Turn, TurnPart } from '../../agent/turn.ts';
import { preload } from '../preload.ts';
import { reviewCall, stillUsing } from './review-call.ts';
import { EditBuffer } from './rewrite/edit-buffer.ts';
import { closeToFirst, rankFiles } from './rewrite/rank.ts';
import * as wording from './rewrite/wording.ts';

const LIKELY_FILES = 3;
/** The share of the window for files that the user did not name. */
const SHARE = 1 / 8;
/** These only distract it, and each is paid for in every request. */
const WITHHELD = ['agent', 'plan_mode', 'process', 'task', 'visit_page', 'worktree'];
const CHANGES = ['write', 'edit'];
/** It rewrites better than it edits, so files of up to this many characters must be written whole. */
const LONGEST_REWRITTEN = 1000;
/** Without this, it makes a call that failed again. */
const RETRY_TEMPERATURE = 0.5;
const MOST_REMINDERS = 4;
const UNCHANGED = 'No file has changed yet. Make the change now, with edit or write.';

export function smallNativePart({ acting, model, state }: Turn): TurnPart {
  let steering: Pick<ModelRequest, 'mustCall' | 'temperature'> = {};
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
      const isOrder =
        last?.role === 'user' && (['prompt', 'failure'].includes(last.kind) || reminders.has(last.content));
      const hasFailed = last?.role === 'tool' && last.failed === true && CHANGES.includes(last.name);
      const mustCall = model.steers && isTask(turn) && (isOrder || hasFailed);
      steering = {
        ...(mustCall && { mustCall: toolsDue(turn) }),
        ...(hasFailed && { temperature: RETRY_TEMPERATURE }),
      };
    },

    async aroundCall(call, turn, run) {
      const lost = CHANGES.includes(call.name) ? await reviewCall(call, bufferOf(turn), turn.asked) : [];
      const result = await run();
      if (!result.failed) for (const name of lost) gone.add(name);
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

function isTask({ request, state, asked }: Turn): boolean {
  return request.mode === 'tell' && !state.planMode && !wording.mayBeQuestion(asked);
}

function filesIn(messages: readonly Message[]): UserMessage[] {
  return messages.filter((message) => message.role === 'user').filter(({ path }) => path);
}

function bufferOf(turn: Turn): EditBuffer {
  return new EditBuffer(turn, filesIn(turn.conversation));
}

/** The tools for a reply that must be a call. Once it has the files, the model would only read them again, or move them. */
function toolsDue({ record, tools, asked }: Turn): string[] {
  const lengths = filesIn(record.messages).map(({ content }) => content.length);
  const mayMove = wording
    .pathMentions(asked)
    .some((one, at, all) => wording.mayBeDeleted(one) || wording.mayBeMoved(one, all[at + 1] ?? one));
  if (lengths.length === 0 || mayMove) return tools.map(({ spec }) => spec.name);
  return ['bash', 'write', ...(Math.max(...lengths) > LONGEST_REWRITTEN ? ['edit'] : [])];
}

/** The files that a prompt is most likely about, if it names none but tests. */
async function likelyFiles(turn: Turn): Promise<string[]> {
  const named = filesIn(turn.record.messages);
  const namesCode = named.some(({ path = '' }) => !wording.isTest(path));
  if (!turn.request.prompt || !isTask(turn) || namesCode || wording.asksForNewFile(turn.asked)) return [];
  const clues = [turn.asked, ...named.map(({ content }) => content)].join('\n');
  return closeToFirst(await rankFiles(bufferOf(turn), clues), LIKELY_FILES).map(({ path }) => path);
}
