import { type Question, questionText } from '../../config/user.ts';
import type { Place } from '../../engine/project.ts';
import {
  commentsPrompt,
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
import { readRequest } from '../web/body.ts';
import { jsonReply, pageRoutes, type Routes, startWebServer, type WebServer } from '../web/server.ts';
import { CheckRun, CheckWatch } from './check.ts';
import { commitHtml } from './commit-html.ts';
import type { Activity, Asked, PageData, Status } from './protocol.ts';
import { Queue } from './queue.ts';
import { BODIES, type Bodies } from './requests.ts';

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

  const routes: Routes = {
    ...pageRoutes('review', 'Plank review'),
    'GET /status': async () => {
      if (!queue.activity.running) void watch.look(place);
      const stamp = planStamp(place) + watch.outdated + (await diskStamp(place, pending));
      const { revision } = readReview(place);
      const { printed, turn: printedFor, question } = check;
      return jsonReply({ ...queue.activity, stamp, revision, printed, printedFor, question } satisfies Status);
    },
    'GET /output': () => jsonReply({ text: check.output }),
    'POST /stop-check': () => {
      check.stop();
      return jsonReply({});
    },
  };

  function post<Name extends keyof Bodies>(name: Name, answer: (body: Bodies[Name]) => unknown, status?: number): void {
    routes[`POST /${name}`] = async (request) => {
      const body = (await readRequest<unknown>(request, BODIES[name])) as Bodies[Name];
      return jsonReply((await answer(body)) ?? {}, status);
    };
  }

  /** The user is looking at the page, so a verdict's question goes there and not to the terminal. */
  function verdict(agreed: readonly string[], act: (place: Place) => Promise<object>): Promise<object> {
    const asked: Asked = {};
    const confirm = async (given: Question): Promise<boolean> => {
      const question = questionText(given);
      if (agreed.includes(question)) return true;
      asked.question = question;
      throw new PlankError('needs-answer', question);
    };
    return queue
      .run(() => act({ ...place, user: { ...place.user, confirm } }))
      .catch((error: unknown) => (asked.question === undefined ? Promise.reject(error) : asked));
  }

  function answerComments({ comments }: Bodies['comments']): Activity {
    const prompt = commentsPrompt(comments);
    return queue.start('turn', () => tell(prompt).then(() => removeAnswered(place, comments)));
  }

  post('overview', async ({ comparison: ends, drafts }): Promise<PageData> => {
    const [branches, started] = [planStamp(place), Date.now()];
    const overview = await reviewOverview(place, { ends, drafts, earlier });
    earlier = overview;
    watch.note(overview);
    if (!ends) pending = overview.files;
    const answer = overview.latest?.answer ? markdownHtml(overview.latest.answer) : undefined;
    const stamp = branches + overview.check?.outdated + (await diskStamp(place, pending, started));
    return { ...overview, stamp, answer };
  });
  post('file', ({ path, versions, comparison }) => reviewFile(path, versions, comparison));
  post('commit', ({ id }) => commitHtml(place, id));
  post('apply', ({ agreed, parts }) => verdict(agreed, (place) => settleParts(place, 'apply', parts)));
  post('reject', ({ agreed, parts }) => verdict(agreed, (place) => settleParts(place, 'reject', parts)));
  post('conflict', ({ agreed, ...chosen }) => verdict(agreed, (place) => settleConflict(place, chosen)));
  post('undo', ({ agreed, turn }) => verdict(agreed, (place) => undoVerdict(place, turn)));
  post('drafts', async ({ drafts }) => ({ revision: await saveComments(place, drafts) }));
  post('viewed', async ({ path, version }) => ({ revision: await markViewed(place, path, version) }));
  post('comments', answerComments, 202);
  post('check', (shown) => queue.start('check', () => check.run(place, shown, sandbox)), 202);
  post('answer', ({ id, yes }) => check.answer(id, yes));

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
