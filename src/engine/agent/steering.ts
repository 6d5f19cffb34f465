import { describeError, PlankError } from '../../errors.ts';
import { counted } from '../../render/text.ts';
import type { SteeringLine } from '../../store/steering.ts';
import { fitted, rewritten } from './prompt.ts';
import type { RunningTurn } from './turn.ts';

/** Adds what the user has said since the last step, each line as a prompt. Gives whether there was any. */
export async function steer(turn: RunningTurn, lines: readonly SteeringLine[] = []): Promise<boolean> {
  let added = false;
  for (const { id, text } of lines) {
    try {
      const content = await fitted(turn, await rewritten(turn, text));
      for (const part of turn.parts) await part.beforeSteering?.(text, turn);
      turn.add({ role: 'user', kind: 'prompt', content });
      turn.emit({ type: 'steered', id, text });
      added = true;
    } catch (error) {
      if (!(error instanceof PlankError || turn.signal.aborted)) throw error;
      const refused = turn.signal.aborted ? 'The turn ended before a hook had checked it.' : describeError(error);
      turn.emit({ type: 'steered', id, text: turn.signal.aborted ? text : '', refused });
    }
  }
  return added;
}

/** Lines that came too late for the turn end its conversation, where the next turn finds them. */
export async function keepUnanswered(turn: RunningTurn): Promise<void> {
  const lines = turn.steering?.close() ?? [];
  if (!(await steer(turn, lines))) return;
  const text = `The turn ended before the model had read ${counted(lines.length, 'line')} that you sent. The next turn starts with that.`;
  turn.emit({ type: 'notice', text });
}
