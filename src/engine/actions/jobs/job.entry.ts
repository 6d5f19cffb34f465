// The process of one job. `start.ts` starts it.
import { logError } from '../../../config/logs.ts';
import { slots } from '../../../config/queue.ts';
import { type Question, questionText, type User } from '../../../config/user.ts';
import { EXIT_CODES, type Hint, PlankError } from '../../../errors.ts';
import { newRunId } from '../../../store/runs.ts';
import type { Store } from '../../../store/store.ts';
import { errorOf } from '../../base/endings.ts';
import { type Emit, STOP, type TurnFinished } from '../../base/events.ts';
import { sendable, talkToParent } from '../../base/ipc.ts';
import { turnNotifier, writeToSession } from '../../base/notify.ts';
import { openProject } from '../../plans/recovery/open.ts';
import { runTurn, summaryOf } from '../../run/run.ts';
import { isStopRequested } from '../../run/stop-request.ts';
import { type Job, type JobNote, writeJobNote } from './list.ts';
import { awaitAnswer } from './question.ts';
import type { JobTask } from './start.ts';

/** How long the command waits for a turn to open, so that an error is seen at once. Hooks and servers may take longer. */
const OPENING_MS = 2000;

const controller = new AbortController();
let store: Store | undefined;
let note: JobNote | undefined;
let isForeground = false;

const parent = talkToParent<JobTask, Job | TurnFinished>((message) => {
  if (message.type === 'start') {
    run(message.task).catch((error: unknown) => {
      logError('A job failed', error);
      void parent.send({ type: 'error', error: sendable(error) });
    });
  } else if (message.type === 'detach') {
    isForeground = false;
    saveNote();
    releaseParent();
  } else if (message.type !== 'left') controller.abort(message.type === 'stop' ? STOP : undefined);
  // The user gave up on the command while a model was still being fetched or loaded, at a question, or by killing it.
  else if (parent.listens && (!note || parent.hasQuestion || isForeground)) process.exit(EXIT_CODES.interrupted);
});
process.on('SIGHUP', () => {});

function releaseParent(): void {
  if (note && !parent.hasQuestion && !isForeground)
    void parent.send({ type: 'result', result: { ...note, background: true } });
}

/** Only a turn in the background is listed among the jobs. */
function saveNote(): void {
  if (store && note && !isForeground) writeJobNote(store, note);
}

async function run({ invocation, request, settings, yes, attended, foreground }: JobTask): Promise<void> {
  isForeground = foreground;
  const releaseSoon = (): void => void setTimeout(releaseParent, OPENING_MS).unref();
  const notifier = turnNotifier(settings, (codes) => {
    if (store && attended && !isForeground) writeToSession(store.session, codes);
  });
  const oneAtATime = slots(1);

  /** Asks the command that started the job, and once that has left, whoever connects. */
  async function ask(question: Question, next?: Hint, inPerson = false): Promise<boolean> {
    const asking = inPerson ? parent.user.askInPerson?.(questionText(question)) : parent.user.confirm(question, next);
    try {
      return (await asking?.finally(releaseSoon)) === true;
    } catch (error) {
      const mayWait = attended && !yes && error instanceof PlankError && error.kind === 'needs-answer';
      const answer = mayWait ? await oneAtATime(() => waitForAnswer(question, inPerson)) : undefined;
      if (answer === undefined && !controller.signal.aborted) throw error;
      return answer === true;
    }
  }

  async function waitForAnswer(question: Question, inPerson: boolean): Promise<boolean | undefined> {
    if (!note || isForeground) return undefined;
    const deadline = Date.parse(note.started) + (request.maxTime ?? Number.POSITIVE_INFINITY) * 1000;
    notifier.asks(true);
    return awaitAnswer(project.store, id, { question, inPerson }, () => {
      if (isStopRequested(project.store, id)) controller.abort(STOP);
      return controller.signal.aborted || note?.finished !== undefined || Date.now() > deadline;
    });
  }

  const user: User = {
    ...parent.user,
    confirm: async (question, next) => yes || ask(question, next),
    askInPerson: (question) => ask(question, undefined, true),
  };
  const project = await openProject({ ...invocation, user });
  const id = newRunId();
  store = project.store;
  const emit: Emit = (event) => {
    notifier.note(event);
    if (event.type === 'applied' && note) note.applied = true;
    if (isForeground) void parent.send({ type: 'event', event });
    else if (event.type === 'notice') parent.user.notice(event.text);
    if (event.type === 'turn.started') {
      const { plan, branch, kind } = event;
      const started = new Date().toISOString();
      note = { id, plan, branch, kind, summary: summaryOf(project, request), started, pid: process.pid };
      saveNote();
      for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => controller.abort());
      releaseSoon();
    }
    if (event.type === 'turn.finished' && note) {
      note.finished = event;
      saveNote();
      if (event.id === null && event.exitCode !== 0 && !isForeground)
        void parent.send({ type: 'error', error: sendable(errorOf(event)) });
    }
    if (event.type === 'step.started' || event.type === 'turn.finished') releaseParent();
  };
  const result = await runTurn(project, request, {
    settings,
    signal: controller.signal,
    emit,
    runId: id,
    ownsProcess: true,
  });
  await parent.send({ type: 'result', result });
}
