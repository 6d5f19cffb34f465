import { type Question, unlessUnanswered } from '../../config/user.ts';
import { hint, operation, PlankError } from '../../errors.ts';
import { type Tool, toolSpec } from '../agent/tools/tool.ts';
import type { Turn, TurnPart } from '../agent/turn.ts';

export const PLANNING =
  'Plan mode is on: nothing can be changed until the user approves a plan, and what a command writes is dropped. Look at what you need, then give a short plan to plan_mode.';
const APPROVED = 'The user approved the plan. Carry it out.';
const REJECTED = 'The plan was rejected, so changes are still held back.';

const planMode: Tool<Turn> = {
  spec: toolSpec(
    'plan_mode',
    'If asked to plan first: call this to hold changes, then with plan to get approval.',
    {},
    { plan: 'string' },
  ),
  effect: 'reads',
  async run(input, turn) {
    if (turn.request.mode === 'chat') throw new PlankError('failed', 'This is a chat. Give the plan as your answer.');
    const plan = String(input.plan ?? '').trim();
    if (plan) return (await propose(turn, plan)) ? APPROVED : 'The user has not approved the plan yet.';
    turn.state.planMode ??= {};
    return PLANNING;
  },
};

/** Holds back every tool that changes anything until the user approves a plan. A subagent is held, and cannot ask. */
export function planModePart({ request, state }: Turn): TurnPart {
  const isSubagent = request.kind === 'subagent';
  const mayPropose = request.mode === 'tell' && !isSubagent;
  return {
    tools: isSubagent ? [] : [planMode],

    async begin(turn) {
      const waiting = state.planMode?.plan;
      if (!mayPropose) return;
      if (request.kind === 'continue' && waiting !== undefined) {
        if (!(await turn.place.user.confirm(approval(waiting), HOW_TO_APPROVE)))
          throw new PlankError('needs-answer', REJECTED, { next: HOW_TO_APPROVE });
        delete state.planMode;
        return turn.add(turn.acting.advice('approved', APPROVED));
      }
      if (!request.planFirst && !state.planMode) return;
      if (request.kind === 'build' || request.kind === 'debug') {
        throw new PlankError('failed', 'Plan mode holds changes back.', {
          next: hint`Run ${operation('continue')} to approve a plan.`,
        });
      }
      state.planMode = {};
      turn.add(turn.acting.advice('planning', PLANNING));
    },

    async aroundCall({ tool, name }, turn, run) {
      if (!state.planMode || tool === planMode) return run();
      if (tool.effect === 'reads' || tool.canDropWrites) return run({ ...turn, dropsWrites: true });
      throw new PlankError('failed', `${name} is not allowed in plan mode, until the user approves a plan.`, {
        next: isSubagent ? 'Report what you would do.' : 'Give yours to plan_mode.',
      });
    },

    async finish(turn) {
      if (!mayPropose || !state.planMode) return undefined;
      const plan = turn.record.answer?.trim();
      if (!plan) return void turn.stop('The model proposed no plan.', 'unfinished');
      return (await propose(turn, plan)) ? turn.acting.advice('approved', APPROVED) : undefined;
    },
  };
}

const approval = (plan: string): Question => ({ kind: 'plan', plan, text: 'Carry out this plan?' });
const HOW_TO_APPROVE = hint`Approve it with ${operation('continue', 'yes')}, or say what to change with ${operation('tell')}.`;

/** Puts a plan to the user, and opens the gate if they approve. Otherwise the turn ends with the plan as its answer. */
async function propose(turn: Turn, plan: string): Promise<boolean> {
  turn.state.planMode = { plan };
  const approved = await turn.place.user.confirm(approval(plan)).catch(unlessUnanswered);
  if (approved) {
    delete turn.state.planMode;
    return true;
  }
  turn.record.answer = plan;
  if (approved === false) turn.stop([REJECTED, HOW_TO_APPROVE]);
  // A script that asked for an apply must not take a plan for finished work.
  else turn.stop(['The plan awaits approval.', HOW_TO_APPROVE], turn.request.apply ? 'needs-answer' : undefined);
  return false;
}
