import { hint, operation, PlankError } from '../../errors.ts';
import type { Turn, TurnPart } from '../agent/turn.ts';

const ONLY_ANSWER =
  'For the next message alone: answer it. You may read and run commands, but not change files: what a command writes is dropped.';

/** Keeps `chat` from changing anything. It has the same tools as `tell`, so that both share one cached prefix. */
export function chatPart({ request }: Turn): TurnPart | undefined {
  if (request.mode !== 'chat') return undefined;
  return {
    async begin(turn) {
      if (request.prompt) turn.add(turn.acting.advice('chat', ONLY_ANSWER));
    },
    async aroundCall({ tool, name }, turn, run) {
      if (tool.effect === 'reads' || tool.canDropWrites) return run({ ...turn, dropsWrites: true });
      throw new PlankError('failed', `${name} is not allowed in chat, which only reads.`, {
        next: ['Answer in words.', hint`The user can ask for the change with ${operation('tell')}.`],
      });
    },
  };
}
