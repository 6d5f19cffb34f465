// A job's question waits as a file beside its journal, so that any process can show it and leave the answer.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Question, questionText } from '../../../config/user.ts';
import { hint, ifExists, operation, PlankError } from '../../../errors.ts';
import { newRunId } from '../../../store/runs.ts';
import { parseLines, type Store, writeStoreFile } from '../../../store/store.ts';
import type { Project } from '../../plans/place.ts';

const POLL_MS = 100;

export interface WaitingQuestion {
  id: string;
  text: string;
  /** Only a person may answer it, and no flag. */
  inPerson?: boolean;
}

function pathOf({ stateDir }: Store, job: string, ending: string): string {
  return join(stateDir, 'runs', `${job}.${ending}`);
}

export function readQuestion(store: Store, job: string): WaitingQuestion | undefined {
  const [question] = parseLines<WaitingQuestion>(ifExists(() => readFileSync(pathOf(store, job, 'question'), 'utf8')));
  return question && readAnswer(store, job, question.id) === undefined ? question : undefined;
}

/** An answer names its question, so that a late one cannot be taken for that of the next. */
function readAnswer(store: Store, job: string, question: string): boolean | undefined {
  return [false, true].find((yes) => existsSync(pathOf(store, job, `${question}.${yes}`)));
}

/** Publishes a job's question, and waits for its answer. Gives nothing once `isOver`. */
export async function awaitAnswer(
  store: Store,
  job: string,
  { question, inPerson }: { question: Question; inPerson?: boolean },
  isOver: () => boolean,
): Promise<boolean | undefined> {
  const waiting: WaitingQuestion = { id: newRunId(), text: questionText(question), inPerson };
  writeStoreFile(store, relative(store.dir, pathOf(store, job, 'question')), JSON.stringify(waiting));
  try {
    for (; !isOver(); await sleep(POLL_MS)) {
      const answer = readAnswer(store, job, waiting.id);
      if (answer !== undefined) return answer;
    }
    return undefined;
  } finally {
    for (const ending of ['question', `${waiting.id}.true`, `${waiting.id}.false`])
      rmSync(pathOf(store, job, ending), { force: true });
  }
}

/** Puts a job's waiting question to the user, if it has one. It goes on waiting if `signal` aborts meanwhile. */
export async function relayQuestion({ store, user }: Project, job: string, signal?: AbortSignal): Promise<void> {
  const question = readQuestion(store, job);
  if (!question) return;
  const asking = question.inPerson && user.askInPerson ? user.askInPerson(question.text) : user.confirm(question.text);
  const yes = await asking.catch((error: unknown) => {
    if (!(error instanceof PlankError) || error.kind !== 'needs-answer') throw error;
    throw new PlankError('needs-answer', `Job ${job} is waiting for an answer: ${question.text}`, {
      next: hint`Run ${operation('connect')} ${job} in a terminal.`,
    });
  });
  if (signal?.aborted) return;
  if (readQuestion(store, job)?.id !== question.id) user.notice('That question was no longer waiting.');
  else writeFileSync(pathOf(store, job, `${question.id}.${yes}`), '');
}
