import { PlankError } from '../../../errors.ts';
import { counted } from '../../../render/text.ts';
import type { Task } from '../../../store/format.ts';
import { type Tool, toolSpec } from '../../agent/tools/tool.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';
import { cutToBytes, NOTE_BYTES } from '../../base/fit.ts';
import { countDone, describeTasks } from './task-list.ts';

const MOST_TASKS = 500;
const TASK_BYTES = 300;
/** After `done`, the model is reminded only of what comes next. */
const NEXT_BYTES = 200;
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s+(?:\[ \]\s+)?/;

const task: Tool = {
  spec: toolSpec(
    'task',
    'Keep a list for long work. op: add (text, one task a line), done (id), list or clear.',
    { op: 'string' },
    { text: 'string', id: 'integer' },
  ),
  effect: 'reads',
  async run(input, { state, emit, resultBytes }) {
    const { op, text = '', id } = input as { op: string; text?: string; id?: number };
    if (op !== 'list') {
      state.tasks = changed(state.tasks, op, text, id);
      emit({ type: 'tasks', tasks: state.tasks });
    }
    return describeTasks(state.tasks, op === 'done' ? NEXT_BYTES : resultBytes - NOTE_BYTES);
  },
};

function changed(tasks: readonly Task[], op: string, text: string, id: number | undefined): Task[] {
  if (op === 'clear') return [];
  if (op === 'add') return withAdded(tasks, text);
  if (op !== 'done') throw new PlankError('failed', `task has no op ${op}.`, { next: 'Use add, done, list or clear.' });
  const named = tasks.findIndex((one) => !one.done && (text === '' || one.text === text.trim()));
  const finished = tasks[id === undefined ? named : id - 1];
  if (!finished) throw new PlankError('failed', 'There is no such task.', { next: describeTasks(tasks, NEXT_BYTES) });
  return tasks.map((one) => (one === finished ? { ...one, done: true } : one));
}

function withAdded(tasks: readonly Task[], text: string): Task[] {
  const lines = text.split('\n').map((line) => cutToBytes(line.replace(BULLET, '').trim(), TASK_BYTES));
  const wanted = new Set(lines.filter(Boolean));
  if (wanted.size === 0) throw new PlankError('failed', 'add needs text, with one task a line.');
  for (const one of tasks) if (!one.done) wanted.delete(one.text);
  if (tasks.length + wanted.size > MOST_TASKS) {
    throw new PlankError('failed', `The list holds at most ${MOST_TASKS} tasks.`, {
      next: 'Clear it, or add larger ones.',
    });
  }
  return [...tasks, ...[...wanted].map((line) => ({ text: line, done: false }))];
}

const REMINDER_BYTES = 400;
/** How often a model is sent back to its list without finishing a task, before the turn ends. */
const IDLE_REMINDERS = 2;

/** The task list, and `auto-continue`. A list that an earlier prompt left does not hold up a new one. */
export function tasksPart({ request, state }: Turn): TurnPart | undefined {
  if (request.kind === 'subagent') return undefined;
  const inherited = state.tasks;
  let idle = 0;
  const pause = (turn: Turn): void =>
    turn.stop(`Stopped with ${counted(countOpen(turn), 'task')} open, since auto-continue is off.`);
  const isWorking = (turn: Turn): boolean => request.mode === 'tell' && !turn.state.planMode && countOpen(turn) > 0;
  return {
    tools: [task],

    async aroundCall({ name }, turn, run) {
      if (name !== 'task') return run();
      const before = countDone(state.tasks);
      const result = await run();
      if (countDone(state.tasks) <= before) return result;
      idle = 0;
      if (isWorking(turn) && !turn.config['auto-continue']) pause(turn);
      return result;
    },

    async finish(turn) {
      const isOwn = state.tasks !== inherited || request.kind === 'continue';
      if (!isOwn || !isWorking(turn)) return undefined;
      const content = `${describeTasks(state.tasks, REMINDER_BYTES)}\nGo on, and mark each one done with the task tool.`;
      const reminder = turn.acting.advice('tasks', content);
      if (!reminder) return undefined;
      if (!turn.config['auto-continue']) return void pause(turn);
      if (idle++ >= IDLE_REMINDERS) {
        return void turn.stop(`The model stopped with ${counted(countOpen(turn), 'task')} open.`, 'unfinished');
      }
      return reminder;
    },
  };
}

function countOpen({ state: { tasks } }: Turn): number {
  return tasks.length - countDone(tasks);
}
