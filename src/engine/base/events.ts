import { fact, type Hint, type Terms, word } from '../../errors.ts';
import type { Json, ModelEvent, Reply, Usage } from '../../models/types.ts';
import type { CheckResult, Task, TurnKind, TurnStatus } from '../../store/format.ts';
import type { ChangeKind } from '../../vfs/changeset.ts';
import type { FileStat } from '../../vfs/patch.ts';

export interface TurnStarted {
  type: 'turn.started';
  /** Both are empty if nothing is being recorded. */
  plan: string;
  branch: string;
  kind: TurnKind;
  model: string;
  /** Its context window, in tokens. */
  window: number;
  /** How many files are pending already. */
  pending: number;
}

export type Limit = 'steps' | 'tokens' | 'output' | 'time' | 'cost';

export interface TurnFinished {
  type: 'turn.finished';
  /** `null` if nothing was recorded. */
  id: string | null;
  status: TurnStatus;
  answer: string;
  /** What was pending when the model finished, before any apply. */
  changes: { path: string; change: ChangeKind }[];
  /** Set if git commits were pending then. */
  hasCommits?: boolean;
  /** What this turn itself changed. */
  edited: FileStat[];
  usage: Usage;
  check?: CheckResult;
  /** Why the command does not exit with 0, or why the turn stopped early. */
  reason?: string;
  /** The reason as data, here as in a notice. A front end words it with `inTerms`, which removes it. */
  hint?: Hint;
  /** What a turn that is `done` still needs from the user. */
  needsUser?: string;
  /** The limit that stopped the turn, if one did. */
  limit?: Limit;
  exitCode: number;
}

/** Where the turn, or one of its subagents, has left its work. What is `pending` there was not finished. */
export interface WorktreeLeft {
  type: 'worktree';
  name: string;
  path: string;
  /** Its git branch. */
  branch: string;
  applied: string[];
  pending: string[];
}

/** What a running turn reports. `--json` prints these as they are, so their fields are a contract. */
export type TurnEvent =
  | TurnStarted
  | { type: 'step.started'; step: number }
  | Exclude<ModelEvent, { type: 'calling' }>
  | { type: 'step.finished'; text: string; calls: number; usage: Usage; speed?: Reply['speed'] }
  /** `agent` names the subagent that made a call, if one did. */
  | { type: 'tool.started'; id: string; name: string; subject: string; input: Json; agent?: string }
  /** Output of the command that is running, as it comes. */
  | { type: 'output'; text: string }
  | { type: 'tool.finished'; id: string; name: string; failed: boolean; result: string; agent?: string }
  /** A file's lines against the start of the turn, after a call changed it, and its blobs `before` and `after` that call. */
  | ({ type: 'file.changed'; call: string; before?: string; after?: string } & FileStat)
  /** The turn has taken a line that the user sent to it. The model gets it, unless it was `refused`. */
  | { type: 'steered'; id: string; text: string; refused?: string }
  | { type: 'tasks'; tasks: Task[] }
  /** Where a search for a repair is working, how many candidates it has run, and how many tests its best state fails. */
  | { type: 'search'; place: string; candidates: number; failing?: number }
  | { type: 'check.started'; command: string }
  | ({ type: 'check.finished' } & CheckResult)
  | { type: 'applied'; paths: string[]; commit?: string }
  | WorktreeLeft
  | TurnFinished;

export type Emit = (event: TurnEvent) => void;

/** Aborting a turn's signal with this reason ends it as `stopped`, with exit code 0. Any other interrupts it. */
export const STOP = 'stop';

export type Ending = Pick<TurnFinished, 'status' | 'reason' | 'hint' | 'limit' | 'exitCode'>;

/** Whether a turn did all its work, so that what waits for it, such as an apply, may go ahead. */
export function endedWell({ status, exitCode }: Ending): boolean {
  return status === 'done' && exitCode === 0;
}

/** An event with its advice in a front end's terms. */
export function inTerms<Event extends TurnEvent>(event: Event, terms: Terms): Event {
  const { hint: text, ...rest } = event as TurnEvent & { hint?: Hint };
  return (text ? { ...rest, [event.type === 'notice' ? 'text' : 'reason']: word(fact(text), terms) } : rest) as Event;
}

/** The last event of a turn that ended with nothing recorded. */
export function unrecorded(ending: Ending): TurnFinished {
  return { type: 'turn.finished', id: null, ...ending, answer: '', changes: [], edited: [], usage: NO_USAGE };
}

export const NO_USAGE: Usage = { input: 0, cached: 0, output: 0 };

export function addUsage(sum: Usage = NO_USAGE, more: Usage = NO_USAGE): Usage {
  const isBilled = sum.cost !== undefined || more.cost !== undefined;
  const isUnpriced = [sum, more].some((one) => one.unpriced || (one.cost === undefined && one.input + one.output > 0));
  return {
    input: sum.input + more.input,
    cached: sum.cached + more.cached,
    output: sum.output + more.output,
    ...(isBilled && { cost: (sum.cost ?? 0) + (more.cost ?? 0) }),
    ...(isBilled && isUnpriced && { unpriced: true }),
  };
}

/** Whether Plank's own engine runs the model with this id. */
export function isLocal(model: string): boolean {
  return model.startsWith('local/');
}

/** A local model costs nothing, which is not the same as a cost that is unknown. */
export function pricedFor(model: string, usage: Usage): Usage {
  return isLocal(model) ? { cost: 0, ...usage } : usage;
}
