// What Plank says to a process that it has started for a job or for a REPL's command, and what it hears back. This goes
// over a pipe: a task may hold a key or a long prompt, which must reach neither the disk nor a command line.
import type { ChildProcess } from 'node:child_process';
import { AGREE, type Progress, type Question, questionText, type User } from '../../config/user.ts';
import { type ErrorKind, type Hint, PlankError } from '../../errors.ts';
import type { TurnEvent } from './events.ts';

type SentError = { kind: ErrorKind; message: Hint; next?: Hint };
type Answer = { type: 'answer'; id: number; yes?: boolean; error?: SentError };

/** After `detach`, the child goes on by itself. */
export type ToChild<Task> = { type: 'start'; task: Task } | { type: 'stop' | 'interrupt' | 'detach' };

/** A `result` or an `error` is the last that a child says. */
export type ToParent<Result> =
  | { type: 'event'; event: TurnEvent }
  | { type: 'notice'; text: Hint }
  | { type: 'output'; text: string }
  | { type: 'question'; id: number; question: Question; next?: Hint; inPerson?: boolean }
  /** Without `done`, the work has ended. */
  | { type: 'progress'; id: number; of: Parameters<User['progress']>; done?: number }
  | { type: 'result'; result: Result }
  | { type: 'error'; error: SentError };

/** Where the parent puts what a child says. */
export interface ChildListener<Result = never> {
  user: User;
  event?(event: TurnEvent): void;
  /** What the child printed. It is not yet safe for a terminal. */
  output?(text: string): void;
  result?(result: Result): void;
  error?(error: PlankError): void;
}

/** Gives a child its task, and relays what it says. Gives the function that sends it more. */
export function talkToChild<Task, Result>(
  child: ChildProcess,
  task: Task,
  listener: ChildListener<Result>,
): (message: ToChild<Task>) => void {
  const { user } = listener;
  const send = (message: ToChild<Task> | Answer): void => void child.send(message, () => {});
  const shown: Progress[] = [];
  child.on('message', (message: ToParent<Result>) => {
    if (message.type === 'event') listener.event?.(message.event);
    else if (message.type === 'notice') user.notice(message.text);
    else if (message.type === 'output') listener.output?.(message.text);
    else if (message.type === 'result') listener.result?.(message.result);
    else if (message.type === 'error') listener.error?.(received(message.error));
    else if (message.type === 'question') {
      const { question, next, inPerson } = message;
      const answer = inPerson ? user.askInPerson?.(questionText(question)) : user.confirm(question, next);
      Promise.resolve(answer ?? false).then(
        (yes) => send({ type: 'answer', id: message.id, yes }),
        (error: unknown) => send({ type: 'answer', id: message.id, error: sendable(error) }),
      );
    } else if (message.type === 'progress') {
      shown[message.id] ??= user.progress(...message.of);
      if (message.done === undefined) shown[message.id]?.finish();
      else shown[message.id]?.update(message.done);
    }
  });
  send({ type: 'start', task });
  return send;
}

/** The parent, as its child sees it. */
export interface Parent<Result> {
  user: User;
  /** Whether it still listens: it has not left, and has not been sent a last message. */
  readonly listens: boolean;
  readonly hasQuestion: boolean;
  /** Settles once the message is written. */
  send(message: ToParent<Result>): Promise<void>;
}

/** `left` is heard while the open questions still are. After it, as after `detach`, nobody answers them. */
export function talkToParent<Task, Result>(hear: (message: ToChild<Task> | { type: 'left' }) => void): Parent<Result> {
  const questions = new Map<number, (answer?: Answer) => void>();
  let listens = true;
  let lastId = 0;
  const dropQuestions = (): void => {
    for (const settle of questions.values()) settle();
    questions.clear();
  };

  async function send(message: ToParent<Result>): Promise<void> {
    if (!listens) return;
    listens = message.type !== 'result' && message.type !== 'error';
    await new Promise((resolve) => process.send?.(message, resolve));
  }

  async function confirm(question: Question, next: Hint = AGREE, inPerson?: boolean): Promise<boolean> {
    const id = ++lastId;
    void send({ type: 'question', id, question, next, inPerson });
    const answer = listens && (await new Promise<Answer | undefined>((resolve) => questions.set(id, resolve)));
    questions.delete(id);
    if (!answer) throw new PlankError('needs-answer', questionText(question), { next });
    if (answer.error) throw received(answer.error);
    return answer.yes === true;
  }

  function progress(...of: Parameters<User['progress']>): Progress {
    const id = ++lastId;
    const update = (done?: number): void => void send({ type: 'progress', id, of, done });
    return { update, finish: () => update() };
  }

  process.on('message', (message: ToChild<Task> | Answer) => {
    if (message.type === 'answer') return questions.get(message.id)?.(message);
    if (message.type === 'detach') dropQuestions();
    hear(message);
  });
  process.on('disconnect', () => {
    hear({ type: 'left' });
    listens = false;
    dropQuestions();
  });
  return {
    user: {
      notice: (text) => void send({ type: 'notice', text }),
      confirm,
      askInPerson: (text) => confirm(text, undefined, true),
      progress,
    },
    get listens() {
      return listens;
    },
    get hasQuestion() {
      return questions.size > 0;
    },
    send,
  };
}

export function sendable(error: unknown): SentError {
  if (error instanceof PlankError) return { kind: error.kind, ...error.hints };
  return { kind: 'failed', message: error instanceof Error ? error.message : String(error) };
}

function received({ kind, message, next }: SentError): PlankError {
  return new PlankError(kind, message, { next });
}
