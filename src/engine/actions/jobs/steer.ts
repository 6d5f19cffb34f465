import { hint, operation, PlankError } from '../../../errors.ts';
import type { BranchName } from '../../../store/plans.ts';
import { Steering } from '../../../store/steering.ts';
import type { Project } from '../../plans/place.ts';
import { type Job, jobOn } from './list.ts';

/** A line that waits for a turn's next step. The `steered` event with its `id` says that the turn has taken it. */
export interface SentLine {
  id: string;
  /** Takes the line back, and says whether it was still waiting. */
  withdraw(): boolean;
}

/** Leaves a line for a running turn, in whichever process. Gives nothing if the turn will take no other step. */
export function trySteering({ store }: Project, job: Pick<Job, 'id'>, text: string): SentLine | undefined {
  const steering = new Steering(store, job.id);
  const id = steering.send(text);
  return id === undefined ? undefined : { id, withdraw: () => steering.withdraw(id) };
}

/** `trySteering` for the turn that is running on a branch now. */
export function steererOf(project: Project, branch: BranchName): (text: string) => SentLine | undefined {
  const job = jobOn(project, branch);
  return (text) => job && trySteering(project, job, text);
}

/** `trySteering`, which refuses where that gives nothing. */
export function steerJob(project: Project, job: Job | undefined, text: string): SentLine {
  const sent = job && trySteering(project, job, text);
  if (sent) return sent;
  const why = job ? `The turn on ${job.plan}/${job.branch} takes no more steps` : 'No turn is running';
  throw new PlankError('failed', `${why}, so the line was not sent.`, {
    next: hint`Send it with ${operation('tell')}.`,
  });
}
