import { slots } from '../../../config/queue.ts';
import type { User } from '../../../config/user.ts';
import { PlankError } from '../../../errors.ts';

/** Resolves once the user has allowed an address's host, and rejects if they will not. */
export type HostGate = (url: URL) => Promise<void>;

/** Asks about each host once, one question at a time. A host includes its port. Those `named` need no question. */
export function hostGate(user: User, named: readonly string[] = []): HostGate {
  const answers = new Map(named.map((host) => [host, Promise.resolve(true)]));
  const inOrder = slots(1);
  return async ({ host, href }) => {
    const ask = (): Promise<boolean> => user.confirm(`Allow ${host}, to fetch ${href}?`);
    const answer = answers.get(host) ?? inOrder(ask);
    answers.set(host, answer);
    if (!(await answer)) throw new PlankError('failed', `The user did not allow ${host}.`);
  };
}
