import enquirer from 'enquirer';
import { PlankError } from '../errors.ts';
import { safe } from './text.ts';

type Question = Exclude<Parameters<typeof enquirer.prompt>[0], unknown[] | ((...args: never[]) => unknown)>;

/** Asks on standard error. Escape and Ctrl-C give `undefined`. */
async function ask<T>(question: Question): Promise<T | undefined> {
  const answers = await enquirer.prompt<{ answer: T }>({ ...question, stdout: process.stderr }).catch(() => undefined);
  return answers?.answer;
}

export async function confirm(message: string): Promise<boolean> {
  const answer = await ask<boolean>({
    type: 'confirm',
    name: 'answer',
    message: safe(message),
    format(this: { state: { submitted: boolean } }, value: unknown) {
      return this.state.submitted ? (value ? 'yes' : 'no') : '';
    },
  });
  if (answer === undefined) throw new PlankError('interrupted', 'Cancelled.');
  return answer;
}
