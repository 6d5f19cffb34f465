import { estimateMessage, estimateRequest, RESERVED_OUTPUT } from '../../models/tokens.ts';
import type { Message } from '../../models/types.ts';
import type { WindowUse } from '../../store/format.ts';
import type { Turn } from './turn.ts';

const FULL = 0.85;
/** Some servers refuse a request that would not fit with the longest reply, and an estimate can be low. */
const WITH_REPLY = 0.97;

/** How a turn's model fills its window. What was learnt of its counts and its real size carries over from the turn before. */
export function windowOf({ model, acting, system, tools, state }: Turn): WindowUse {
  const { id, maxOutput, maxInput = Infinity } = model;
  const before = state.window?.model === id ? state.window : undefined;
  const learnt = before?.refused?.size === model.window ? before : undefined;
  const size = learnt?.size ?? model.window;
  const reply = Math.min(maxOutput, RESERVED_OUTPUT, size / (learnt ? 4 : 2));
  return {
    model: id,
    size,
    fixed: estimateRequest(acting.sent({ system, tools: tools.map(({ spec }) => spec), messages: [] })),
    limit: Math.floor(Math.min(size * FULL, size * WITH_REPLY - reply, maxInput * WITH_REPLY)),
    scale: before?.scale ?? 1,
    ...(learnt && { refused: learnt.refused }),
  };
}

/** The estimated tokens that the conversation may take before it is compacted. */
export function roomOf(turn: Turn): number {
  return roomIn(windowOf(turn));
}

export function roomIn({ limit, scale, fixed }: WindowUse): number {
  return Math.floor(limit / scale) - fixed;
}

export function sizeOf(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + estimateMessage(message), 0);
}

/** What a turn's model is sent of a conversation. */
export function asSent({ acting }: Turn, messages: readonly Message[]): readonly Message[] {
  return acting.sent({ system: '', tools: [], messages: [...messages] }).messages;
}
