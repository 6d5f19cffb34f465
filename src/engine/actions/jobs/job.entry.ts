// The process of one job. `start.ts` starts it.
import { logError } from '../../../config/logs.ts';
import type { User } from '../../../config/user.ts';
import { EXIT_CODES } from '../../../errors.ts';
import { newRunId } from '../../../store/runs.ts';
import type { Store } from '../../../store/store.ts';
import { errorOf } from '../../base/endings.ts';
import { type Emit, STOP, type TurnFinished } from '../../base/events.ts';
import { sendable, talkToParent } from '../../base/ipc.ts';
import { openProject } from '../../plans/recovery/open.ts';
import { runTurn, summaryOf } from '../../run/run.ts';
import { type Job, type JobNote, writeJobNote } from './list.ts';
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

async function run({ invocation, request, settings, yes, foreground }: JobTask): Promise<void> {
  isForeground = foreground;
  const releaseSoon = (): void => void setTimeout(releaseParent, OPENING_MS).unref();
  const confirm: User['confirm'] = async (...question) => yes || parent.user.confirm(...question).finally(releaseSoon);
  const project = await openProject({ ...invocation, user: { ...parent.user, confirm } });
  const id = newRunId();
  store = project.store;
  const emit: Emit = (event) => {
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
