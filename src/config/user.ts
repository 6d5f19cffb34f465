import { type Hint, hint, option, PlankError, word } from '../errors.ts';

/** Long work as the user sees it. */
export interface Progress {
  update(done: number): void;
  finish(): void;
}

/** A yes-or-no question. A front end may show the kinds that are not plain text in a way of their own. */
export type Question = string | { kind: 'plan'; plan: string; text: string };

export const AGREE = hint`Pass ${option('yes')} to agree.`;

export function questionText(question: Question): string {
  return typeof question === 'string' ? question : `${question.plan}\n\n${question.text}`;
}

/** How the parts that have no terminal reach the person who ran the command. */
export interface User {
  notice: (text: Hint) => void;
  /**
   * Asks a yes-or-no question; `--yes` answers it. Where nobody can be asked, this throws a `needs-answer` error
   * that ends with `next`, or by naming `--yes`.
   */
  confirm: (question: Question, next?: Hint) => Promise<boolean>;
  /** As `confirm`, but `--yes` does not answer it. It is absent where there is never a person to ask. */
  askInPerson?(question: string): Promise<boolean>;
  progress(label: string, total: number, unit: 'bytes' | 'items'): Progress;
}

/** Passes each text on only the first time. */
export function onceEach(notice: User['notice']): User['notice'] {
  const said = new Set<string>();
  return (text) => {
    if (!said.has(word(text))) notice(text);
    said.add(word(text));
  };
}

/** A person's answer, or `undefined` where nobody can be asked. */
export async function askedInPerson(user: User, question: string): Promise<boolean | undefined> {
  return user.askInPerson?.(question).catch(unlessUnanswered);
}

/** For `.catch` on a question: gives `undefined` if nobody could be asked. */
export function unlessUnanswered(error: unknown): undefined {
  if (error instanceof PlankError && error.kind === 'needs-answer') return undefined;
  throw error;
}

/** Throws `refusal` unless a person agrees. `--yes` is not enough. */
export async function requireConsent(user: User, question: string, refusal: string, next: Hint): Promise<void> {
  const answer = await askedInPerson(user, question);
  if (!answer) throw new PlankError(answer === false ? 'failed' : 'needs-answer', refusal, { next });
}
