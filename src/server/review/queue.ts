import { slots } from '../../config/queue.ts';
import { describeError, PlankError } from '../../errors.ts';
import { PAGE_TERMS } from '../web/server.ts';
import type { Activity } from './protocol.ts';

const BUSY = {
  turn: { message: 'The model is still working.', next: 'Wait for its answer.' },
  check: { message: 'The check is still running.', next: 'Wait for it, or stop it.' },
};

/** Runs what the pages ask of a branch one at a time. While a long task runs, all else is refused. */
export class Queue {
  activity: Activity = { number: 0, running: false };
  readonly #inOrder = slots(1);

  run<T>(task: () => Promise<T>): Promise<T> {
    const { running, kind } = this.activity;
    if (running && kind) throw new PlankError('conflict', BUSY[kind].message, BUSY[kind]);
    return this.#inOrder(task);
  }

  /** Starts a task that can outlast a browser's patience, so pages learn of its end from `activity`. */
  start(kind: 'turn' | 'check', task: () => Promise<void>): Activity {
    const number = this.activity.number + 1;
    void this.run(async () => {
      const failure = await task().then(
        () => undefined,
        (error) => describeError(error, PAGE_TERMS),
      );
      this.activity = { number, kind, running: false, failure };
    });
    this.activity = { number, kind, running: true };
    return this.activity;
  }

  finished(): Promise<void> {
    return this.#inOrder(async () => {});
  }
}
