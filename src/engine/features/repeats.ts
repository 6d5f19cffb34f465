import type { Message } from '../../models/types.ts';
import { counted } from '../../render/text.ts';
import type { Turn, TurnPart } from '../agent/turn.ts';

const WARN_AT = 3;
const STOP_AT = 5;
/** A model that runs commands may be waiting for something to finish. */
const STOP_COMMANDS_AT = 10;
const LONGEST_CYCLE = 8;

interface Made {
  name: string;
  /** The call's name and arguments. */
  call: string;
  result?: string;
  failed?: boolean;
  effect?: string;
}

/** Warns a model that repeats a failing call, or goes round the same few steps with the same results, and then ends the turn. */
export function repeatsPart(): TurnPart {
  const failures = new Map<string, number>();
  let steps: Made[][] = [];
  let read = 0;
  return {
    async beforeStep(turn) {
      const fresh = turn.record.messages.slice(read);
      read += fresh.length;
      const made = callsIn(fresh, turn);
      const isSteered = fresh.some((message) => message.role === 'user' && message.kind === 'prompt');
      steps = made.length === 0 || isSteered ? [] : [...steps.slice(-LONGEST_CYCLE * STOP_COMMANDS_AT), made];
      const content = watchFailures(turn, made, failures) ?? watchCycles(turn, steps);
      if (content && !turn.stopped) turn.add({ role: 'user', kind: 'notice', content });
    },
  };
}

function callsIn(messages: readonly Message[], { tools }: Turn): Made[] {
  const results = messages.filter((message) => message.role === 'tool');
  return messages
    .flatMap((message) => (message.role === 'assistant' ? message.calls : []))
    .map(({ name, arguments: input }, index) => ({
      name,
      call: `${name} ${input}`,
      result: results[index]?.content,
      failed: results[index]?.failed,
      effect: tools.find(({ spec }) => spec.name === name)?.effect,
    }));
}

/** Any real change starts the count afresh. */
function watchFailures(turn: Turn, made: readonly Made[], failures: Map<string, number>): string | undefined {
  if (made.some(({ failed, effect }) => !failed && effect !== 'reads')) failures.clear();
  let warning: string | undefined;
  for (const [call, name] of new Map(made.filter(({ failed }) => failed).map(({ call, name }) => [call, name]))) {
    const count = (failures.get(call) ?? 0) + 1;
    failures.set(call, count);
    if (count >= STOP_AT) turn.stop(`The model made the same failing ${name} call ${count} times.`, 'unfinished');
    if (count === WARN_AT)
      warning = `Warning: the same ${name} call has failed ${count} times. Do not repeat it: try another way, or say what is in your way.`;
  }
  return warning;
}

function watchCycles(turn: Turn, steps: readonly Made[][]): string | undefined {
  const same = (a: Made[] = [], b: Made[] = []): boolean =>
    a.length === b.length && a.every(({ call, result }, at) => call === b[at]?.call && result === b[at]?.result);
  for (let length = 1; length <= LONGEST_CYCLE; length++) {
    let span = length;
    while (span < steps.length && same(steps.at(-1 - span), steps.at(length - 1 - span))) span++;
    const rounds = Math.floor(span / length);
    if (rounds < WARN_AT) continue;
    const what = length === 1 ? 'step' : counted(length, 'step');
    const runsCommands = steps.slice(-length).some((step) => step.some(({ effect }) => effect === 'runs'));
    if (rounds >= (runsCommands ? STOP_COMMANDS_AT : STOP_AT))
      turn.stop(`The model repeated the same ${what} ${rounds} times, with the same results.`, 'unfinished');
    return span === length * WARN_AT
      ? `Warning: you have repeated the same ${what} ${rounds} times, with the same results. Try another way, or give your answer.`
      : undefined;
  }
  return undefined;
}
