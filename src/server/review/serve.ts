import type { z } from 'zod';
import { type Question, questionText } from '../../config/user.ts';
import type { Place } from '../../engine/project.ts';
import {
  commentsPrompt,
  commitHtml,
  diskStamp,
  fileReviewer,
  markViewed,
  type Overview,
  planStamp,
  readReview,
  removeAnswered,
  reviewOverview,
  saveComments,
  settleConflict,
  settleParts,
  undoVerdict,
} from '../../engine/review-page.ts';
import { PlankError } from '../../errors.ts';
import { markdownHtml } from '../../render/markdown.ts';
import type { SandboxOptions } from '../../sandbox/options.ts';
import { jsonReply, pageRoutes, type Routes, startWebServer, type WebServer } from '../web/server.ts';
import { CheckRun } from './check-run.ts';
import { CheckWatch } from './check-watch.ts';
import type { Asked, PageData, Status } from './protocol.ts';
import { Queue } from './queue.ts';
import {
  ANSWER,
  bodyOf,
  CHECK,
  COMMENTS,
  COMMIT,
  CONFLICT,
  DRAFTS,
  ONE_FILE,
  OVERVIEW,
  UNDO,
  VERDICT,
  VIEWED,
} from './requests.ts';

export interface ReviewOptions {
  port?: number;
  /** How the check is confined. */
  sandbox?: SandboxOptions;
  /** Runs a turn with this prompt, and rejects if it does not finish. */
  tell(prompt: string): Promise<void>;
}

/** Serves the review page for a branch. Closing stops the check, and waits for an apply or a turn that is under way. */
export async function serveReview(place: Place, { port, sandbox, tell }: ReviewOptions): Promise<WebServer> {
  const reviewFile = fileReviewer(place);
  const queue = new Queue();
  let earlier: Overview | undefined;
  let pending: Overview['files'] = [];
  const [check, watch] = [new CheckRun(), new CheckWatch()];

  const post = <T>(schema: z.ZodType<T>, answer: (body: T) => unknown, status?: number): Routes[string] => {
    return async (request) => jsonReply(await answer(await bodyOf(request, schema)), status);
  };
  /** The user is looking at the page, so a verdict's question goes there and not to the terminal. */
  const verdict = <T extends { agreed: string[] }>(
    schema: z.ZodType<T>,
    act: (place: Place, body: T) => Promise<object>,
  ) =>
    post(schema, (body) => {
      const asked: Asked = {};
      const confirm = async (given: Question): Promise<boolean> => {
        const question = questionText(given);
        if (body.agreed.includes(question)) return true;
        asked.question = question;
        throw new PlankError('needs-answer', question);
      };
      return queue
        .run(() => act({ ...place, user: { ...place.user, confirm } }, body))
        .catch((error: unknown) => (asked.question === undefined ? Promise.reject(error) : asked));
    });

  const routes: Routes = {
    ...pageRoutes('review', 'Plank review'),
    'GET /status': async () => {
      if (!queue.activity.running) void watch.look(place);
      const stamp = planStamp(place) + watch.outdated + (await diskStamp(place, pending));
      const { revision } = readReview(place);
      const { printed, turn: printedFor, question } = check;
      return jsonReply({ ...queue.activity, stamp, revision, printed, printedFor, question } satisfies Status);
    },
    'POST /overview': post(OVERVIEW, async ({ comparison: ends, drafts }): Promise<PageData> => {
      const [branches, started] = [planStamp(place), Date.now()];
      const overview = await reviewOverview(place, { ends, drafts, earlier });
      earlier = overview;
      watch.note(overview);
      if (!ends) pending = overview.files;
      const answer = overview.latest?.answer ? markdownHtml(overview.latest.answer) : undefined;
      return {
        ...overview,
        stamp: branches + overview.check?.outdated + (await diskStamp(place, pending, started)),
        answer,
      };
    }),
    'POST /file': post(ONE_FILE, ({ path, versions, comparison }) => reviewFile(path, versions, comparison)),
    'POST /commit': post(COMMIT, ({ id }) => commitHtml(place, id)),

    'POST /apply': verdict(VERDICT, (place, { parts }) => settleParts(place, 'apply', parts)),
    'POST /reject': verdict(VERDICT, (place, { parts }) => settleParts(place, 'reject', parts)),
    'POST /conflict': verdict(CONFLICT, settleConflict),
    'POST /undo': verdict(UNDO, (place, { turn }) => undoVerdict(place, turn)),

    'POST /drafts': post(DRAFTS, async ({ drafts }) => ({ revision: await saveComments(place, drafts) })),
    'POST /viewed': post(VIEWED, async ({ path, version }) => ({ revision: await markViewed(place, path, version) })),
    'POST /comments': post(
      COMMENTS,
      ({ comments, note }) => {
        const prompt = commentsPrompt([{ id: '', edited: 0, text: note }, ...comments]);
        return queue.start('turn', () => tell(prompt).then(() => removeAnswered(place, comments)));
      },
      202,
    ),

    'POST /check': post(CHECK, (shown) => queue.start('check', () => check.run(place, shown, sandbox)), 202),
    'POST /answer': post(ANSWER, ({ id, yes }) => {
      check.answer(id, yes);
      return {};
    }),
    'POST /stop-check': () => {
      check.stop();
      return jsonReply({});
    },
    'GET /output': () => jsonReply({ text: check.output }),
  };

  const server = await startWebServer({ port, routes });
  return {
    url: server.url,
    async close() {
      check.stop();
      await server.close();
      await queue.finished();
    },
  };
}
