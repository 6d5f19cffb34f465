import { grouped } from '../../../config/text.ts';
import { RequestTooLong } from '../../../models/tokens.ts';
import { MOST_SCALE } from '../../../store/format.ts';
import type { Turn, TurnPart } from '../../agent/turn.ts';
import { asSent, roomIn, sizeOf, windowOf } from '../../agent/window.ts';

/** Where a server does not say how large its window is, it is taken to be this share of what it refused. */
const GUESS = 3 / 4;

/** Compacts when asked to, and by itself before a step whose request would crowd the window, or was refused as too long. */
export function compactionPart({ request }: Turn): TurnPart | undefined {
  if (request.modelFree) return undefined;
  /** The estimate of the request before. */
  let estimated = 0;
  return {
    async begin(turn) {
      if (turn.state.window?.refused?.guessed) turn.state.window.refused = undefined;
      turn.state.window = windowOf(turn);
      if (request.kind === 'compact') await compact(turn, 'manual');
    },

    async beforeStep(turn) {
      const { state, conversation, counted, acting } = turn;
      const window = windowOf(turn);
      // Digits, some scripts and returned reasoning take more tokens than their size suggests.
      if (counted && estimated)
        window.scale = Math.min(MOST_SCALE, Math.max(1, Math.ceil((20 * counted) / estimated) / 20));
      state.window = window;
      const isCountedFull = (counted ?? 0) > window.limit;
      const isFull = isCountedFull || sizeOf(asSent(turn, conversation)) > roomIn(window);
      if (isFull && acting.sendsConversation() && !turn.stopped) await compact(turn, 'auto');
      estimated = window.fixed + sizeOf(conversation);
    },

    recover(error, turn) {
      // The last count was of the request before the one that was refused.
      estimated = 0;
      return turn.acting.sendsConversation() && shrinkWindow(turn, error);
    },
  };
}

async function compact(turn: Turn, trigger: 'manual' | 'auto'): Promise<void> {
  try {
    await (await import('./compact.ts')).compact(turn, trigger);
  } catch (error) {
    if (!shrinkWindow(turn, error)) throw error;
    await compact(turn, trigger);
  }
}

/** Learns from a request that was too long. The window shrinks each time, until a compaction finds no room and says so. */
function shrinkWindow(turn: Turn, error: unknown): boolean {
  if (!(error instanceof RequestTooLong)) return false;
  const window = windowOf(turn);
  const { statedWindow = Infinity } = error;
  const guessed = statedWindow >= window.size;
  const sent = Math.min(window.size, (window.fixed + sizeOf(turn.conversation)) * window.scale);
  const size = guessed ? Math.floor(sent * GUESS) : statedWindow;
  turn.state.window = { ...window, size, refused: { size: turn.model.window, guessed } };
  turn.place.user.notice(`${error.message} Plank continues with a window of ${grouped(size)} tokens.`);
  return true;
}
