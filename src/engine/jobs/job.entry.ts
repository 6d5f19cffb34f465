// The process of one background job. `start.ts` starts it.
import { once } from 'node:events';
import { logError } from '../../config/logs.ts';
import type { User } from '../../config/user.ts';
import { type ErrorKind, EXIT_CODES, PlankError } from '../../errors.ts';
import { newRunId } from '../../store/runs.ts';
import { openProject } from '../plans/open.ts';
import type { Emit, TurnFinished } from '../turn/events.ts';
import { runTurn, summaryOf } from '../turn/run.ts';
import { type Answer, fromRefusal, type Order, type Report, toRefusal } from './messages.ts';
import { type JobNote, writeJobNote } from './notes.ts';

/** How long the command waits for a turn to open, so that a refusal is seen at once. Hooks and servers may take longer. */
const OPENING_MS = 2000;

let note: JobNote | undefined;
let isAlone = false;
let isAsking = false;

function report(message: Report): void {
  if (isAlone) return;
  isAlone = 'started' in message || 'refusal' in message;
  process.send?.(message, undefined, undefined, () => {});
}

function detach(): void {
  if (note && !isAsking) report({ started: note });
}

function distantUser(yes: boolean): User {
  return {
    notice: (notice) => report({ notice }),
    async confirm(question, next) {
      if (yes) return true;
      if (isAlone) throw new PlankError('needs-answer', question, { next: next ?? 'Pass --yes to agree.' });
      isAsking = true;
      report({ confirm: [question, next] });
      const [answer] = (await once(process, 'message')) as [Answer];
      isAsking = false;
      setTimeout(detach, OPENING_MS).unref();
      if ('refusal' in answer) throw fromRefusal(answer.refusal);
      return answer.agreed;
    },
    progress(...progress) {
      report({ progress });
      return { update: (update) => report({ update }), finish: () => report({ update: 'finished' }) };
    },
  };
}

function refuse({ exitCode, reason = '' }: TurnFinished): void {
  const kind = (Object.keys(EXIT_CODES) as ErrorKind[]).find((one) => EXIT_CODES[one] === exitCode) ?? 'failed';
  report({ refusal: { kind, message: reason } });
}

async function run({ invocation, request, settings, yes }: Order): Promise<void> {
  const project = await openProject({ ...invocation, user: distantUser(yes) });
  const id = newRunId();
  const controller = new AbortController();
  const emit: Emit = (event) => {
    if (event.type === 'turn.started') {
      const { plan, branch, kind } = event;
      const started = new Date().toISOString();
      note = { id, plan, branch, kind, summary: summaryOf(request), started, pid: process.pid };
      writeJobNote(project.store, note);
      for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => controller.abort());
      setTimeout(detach, OPENING_MS).unref();
    }
    if (event.type === 'notice') report({ notice: event.text });
    if (event.type === 'turn.finished' && note) {
      writeJobNote(project.store, { ...note, finished: event });
      if (event.id === null && event.exitCode !== 0) refuse(event);
    }
    if (event.type === 'step.started' || event.type === 'turn.finished') detach();
  };
  await runTurn(project, request, { settings, signal: controller.signal, emit, runId: id });
}

process.on('SIGHUP', () => {});
process.on('disconnect', () => {
  // The user gave up on the command while a model was still being fetched or loaded, or at a question.
  if (!isAlone && (!note || isAsking)) process.exit(EXIT_CODES.interrupted);
  isAlone = true;
});
const [order] = (await once(process, 'message')) as [Order];
await run(order).catch((error: unknown) => {
  logError('A job failed', error);
  report({ refusal: toRefusal(error) });
});
